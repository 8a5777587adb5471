//! Segments through the API: naming them, their estimates, their trends and their incidents.

use std::sync::Arc;

use indexwatch_sandbox::{Coverage, site};
use indexwatch_tests::meter::Meter;
use indexwatch_tests::{Rig, url};
use serde_json::{Value, json};

use crate::alerts::{told, with_slack};
use crate::lists::{drop_the_german_guides, shop};
use crate::numbered;

async fn sizes(rig: &Rig) -> Value {
    let segments = rig.all("segments").await;
    segments
        .iter()
        .map(|it| json!([it["name"], it["automatic"], it["total"]]))
        .collect()
}

#[tokio::test]
async fn a_named_segment_holds_what_its_preview_said_at_once() {
    let rig = shop().await;
    assert_eq!(
        sizes(&rig).await,
        json!([["/*/products/", true, 90], ["/*/guides/", true, 60]])
    );
    let named = json!({"segments": [{"name": "german", "paths": ["/de/**"]}, {"name": "guides", "paths": ["/*/guides/**"]}]});
    let preview = rig.ok("POST", "segments/preview", named.clone()).await["items"].take();
    assert_eq!(
        [
            &preview[0]["total"],
            &preview[1]["total"],
            &preview[1]["taken_earlier"]
        ],
        [75, 30, 30]
    );
    assert!(
        preview[0]["examples"][0]
            .as_str()
            .unwrap()
            .ends_with("/de/guides/g29")
    );

    rig.ok("PATCH", "", named).await;
    assert_eq!(
        sizes(&rig).await,
        json!([
            ["german", false, 75],
            ["guides", false, 30],
            ["/*/products/", true, 45]
        ])
    );
    assert_eq!(rig.page("de/guides/g0").await["segment"], "german");
    rig.assert_totals("s").await;
    rig.assert_backup_restores().await;

    let wrong = rig
        .send(
            "PATCH",
            "",
            json!({"segments": [{"name": "a", "paths": ["blog"]}]}),
        )
        .await;
    assert!(
        wrong.status == 400 && wrong.text.contains("/*/products/**"),
        "{}",
        wrong.text
    );
    rig.ok("PATCH", "", json!({"segments": null})).await;
    assert_eq!(rig.page("de/guides/g0").await["segment"], "/*/guides/");
}

#[tokio::test]
async fn an_edit_writes_no_url_record() {
    let meter = Arc::new(Meter::default());
    let rig = Rig::at(Rig::START, Some(meter.clone())).await;
    rig.indexed_pages("shop/", 30);
    rig.add(json!({})).await;
    rig.pass().await;
    meter.take();
    rig.ok(
        "PATCH",
        "",
        json!({"segments": [{"name": "all", "paths": ["/**"]}]}),
    )
    .await;
    rig.tick_for(2).await;
    assert_eq!(rig.get("urls?segment=all").await["total"], 30);
    assert_eq!(
        meter.take_by_kind().get("urls").map(|units| units.writes),
        Some(0.0)
    );
}

#[tokio::test]
async fn each_segment_has_its_own_days_and_todays_are_those_of_now() {
    let rig = shop().await;
    drop_the_german_guides(&rig).await;
    rig.daily_passes(1).await;
    rig.edit("en/guides/g0", json!({"monitoring": "retired"}))
        .await;
    let days = |list: Vec<Value>| -> Value {
        list.iter()
            .map(|it| json!([it["day"], it["by_status"]]))
            .collect()
    };
    let expected = json!([
        ["2026-06-04", {"indexed": 29, "blocked": 30}], ["2026-06-03", {"indexed": 30, "blocked": 30}], ["2026-06-02", {"indexed": 60}],
    ]);
    assert_eq!(
        days(rig.all("snapshots?segment=/*/guides/").await),
        expected
    );
    let first = rig.get("snapshots?segment=/*/guides/&limit=1").await;
    let second = rig
        .get(&format!(
            "snapshots?segment=/*/guides/&limit=1&cursor={}",
            first["next_cursor"].as_str().unwrap()
        ))
        .await;
    assert_eq!(second["items"][0]["day"], "2026-06-03");
    assert_eq!(
        rig.all("snapshots").await[0]["by_status"],
        rig.get("stats").await["by_status"]
    );

    rig.ok(
        "PATCH",
        "",
        json!({"segments": [{"name": "all", "paths": ["/**"]}]}),
    )
    .await;
    rig.pass().await;
    rig.daily_passes(1).await;
    rig.ok("PATCH", "", json!({"segments": null})).await;
    assert_eq!(
        rig.column("snapshots?segment=all", "day").await,
        ["2026-06-04"]
    );
}

