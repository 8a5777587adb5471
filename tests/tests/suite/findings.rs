//! Findings and health: no failing site is called healthy, and each finding agrees with its list.

use indexwatch_sandbox::{Coverage, Reply};
use indexwatch_tests::{Rig, TOKEN, url};
use serde_json::{Value, json};

use crate::numbered;

/// Lists and indexes the paths, and adds the site with a webhook.
pub async fn watched(paths: &[String], mut settings: Value) -> Rig {
    let rig = Rig::new().await;
    rig.list("sitemap.xml", paths);
    rig.crawl(paths, Coverage::Indexed);
    rig.add_webhook().await;
    settings["alerts"] = json!({"webhook": "hook"});
    rig.add(settings).await;
    rig
}

/// Each as its kind, segment, cause and number of pages.
pub fn outlines(findings: &[Value]) -> Vec<String> {
    let outline = |finding: &Value| {
        let words =
            ["kind", "segment", "cause"].map(|field| finding[field].as_str().unwrap_or("-"));
        format!("{} {}", words.join(" "), finding["urls"])
    };
    findings.iter().map(outline).collect()
}

pub async fn drop_and_confirm(rig: &Rig, paths: &[String], coverage: Coverage) {
    rig.crawl(paths, coverage);
    rig.daily_passes(1).await;
    rig.pass_after(31).await;
}

#[tokio::test]
async fn a_loss_from_before_the_site_was_added_counts_and_keeps_its_clicks() {
    let paths = numbered("products/p", 30);
    let rig = watched(&paths, json!({})).await;
    paths[..2].iter().for_each(|path| rig.give_clicks(path, 60));
    rig.crawl(&paths[..2], Coverage::Noindex);
    rig.host.clock.advance(chrono::TimeDelta::days(5));
    rig.pass().await;
    let told = rig.hooked();
    let findings = rig.all("findings").await;
    assert_eq!(outlines(&findings), ["not_indexed /products/ noindex 2"]);
    // The 28 days end with the last one for which Google has rows.
    assert_eq!(findings[0]["clicks"], 2 * 60 * 28);
    assert_eq!(
        told[0]["data"]["urls"],
        json!([url("products/p0"), url("products/p1")])
    );
    rig.pass_after(40 * 24 * 60).await;
    assert_eq!(rig.all("findings").await[0]["clicks"], 2 * 60 * 28);
    assert_eq!(rig.health().await, "critical");
}

#[tokio::test]
async fn noindex_on_every_page_is_critical_in_any_number_of_segments_and_no_news() {
    let paths = [numbered("a/p", 8), numbered("b/p", 8), numbered("c/p", 8)].concat();
    let rig = watched(&paths, json!({})).await;
    assert_eq!(rig.health().await, "unknown");
    rig.crawl(&paths, Coverage::Noindex);
    rig.pass().await;
    assert_eq!(rig.health().await, "critical");
    assert_eq!(rig.hooked(), [] as [Value; 0]);
    rig.assert_totals("s").await;
}

#[tokio::test]
async fn a_site_that_we_cannot_see_is_never_ok() {
    let rig = watched(
        &numbered("p", 30),
        json!({"inspection": {"daily_limit": 5, "manual_reserve": 0}}),
    )
    .await;
    rig.pass().await;
    assert_eq!(rig.health().await, "unknown", "barely checked");
    rig.ok("PATCH", "", json!({"inspection": null})).await;
    rig.pass().await;
    assert_eq!(rig.health().await, "ok");
    for blinding in [
        json!({"paused": true}),
        json!({"inspection": {"daily_limit": 100, "manual_reserve": 100}}),
    ] {
        rig.ok("PATCH", "", blinding).await;
        assert_eq!(rig.health().await, "unknown");
        rig.ok("PATCH", "", json!({"paused": false, "inspection": null}))
            .await;
    }
    rig.world().answer(&url("sitemap.xml"), Reply::html(500));
    rig.daily_passes(2).await;
    assert_eq!(rig.health().await, "unknown", "its sitemap fails");
    rig.list("sitemap.xml", &numbered("p", 30));
    rig.world().properties.clear();
    rig.daily_passes(1).await;
    assert_eq!(rig.health().await, "unknown", "access is lost");
}

#[tokio::test]
async fn unconfirmed_drops_are_listed_at_once_and_a_blip_leaves_no_trace() {
    let paths = numbered("p", 6);
    let rig = watched(&paths, json!({})).await;
    rig.pass().await;
    rig.crawl(&paths[..4], Coverage::Crawled);
    rig.check(&["p0", "p1", "p2", "p3"]).await;
    let findings = rig.all("findings").await;
    assert_eq!(
        (&findings[0]["urls"], &findings[0]["unconfirmed"]),
        (&json!(4), &json!(4))
    );
    assert_eq!(rig.health().await, "critical");
    rig.assert_totals("s").await;
    rig.pass_after(1).await;
    rig.crawl(&paths, Coverage::Indexed);
    rig.pass_after(30).await;
    assert_eq!(
        (rig.hooked(), rig.all("findings?state=resolved").await),
        (vec![], vec![])
    );
    assert_eq!(rig.health().await, "ok");
}

