//! Verdicts, tiers and the order of the queue.

use indexwatch_sandbox::{Coverage, Reply, Service};
use indexwatch_tests::Rig;
use serde_json::json;

use crate::{NONE, sorted};

const FORBIDDEN: &str =
    "You do not own this site, or the inspected URL is not part of this property.";

async fn site(pages: usize) -> Rig {
    let rig = Rig::new().await;
    rig.indexed_pages("", pages);
    rig.add(json!({"inspection": {"concurrency": 1}})).await;
    rig
}

#[tokio::test]
async fn each_of_googles_answers_has_its_status_and_is_kept_whole() {
    use Coverage::*;
    let rig = site(8).await;
    let answers = [
        (Indexed, "indexed"),
        (Crawled, "not_indexed"),
        (Unknown, "unknown"),
        (Redirect, "redirected"),
        (Noindex, "blocked"),
        (Duplicate, "duplicate"),
        (NotFound, "not_found"),
        (ServerError, "error"),
    ];
    answers
        .iter()
        .enumerate()
        .for_each(|(n, (coverage, _))| rig.crawl(&[format!("p{n}")], *coverage));
    rig.pass().await;
    for (n, (_, status)) in answers.iter().enumerate() {
        let page = rig.page(&format!("p{n}")).await;
        assert_eq!(page["status"], *status);
        let last = page["history"].as_array().unwrap().last().unwrap();
        assert_eq!(
            last["reply"]["inspectionResult"]["indexStatusResult"]["coverageState"],
            page["coverage_state"]
        );
    }
    assert_eq!(
        (
            rig.asked(Service::Token).len(),
            rig.column("events", "kind").await
        ),
        (1, vec![])
    );
    rig.assert_totals("s").await;
}

#[tokio::test]
async fn a_failure_changes_no_status_goes_first_and_then_backs_off() {
    let rig = site(3).await;
    rig.pass().await;
    for reply in [
        Reply::html(502),
        Reply::new(200, "application/json", "{}"),
        Reply::google(403, "PERMISSION_DENIED", FORBIDDEN),
    ] {
        rig.world().fail(Service::Inspect, "p1", 1, reply);
    }
    rig.daily_passes(1).await;
    assert_eq!(rig.asked(Service::Inspect).len(), 6, "one attempt a pass");
    rig.list("sitemap.xml", &["p0@2026-06-03", "p1", "p2"]);
    rig.pass_after(1).await;
    assert_eq!(rig.asked(Service::Inspect), ["p1", "p0"]);
    rig.pass_after(1).await;
    rig.pass_after(1).await;
    assert_eq!(rig.asked(Service::Inspect), ["p1"]);
    assert_eq!(
        (&rig.page("p1").await["status"], rig.problems().await),
        (&json!("indexed"), vec!["inspection_failed".into()])
    );
    rig.pass_after(60).await;
    assert_eq!(
        (rig.asked(Service::Inspect), rig.problems().await),
        (vec!["p1".into()], vec![])
    );
}

#[tokio::test]
async fn an_outage_is_probed_and_does_not_burn_the_day() {
    let rig = site(80).await;
    rig.world()
        .fail(Service::Inspect, "", usize::MAX, Reply::html(500));
    rig.pass().await;
    assert_eq!(rig.asked(Service::Inspect).len(), 26);
    rig.pass_after(1).await;
    assert_eq!(
        (rig.asked(Service::Inspect).len(), &*rig.problems().await[0]),
        (5, "google_unreachable")
    );
    rig.world().faults.clear();
    rig.pass_after(1).await;
    assert_eq!(
        (&rig.get("stats").await["by_status"], rig.problems().await),
        (&json!({"indexed": 80}), vec![])
    );
}

#[tokio::test]
async fn a_dead_token_is_renewed() {
    let rig = site(2).await;
    rig.pass().await;
    rig.world().revoke_tokens();
    assert_eq!(rig.check(&["p0"]).await[0]["answered"], true);
}

#[tokio::test]
async fn only_sites_get_makes_access_lost_and_it_clears_by_itself() {
    let rig = site(10).await;
    rig.pass().await;
    rig.world()
        .fail(Service::Sites, "", 1, Reply::json(200, json!({})));
    rig.pass_after(1).await;
    assert_eq!(
        rig.problems().await,
        NONE,
        "a list that leaves it out proves nothing"
    );
    rig.world()
        .fail(Service::Sites, "", 1, Reply::json(200, json!({})));
    rig.world().fail(
        Service::Sites,
        "",
        1,
        Reply::google(403, "PERMISSION_DENIED", FORBIDDEN),
    );
    rig.pass_after(1).await;
    assert_eq!(
        rig.problems().await,
        NONE,
        "nor does a stray 403 from sites.get"
    );
    rig.world().properties.clear();
    rig.asked(Service::Inspect);
    rig.check(&["p0", "p1", "p2", "p3", "p4", "p5"]).await;
    assert_eq!(
        (rig.asked(Service::Inspect).len(), &*rig.problems().await[0]),
        (3, "access_lost")
    );
    rig.daily_passes(1).await;
    assert_eq!(rig.asked(Service::Inspect), NONE);
    let lagging = json!({"siteEntry": [{"siteUrl": "sc-domain:example.test", "permissionLevel": "SITE_OWNER"}]});
    rig.world()
        .fail(Service::Sites, "", 1, Reply::json(200, lagging));
    rig.pass_after(1).await;
    assert_eq!(rig.asked(Service::Inspect), NONE);
    rig.world()
        .grant(&rig.key, "sc-domain:example.test", "siteFullUser");
    rig.pass_after(1).await;
    assert_eq!(
        (rig.problems().await, rig.column("events", "kind").await),
        (vec![], vec!["access_back".into(), "access_lost".into()])
    );
}

