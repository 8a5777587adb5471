//! What the owner lists is counted, whatever Google says of it and however we first heard of it.

use indexwatch_sandbox::{Coverage, Service};
use indexwatch_tests::{Rig, url};
use serde_json::json;

use crate::troubled_sitemaps::sent_to_indexnow;
use crate::{NONE, numbered, starting_with};

#[tokio::test]
async fn listed_pages_that_are_not_found_stay_a_loss_and_their_recovery_is_seen() {
    let rig = Rig::new().await;
    let paths = rig.indexed_pages("", 20);
    paths
        .iter()
        .for_each(|path| rig.world().index.get_mut(&url(path)).unwrap().daily_clicks = 1);
    rig.add(json!({})).await;
    rig.pass().await;
    rig.crawl(&paths[..10], Coverage::Soft404);
    for _ in 0..12 {
        rig.pass_after(12 * 60).await;
    }
    let stats = rig.get("stats").await;
    assert_eq!(
        (
            &stats["total"],
            &stats["by_status"]["not_found"],
            &stats["retired"]
        ),
        (&json!(20), &json!(10), &json!(0))
    );
    assert_eq!(
        (
            &stats["views"]["recently_dropped"],
            &stats["clicks_at_risk"]
        ),
        (&json!(10), &json!(280))
    );
    assert!(
        rig.notice("pages_not_found")
            .await
            .contains("10 watched URLs")
    );

    let mut inspected_on = Vec::new();
    for day in 7..=30 {
        rig.asked(Service::Inspect);
        rig.daily_passes(1).await;
        if rig.asked(Service::Inspect).contains(&paths[0]) {
            inspected_on.push(day);
        }
    }
    assert_eq!(inspected_on, [8, 10, 12, 14, 16, 23, 30]);
    let stats = rig.get("stats").await;
    assert_eq!(
        (
            &stats["views"]["still_dropped"],
            &stats["still_dropped_clicks"]
        ),
        (&json!(10), &json!(280))
    );
    rig.assert_totals("s").await;
    rig.crawl(&paths, Coverage::Indexed);
    rig.daily_passes(7).await;
    assert_eq!(
        (rig.problems().await, &rig.get("stats").await["by_status"]),
        (vec![], &json!({"indexed": 20}))
    );
    rig.assert_totals("s").await;
}

#[tokio::test]
async fn a_short_daily_budget_still_looks_at_fresh_losses_every_other_day() {
    let rig = Rig::new().await;
    let lost = numbered("lost/", 5);
    rig.list("sitemap.xml", &lost);
    rig.crawl(&lost, Coverage::Indexed);
    rig.add(json!({"inspection": {"daily_limit": 30, "manual_reserve": 10}}))
        .await;
    rig.pass().await;
    rig.crawl(&lost, Coverage::NotFound);
    rig.daily_passes(3).await;
    let others = rig.indexed_pages("", 600);
    rig.list("sitemap.xml", &[lost, others].concat());
    rig.asked(Service::Inspect);
    rig.daily_passes(4).await;
    assert_eq!(starting_with("lost/", &rig.asked(Service::Inspect)), 10);
}

#[tokio::test]
async fn a_url_that_was_checked_first_is_new_once_listed_and_removed_once_unlisted() {
    let rig = Rig::new().await;
    rig.list("sitemap.xml", &["old"]);
    rig.world().serve(&url("indexnow-key.txt"), "indexnow-key");
    rig.add(json!({"indexnow": {"key": "indexnow-key"}})).await;
    rig.pass().await;
    rig.check(&["early"]).await;
    rig.list("sitemap.xml", &["old", "early"]);
    rig.pass_after(60).await;
    assert_eq!(sent_to_indexnow(&rig), ["early"]);
    rig.list("sitemap.xml", &["old"]);
    rig.pass_after(60).await;
    assert_eq!(
        (
            sent_to_indexnow(&rig),
            &rig.page("early").await["monitoring"]
        ),
        (vec!["early".into()], &json!("removed"))
    );
}

#[tokio::test]
async fn a_persons_choice_holds_whenever_it_was_made_and_clearing_it_leaves_no_trace() {
    let rig = Rig::new().await;
    rig.list("sitemap.xml", &["stays", "before", "after", "retired"]);
    rig.add(json!({})).await;
    rig.pass().await;
    rig.edit("before", json!({"monitoring": "active"})).await;
    rig.edit("retired", json!({"monitoring": "retired"})).await;
    rig.list("sitemap.xml", &["stays"]);
    rig.pass_after(60).await;
    rig.edit("after", json!({"monitoring": "active"})).await;
    rig.check(&["checked"]).await;
    rig.edit("checked", json!({"monitoring": "retired"})).await;
    rig.pass_after(60).await;
    for (path, chosen, automatic) in [
        ("before", "active", "removed"),
        ("after", "active", "removed"),
        ("retired", "retired", "removed"),
        ("checked", "retired", "active"),
    ] {
        assert_eq!(rig.page(path).await["monitoring"], chosen, "{path}");
        assert_eq!(
            rig.edit(path, json!({"monitoring": null})).await["monitoring"],
            automatic,
            "{path}"
        );
    }
    rig.assert_totals("s").await;
}

#[tokio::test]
async fn a_dead_page_retires_once_it_has_aged_out_of_the_only_feed_that_listed_it() {
    let rig = Rig::new().await;
    let feed = |path: &str| {
        format!(
            "<rss><channel><item><link>{}</link></item></channel></rss>",
            url(path)
        )
    };
    rig.world().serve(&url("sitemap.xml"), feed("dead"));
    rig.crawl(&["dead"], Coverage::NotFound);
    rig.add(json!({})).await;
    rig.daily_passes(5).await;
    assert_eq!(rig.page("dead").await["monitoring"], "active");
    rig.world().serve(&url("sitemap.xml"), feed("next"));
    rig.daily_passes(1).await;
    assert_eq!(
        (&rig.page("dead").await["monitoring"], rig.problems().await),
        (&json!("retired"), vec![])
    );
}

#[tokio::test]
async fn flipping_between_discovered_and_unknown_is_no_change() {
    let rig = Rig::new().await;
    rig.list("sitemap.xml", &["a", "b"]);
    rig.add(json!({})).await;
    let answers = [Coverage::Discovered, Coverage::Unknown];
    for day in 0..62 {
        rig.crawl(&["a"], answers[day % 2]);
        rig.crawl(&["b"], answers[(day / 4 + 1) % 2]);
        rig.daily_passes(1).await;
    }
    for path in ["a", "b"] {
        let page = rig.page(path).await;
        let verdicts = page["history"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|entry| entry["kind"] == "verdict")
            .count();
        assert_eq!((verdicts, &page["tier"]), (1, &json!("archive")), "{path}");
    }
    assert_eq!(
        (
            &rig.page("a").await["status"],
            rig.column("events", "kind").await
        ),
        (&json!("not_indexed"), vec![])
    );
    rig.crawl(&["a"], Coverage::Unknown);
    for _ in 0..3 {
        rig.check(&["a"]).await;
    }
    assert_eq!(
        rig.page("a").await["status"],
        "unknown",
        "several in a row are believed"
    );
    assert_eq!(rig.problems().await, NONE);
}
