//! Sites with more due URLs than their daily budget.

use indexwatch_core::estimate::Estimate;
use indexwatch_core::plan::{Budget, Candidate, Reason, plan};
use indexwatch_core::record::UrlRecord;
use indexwatch_core::time::quota_day;
use indexwatch_sandbox::{Coverage, Reply, Service};
use indexwatch_tests::drops::{Policy, Setting, simulate};
use indexwatch_tests::{Rig, first_week, url};
use serde_json::json;

use crate::NONE;
use crate::alerts::{told, with_slack};

fn give_clicks(rig: &Rig, paths: &[String], clicks: u32) {
    paths
        .iter()
        .for_each(|path| rig.world().index.get_mut(&url(path)).unwrap().daily_clicks = clicks);
}

#[tokio::test]
async fn a_first_pass_takes_pages_with_clicks_first_and_gives_an_estimate_and_a_suggestion() {
    let rig = Rig::new().await;
    let paths = rig.indexed_pages("shop/", 400);
    give_clicks(&rig, &paths[..20], 2);
    rig.add(json!({"inspection": {"daily_limit": 100, "manual_reserve": 0}}))
        .await;
    rig.pass().await;
    let asked = rig.asked(Service::Inspect);
    let stats = rig.get("stats").await;
    assert!(paths[..20].iter().all(|path| asked.contains(path)));
    assert_eq!(
        (
            &stats["estimate"]["indexed_share"],
            &stats["cycle_days"],
            &rig.page("shop/p0").await["clicks"]
        ),
        (&json!(1.0), &json!(4), &json!(56))
    );
    assert_eq!(
        stats["suggestions"],
        json!([{"property": url("shop/"), "urls": 400, "cycle_days": 2}])
    );
    rig.assert_totals("s").await;
    rig.assert_backup_restores().await;
}

#[tokio::test]
async fn no_property_idles_while_a_url_that_it_covers_is_due() {
    let rig = Rig::new().await;
    rig.world().grant(&rig.key, &url("blog/"), "siteFullUser");
    rig.list(
        "sitemap.xml",
        &(0..70)
            .map(|n| {
                if n < 12 {
                    format!("blog/{n}@2020")
                } else {
                    format!("shop/{n}")
                }
            })
            .collect::<Vec<_>>(),
    );
    rig.add(json!({"inspection": {"daily_limit": 10, "manual_reserve": 0}}))
        .await;
    rig.pass().await;
    let stats = rig.get("stats").await;
    assert_eq!(
        [
            &stats["quota"][0]["used"],
            &stats["quota"][1]["used"],
            &stats["by_status"]["unknown"],
            &stats["cycle_days"]
        ],
        [10, 10, 20, 6]
    );
    assert_eq!(rig.problems().await, ["ration_short"]);
}

#[tokio::test]
async fn a_busy_page_that_falls_silent_is_inspected_at_once_but_missing_data_is_no_silence() {
    let rig = Rig::new().await;
    let paths = rig.indexed_pages("", 5);
    give_clicks(&rig, &paths, 3);
    // A tenth of this budget is no page, so none is inspected daily for its clicks alone.
    rig.add(json!({"inspection": {"daily_limit": 13, "manual_reserve": 4}}))
        .await;
    rig.pass().await;
    rig.daily_passes(2).await;
    rig.asked(Service::Inspect);
    rig.world().fail(
        Service::Analytics,
        "",
        usize::MAX,
        Reply::json(200, json!({})),
    );
    rig.daily_passes(2).await;
    rig.world().faults.clear();
    rig.crawl(&["p3"], Coverage::Crawled);
    rig.daily_passes(1).await;
    assert_eq!(rig.asked(Service::Inspect), NONE);
    rig.daily_passes(1).await;
    assert_eq!(rig.asked(Service::Inspect), ["p3"]);
    rig.pass_after(30).await;
    assert!(rig.get("stats").await["clicks_at_risk"].as_u64() > Some(70));
}

#[tokio::test]
async fn a_folder_that_drops_is_one_incident() {
    let rig = Rig::new().await;
    let paths = rig.indexed_pages("shop/", 60);
    with_slack(&rig, json!({})).await;
    rig.pass().await;
    rig.daily_passes(3).await;
    rig.crawl(&paths, Coverage::Noindex);
    rig.check(&["shop/p0"]).await;
    for _ in 0..32 {
        rig.tick_after(5).await;
    }
    let messages = told(&rig);
    assert!(
        messages.len() == 1 && messages[0].contains("About 60 pages in /shop/ have dropped"),
        "{messages:?}"
    );
    assert_eq!(
        rig.column("events?kind=incident", "segment").await,
        ["/shop/"]
    );
    rig.daily_passes(6).await;
    rig.pass_after(61).await;
    let later = told(&rig).concat();
    assert!(!later.contains("Critical"), "{later}");
    let counts = later
        .split("In all: ")
        .skip(1)
        .map(|rest| rest.split(' ').next().unwrap().parse::<u32>().unwrap());
    assert_eq!(counts.sum::<u32>(), 59, "{later}");
    assert_eq!(rig.get("stats").await["views"]["recently_dropped"], 60);
}

