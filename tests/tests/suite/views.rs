//! The ready filters list the right pages, and the portfolio puts the right sites first.

use chrono::TimeDelta;
use indexwatch_sandbox::Coverage;
use indexwatch_tests::{Rig, url};
use serde_json::json;

use crate::sorted;

#[tokio::test]
async fn the_canonical_view_lists_the_pages_whose_own_canonical_google_passed_over() {
    let rig = Rig::new().await;
    let pages = [
        ("original", Coverage::Indexed, Some("original")),
        ("indexed-copy", Coverage::Indexed, Some("original")),
        ("duplicate", Coverage::Duplicate, Some("original")),
        ("redirect", Coverage::Redirect, Some("original")),
        ("undecided", Coverage::Crawled, None),
    ];
    rig.list("sitemap.xml", &pages.map(|page| page.0));
    for (path, coverage, canonical) in pages {
        rig.crawl(&[path], coverage);
        rig.world().index.get_mut(&url(path)).unwrap().canonical = canonical.map(url);
    }
    rig.add(json!({})).await;
    rig.pass().await;
    assert_eq!(
        sorted(rig.column("urls?view=canonical_overruled", "url").await),
        ["duplicate", "indexed-copy"]
    );

    rig.world()
        .index
        .get_mut(&url("indexed-copy"))
        .unwrap()
        .canonical = None;
    rig.check(&["indexed-copy"]).await;
    assert_eq!(
        rig.column("urls?view=canonical_overruled", "url").await,
        ["duplicate"]
    );
    assert_eq!(rig.get("stats").await["views"]["canonical_overruled"], 1);
}

#[tokio::test]
async fn the_crawl_risk_view_lists_indexed_pages_uncrawled_for_100_days_at_their_last_inspection() {
    let rig = Rig::new().await;
    let now = rig.world().now();
    let pages = [
        (
            "nearly",
            Coverage::Indexed,
            TimeDelta::days(100) - TimeDelta::hours(1),
        ),
        ("just", Coverage::Indexed, TimeDelta::days(100)),
        ("long", Coverage::Indexed, TimeDelta::days(400)),
        ("unindexed", Coverage::Crawled, TimeDelta::days(400)),
    ];
    rig.list("sitemap.xml", &pages.map(|page| page.0));
    for (path, coverage, age) in pages {
        rig.crawl(&[path], coverage);
        rig.world().index.get_mut(&url(path)).unwrap().crawled_at = Some(now - age);
    }
    rig.add(json!({})).await;
    rig.pass().await;
    rig.host.clock.advance(TimeDelta::days(1));
    assert_eq!(
        sorted(rig.column("urls?view=crawl_risk", "url").await),
        ["just", "long"]
    );

    rig.crawl(&["long"], Coverage::Indexed);
    rig.pass().await;
    assert_eq!(
        sorted(rig.column("urls?view=crawl_risk", "url").await),
        ["just", "nearly"]
    );
    assert_eq!(rig.get("stats").await["views"]["crawl_risk"], 2);
}

#[tokio::test]
async fn the_portfolio_goes_by_clicks_at_risk_and_puts_sound_sites_last() {
    let rig = Rig::new().await;
    let mut ids = [
        "a-sound",
        "b-no-sitemap",
        "c-two-small-drops",
        "d-one-costly-drop",
    ];
    rig.list("a-sound.xml", &["busy"]);
    rig.list("c-two-small-drops.xml", &["small", "slight"]);
    rig.list("d-one-costly-drop.xml", &["costly"]);
    for (path, clicks) in [("busy", 50), ("small", 1), ("slight", 1), ("costly", 9)] {
        rig.crawl(&[path], Coverage::Indexed);
        rig.world().index.get_mut(&url(path)).unwrap().daily_clicks = clicks;
    }
    for id in ids {
        rig.add(json!({"id": id, "sitemaps": [url(&format!("{id}.xml"))]}))
            .await;
        rig.host.pass(id).await.unwrap();
    }
    rig.crawl(&["small", "slight", "costly"], Coverage::Crawled);
    for minutes in [24 * 60, 30] {
        rig.host.clock.advance(TimeDelta::minutes(minutes));
        for id in ids {
            rig.host.pass(id).await.unwrap();
        }
    }

    let cookie = rig.cookie().await;
    let page = rig
        .request("GET", "/", &[("cookie", &cookie)], String::new())
        .await
        .text;
    ids.sort_by_key(|id| page.find(&format!("href=\"/sites/{id}\"")).unwrap());
    assert_eq!(
        ids,
        [
            "d-one-costly-drop",
            "c-two-small-drops",
            "b-no-sitemap",
            "a-sound"
        ]
    );
    assert!(
        page.contains(">252 clicks at risk") && page.contains(">56 clicks at risk"),
        "{page}"
    );
}

#[tokio::test]
async fn a_site_is_not_called_sound_while_its_pages_stay_lost() {
    let rig = Rig::new().await;
    let paths = rig.indexed_pages("", 5);
    rig.add(json!({})).await;
    rig.pass().await;
    for (lost, badge) in [(1, ">Warning<"), (4, ">Critical<"), (0, ">Healthy<")] {
        rig.crawl(&paths, Coverage::Indexed);
        rig.crawl(&paths[..lost], Coverage::Crawled);
        rig.daily_passes(20).await;
        let cookie = rig.cookie().await;
        let page = rig
            .request("GET", "/", &[("cookie", &cookie)], String::new())
            .await
            .text;
        assert!(page.contains(badge), "{page}");
        assert_eq!(
            (
                page.contains(">Healthy<"),
                page.contains("Nothing needs attention")
            ),
            (lost == 0, lost == 0)
        );
        assert_eq!(rig.get("stats").await["still_dropped"], lost);
    }
}
