//! The REST routes and the dashboard's sessions.

use indexwatch_sandbox::Service;
use indexwatch_tests::{Rig, TOKEN, url};
use serde_json::{Value, json};

use crate::NONE;

async fn site() -> Rig {
    let rig = Rig::new().await;
    rig.indexed_pages("", 3);
    rig.add(json!({})).await;
    rig.pass().await;
    rig
}

/// Every method and path that the OpenAPI description lists.
pub fn routes(site: &str, id: &str) -> Vec<(String, String)> {
    let paths = serde_json::to_value(indexwatch_web::openapi()).unwrap()["paths"].take();
    let fill = |path: &str| {
        path.replace("{site}", site)
            .replace("{id}", id)
            .replace("{name}", "key")
    };
    paths
        .as_object()
        .unwrap()
        .iter()
        .flat_map(|(path, item)| {
            item.as_object()
                .unwrap()
                .keys()
                .map(|method| (method.to_uppercase(), fill(path)))
        })
        .collect()
}

#[tokio::test]
#[expect(
    clippy::disallowed_methods,
    reason = "whoever runs the test says whether to refresh the snapshot"
)]
async fn the_openapi_description_matches_its_snapshot() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/openapi.json");
    let served = Rig::new()
        .await
        .request("GET", "/openapi.json", &[], String::new())
        .await
        .json;
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        std::fs::write(path, format!("{served:#}\n")).unwrap();
    }
    assert!(
        served == serde_json::from_slice::<Value>(&std::fs::read(path).unwrap()).unwrap(),
        "if the change is meant, run again with UPDATE_SNAPSHOTS=1"
    );
}

#[tokio::test]
async fn every_route_needs_a_token_and_a_reader_gets_only_its_own_results() {
    let rig = site().await;
    rig.add(json!({"id": "neighbour"})).await;
    rig.world().properties.clear();
    rig.pass().await;
    let token = rig
        .ok(
            "POST",
            "/v1/tokens",
            json!({"name": "client", "sites": ["s"]}),
        )
        .await["token"]
        .take();
    let bearer = format!("Bearer {}", token.as_str().unwrap());
    let id = rig.page("p0").await["id"].take();
    rig.world().calls.clear();
    let mut readable = 0;
    for (method, path) in [
        routes("s", id.as_str().unwrap()),
        routes("neighbour", id.as_str().unwrap()),
    ]
    .concat()
    {
        assert_eq!(
            rig.request(
                &method,
                &path,
                &[("authorization", "Bearer wrong")],
                String::new()
            )
            .await
            .status,
            401,
            "{path}"
        );
        let answer = rig
            .request(&method, &path, &[("authorization", &bearer)], String::new())
            .await;
        match method.as_str() {
            "GET" if path.starts_with("/v1/sites") && !path.contains("neighbour") => {
                readable += usize::from(answer.status == 200)
            }
            "GET" => assert!(matches!(answer.status, 403 | 404), "{path}"),
            _ => assert_eq!(answer.status, 403, "{method} {path}"),
        }
        assert!(
            !["monitor@", "\"neighbour\"", "manual_reserve"]
                .iter()
                .any(|private| answer.text.contains(private)),
            "{path}: {}",
            answer.text
        );
    }
    assert!(readable >= 14 && rig.world().calls.is_empty(), "{readable}");
}

#[tokio::test]
async fn bad_input_gets_a_problem_document_that_names_the_cause() {
    let rig = site().await;
    let page = format!("urls/{}", rig.page("p0").await["id"].as_str().unwrap());
    let other_cursor = format!(
        "urls?status=error&cursor={}",
        rig.get("urls?limit=1").await["next_cursor"]
            .as_str()
            .unwrap()
    );
    for (method, path, body, status, cause) in [
        (
            "POST",
            "/v1/sites",
            json!({"url": "a.test", "inspection": {"daily": 1}}),
            400,
            "daily",
        ),
        (
            "POST",
            "/v1/sites",
            json!({"url": "ftp://a.test"}),
            400,
            "url",
        ),
        (
            "POST",
            "/v1/sites",
            json!({"url": "a.test", "id": "s"}),
            409,
            "exists",
        ),
        (
            "POST",
            "/v1/sites",
            json!({"url": "x".repeat(1 << 20)}),
            413,
            "1 MB",
        ),
        ("POST", "/v1/sites", json!([]), 400, "object"),
        ("PATCH", "", json!({"paused": "yes"}), 400, "paused"),
        ("PATCH", "", json!({"pasued": null}), 400, "pasued"),
        ("PATCH", "", json!({"id": "t"}), 400, "never changes"),
        ("PATCH", "", json!({"credential": "nobody"}), 400, "nobody"),
        (
            "PATCH",
            "",
            json!({"indexing_api": {"mode": "all"}}),
            400,
            "Google's policy",
        ),
        ("PATCH", &page, json!({"priority": 101}), 400, "priority"),
        (
            "PUT",
            "/v1/credentials/k",
            json!({"kind": "google", "key": {"client_email": "a@b", "private_key": "SECRET"}}),
            400,
            "malformed",
        ),
        ("DELETE", "/v1/credentials/key", Value::Null, 409, "uses"),
        ("GET", "urls?cursor=AAAA.BBBB", Value::Null, 400, "cursor"),
        ("GET", &other_cursor, Value::Null, 400, "cursor"),
        ("GET", "urls?limit=1001", Value::Null, 400, "limit"),
        ("GET", "urls?state=x", Value::Null, 400, "state"),
        ("GET", "urls/nonsense", Value::Null, 404, "id"),
        (
            "POST",
            "checks",
            json!({"urls": ["http://elsewhere.test/"]}),
            400,
            "host",
        ),
        ("PUT", "stats", Value::Null, 405, "method"),
    ] {
        let answer = rig.send(method, path, body).await;
        assert!(
            answer.status == status
                && answer.json["detail"].as_str().unwrap().contains(cause)
                && !answer.text.contains("SECRET"),
            "{path}: {}",
            answer.text
        );
        assert_eq!(answer.headers["content-type"], "application/problem+json");
    }
}

