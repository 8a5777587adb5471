//! One page has one record, however its address is spelt.

use indexwatch_core::url::UrlId;
use indexwatch_sandbox::{Coverage, Known, Service, site};
use indexwatch_tests::{Rig, url};
use serde_json::json;

use crate::NONE;
use crate::troubled_sitemaps::sent_to_indexnow;

const LOWER: &str = "%ed%85%90/";
const UPPER: &str = "%ED%85%90/";

fn credit(rig: &Rig, path: &str, daily_clicks: u32) {
    rig.world().index.insert(
        url(path),
        Known {
            daily_clicks,
            ..Known::default()
        },
    );
}

#[tokio::test]
async fn googles_spelling_of_a_listed_page_is_that_page() {
    let rig = Rig::new().await;
    rig.list("sitemap.xml", &[LOWER, "jobs/a"]);
    rig.world().index.insert(
        url(LOWER),
        Known {
            canonical: Some(url(UPPER)),
            ..Known::default()
        },
    );
    credit(&rig, UPPER, 2);
    credit(&rig, "jobs/a", 1);
    credit(&rig, "jobs/a?utm_campaign=google_jobs_apply", 3);
    rig.add(json!({})).await;
    rig.pass().await;
    assert_eq!(
        (
            &rig.page(LOWER).await["clicks"],
            &rig.page("jobs/a").await["clicks"]
        ),
        (&json!(56), &json!(112))
    );

    rig.asked(Service::Inspect);
    let checked = rig.check(&[UPPER, "텐/", "jobs/a?gclid=1"]).await;
    assert_eq!(
        (checked.as_array().unwrap().len(), &checked[0]["id"]),
        (2, &json!(UrlId::of(&url(LOWER))))
    );
    assert_eq!(
        crate::sorted(rig.asked(Service::Inspect)),
        [LOWER, "jobs/a"]
    );
    let stats = rig.get("stats").await;
    assert_eq!(
        (&stats["total"], &stats["views"]["canonical_overruled"]),
        (&json!(2), &json!(0))
    );
    assert_eq!(
        rig.column(
            &format!("urls?url={}", url(UPPER).replace('%', "%25")),
            "url"
        )
        .await,
        [LOWER]
    );

    rig.list("sitemap.xml", &["jobs/a"]);
    rig.pass_after(60).await;
    assert_eq!(rig.column("urls?monitoring=removed", "url").await, [LOWER]);
    rig.assert_backup_restores().await;
}

#[tokio::test]
async fn a_stored_url_keeps_its_id_and_spelling_and_is_inspected_in_the_sitemaps() {
    let rig = Rig::new().await;
    rig.list("sitemap.xml", &["other"]);
    rig.world().serve(&url("indexnow-key.txt"), "indexnow-key");
    rig.add(json!({"indexnow": {"key": "indexnow-key"}})).await;
    rig.pass().await;
    rig.check(&[UPPER]).await;
    rig.asked(Service::Inspect);
    rig.list("sitemap.xml", &["other", LOWER]);
    rig.pass_after(60).await;
    assert_eq!(
        (rig.asked(Service::Inspect), sent_to_indexnow(&rig)),
        (vec![LOWER.into()], vec![LOWER.into()])
    );
    assert_eq!(rig.page(UPPER).await["url"], url(UPPER));

    rig.list("sitemap.xml", &["other", UPPER]);
    rig.pass_after(60).await;
    assert_eq!(
        sent_to_indexnow(&rig),
        NONE,
        "another spelling is no change"
    );
    rig.check(&[LOWER]).await;
    assert_eq!(
        (
            rig.asked(Service::Inspect),
            &rig.get("stats").await["total"]
        ),
        (vec![UPPER.into()], &json!(2))
    );
}

#[tokio::test]
async fn a_feeds_tracking_parameters_add_no_page_whichever_file_is_read_first() {
    for files in [["a.xml", "b.xml"], ["b.xml", "a.xml"]] {
        let rig = Rig::new().await;
        let feed = format!(
            "<rss><channel><item><link>{}</link></item></channel></rss>",
            url("post?utm_source=rss")
        );
        rig.world()
            .serve(&url("sitemap.xml"), site::index(files.map(url)));
        rig.world().serve(&url(files[0]), feed);
        rig.list(files[1], &["post", "post?utm_medium=twice"]);
        rig.crawl(&["post"], Coverage::Indexed);
        rig.add(json!({})).await;
        rig.pass().await;
        assert_eq!(rig.asked(Service::Inspect), ["post"]);
        assert_eq!(rig.get("stats").await["by_status"], json!({"indexed": 1}));
    }
}