#[tokio::test]
async fn a_property_that_covers_no_url_needs_a_person() {
    let rig = site(2).await;
    rig.world().properties.clear();
    rig.world()
        .grant(&rig.key, "https://example.test/", "siteOwner");
    rig.pass().await;
    assert_eq!(
        (&*rig.problems().await[0], rig.asked(Service::Inspect)),
        ("no_property", vec![])
    );
}

#[tokio::test]
async fn tiers_set_the_pace_and_three_not_founds_retire_only_an_unlisted_url() {
    let rig = site(3).await;
    rig.crawl(&["p1"], Coverage::Crawled);
    rig.crawl(&["p2", "unlisted"], Coverage::NotFound);
    rig.pass().await;
    rig.check(&["unlisted"]).await;
    rig.daily_passes(2).await;
    assert_eq!(
        sorted(rig.column("urls", "tier").await),
        ["hot", "hot", "stable"]
    );
    assert_eq!(
        rig.column("urls?monitoring=retired", "url").await,
        ["unlisted"]
    );
    assert_eq!(rig.problems().await, ["pages_not_found"]);
    rig.asked(Service::Inspect);
    rig.daily_passes(7).await;
    assert_eq!(
        sorted(rig.asked(Service::Inspect)),
        [vec!["p0"], vec!["p1"; 7], vec!["p2"; 3]].concat()
    );

    rig.pass_after(55 * 24 * 60).await;
    assert_eq!(rig.page("p1").await["tier"], "archive");
    rig.assert_totals("s").await;
}

#[tokio::test]
async fn the_queue_shows_the_order_that_is_worked() {
    let rig = site(0).await;
    rig.list("sitemap.xml", &["old@2020", "low", "high", "changed"]);
    rig.pass().await;
    rig.host.clock.advance(chrono::TimeDelta::days(1));
    rig.list(
        "sitemap.xml",
        &[
            "old@2020",
            "low",
            "high",
            "changed@2026-06-01",
            "newest@2026-06-03",
        ],
    );
    rig.ok("PATCH", "", json!({"inspection": {"daily_limit": 0}}))
        .await;
    rig.pass().await;
    rig.edit("low", json!({"priority": 5})).await;
    rig.edit("high", json!({"priority": 90})).await;
    let queue = rig.column("queue", "url").await;
    assert_eq!(
        (&queue[..], rig.problems().await),
        (
            &["high", "low", "newest", "changed", "old"].map(String::from)[..],
            vec!["ration_short".into()]
        )
    );
    rig.ok("PATCH", "", json!({"inspection": {"daily_limit": 100}}))
        .await;
    rig.asked(Service::Inspect);
    rig.pass().await;
    assert_eq!(rig.asked(Service::Inspect), queue);
}

#[tokio::test]
async fn an_oversized_reply_is_no_verdict() {
    let rig = site(1).await;
    rig.world().fail(
        Service::Inspect,
        "",
        1,
        Reply::json(200, json!({"padding": "x".repeat(2 << 20)})),
    );
    rig.pass().await;
    let page = rig.page("p0").await;
    assert_eq!(page["status"], "unchecked");
    assert!(
        page["last_failure"]["cause"]
            .as_str()
            .unwrap()
            .contains("over 2 MB"),
        "{page}"
    );
}

#[tokio::test]
async fn spare_quota_goes_to_the_busiest_pages_every_day_and_to_no_more_than_a_tenth_of_the_budget()
{
    let rig = Rig::new().await;
    let paths = rig.indexed_pages("", 6);
    for (path, clicks) in paths.iter().zip([9, 8, 7]) {
        rig.give_clicks(path, clicks);
    }
    rig.add(json!({"inspection": {"daily_limit": 24, "manual_reserve": 4}}))
        .await;
    rig.pass().await;
    rig.daily_passes(2).await;
    rig.asked(Service::Inspect);
    rig.daily_passes(1).await;
    rig.pass_after(60).await;
    assert_eq!(sorted(rig.asked(Service::Inspect)), ["p0", "p1"]);

    rig.crawl(&paths[..2], Coverage::Crawled);
    rig.daily_passes(1).await;
    assert_eq!(rig.health().await, "critical");
}
