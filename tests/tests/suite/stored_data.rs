//! Items that a later release wrote, and items that cannot be read at all.

use indexwatch_core::sitemap::file::file_id;
use indexwatch_core::url::{UrlId, digest};
use indexwatch_sandbox::Service;
use indexwatch_tests::{Rig, url};
use serde_json::{Value, json};

use crate::NONE;

/// The site "s" after one pass, and its uid.
async fn site() -> (Rig, String) {
    let rig = Rig::new().await;
    rig.indexed_pages("", 5);
    rig.add(json!({})).await;
    rig.pass().await;
    let uid = rig.host.context().site("s").await.unwrap().unwrap().uid;
    (rig, uid)
}

fn url_key(uid: &str, path: &str) -> (String, String) {
    let id = UrlId::of(&url(path));
    (format!("{uid}#u{:x}", id.shard()), id.to_string())
}

fn document(rig: &Rig, pk: &str, sk: &str) -> Value {
    serde_json::from_str(rig.raw_item(pk, sk)["d"]["S"].as_str().unwrap()).unwrap()
}

#[tokio::test]
async fn unknown_fields_survive_work_edits_and_a_backup_and_a_request_still_may_not_have_any() {
    let (rig, uid) = site().await;
    let (pk, sk) = url_key(&uid, "p0");
    rig.rewrite_item(&pk, &sk, |text| {
        text.replacen('{', r#"{"segment":"posts","#, 1)
    });
    rig.rewrite_item("site", "s", |text| {
        let text = text.replace(
            r#""settings":{"#,
            r#""settings":{"rivals":[{"name":"posts"}],"#,
        );
        text.replace(r#""inspection":{"#, r#""inspection":{"burst":3,"#)
            .replace(r#""state":{"#, r#""state":{"mood":1,"#)
    });
    rig.daily_passes(1).await;
    rig.ok("PATCH", "", json!({"inspection": {"concurrency": 2}}))
        .await;
    rig.edit("p0", json!({"priority": 5})).await;
    assert_eq!(
        (
            rig.problems().await,
            &document(&rig, "site", "s")["state"]["mood"]
        ),
        (vec![], &json!(1))
    );
    assert_eq!(
        rig.send("PATCH", "", json!({"rivals": []})).await.status,
        400
    );

    let copy = Rig::new().await;
    copy.ok(
        "POST",
        "/v1/restore",
        json!({"records": rig.all("/v1/backup").await}),
    )
    .await;
    for rig in [&rig, &copy] {
        let site = document(rig, "site", "s");
        let settings = &site["settings"];
        assert_eq!(
            (
                &settings["rivals"][0]["name"],
                &settings["inspection"]["burst"]
            ),
            (&json!("posts"), &json!(3))
        );
        let (pk, sk) = url_key(site["uid"].as_str().unwrap(), "p0");
        let record = document(rig, &pk, &sk);
        assert_eq!(
            (&record["segment"], &record["priority"]),
            (&json!("posts"), &json!(5))
        );
    }
}

#[tokio::test]
async fn an_unreadable_site_says_so_stops_no_other_and_can_be_removed() {
    let (rig, _) = site().await;
    rig.add(json!({"id": "broken", "url": "http://broken.test/"}))
        .await;
    rig.rewrite_item("site", "broken", |text| text[..text.len() / 2].to_owned());
    rig.asked(Service::Inspect);
    rig.tick_for(24).await;
    assert_eq!(
        (rig.asked(Service::Inspect).len(), rig.problems().await),
        (5, vec![])
    );
    let problem = rig.get("/v1/sites/broken/stats").await["problems"][0].take();
    assert_eq!(
        (&problem["code"], &problem["needs_person"]),
        (&json!("unreadable_site"), &json!(true))
    );
    assert_eq!(
        rig.send("PATCH", "/v1/sites/broken", json!({"paused": false}))
            .await
            .status,
        409
    );
    let backup = rig.all("/v1/backup").await;
    assert!(
        backup
            .iter()
            .any(|record| record["type"] == "unreadable" && record["item"]["sk"] == "broken")
    );
    Rig::new()
        .await
        .ok("POST", "/v1/restore", json!({"records": backup}))
        .await;
    rig.ok("DELETE", "/v1/sites/broken", Value::Null).await;
    assert_eq!(rig.column("/v1/sites", "id").await, ["s"]);
}

#[tokio::test]
async fn an_unreadable_url_is_set_aside_named_and_imported_again() {
    let (rig, uid) = site().await;
    let (pk, sk) = url_key(&uid, "p0");
    rig.rewrite_item(&pk, &sk, |_| "not JSON".into());
    assert_eq!(rig.all("urls").await.len(), 4);
    rig.daily_passes(1).await;
    assert!(rig.notice("unreadable_item").await.contains(&sk));
    assert_eq!(rig.get("stats").await["by_status"], json!({"indexed": 5}));
    rig.assert_totals("s").await;
    assert!(
        rig.all("/v1/backup")
            .await
            .iter()
            .any(|record| record["item"]["text"] == "not JSON")
    );
}

#[tokio::test]
async fn work_goes_on_whichever_of_its_own_items_is_unreadable() {
    let file = file_id(&url("sitemap.xml"));
    for (partition, sk) in [
        ("tasks", "inspect"),
        ("tasks", "refresh"),
        ("single", "plan"),
        ("single", "traffic"),
        ("files", &file),
    ] {
        let (rig, uid) = site().await;
        rig.rewrite_item(&format!("{uid}#{partition}"), sk, |_| "[".into());
        rig.asked(Service::Inspect);
        rig.tick_for(24).await;
        assert_eq!(
            (rig.asked(Service::Inspect).len(), rig.problems().await),
            (5, vec!["unreadable_item".into()]),
            "{sk}"
        );
        rig.assert_totals("s").await;
    }
}

#[tokio::test]
async fn an_unreadable_file_does_not_cut_the_later_ones_out_of_a_backup() {
    let (rig, uid) = site().await;
    let files = ["a.xml", "b.xml", "c.xml"].map(url);
    rig.world().serve(
        &url("sitemap.xml"),
        indexwatch_sandbox::site::index(files.clone()),
    );
    rig.pass_after(60).await;
    let first = files
        .iter()
        .chain([&url("sitemap.xml")])
        .map(|file| file_id(file))
        .min()
        .unwrap();
    rig.rewrite_item(&format!("{uid}#files"), &first, |_| "[".into());
    assert_eq!(
        rig.all("/v1/backup")
            .await
            .iter()
            .filter(|record| record["type"] == "sitemap")
            .count(),
        3
    );
}

#[tokio::test]
async fn an_unreadable_ledger_counts_as_spent_for_the_day() {
    let (rig, _) = site().await;
    rig.rewrite_item(
        &format!("quota#inspection#{}", digest(b"sc-domain:example.test")),
        "ledger",
        |_| "[".into(),
    );
    rig.indexed_pages("", 6);
    rig.asked(Service::Inspect);
    rig.pass_after(60).await;
    assert_eq!(rig.asked(Service::Inspect), NONE);
    rig.daily_passes(1).await;
    assert_eq!(rig.asked(Service::Inspect).len(), 6);
}

#[tokio::test]
async fn a_files_lost_list_is_made_again() {
    let (rig, _) = site().await;
    let context = rig.host.context();
    context
        .store
        .delete_blobs(&context.site("s").await.unwrap().unwrap().keys(), "file-")
        .await
        .unwrap();
    rig.indexed_pages("", 6);
    rig.ok("POST", "runs", Value::Null).await;
    loop {
        let Some(message) = rig.host.queue.messages().pop_front() else {
            break;
        };
        // As a host does, it is tried once more.
        if indexwatch_jobs::handle(&rig.host.context(), message.clone())
            .await
            .is_err()
        {
            indexwatch_jobs::handle(&rig.host.context(), message)
                .await
                .unwrap();
        }
    }
    assert_eq!(
        (&rig.get("stats").await["by_status"], rig.problems().await),
        (&json!({"indexed": 6}), vec![])
    );
}