#[tokio::test]
async fn a_small_segment_of_a_large_site_has_an_estimate_on_the_first_day() {
    let rig = Rig::new().await;
    let products = rig.indexed_pages("en/products/", 1000);
    let jobs = numbered("en/jobs/j", 25);
    rig.crawl(&jobs, Coverage::Crawled);
    rig.list("sitemap.xml", &[products, jobs].concat());
    rig.add(json!({"inspection": {"daily_limit": 100, "manual_reserve": 0}}))
        .await;
    rig.pass().await;
    let segments = rig.all("segments").await;
    assert_eq!(
        [
            &segments[0]["estimate"]["indexed_share"],
            &segments[1]["estimate"]["indexed_share"]
        ],
        [1.0, 0.0]
    );
    assert!(
        segments[1]["estimate"]["sample"].as_u64() >= Some(5),
        "{}",
        segments[1]
    );
    // The further draws from the small segment would drag the whole site's estimate down.
    assert!(rig.get("stats").await["estimate"]["indexed_share"].as_f64() > Some(0.8));

    rig.daily_passes(1).await;
    assert_eq!(
        rig.get("urls?segment=/*/jobs/&status=unchecked").await["total"],
        0,
        "the budget went where pages are out"
    );
}

#[tokio::test]
async fn a_template_that_drops_in_every_language_is_one_incident_that_spares_the_others() {
    let rig = Rig::new().await;
    let guides = [numbered("en/guides/g", 25), numbered("de/guides/g", 25)].concat();
    let paths = [guides.clone(), numbered("en/products/p", 60)].concat();
    rig.list("sitemap.xml", &paths);
    rig.crawl(&paths, Coverage::Indexed);
    with_slack(&rig, json!({})).await;
    rig.pass().await;
    rig.daily_passes(3).await;
    rig.crawl(&guides, Coverage::Noindex);
    rig.check(&["en/guides/g0"]).await;
    rig.tick_for(3).await;
    let messages = told(&rig).concat();
    assert!(
        messages.contains("About 50 pages in /*/guides/ have dropped"),
        "{messages}"
    );
    assert_eq!(
        rig.column("events?kind=incident", "segment").await,
        ["/*/guides/"]
    );

    rig.crawl(&["en/products/p0"], Coverage::NotFound);
    rig.check(&["en/products/p0"]).await;
    rig.tick_for(2).await;
    assert!(
        told(&rig)
            .concat()
            .contains("1 page in /*/products/ dropped: not found")
    );
}

#[tokio::test]
async fn a_segment_that_goes_by_its_sitemap_follows_a_renamed_file() {
    let rig = Rig::new().await;
    rig.add(json!({})).await;
    rig.list("product-sitemap.xml", &numbered("a-tent-", 6));
    for posts in ["post-sitemap.xml", "post-sitemap1.xml"] {
        rig.list(posts, &numbered("a-post-", 5));
        rig.world().serve(
            &url("sitemap.xml"),
            site::index([url(posts), url("product-sitemap.xml")]),
        );
        rig.pass_after(61).await;
        assert_eq!(
            sizes(&rig).await,
            json!([["product sitemap", true, 6], ["post sitemap", true, 5]]),
            "{posts}"
        );
    }
}