#[test]
fn the_interval_holds_the_truth_on_92_in_100_sites() {
    let now = Rig::START.parse().unwrap();
    let page = |n: usize| {
        Candidate::of(
            &UrlRecord {
                url: format!("https://a.test/{n}"),
                first_seen: now,
                ..UrlRecord::default()
            },
            1,
            Default::default(),
        )
        .unwrap()
    };
    let mut random = fastrand::Rng::with_seed(1);
    let pages = (0..3000).map(page).collect::<Vec<_>>();
    let holds = |site: &i64| {
        // The pages that the queue prefers are the ones more often indexed, which biases any other figure.
        let share = random.f64();
        let mut pages = pages.clone();
        pages
            .iter_mut()
            .for_each(|page| page.traffic.clicks = u32::from(random.f64() < share));
        let today = quota_day(now + chrono::TimeDelta::days(*site));
        let day = indexwatch_core::time::day_number(today);
        let budget = Budget {
            today,
            daily_budget: 600,
            room: 600,
            traffic_through: 0,
        };
        pages.iter_mut().for_each(|page| page.known_on = day);
        let plan = plan(&pages, budget);
        assert!(plan.picks.iter().any(|pick| pick.reason == Reason::Sample));
        let drawn: Vec<_> = plan.picks[..600]
            .iter()
            .filter(|pick| pick.id.lot(day) < plan.sampling.site_below)
            .map(|pick| pick.id)
            .collect();
        let indexed = pages.iter().filter(|page| page.traffic.clicks > 0);
        let estimate = Estimate::of(
            indexed
                .clone()
                .filter(|page| {
                    page.id.lot(day) < plan.sampling.site_below && drawn.contains(&page.id)
                })
                .count() as u32,
            drawn.len() as u32,
        )
        .unwrap();
        (estimate.low..=estimate.high).contains(&(indexed.count() as f64 / 3000.0))
    };
    let held = (0..200).filter(holds).count();
    println!("the interval held the truth on {held} of 200 sites");
    assert!(held >= 184, "{held}");
}

#[test]
fn the_plan_loses_less_than_oldest_first_and_leaves_nothing_for_four_cycles() {
    let setting = Setting {
        pages: 2000,
        daily_budget: 190,
        days: 150,
        warm_up: 50,
        folders_drop: false,
    };
    let [product, oldest] =
        [Policy::Product, Policy::OldestFirst].map(|policy| simulate(setting, policy, 1));
    assert!(
        product.loss * 2.0 < oldest.loss && product.oldest_verdict_days <= 4 * 2000 / 190,
        "{product:?} {oldest:?}"
    );
}

#[tokio::test]
async fn each_main_folder_has_an_estimate_from_its_own_part_of_the_sample() {
    let rig = Rig::new().await;
    let shop = rig.indexed_pages("shop/", 120);
    let blog = rig.indexed_pages("blog/", 80);
    rig.crawl(&blog, Coverage::Crawled);
    rig.list("sitemap.xml", &[shop, blog].concat());
    rig.add(json!({"inspection": {"daily_limit": 100, "manual_reserve": 0}}))
        .await;
    rig.pass().await;
    let stats = rig.get("stats").await;
    assert_eq!(stats["folders"][0]["folder"], url("shop/"));
    assert_eq!(stats["folders"][1]["folder"], url("blog/"));
    let [site, shop, blog] = [&stats, &stats["folders"][0], &stats["folders"][1]]
        .map(|part| serde_json::from_value::<Estimate>(part["estimate"].clone()).unwrap());
    assert_eq!(
        (shop.indexed_share, shop.high, blog.indexed_share, blog.low),
        (1.0, 1.0, 0.0, 0.0)
    );
    assert!(
        shop.low < 0.9 && blog.high > 0.1,
        "so few draws leave much doubt: {shop:?} {blog:?}"
    );
    assert_eq!(
        Some(site),
        Estimate::of(shop.sample, shop.sample + blog.sample)
    );
    assert!(
        (5..=15).contains(&site.sample),
        "about a tenth of the daily budget: {site:?}"
    );
}

#[tokio::test]
async fn a_flood_of_new_pages_does_not_take_the_samples_place() {
    let rig = Rig::new().await;
    let old = rig.indexed_pages("old/", 300);
    rig.add(json!({"inspection": {"daily_limit": 310, "manual_reserve": 10}}))
        .await;
    rig.pass().await;
    rig.list("sitemap.xml", &[old, crate::numbered("new/", 450)].concat());
    rig.daily_passes(1).await;
    let estimate = rig.get("stats").await["estimate"].take();
    let interval = estimate["low"].as_f64().unwrap()..estimate["high"].as_f64().unwrap();
    assert!(
        interval.contains(&0.4) && estimate["sample"].as_u64() >= Some(20),
        "{estimate}"
    );
}

#[test]
fn the_first_week_finds_more_unindexed_pages_than_a_random_order() {
    let found = first_week::simulate(30_000, 1000, 1);
    assert!(
        found.unindexed * 10 >= found.unindexed_in_random_order * 13,
        "{found:?}"
    );
    assert!(
        found.busiest_missed_on_day_one == 0 && found.draws_on_day_one >= 5,
        "{found:?}"
    );
}
