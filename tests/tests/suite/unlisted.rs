//! Pages that Google shows and that no sitemap lists.

use indexwatch_sandbox::{Coverage, Service};
use indexwatch_tests::{Rig, url};
use serde_json::json;

use crate::{NONE, sorted};

async fn site() -> Rig {
    let rig = Rig::new().await;
    rig.list("sitemap.xml", &["listed", "leaving", "%e6%97%a5"]);
    for (path, clicks) in [
        ("listed", 9),
        ("leaving", 3),
        ("%E6%97%A5", 7),
        ("sale", 2),
        ("sale?utm_source=mail", 3),
        ("old", 1),
    ] {
        rig.crawl(&[path], Coverage::Indexed);
        rig.give_clicks(path, clicks);
    }
    rig.world()
        .serve(&url("leaving"), "<title>Still here</title>");
    let foreign = "http://forum.example.test/busy";
    rig.world().crawl(foreign, Coverage::Indexed);
    rig.world().index.get_mut(foreign).unwrap().daily_clicks = 50;
    rig.add(json!({})).await;
    rig.pass().await;
    rig
}

#[tokio::test]
async fn they_are_the_sites_own_unwatched_pages_most_clicks_first() {
    let rig = site().await;
    let list = rig.get("unlisted?limit=1").await;
    assert_eq!(
        (&list["total"], &list["items"]),
        (
            &json!(2),
            &json!([{"url": url("sale"), "clicks": 140, "impressions": 4200}])
        )
    );

    rig.list("sitemap.xml", &["listed", "%e6%97%a5", "old"]);
    rig.pass_after(61).await;
    assert_eq!(rig.column("unlisted", "url").await, ["sale", "leaving"]);
}

#[tokio::test]
async fn one_action_watches_them_and_spends_nothing_at_once() {
    let rig = site().await;
    rig.list("sitemap.xml", &["listed", "%e6%97%a5"]);
    rig.pass_after(61).await;
    rig.asked(Service::Inspect);
    let one = rig
        .ok(
            "POST",
            "unlisted/watch",
            json!({"urls": [url("old"), url("listed")]}),
        )
        .await;
    assert_eq!(one, json!({"watched": 1, "left": 0}));

    rig.ok("PATCH", "", json!({"max_urls": 4})).await;
    assert_eq!(
        rig.send("POST", "unlisted/watch", json!({"all": true}))
            .await
            .status,
        409
    );
    assert_eq!(
        rig.send("POST", "unlisted/watch", json!({})).await.status,
        400
    );
    rig.ok("PATCH", "", json!({"max_urls": 5})).await;
    assert_eq!(
        rig.ok("POST", "unlisted/watch", json!({"all": true})).await["watched"],
        2
    );
    assert_eq!(rig.asked(Service::Inspect), NONE);

    rig.pass_after(61).await;
    assert_eq!(
        sorted(rig.asked(Service::Inspect)),
        ["leaving", "old", "sale"]
    );
    assert_eq!(
        (
            &rig.get("unlisted").await["total"],
            &rig.get("stats").await["total"]
        ),
        (&json!(0), &json!(5))
    );
    rig.assert_totals("s").await;

    rig.crawl(&["leaving"], Coverage::NotFound);
    rig.daily_passes(20).await;
    assert_eq!(
        rig.column("urls?monitoring=retired", "url").await,
        ["leaving"]
    );
}
