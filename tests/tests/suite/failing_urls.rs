//! URLs on which Google always fails.

use indexwatch_sandbox::{Coverage, Reply, Service};
use indexwatch_tests::Rig;
use serde_json::{Value, json};

use crate::submission::owned;
use crate::{numbered, sorted, starting_with};

/// Healthy pages that have had their verdicts, and then new URLs that always get `reply`.
async fn site(
    healthy: usize,
    failing: usize,
    reply: Reply,
    inspection: Value,
) -> (Rig, Vec<String>) {
    let rig = Rig::new().await;
    let paths = rig.indexed_pages("", healthy);
    rig.add_webhook().await;
    rig.add(json!({"inspection": inspection, "alerts": {"webhook": "hook"}}))
        .await;
    rig.pass().await;
    rig.list(
        "sitemap.xml",
        &[paths.clone(), numbered("bad/", failing)].concat(),
    );
    rig.world()
        .fail(Service::Inspect, "/bad/", usize::MAX, reply);
    rig.asked(Service::Inspect);
    (rig, paths)
}

#[tokio::test]
async fn healthy_pages_are_inspected_and_their_drops_told_while_sixty_urls_always_fail() {
    for reply in [
        Reply::google(500, "INTERNAL", "Internal error."),
        Reply::google(400, "INVALID_ARGUMENT", "Invalid."),
    ] {
        let (rig, paths) = site(100, 60, reply, json!({})).await;
        rig.pass_after(12 * 60).await;
        rig.crawl(&paths[..2], Coverage::Crawled);
        for _ in 0..24 {
            rig.pass_after(12 * 60).await;
            assert_eq!(rig.problems().await, ["inspection_failed"]);
        }
        assert_eq!(sorted(rig.hooked_events()), ["dropped p0", "dropped p1"]);
        let notice = rig.notice("inspection_failed").await;
        assert!(
            notice.contains("60 URLs") && notice.contains("example.test/bad/"),
            "{notice}"
        );
        let attempts = starting_with("bad/", &rig.asked(Service::Inspect));
        assert!(
            attempts <= 60 * 11,
            "they back off: {attempts} attempts in 25 passes"
        );
        rig.assert_totals("s").await;
    }
}

#[tokio::test]
async fn more_failing_urls_than_the_daily_budget_leave_the_healthy_pages_their_turn_on_the_timer() {
    let (rig, paths) = site(
        50,
        400,
        Reply::html(500),
        json!({"daily_limit": 110, "manual_reserve": 10}),
    )
    .await;
    rig.tick_for(14).await;
    rig.asked(Service::Inspect);
    rig.crawl(&paths[..1], Coverage::Crawled);
    rig.tick_for(24).await;
    let asked = rig.asked(Service::Inspect);
    assert!(paths.iter().all(|path| asked.contains(path)), "{asked:?}");
    assert!(asked.len() <= 105, "{}", asked.len());
    assert_eq!(rig.hooked_events(), ["dropped p0"]);
    assert!(!rig.problems().await.contains(&"google_unreachable".into()));
}

#[tokio::test]
async fn urls_that_had_verdicts_and_now_always_fail_are_no_outage() {
    let rig = Rig::new().await;
    let healthy = rig.indexed_pages("", 30);
    rig.add(json!({})).await;
    rig.daily_passes(20).await;
    let listed = [healthy, numbered("bad/", 150)].concat();
    rig.list("sitemap.xml", &listed);
    rig.crawl(&listed, Coverage::Indexed);
    rig.pass_after(60).await;
    rig.world()
        .fail(Service::Inspect, "/bad/", usize::MAX, Reply::html(500));
    for _ in 0..30 {
        rig.tick_for(1).await;
        assert!(!rig.problems().await.contains(&"google_unreachable".into()));
    }
    rig.pass().await;
    assert_eq!(rig.problems().await, ["inspection_failed"]);
}

