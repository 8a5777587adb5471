//! How new pages are followed into the index, and the holdout.

use chrono::TimeDelta;
use indexwatch_jobs::Clock;
use indexwatch_sandbox::{Coverage, Service};
use indexwatch_tests::url;
use serde_json::{Value, json};

use crate::submission::owned;
use crate::{numbered, sorted, starting_with};

#[tokio::test]
async fn a_new_page_is_inspected_at_growing_gaps_and_timed_by_googles_crawl() {
    let rig = owned(json!({"live_checks": {"enabled": false}})).await;
    rig.list(
        "sitemap.xml",
        &["p0", "p1", "p2", "news/quick", "news/slow"],
    );
    rig.pass_after(61).await;
    let seen_at = rig.host.clock.now();
    let mut looks = Vec::new();
    for half_hours in 0..68 {
        if rig
            .asked(Service::Inspect)
            .contains(&"news/slow".to_owned())
        {
            looks.push(half_hours / 2);
        }
        if half_hours == 9 {
            rig.crawl(&["news/quick"], Coverage::Indexed);
        }
        rig.tick_after(30).await;
    }
    assert_eq!(looks, [0, 1, 3, 7, 15, 31]);
    assert_eq!(
        rig.page("news/quick").await["first_indexed_at"],
        json!(seen_at + TimeDelta::minutes(270))
    );
    assert_eq!(rig.page("p0").await["first_indexed_at"], Value::Null);
    assert_eq!(
        rig.all("time-to-index").await,
        [
            json!({"week": "2026-06-01", "urls": 2, "indexed": 1, "median_hours": 4.5, "p90_hours": null})
        ]
    );
    assert_eq!(rig.all("time-to-index?by=segment").await[0]["urls"], 2);
}

#[tokio::test]
async fn a_flood_of_new_pages_is_followed_only_as_far_as_the_budget_allows() {
    let rig = owned(json!({"inspection": {"daily_limit": 170, "manual_reserve": 10}})).await;
    rig.list(
        "sitemap.xml",
        &[numbered("p", 3), numbered("news/n", 120)].concat(),
    );
    rig.pass_after(61).await;
    rig.asked(Service::Inspect);
    rig.pass_after(61).await;
    let again = starting_with("news/", &rig.asked(Service::Inspect));
    assert!((10..30).contains(&again), "{again}");
}

#[tokio::test]
async fn a_holdout_keeps_the_same_share_of_new_pages_from_the_indexing_api() {
    let rig =
        owned(json!({"indexing_api": {"mode": "all", "acknowledge_risk": true, "holdout": 0.5}}))
            .await;
    rig.asked(Service::Publish);
    let new = numbered("news/n", 100);
    rig.list("sitemap.xml", &[numbered("p", 3), new.clone()].concat());
    rig.pass_after(61).await;
    let submitted = sorted(rig.asked(Service::Publish));
    assert!((35..65).contains(&submitted.len()), "{}", submitted.len());
    let holdout = async || rig.get("time-to-index?by=submitted").await["holdout"].take();
    assert_eq!(holdout().await["conclusion"], "too_few_pages");

    rig.crawl(&submitted, Coverage::Indexed);
    rig.daily_passes(3).await;
    assert_eq!(starting_with("news/", &rig.asked(Service::Publish)), 0);
    let held_out: Vec<&String> = new
        .iter()
        .filter(|path| !submitted.contains(path))
        .collect();
    held_out
        .iter()
        .for_each(|path| rig.world().crawl(&url(path), Coverage::Indexed));
    rig.daily_passes(5).await;
    let holdout = holdout().await;
    assert_eq!(
        (&holdout["conclusion"], &holdout["hours_saved"]),
        (&json!("faster"), &json!(72.0))
    );
    let groups = rig.all("time-to-index?by=submitted").await;
    assert_eq!(
        (&groups[0]["submitted"], &groups[0]["urls"]),
        (&json!(true), &json!(submitted.len()))
    );
    let too_many = rig
        .send("PATCH", "", json!({"indexing_api": {"holdout": 0.6}}))
        .await;
    assert_eq!(too_many.status, 400);
}
