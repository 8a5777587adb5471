//! Sites that draw on one allowance.

use indexwatch_sandbox::{Coverage, Service, site};
use indexwatch_tests::Rig;
use serde_json::{Value, json};

use crate::starting_with;

fn origin(id: &str) -> String {
    format!("http://{id}.example.test/")
}

fn list(rig: &Rig, id: &str, pages: usize, coverage: Coverage) {
    let urls: Vec<String> = (0..pages).map(|n| format!("{}p{n}", origin(id))).collect();
    urls.iter().for_each(|url| rig.world().crawl(url, coverage));
    rig.world().serve(
        &format!("{}sitemap.xml", origin(id)),
        site::urlset(urls.iter().map(|url| (url, "2026-01-01"))),
    );
}

async fn two_sites(slow_pages: usize, coverage: Coverage, mut settings: Value) -> Rig {
    let rig = Rig::new().await;
    rig.world()
        .grant(&rig.key, "sc-domain:example.test", "siteOwner");
    for (id, pages) in [("quick", 200), ("slow", slow_pages)] {
        list(&rig, id, pages, coverage);
        settings["id"] = id.into();
        settings["url"] = origin(id).into();
        rig.add(settings.clone()).await;
    }
    rig
}

/// As `run` does: both passes start, and one ends before the other has read its sitemap. Returns the calls of each.
async fn race(rig: &Rig, service: Service) -> [usize; 2] {
    rig.ok("POST", "/v1/sites/slow/runs", Value::Null).await;
    let held: Vec<_> = rig.host.queue.messages().drain(..).collect();
    rig.host.pass("quick").await.unwrap();
    rig.host.queue.messages().extend(held);
    rig.host.finish_requested("slow").await.unwrap();
    let asked = rig.asked(service);
    rig.host.clock.advance(chrono::TimeDelta::days(1));
    ["quick", "slow"].map(|id| starting_with(&origin(id), &asked))
}

fn daily_budget_of_90() -> Value {
    json!({"inspection": {"daily_limit": 100, "manual_reserve": 10}})
}

#[tokio::test]
async fn the_quicker_of_two_sites_on_a_property_gets_no_more_than_its_half() {
    let rig = two_sites(200, Coverage::Indexed, daily_budget_of_90()).await;
    for _ in 0..3 {
        assert_eq!(race(&rig, Service::Inspect).await, [45, 45]);
    }
    assert_eq!(rig.get("/v1/sites/quick/stats").await["cycle_days"], 5);
}

#[tokio::test]
async fn a_sites_cycle_does_not_grow_on_a_day_when_it_leaves_its_share_to_the_other() {
    let rig = two_sites(10, Coverage::Indexed, daily_budget_of_90()).await;
    for _ in 0..20 {
        rig.host.clock.advance(chrono::TimeDelta::days(1));
        rig.host.pass("slow").await.unwrap();
        rig.host.pass("quick").await.unwrap();
        assert_eq!(rig.get("/v1/sites/slow/stats").await["cycle_days"], 1);
    }
}

#[tokio::test]
async fn what_a_small_site_does_not_need_goes_to_the_large_one() {
    let rig = two_sites(10, Coverage::Indexed, daily_budget_of_90()).await;
    assert_eq!(
        race(&rig, Service::Inspect).await,
        [45, 10],
        "its size is not known yet"
    );
    assert_eq!(race(&rig, Service::Inspect).await, [80, 10]);
    rig.ok("PATCH", "/v1/sites/slow", json!({"paused": true}))
        .await;
    rig.host.pass("quick").await.unwrap();
    assert_eq!(rig.asked(Service::Inspect).len(), 90);
}

#[tokio::test]
async fn a_flood_of_news_on_one_site_leaves_the_other_its_share_on_the_timer() {
    let rig = two_sites(200, Coverage::Indexed, daily_budget_of_90()).await;
    rig.tick_for(13).await;
    list(&rig, "quick", 600, Coverage::Indexed);
    rig.asked(Service::Inspect);
    rig.tick_for(24).await;
    let asked = rig.asked(Service::Inspect);
    assert_eq!(
        ["quick", "slow"].map(|id| starting_with(&origin(id), &asked)),
        [45, 45]
    );
}

#[tokio::test]
async fn sites_of_one_project_share_the_indexing_api_too() {
    let settings =
        json!({"indexing_api": {"mode": "all", "acknowledge_risk": true, "daily_limit": 20}});
    let rig = two_sites(200, Coverage::Crawled, settings).await;
    race(&rig, Service::Publish).await;
    assert_eq!(race(&rig, Service::Publish).await, [10, 10]);
}
