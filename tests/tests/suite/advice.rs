//! Next steps that must point at the real cause.

use indexwatch_sandbox::{Reply, Service};
use indexwatch_tests::{Rig, url};
use serde_json::{Value, json};

use crate::alerts::with_slack;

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
