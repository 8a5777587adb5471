//! A share link serves one thing to anyone who has it, and nothing else.

use indexwatch_sandbox::Coverage;
use indexwatch_tests::{Answer, Rig, url};
use serde_json::{Value, json};

async fn site() -> Rig {
    let rig = Rig::new().await;
    rig.indexed_pages("", 5);
    rig.crawl(&["p1", "p2"], Coverage::Crawled);
    rig.add(json!({})).await;
    rig.pass().await;
    rig
}

async fn share(rig: &Rig, new: Value) -> String {
    rig.ok("POST", "shares", new).await["path"]
        .as_str()
        .unwrap()
        .to_owned()
}

async fn open(rig: &Rig, path: &str) -> Answer {
    let answer = rig.request("GET", path, &[], String::new()).await;
    assert_eq!(answer.headers["referrer-policy"], "no-referrer");
    assert_eq!(answer.headers["cache-control"], "no-store");
    assert!(
        answer.headers["x-robots-tag"]
            .to_str()
            .unwrap()
            .contains("noindex")
    );
    answer
}

#[tokio::test]
async fn a_list_is_served_as_it_is_now_and_no_parameter_widens_it() {
    let rig = site().await;
    let path = share(
        &rig,
        json!({"name": "out", "filter": "status=not_indexed&sort=url"}),
    )
    .await;
    let csv = open(&rig, &path).await.text;
    let export = rig
        .send("GET", "export.csv?status=not_indexed&sort=url", Value::Null)
        .await;
    assert_eq!((csv.lines().count(), &csv), (3, &export.text));
    assert_eq!(
        open(&rig, &format!("{path}?status=indexed&filter=&top=1"))
            .await
            .text,
        csv
    );

    rig.crawl(&["p1"], Coverage::Indexed);
    rig.check(&["p1"]).await;
    assert_eq!(open(&rig, &path).await.text.lines().count(), 2);

    let secret = path.rsplit('/').next().unwrap();
    let kept = json!([
        rig.all("shares").await,
        rig.all("changes").await,
        rig.all("/v1/backup").await
    ]);
    assert!(!kept.to_string().contains(secret));
    rig.assert_backup_restores().await;
    let bearer = format!("Bearer {secret}");
    let as_a_token = rig
        .request(
            "GET",
            "/v1/sites",
            &[("authorization", &bearer)],
            String::new(),
        )
        .await;
    assert_eq!(as_a_token.status, 401);
}

#[tokio::test]
async fn a_link_ends_with_its_revocation_its_report_or_its_site() {
    let rig = site().await;
    rig.add(json!({"id": "other", "url": "http://other.test/"}))
        .await;
    let id = rig.ok("POST", "reports", json!({})).await["id"].take();
    let report = format!("reports/{}", id.as_str().unwrap());
    let mut paths = Vec::new();
    for name in ["first", "second"] {
        paths.push(share(&rig, json!({"name": name, "report": id})).await);
    }
    paths.push(share(&rig, json!({"name": "all", "filter": ""})).await);
    let served = open(&rig, &paths[0]).await;
    assert_eq!(
        served.text,
        rig.send("GET", &format!("{report}/report.html"), Value::Null)
            .await
            .text
    );
    assert!(
        served.headers["content-security-policy"]
            .to_str()
            .unwrap()
            .contains("sandbox")
    );
    let unknown = open(&rig, &paths[0].replace("/s/", "/absent/")).await;
    assert_eq!(unknown.status, 404);
    assert_eq!(
        open(&rig, &paths[0].replace("/s/", "/other/")).await.text,
        unknown.text
    );

    for (path, ended) in paths.iter().zip(["shares/first", &report, ""]) {
        assert_eq!(open(&rig, path).await.status, 200, "{ended}");
        rig.ok("DELETE", ended, Value::Null).await;
        assert_eq!(open(&rig, path).await.text, unknown.text, "{ended}");
    }
    rig.add(json!({})).await;
    assert_eq!(open(&rig, &paths[2]).await.status, 404);
}

#[tokio::test]
async fn a_wrong_link_is_refused_and_a_lost_watchlist_names_no_other() {
    let rig = site().await;
    for name in ["shown", "private"] {
        let list = json!({"expect": "indexed", "items": [{"url": url("p0")}]});
        rig.ok("PUT", &format!("watchlists/{name}"), list).await;
    }
    let path = share(&rig, json!({"name": "taken", "filter": "watchlist=shown"})).await;
    for (new, status) in [
        (json!({"name": "a"}), 400),
        (json!({"name": "a", "filter": "", "report": "x"}), 400),
        (json!({"name": "a", "filter": "stauts=indexed"}), 400),
        (json!({"name": "a", "filter": "segment=nowhere"}), 400),
        (
            json!({"name": "a", "filter": format!("q={}", "x".repeat(4000))}),
            400,
        ),
        (json!({"name": "a", "report": ""}), 404),
        (json!({"name": "A b", "filter": ""}), 400),
        (json!({"name": "taken", "filter": ""}), 409),
    ] {
        assert_eq!(
            rig.send("POST", "shares", new.clone()).await.status,
            status,
            "{new}"
        );
    }
    rig.ok("DELETE", "watchlists/shown", Value::Null).await;
    let answer = open(&rig, &path).await;
    assert!(
        answer.status == 404 && !answer.text.contains("private"),
        "{}",
        answer.text
    );
}

#[tokio::test]
async fn a_list_is_empty_once_its_pages_are_mended_but_not_once_another_segment_has_them() {
    let rig = Rig::new().await;
    let paths = rig.indexed_pages("guides/", 20);
    rig.crawl(&paths[..1], Coverage::Noindex);
    rig.add(json!({})).await;
    rig.pass().await;
    let of_finding = rig.all("findings").await[0]["filter"].take();
    let of_segment = "segment=/guides/&cause=noindex";
    let links = [
        share(&rig, json!({"name": "finding", "filter": of_finding})).await,
        share(&rig, json!({"name": "segment", "filter": of_segment})).await,
    ];
    rig.crawl(&paths[..1], Coverage::Indexed);
    rig.check(&[&paths[0]]).await;
    for link in &links {
        let answer = open(&rig, link).await;
        assert_eq!((answer.status, answer.text.lines().count()), (200, 1));
    }

    let mistyped = json!({"name": "mistyped", "filter": "folder=/giudes/"});
    let warnings = rig.ok("POST", "shares", mistyped).await["warnings"].to_string();
    assert!(warnings.contains("empty at present"), "{warnings}");

    let segments = json!({"segments": [{"name": "guides", "paths": ["/guides/**"]}]});
    rig.ok("PATCH", "", segments).await;
    for link in &links {
        assert_eq!(open(&rig, link).await.status, 404);
    }
}

#[tokio::test]
async fn a_list_that_is_too_large_says_so_and_is_not_cut_short() {
    let rig = Rig::new().await;
    rig.indexed_pages(&format!("{}/", "long".repeat(450)), 1100);
    rig.add(json!({"credential": null, "live_checks": {"enabled": false}}))
        .await;
    rig.pass().await;
    let made = rig
        .ok("POST", "shares", json!({"name": "all", "filter": ""}))
        .await;
    let answer = open(&rig, made["path"].as_str().unwrap()).await;
    assert_eq!(answer.status, 422);
    assert!(
        answer
            .text
            .starts_with("This list of 1,100 URLs is too large"),
        "{}",
        answer.text
    );
    assert_eq!(made["warnings"], json!([answer.text]));
}