#[tokio::test]
async fn retries_that_fail_cost_a_tenth_of_the_daily_budget_a_day() {
    let (rig, _) = site(
        5,
        40,
        Reply::html(500),
        json!({"daily_limit": 210, "manual_reserve": 10}),
    )
    .await;
    rig.pass_after(1).await;
    assert_eq!(starting_with("bad/", &rig.asked(Service::Inspect)), 40);
    rig.tick_for(10).await;
    assert_eq!(starting_with("bad/", &rig.asked(Service::Inspect)), 20);
    let runs = rig.all("runs").await.len();
    rig.tick_after(1).await;
    assert_eq!(rig.all("runs").await.len(), runs);
}

#[tokio::test]
async fn a_notice_that_always_fails_backs_off_and_leaves_the_quota_to_others() {
    let rig = owned(json!({"indexing_api": {"mode": "all", "acknowledge_risk": true}})).await;
    let listed = [numbered("p", 3), numbered("bad/", 10)].concat();
    rig.list("sitemap.xml", &listed);
    rig.world().fail(
        Service::Publish,
        "/bad/",
        usize::MAX,
        Reply::google(500, "INTERNAL", "Internal error."),
    );
    rig.tick_for(12).await;
    let attempts = starting_with("bad/", &rig.asked(Service::Publish));
    assert!((30..=60).contains(&attempts), "{attempts}");
    assert!(
        rig.notice("submissions_failing")
            .await
            .contains("example.test/bad/")
    );

    rig.list("sitemap.xml", &[listed, vec!["new".into()]].concat());
    rig.tick_for(1).await;
    assert!(rig.asked(Service::Publish).contains(&"new".into()));
    rig.world().faults.clear();
    rig.daily_passes(1).await;
    assert!(!rig.problems().await.contains(&"submissions_failing".into()));
}

#[tokio::test]
async fn word_of_a_failing_notice_ends_when_its_url_is_retired_and_nothing_is_to_be_sent() {
    let rig = owned(json!({"indexing_api": {"mode": "all", "acknowledge_risk": true}})).await;
    rig.list("sitemap.xml", &["p0", "p1", "bad/0"]);
    rig.world().fail(
        Service::Publish,
        "/bad/",
        usize::MAX,
        Reply::google(500, "INTERNAL", "Internal error."),
    );
    rig.tick_for(12).await;
    rig.notice("submissions_failing").await;

    rig.edit("bad/0", json!({"monitoring": "retired"})).await;
    rig.tick_for(3).await;
    assert!(!rig.problems().await.contains(&"submissions_failing".into()));
}

#[tokio::test]
async fn a_drop_whose_confirmation_keeps_failing_is_told_as_unconfirmed() {
    let (rig, paths) = site(10, 0, Reply::html(500), json!({})).await;
    rig.crawl(&paths[..1], Coverage::Noindex);
    rig.daily_passes(1).await;
    rig.world()
        .fail(Service::Inspect, "/p0", usize::MAX, Reply::html(500));
    rig.tick_for(5).await;
    assert!(rig.hooked().is_empty());
    rig.tick_for(24).await;
    let [alert] = &rig.hooked()[..] else {
        panic!("one alert")
    };
    assert!(
        alert["text"].as_str().unwrap().contains("not confirmed"),
        "{alert}"
    );
    assert_eq!(
        rig.column("urls?view=inspection_failed", "url").await,
        ["p0"]
    );
    rig.assert_totals("s").await;
}

#[tokio::test]
async fn a_new_site_on_which_most_urls_are_refused_is_not_blind() {
    let rig = Rig::new().await;
    let healthy = rig.indexed_pages("", 4);
    rig.list("sitemap.xml", &[healthy, numbered("bad/", 250)].concat());
    rig.world().fail(
        Service::Inspect,
        "/bad/",
        usize::MAX,
        Reply::google(400, "INVALID_ARGUMENT", "Invalid."),
    );
    rig.add(json!({})).await;
    rig.pass().await;
    assert_eq!(rig.get("stats").await["by_status"]["indexed"], 4);
    assert_eq!(rig.problems().await, ["inspection_failed"]);
    assert!(
        rig.notice("inspection_failed")
            .await
            .starts_with("250 URLs of 254")
    );
}
