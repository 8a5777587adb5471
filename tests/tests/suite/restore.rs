//! Restoring a backup.

use chrono::TimeDelta;
use indexwatch_sandbox::Service;
use indexwatch_tests::Rig;
use serde_json::json;

#[tokio::test]
async fn a_ledger_from_the_future_counts_as_todays_and_blocks_no_later_day() {
    let rig = Rig::new().await;
    rig.indexed_pages("", 3);
    rig.add(json!({})).await;
    rig.pass().await;
    let mut records = rig.all("/v1/backup").await;
    records.retain(|record| record["type"] == "quota");
    for record in &mut records {
        record["ledger"]["day"] = json!("2030-01-01");
        record["ledger"]["automatic"] = json!(7);
    }
    rig.ok("POST", "/v1/restore", json!({"records": records}))
        .await;
    assert_eq!(rig.get("stats").await["quota"][0]["used"], 7);
    rig.host.clock.advance(TimeDelta::days(1));
    rig.asked(Service::Inspect);
    rig.check(&["p0"]).await;
    assert_eq!(rig.asked(Service::Inspect), ["p0"]);
    assert_eq!(rig.get("stats").await["quota"][0]["used"], 1);
}

#[tokio::test]
async fn a_restored_site_says_at_once_that_its_key_is_missing() {
    let rig = Rig::new().await;
    let copy = Rig::new().await;
    rig.indexed_pages("", 1);
    rig.add(json!({})).await;
    rig.pass().await;
    copy.ok("DELETE", "/v1/credentials/key", json!(null)).await;
    copy.ok(
        "POST",
        "/v1/restore",
        json!({"records": rig.all("/v1/backup").await}),
    )
    .await;
    assert_eq!(copy.problems().await, ["no_credential"]);
}
