//! What format 1 stored of a site with twins, people's choices, and a listed URL that retired by itself.
//! Never change these fixtures: the release of that format wrote them.

use indexwatch_sandbox::{Coverage, Service, site};
use indexwatch_tests::{Rig, url};
use serde_json::{Value, json};

use crate::troubled_sitemaps::sent_to_indexnow;
use crate::{NONE, sorted};

const ITEMS: &str = include_str!("../format-1/items.jsonl");
const BACKUP_RECORDS: &str = include_str!("../format-1/backup-records.jsonl");
const LISTED: [&str; 7] = [
    "sound",
    "lost",
    "%ed%85%90/",
    "%ec%a7%91/",
    "post",
    "retired-by-hand",
    "checked-then-listed",
];

fn lines(text: &str) -> impl Iterator<Item = Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap())
}

/// The site as it was an hour before, when the fixtures were made.
async fn world() -> Rig {
    let rig = Rig::at("2026-06-06T18:00:00Z", None).await;
    rig.world().serve(
        &url("sitemap.xml"),
        site::index([url("pages.xml"), url("feed.xml")]),
    );
    rig.list("pages.xml", &LISTED);
    let link = url("post?utm_source=rss");
    rig.world().serve(
        &url("feed.xml"),
        format!("<rss><channel><item><link>{link}</link></item></channel></rss>"),
    );
    rig.world().serve(&url("indexnow-key.txt"), "indexnow-key");
    rig.crawl(&LISTED, Coverage::Indexed);
    rig.crawl(&["lost"], Coverage::NotFound);
    rig
}

async fn assert_upgrades(rig: &Rig) {
    rig.pass().await;
    let watched =
        async |state: &str| sorted(rig.column(&format!("urls?monitoring={state}"), "url").await);
    let active = [
        "%ec%a7%91/",
        "%ed%85%90/",
        "checked",
        "checked-then-listed",
        "kept-by-hand",
        "lost",
        "post",
        "sound",
    ];
    assert_eq!(watched("active").await, active);
    assert_eq!(
        watched("retired").await,
        ["checked-and-dead", "retired-by-hand"]
    );
    assert_eq!(
        watched("removed").await,
        ["%ED%85%90/", "post?utm_source=rss"]
    );
    let stats = rig.get("stats").await;
    assert_eq!(
        (
            &stats["clicks_at_risk"],
            &stats["views"]["canonical_overruled"]
        ),
        (&json!(56), &json!(0))
    );
    assert_eq!(
        (rig.problems().await, sent_to_indexnow(rig)),
        (vec!["pages_not_found".into()], vec![])
    );
    rig.assert_totals("s").await;

    rig.asked(Service::Inspect);
    rig.check(&["%EC%A7%91/", "%ED%85%90/"]).await;
    assert_eq!(
        sorted(rig.asked(Service::Inspect)),
        ["%ec%a7%91/", "%ed%85%90/"]
    );
    rig.crawl(&["lost"], Coverage::Indexed);
    rig.list("pages.xml", &["sound", "lost", "%ec%a7%91/", "post"]);
    rig.daily_passes(2).await;
    assert_eq!(
        sorted(sent_to_indexnow(rig)),
        ["%ed%85%90/", "checked-then-listed"]
    );
    assert_eq!(
        watched("active").await,
        [
            "%ec%a7%91/",
            "checked",
            "kept-by-hand",
            "lost",
            "post",
            "sound"
        ]
    );
    assert_eq!(
        (
            &*rig.column("events", "kind").await[0],
            rig.problems().await
        ),
        ("recovered", NONE.map(String::from).into())
    );
    rig.assert_totals("s").await;
    rig.assert_backup_restores().await;
}

#[tokio::test]
async fn a_table_of_format_1_is_brought_up_to_date_by_its_next_refresh() {
    let rig = world().await;
    for item in lines(ITEMS) {
        let request = json!({"TableName": "indexwatch", "Item": item});
        assert_eq!(
            rig.table.call("PutItem", request.to_string().as_bytes()).0,
            200
        );
    }
    rig.assert_totals("s").await;
    assert_upgrades(&rig).await;
}

#[tokio::test]
async fn so_is_a_backup_of_format_1() {
    let rig = world().await;
    rig.ok(
        "POST",
        "/v1/restore",
        json!({"records": lines(BACKUP_RECORDS).collect::<Vec<_>>()}),
    )
    .await;
    assert_upgrades(&rig).await;
}
