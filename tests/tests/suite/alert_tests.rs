//! Test messages, and what doctor makes of a destination.

use indexwatch_sandbox::{Reply, Service};
use indexwatch_tests::Rig;
use serde_json::{Value, json};

use crate::NONE;
use crate::alerts::{told, with_slack};

/// What doctor says of Slack and the webhook.
async fn verdicts(rig: &Rig, site: &str) -> Vec<String> {
    let diagnosis = rig
        .ok("POST", &format!("/v1/sites/{site}/doctor"), Value::Null)
        .await;
    let checks = diagnosis["checks"].as_array().unwrap().iter();
    checks
        .filter(|check| check["id"] == "webhook" || check["id"] == "slack")
        .map(|check| check["result"].as_str().unwrap().to_owned())
        .collect()
}

#[tokio::test]
async fn a_destination_is_a_warning_until_a_message_has_tried_it() {
    let rig = Rig::new().await;
    rig.indexed_pages("", 1);
    rig.add_webhook().await;
    with_slack(&rig, json!({})).await;
    rig.ok("PATCH", "", json!({"alerts": {"webhook": "hook"}}))
        .await;
    rig.add(json!({"id": "twin", "alerts": {"slack": {"credential": "slack", "channel": "C1"}}}))
        .await;
    assert_eq!(verdicts(&rig, "s").await, ["warn", "warn"]);
    assert!(told(&rig).is_empty() && rig.hooked().is_empty());

    rig.world().fail(Service::Site, "hook", 1, Reply::html(404));
    let tests = rig.ok("POST", "alerts/test", Value::Null).await["items"].take();
    assert_eq!(
        [&tests[0]["destination"], &tests[1]["destination"]],
        ["webhook", "slack"]
    );
    assert_eq!([&tests[0]["ok"], &tests[1]["ok"]], [false, true]);
    assert!(tests[0]["detail"].as_str().unwrap().contains("404"));
    assert_eq!(verdicts(&rig, "s").await, ["fail", "pass"]);
    assert_eq!(verdicts(&rig, "twin").await, ["pass"]);
    assert!(told(&rig).concat().contains("only a test"));

    rig.ok("POST", "alerts/test", Value::Null).await;
    assert_eq!(rig.hooked()[0]["type"], "indexwatch.test");
    assert_eq!(verdicts(&rig, "s").await, ["pass", "pass"]);
    assert_eq!(rig.problems().await, NONE);

    rig.world().channels.insert("C2".into());
    rig.ok("PATCH", "", json!({"alerts": {"slack": {"channel": "C2"}}}))
        .await;
    assert_eq!(verdicts(&rig, "s").await, ["pass", "warn"]);
}
