//! `audit`, on pages as servers really send them.

use std::io::Write;

use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};
use indexwatch_sandbox::{Reply, site};
use serde_json::{Value, json};

use crate::Machine;

#[tokio::test]
async fn each_fault_of_a_page_is_found_and_only_what_stops_indexing_fails() {
    let machine = Machine::with_pages(1).await;
    let at = |path: &str| format!("{}{path}", machine.origin);
    let sound = site::page(&at("p0"), "A page", "Article");
    ["", "cover.png"]
        .into_iter()
        .for_each(|path| machine.sandbox.world().serve(&at(path), "x").etag = false);
    let audit = async || {
        let ran = machine.run("audit ORIGINp0 --json").await;
        let faults = ran.json["checks"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|check| check["result"] != "pass");
        let mut faults: Vec<_> = faults
            .map(|check| {
                format!(
                    "{} {}",
                    check["id"].as_str().unwrap(),
                    check["result"].as_str().unwrap()
                )
            })
            .collect();
        faults.dedup();
        (faults.join(", "), ran.code, ran.json["indexable"].clone())
    };
    for (old, new, fault) in [
        ("", "", ""),
        (
            "<head>",
            "<head><meta name=googlebot content='NoIndex'>",
            "noindex fail",
        ),
        ("p0\">", "other\">", "canonical fail"),
        (
            "</title>",
            &format!("{}</title>", " long".repeat(20)),
            "title warn",
        ),
        ("\"description\"", "\"summary\"", "description warn"),
        ("</h1>", "</h1><h1>Two</h1>", "h1 warn"),
        ("\"Article\"", "Article", "json_ld warn"),
        ("</h1>", "</h1><h2>FAQ</h2>", "json_ld warn"),
        ("datetime=\"2026", "datetime=\"2024", "json_ld warn"),
        ("cover.png", "missing.png", "og_image warn"),
        ("<p>", "<p hidden><script>", "text warn"),
        (
            "Home</a>",
            "</a><a href=/cdn-cgi/x></a><a href=gone></a>",
            "links warn",
        ),
    ] {
        machine
            .sandbox
            .world()
            .serve(&at("p0"), sound.replacen(old, new, 1));
        let fails = fault.ends_with("fail");
        assert_eq!(
            audit().await,
            (fault.into(), i32::from(fails), json!(!fails)),
            "{new}"
        );
    }
    machine.sandbox.world().serve(&at("p0"), sound).refuses = Some("Googlebot".into());
    assert_eq!(
        audit().await,
        ("status inconclusive".into(), 0, json!(null))
    );
    machine
        .sandbox
        .world()
        .resources
        .get_mut(&at("p0"))
        .unwrap()
        .refuses = None;
    machine
        .sandbox
        .world()
        .serve(&at("robots.txt"), "User-agent: OAI-SearchBot\nDisallow: /p");
    machine
        .sandbox
        .world()
        .serve(&at("llms.txt"), "# Site\n- [Another](/p00.md)");
    machine.list(1..2);
    assert_eq!(
        audit().await,
        (
            "robots fail, sitemap warn, llms_txt warn".into(),
            1,
            json!(true)
        )
    );
}

/// Whether `audit` calls the path indexable when it is answered with `reply`, and the checks that say why not.
async fn judged(machine: &Machine, path: &str, reply: Reply) -> (Value, String) {
    machine
        .sandbox
        .world()
        .answer(&format!("{}{path}", machine.origin), reply);
    let mut audit = machine
        .run(&format!("audit ORIGIN{path} --json"))
        .await
        .json;
    let checks = audit["checks"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|check| check["agent"] == "Googlebot");
    let grave =
        checks.filter(|check| check["result"] == "fail" || check["result"] == "inconclusive");
    let ids: Vec<_> = grave
        .map(|check| check["id"].as_str().unwrap().to_owned())
        .collect();
    (audit["indexable"].take(), ids.join(" "))
}

fn html(body: impl Into<Vec<u8>>) -> Reply {
    Reply::new(200, "text/html", body)
}

fn compressed(coding: &str, bytes: &[u8]) -> Vec<u8> {
    match coding {
        "gzip" | "X-Gzip" => {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
            encoder.write_all(bytes).unwrap();
            encoder.finish().unwrap()
        }
        "deflate" => {
            let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
            encoder.write_all(bytes).unwrap();
            encoder.finish().unwrap()
        }
        // One stored block, and the empty block that ends a stream.
        "br" => [
            &((bytes.len() as u32 - 1) << 4 | 1 << 20).to_le_bytes()[..3],
            bytes,
            &[3],
        ]
        .concat(),
        _ => coding
            .split(", ")
            .fold(bytes.to_vec(), |bytes, coding| compressed(coding, &bytes)),
    }
}

