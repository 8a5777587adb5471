//! Resubmitting sitemaps to Search Console.

use indexwatch_sandbox::{Reply, Service};
use indexwatch_tests::{Rig, url};
use serde_json::json;

use crate::NONE;

#[tokio::test]
async fn a_sitemap_that_cannot_be_sent_holds_up_no_other_and_is_not_forgotten() {
    let rig = Rig::new().await;
    rig.list("a.xml", &["a0"]);
    rig.list("b.xml", &["b0"]);
    rig.add(json!({"sitemaps": [url("a.xml"), url("b.xml")], "resubmit_sitemaps": true}))
        .await;
    rig.pass().await;
    let sent_after = async |hours: i64| {
        rig.tick_after(hours * 60).await;
        rig.asked(Service::SubmitSitemap)
    };
    rig.list("a.xml", &["a0", "a1"]);
    assert_eq!(sent_after(1).await, ["a.xml"]);
    rig.list("a.xml", &["a0", "a1", "a2"]);
    assert_eq!(sent_after(1).await, NONE, "once a day");
    rig.list("b.xml", &["b0", "b1"]);
    assert_eq!(sent_after(1).await, ["b.xml"]);

    rig.world().answer(&url("a.xml"), Reply::html(404));
    assert_eq!(sent_after(21).await, NONE);
    rig.list("b.xml", &["b0", "b1", "b2"]);
    assert_eq!(sent_after(1).await, ["b.xml"]);
    rig.list("a.xml", &["a0", "a1", "a2"]);
    assert_eq!(sent_after(1).await, ["a.xml"]);
}
