//! Next steps that must point at the real cause.

use indexwatch_sandbox::{Reply, Service, World, site};
use indexwatch_tests::{Rig, url};
use serde_json::{Value, json};

use crate::alerts::{told, with_slack};

async fn doctor_on(rig: &Rig, id: &str) -> Vec<(String, String)> {
    let checks = rig.ok("POST", "doctor", Value::Null).await["checks"].take();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let wanted = checks
        .as_array()
        .unwrap()
        .iter()
        .filter(|check| check["id"] == id);
    wanted
        .map(|check| (text(&check["result"]), text(&check["detail"])))
        .collect()
}

#[tokio::test]
async fn indexnows_403_blames_the_key_file_only_if_it_is_wrong() {
    let rig = Rig::new().await;
    rig.indexed_pages("", 1);
    rig.add(json!({"indexnow": {"key": "indexnow-key"}})).await;
    rig.pass().await;
    rig.indexed_pages("", 2);
    let advice = async || {
        rig.pass_after(60).await;
        rig.problem("indexnow_failed").await["message"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    assert!(advice().await.contains("Serve a text file"));
    rig.world().serve(&url("indexnow-key.txt"), "indexnow-key");
    rig.world().fail(
        Service::Indexnow,
        "",
        1,
        Reply::json(403, json!({"errorCode": "UserForbiddedToAccessSite"})),
    );
    let message = advice().await;
    assert!(
        message.contains("Bing Webmaster Tools") && !message.contains("Serve"),
        "{message}"
    );
    assert!(
        doctor_on(&rig, "indexnow")
            .await
            .iter()
            .any(|(result, detail)| result == "warn" && detail.contains("Bing"))
    );
}

#[tokio::test]
async fn a_missing_slack_scope_is_named_and_fails_where_it_is_needed() {
    let rig = Rig::new().await;
    rig.indexed_pages("", 1);
    with_slack(
        &rig,
        json!({"publish": {"slack": {"credential": "slack", "channel": "C1"}}}),
    )
    .await;
    rig.world().missing_slack_scope = Some("groups:history".into());
    let checks = doctor_on(&rig, "slack").await;
    assert_eq!(
        checks
            .iter()
            .map(|check| check.0.as_str())
            .collect::<Vec<_>>(),
        ["warn", "fail"]
    );
    assert!(
        checks
            .iter()
            .all(|check| check.1.contains("groups:history")),
        "{checks:?}"
    );
}

#[tokio::test]
async fn a_key_that_google_does_not_know_yet_is_not_called_deleted() {
    let rig = Rig::new().await;
    rig.add(json!({})).await;
    rig.world()
        .accounts
        .values_mut()
        .for_each(|account| account.key_deleted = true);
    let detail = doctor_on(&rig, "key_deleted").await.remove(0).1;
    assert!(
        detail.contains("few minutes") && !detail.contains("deleted"),
        "{detail}"
    );
}

#[tokio::test]
async fn doctor_tells_each_fault_apart() {
    type Breakage = fn(&mut World, &Value);
    let cases: [(&str, Breakage); 10] = [
        ("", |_, _| {}),
        ("key_deleted", |world, _| {
            world
                .accounts
                .values_mut()
                .for_each(|it| it.key_deleted = true)
        }),
        ("clock_skew", |world, _| {
            world.clock = Box::new(|| "2020-01-01T00:00:00Z".parse().unwrap())
        }),
        ("api_disabled", |world, _| {
            world
                .accounts
                .values_mut()
                .for_each(|it| it.search_console_disabled = true)
        }),
        ("no_access", |world, _| world.properties.clear()),
        ("wrong_property", |world, key| {
            world.properties.clear();
            world.grant(key, "https://www.example.test/", "siteOwner");
        }),
        ("permission_too_low", |world, key| {
            world.grant(key, "sc-domain:example.test", "siteRestrictedUser")
        }),
        ("indexnow_key_file", |world, _| {
            drop(world.resources.remove(&url("indexnow-key.txt")))
        }),
        ("sitemap_unreadable", |world, _| {
            world.serve(&url("sitemap.xml"), "<html>").etag = false
        }),
        ("slack", |world, _| world.channels.clear()),
    ];
    for (expected, breakage) in cases {
        let rig = Rig::new().await;
        rig.indexed_pages("", 1);
        rig.world()
            .serve(&url("indexnow-key.txt"), "indexnow-key\n");
        with_slack(&rig, json!({"indexnow": {"key": "indexnow-key"}})).await;
        breakage(&mut rig.world(), &rig.key);
        let checks = rig.ok("POST", "doctor", Value::Null).await["checks"].take();
        let failed: Vec<_> = checks
            .as_array()
            .unwrap()
            .iter()
            .filter(|check| check["result"] == "fail")
            .collect();
        assert_eq!(
            failed
                .iter()
                .map(|check| check["id"].as_str().unwrap())
                .collect::<String>(),
            expected,
            "{checks}"
        );
        let about_google =
            !["", "indexnow_key_file", "sitemap_unreadable", "slack"].contains(&expected);
        assert!(
            !about_google
                || failed[0]["detail"]
                    .as_str()
                    .unwrap()
                    .contains("monitor@project."),
            "{checks}"
        );
        assert_eq!((told(&rig), rig.asked(Service::Inspect)), (vec![], vec![]));
    }
}

/// What doctor finds wrong once the stored key has been cut short.
async fn failures_with_a_cut_key() -> Vec<Value> {
    let rig = Rig::new().await;
    rig.indexed_pages("", 1);
    rig.add(json!({})).await;
    let mut key = rig.key.clone();
    key["private_key"] = json!(rig.key["private_key"].as_str().unwrap().get(..200));
    let secret = json!({"kind": "google", "key": key}).to_string();
    rig.host.services.secrets.put("key", &secret).await.unwrap();
    let diagnosis = rig.ok("POST", "doctor", Value::Null).await;
    assert!(!diagnosis.to_string().contains("BEGIN PRIVATE KEY"));
    diagnosis["checks"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|check| check["result"] == "fail")
        .cloned()
        .collect()
}

#[tokio::test]
async fn doctor_tells_a_malformed_key_from_a_missing_one() {
    let failed = failures_with_a_cut_key().await;
    let [finding] = &failed[..] else {
        panic!("one failure: {failed:?}")
    };
    assert_eq!(finding["id"], "key_malformed");
    assert!(
        finding["detail"]
            .as_str()
            .unwrap()
            .contains("indexwatch credential add key FILE"),
        "{finding}"
    );
    assert!(
        finding["detail"].to_string().contains("monitor@project."),
        "{finding}"
    );
}

#[tokio::test]
async fn doctor_reports_a_failed_file_whose_address_begins_like_a_sound_ones() {
    let rig = Rig::new().await;
    rig.world()
        .serve(&url("map.xml.index"), site::index([url("map.xml")]));
    rig.add(json!({"sitemaps": [url("map.xml.index")]})).await;
    rig.pass().await;
    assert_eq!(doctor_on(&rig, "sitemap_unreadable").await[0].0, "fail");
}

#[tokio::test]
async fn doctor_does_not_pass_an_indexing_api_that_refuses() {
    let rig = Rig::new().await;
    rig.indexed_pages("", 1);
    rig.world()
        .grant(&rig.key, "sc-domain:example.test", "siteOwner");
    rig.add(json!({"indexing_api": {"mode": "eligible"}})).await;
    assert_eq!(doctor_on(&rig, "indexing_api").await[0].0, "pass");
    let refusal = Reply::google(400, "INVALID_ARGUMENT", "Invalid attribute.");
    rig.world().fail(Service::Metadata, "", usize::MAX, refusal);
    assert_eq!(doctor_on(&rig, "indexing_api").await, []);
}