#[tokio::test]
async fn a_session_needs_its_form_token_and_ends_with_its_token() {
    let rig = site().await;
    let sign_in = async |token: &str| {
        let cookie = rig
            .request("POST", "/signin", &[], format!("token={token}"))
            .await
            .headers["set-cookie"]
            .to_str()
            .unwrap()
            .to_owned();
        assert!(cookie.contains("HttpOnly; SameSite") && !cookie.contains(token));
        cookie.split(';').next().unwrap().to_owned()
    };
    let admin = sign_in(TOKEN).await;
    let page = rig
        .request("GET", "/sites/s", &[("cookie", &admin)], String::new())
        .await
        .text;
    let csrf = page
        .split("name=\"csrf\" value=\"")
        .nth(1)
        .unwrap()
        .split('"')
        .next()
        .unwrap();
    for (token, status) in [("forged", 403), (csrf, 303)] {
        assert_eq!(
            rig.request(
                "POST",
                "/sites/s/actions",
                &[("cookie", &admin)],
                format!("action=pause&csrf={token}")
            )
            .await
            .status,
            status
        );
        assert_eq!(rig.get("").await["paused"], status == 303);
    }
    assert_eq!(
        rig.request(
            "POST",
            "/signin",
            &[("sec-fetch-site", "cross-site")],
            format!("token={TOKEN}")
        )
        .await
        .status,
        403
    );
    let client = json!({"name": "client", "sites": ["s"]});
    let reader = sign_in(
        rig.ok("POST", "/v1/tokens", client.clone()).await["token"]
            .as_str()
            .unwrap(),
    )
    .await;
    assert_eq!(
        rig.request("GET", "/", &[("cookie", &reader)], String::new())
            .await
            .status,
        200
    );
    rig.ok("DELETE", "/v1/tokens/client", Value::Null).await;
    rig.ok("POST", "/v1/tokens", client).await;
    assert_eq!(
        rig.request("GET", "/", &[("cookie", &reader)], String::new())
            .await
            .status,
        303
    );
}

#[tokio::test]
async fn the_export_is_whole_across_pages_and_defuses_formulas() {
    let rig = Rig::new().await;
    rig.list(
        "sitemap.xml",
        &(0..4100).map(|n| format!("{n},x")).collect::<Vec<_>>(),
    );
    let hostile = json!({"inspectionResult": {"indexStatusResult": {"verdict": "NEUTRAL", "coverageState": "=HYPERLINK(1)"}}});
    rig.world().fail(
        Service::Inspect,
        "",
        1,
        indexwatch_sandbox::Reply::json(200, hostile),
    );
    rig.add(json!({"inspection": {"daily_limit": 1}})).await;
    rig.pass().await;
    let first = rig.send("GET", "export.csv", Value::Null).await;
    let second = rig
        .send(
            "GET",
            first.headers["link"]
                .to_str()
                .unwrap()
                .split(['<', '>'])
                .nth(1)
                .unwrap(),
            Value::Null,
        )
        .await;
    let whole = first.text + &second.text;
    let urls: std::collections::BTreeSet<String> = csv::Reader::from_reader(whole.as_bytes())
        .records()
        .map(|row| row.unwrap()[1].to_owned())
        .collect();
    assert!(
        urls.len() == 4100
            && urls.contains(&url("7,x"))
            && whole.contains(",'=HYPERLINK(1),")
            && !second.headers.contains_key("link")
    );
}

#[tokio::test]
async fn deleting_a_site_deletes_its_data() {
    let rig = site().await;
    assert_eq!(rig.send("DELETE", "", Value::Null).await.status, 202);
    assert_eq!(rig.send("GET", "stats", Value::Null).await.status, 404);
    rig.tick_after(30).await;
    let scan: Value =
        serde_json::from_slice(&rig.table.call("Scan", br#"{"TableName": "indexwatch"}"#).1)
            .unwrap();
    let partitions = scan["Items"]
        .as_array()
        .unwrap()
        .iter()
        .map(|item| item["pk"]["S"].as_str().unwrap());
    assert_eq!(
        partitions
            .filter(|pk| *pk != "credential" && !pk.starts_with("quota#"))
            .collect::<Vec<_>>(),
        NONE
    );
}