#[tokio::test]
async fn indexed_pages_with_issues_and_unlisted_pages_are_findings() {
    let paths = [numbered("c/p", 6), numbered("products/p", 10)].concat();
    let rig = watched(&paths, json!({})).await;
    rig.crawl(&["sale"], Coverage::Indexed);
    rig.give_clicks("sale", 1);
    rig.pass().await;
    assert_eq!(rig.health().await, "ok");
    rig.crawl(&paths[..6], Coverage::IndexedButBlocked);
    for path in &paths[6..10] {
        rig.world()
            .index
            .get_mut(&url(path))
            .unwrap()
            .has_broken_markup = true;
    }
    rig.daily_passes(1).await;
    let expected = [
        "unlisted - - 1",
        "indexed_with_issues /c/ indexed_blocked_by_robots 6",
        "indexed_with_issues /products/ indexed 4",
    ];
    assert_eq!(outlines(&rig.all("findings").await), expected);
    assert_eq!(outlines(&rig.hooked_findings()), expected[1..]);
    assert_eq!(rig.health().await, "critical");
    rig.assert_totals("s").await;
}

#[tokio::test]
async fn an_accepted_finding_rests_until_it_is_much_worse_and_survives_a_backup() {
    let paths = numbered("tags/p", 30);
    let rig = watched(&paths, json!({"inspection": {"daily_limit": 5000}})).await;
    rig.pass().await;
    drop_and_confirm(&rig, &paths[..5], Coverage::Noindex).await;
    let id = rig.hooked_findings()[0]["id"].as_str().unwrap().to_owned();
    let accepted = rig
        .ok(
            "PATCH",
            &format!("findings/{id}"),
            json!({"state": "accepted", "note": "Thin tags"}),
        )
        .await;
    assert_eq!(
        (&accepted["state"], &accepted["note"]),
        (&json!("accepted"), &json!("Thin tags"))
    );
    assert_eq!(
        (rig.health().await, rig.all("findings").await),
        (json!("ok"), vec![])
    );
    let cookie = rig.cookie().await;
    let overview = rig
        .request("GET", "/sites/s", &[("cookie", &cookie)], String::new())
        .await;
    assert!(!overview.text.contains("Start here"));
    rig.assert_backup_restores().await;

    drop_and_confirm(&rig, &paths[5..7], Coverage::Noindex).await;
    assert_eq!(
        rig.hooked_events(),
        ["dropped tags/p5", "dropped tags/p6"],
        "its drops are still told"
    );
    assert_eq!(rig.all("findings?state=accepted").await[0]["urls"], 7);

    rig.crawl(&paths[7..12], Coverage::Noindex);
    rig.daily_passes(7).await;
    rig.pass_after(31).await;
    assert_eq!(
        outlines(&rig.hooked_findings()),
        ["dropped /tags/ noindex 12"]
    );
    assert_eq!(rig.all("findings").await[0]["note"], "Thin tags");
}

#[tokio::test]
async fn wrong_requests_name_what_is_accepted_and_readers_change_nothing() {
    let paths = numbered("p", 3);
    let rig = watched(&paths, json!({})).await;
    rig.crawl(&paths, Coverage::NotFound);
    rig.pass().await;
    let path = format!("findings/{}", rig.column("findings", "id").await[0]);
    for (method, path, body, status, words) in [
        ("GET", "findings?state=closed", Value::Null, 400, "accepted"),
        (
            "GET",
            "urls?finding=nonsense",
            Value::Null,
            400,
            "indexwatch findings",
        ),
        (
            "PATCH",
            "findings/unlisted",
            json!({"state": "open"}),
            404,
            "indexwatch findings",
        ),
        (
            "PATCH",
            &path,
            json!({"state": "resolved"}),
            400,
            "by itself",
        ),
        (
            "PATCH",
            &path,
            json!({"note": "x".repeat(2001)}),
            400,
            "2,000",
        ),
        (
            "PATCH",
            "",
            json!({"live_checks": {"pages_per_hour": 10_001}}),
            400,
            "pages_per_hour",
        ),
    ] {
        let answer = rig.send(method, path, body).await;
        assert!(
            answer.status == status && answer.text.contains(words),
            "{path}: {} {}",
            answer.status,
            answer.text
        );
    }
    let token = rig
        .ok(
            "POST",
            "/v1/tokens",
            json!({"name": "client", "sites": ["s"]}),
        )
        .await["token"]
        .take();
    assert_ne!(token, TOKEN);
    let reader = format!("Bearer {}", token.as_str().unwrap());
    let path = format!("/v1/sites/s/{path}");
    let headers = [("authorization", reader.as_str())];
    assert_eq!(
        rig.request("GET", &path, &headers, String::new())
            .await
            .status,
        200
    );
    assert_eq!(
        rig.request("PATCH", &path, &headers, r#"{"state": "accepted"}"#.into())
            .await
            .status,
        403
    );
}