#[tokio::test]
async fn content_codings_are_undone_on_pages_robots_txt_and_sitemaps() {
    let machine = Machine::with_pages(0).await;
    let at = |path: &str| format!("{}{path}", machine.origin);
    let noindex = "<meta name=robots content=noindex>";
    for coding in ["gzip", "X-Gzip", "deflate", "br", "br, gzip"] {
        let coded =
            |text: &str| html(compressed(coding, text.as_bytes())).with("content-encoding", coding);
        machine.sandbox.world().answer(
            &at("robots.txt"),
            coded("User-agent: *\nDisallow: /a\nSitemap: /map.txt"),
        );
        machine
            .sandbox
            .world()
            .answer(&at("map.txt"), coded(&at("a")));
        assert_eq!(
            judged(&machine, "a", coded(noindex)).await,
            (json!(false), "robots noindex".into()),
            "{coding}"
        );
        assert_eq!(
            machine.ok("sitemap ORIGINmap.txt").await["entries"][0]["loc"],
            at("a"),
            "{coding}"
        );
    }
    machine.add("").await;
    assert_eq!(
        machine.ok("run").await["sites"][0]["total"],
        1,
        "robots.txt names the sitemap"
    );

    for untrue in ["zstd", "gzip"] {
        let reply = html(noindex).with("content-encoding", untrue);
        assert_eq!(
            judged(&machine, "b", reply).await,
            (json!(null), "content".into()),
            "{untrue}"
        );
    }
    let past_the_limit = compressed("gzip", (" ".repeat(20 << 20) + noindex).as_bytes());
    assert_eq!(
        judged(
            &machine,
            "b",
            html(past_the_limit).with("content-encoding", "gzip")
        )
        .await
        .0,
        true
    );
}

#[tokio::test]
async fn a_page_is_read_as_googlebot_reads_it() {
    let machine = Machine::with_pages(1).await;
    let cyrillic = b"<link rel=canonical href='/\xcc\xe8\xf0'>".as_slice();
    let cases = [
        (
            "%D0%9C%D0%B8%D1%80",
            Reply::new(200, "text/html; charset=windows-1251", cyrillic),
            json!(true),
            "",
        ),
        (
            "%D0%9C%D0%B8%D1%80",
            html(cyrillic),
            json!(null),
            "canonical",
        ),
        (
            "%ed%85%90",
            html("<link rel=canonical href=/%ED%85%90>"),
            json!(true),
            "",
        ),
        (
            "a",
            html("<meta http-equiv=refresh content='0; URL=/new'>"),
            json!(false),
            "status",
        ),
        (
            "a",
            html("").with("refresh", "0; url=/new"),
            json!(false),
            "status",
        ),
        (
            "a",
            html("<meta http-equiv=refresh content=300>"),
            json!(true),
            "",
        ),
        (
            "a",
            html("<meta http-equiv=refresh content='300; url=/a'>"),
            json!(true),
            "",
        ),
        (
            "a",
            html("<title>Page not found</title><h1>Page not found</h1>"),
            json!(false),
            "soft_404",
        ),
        (
            "a",
            html("").with("x-robots-tag", "MJ12bot: noindex"),
            json!(true),
            "",
        ),
        (
            "a",
            html("<link rel=canonical href=/a><link rel=canonical hreflang=de href=/de>"),
            json!(true),
            "",
        ),
        (
            "a",
            html("").with("link", "</de>; rel=canonical; hreflang=de"),
            json!(true),
            "",
        ),
        ("a", Reply::html(403), json!(false), "status"),
    ];
    for (path, reply, indexable, faults) in cases {
        let case = format!(
            "{:?} {}",
            reply.headers,
            String::from_utf8_lossy(&reply.body)
        );
        assert_eq!(
            judged(&machine, path, reply).await,
            (indexable, faults.into()),
            "{case}"
        );
    }

    machine
        .sandbox
        .world()
        .answer(&format!("{}robots.txt", machine.origin), Reply::html(403));
    assert_eq!(
        judged(&machine, "a", Reply::html(403)).await,
        (json!(null), "status robots".into())
    );
    assert_eq!(
        judged(&machine, "a", html("")).await,
        (json!(true), "".into())
    );
    machine
        .sandbox
        .world()
        .answer(&format!("{}robots.txt", machine.origin), Reply::html(429));
    assert_eq!(
        judged(&machine, "a", Reply::html(429)).await,
        (json!(null), "status robots".into())
    );
    assert_eq!(
        judged(&machine, "a", html("")).await,
        (json!(false), "robots".into())
    );
}
