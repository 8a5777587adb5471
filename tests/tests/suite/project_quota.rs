//! Google's ceilings for a Cloud project, which hold whatever a site's own limits allow.

use chrono::TimeDelta;
use indexwatch_core::quota::{Grant, Ledger, Limits, QuotaKind, QuotaPart};
use indexwatch_core::time::Time;
use indexwatch_sandbox::Service;
use indexwatch_store::keys;
use indexwatch_tests::Rig;
use serde_json::{Value, json};

use crate::NONE;
use crate::submission::owned;

/// Other sites of the key's project make `units` calls now. Returns the time.
async fn others_spend(rig: &Rig, kind: QuotaKind, units: u32) -> Time {
    let context = rig.host.context();
    let now = context.now();
    let limits = Limits {
        daily: u32::MAX,
        reserve: 0,
        per_minute: u32::MAX,
    };
    let wanted = Grant {
        id: 0,
        part: QuotaPart::Manual,
        units,
        day: context.today(),
        until: now,
    };
    let take = |ledger: &mut Ledger| {
        *ledger = ledger.clone().at(now);
        ledger.take(wanted, limits, now).unwrap().units
    };
    let taken = context
        .store
        .modify(&keys::ledger(kind, "project"), take)
        .await
        .unwrap();
    assert_eq!(taken, units);
    now
}

/// For each call to a service, the whole minutes from `start` to it.
fn minutes_after(rig: &Rig, service: Service, start: Time) -> Vec<i64> {
    rig.world()
        .calls_to(service)
        .iter()
        .map(|call| (call.at - start).num_minutes())
        .collect()
}

#[tokio::test]
async fn a_project_gets_ten_million_inspections_a_day_and_a_check_no_more() {
    let rig = Rig::new().await;
    rig.indexed_pages("", 5);
    rig.add(json!({})).await;
    others_spend(&rig, QuotaKind::InspectionProject, 10_000_000 - 3).await;
    rig.pass_after(2).await;
    assert_eq!(rig.asked(Service::Inspect).len(), 3);
    assert_eq!(rig.check(&["p0"]).await[0]["answered"], false);
    assert_eq!(rig.asked(Service::Inspect), NONE);
    rig.daily_passes(1).await;
    assert_eq!(rig.asked(Service::Inspect).len(), 5);
}

#[tokio::test]
async fn a_project_gets_15_000_inspections_a_minute() {
    let rig = Rig::new().await;
    rig.indexed_pages("", 5);
    rig.add(json!({})).await;
    let start = others_spend(&rig, QuotaKind::InspectionProject, 15_000 - 2).await;
    rig.pass().await;
    assert_eq!(
        minutes_after(&rig, Service::Inspect, start),
        [0, 0, 1, 1, 1]
    );
}

#[tokio::test]
async fn a_project_gets_200_notices_a_minute_even_with_a_larger_day() {
    let rig = owned(
        json!({"indexing_api": {"mode": "all", "acknowledge_risk": true, "daily_limit": 1000}}),
    )
    .await;
    rig.host.clock.advance(TimeDelta::hours(1));
    rig.indexed_pages("", 3 + 5);
    let start = others_spend(&rig, QuotaKind::Indexing, 200 - 2).await;
    rig.pass().await;
    assert_eq!(
        minutes_after(&rig, Service::Publish, start),
        [0, 0, 1, 1, 1]
    );
}

#[tokio::test]
async fn a_project_gets_180_metadata_calls_a_minute() {
    let rig = owned(json!({"indexing_api": {"mode": "eligible"}})).await;
    let path = format!(
        "urls/{}/metadata",
        rig.page("p0").await["id"].as_str().unwrap()
    );
    let start = others_spend(&rig, QuotaKind::Metadata, 180 - 2).await;
    rig.get(&path).await;
    rig.get(&path).await;
    let refused = rig.send("GET", &path, Value::Null).await;
    assert!(
        refused.status >= 400 && refused.text.contains("minute"),
        "{}",
        refused.text
    );
    rig.host.clock.advance(TimeDelta::seconds(90));
    rig.get(&path).await;
    assert_eq!(minutes_after(&rig, Service::Metadata, start), [0, 0, 1]);
}
