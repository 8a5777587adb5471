//! The catalogue as a derived copy: it survives damage, a wrong clock and a short deadline.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use chrono::TimeDelta;
use indexwatch_core::work::TaskKind;
use indexwatch_jobs::Job;
use indexwatch_jobs::schedule::{self, Duty};
use indexwatch_jobs::{Clock, Context, catalogue};
use indexwatch_local::stepped::SteppedClock;
use indexwatch_local::table::{Reply, Table, Tap};
use indexwatch_sandbox::Coverage;
use indexwatch_store::items::CATALOGUE_LAYOUT;
use indexwatch_tests::Rig;
use serde_json::{Value, json};

use crate::lists::shop;

async fn uid(rig: &Rig) -> String {
    rig.host.context().site("s").await.unwrap().unwrap().uid
}

fn items(rig: &Rig, pk: &str) -> Vec<Value> {
    let request = json!({"TableName": "indexwatch", "KeyConditionExpression": "pk = :pk", "ExpressionAttributeValues": {":pk": {"S": pk}}});
    let reply: Value =
        serde_json::from_slice(&rig.table.call("Query", request.to_string().as_bytes()).1).unwrap();
    reply["Items"].as_array().unwrap().clone()
}

/// Puts other bytes in the items whose sort key starts so.
fn garble(rig: &Rig, pk: &str, prefix: &str) {
    let mut garbled = items(rig, pk);
    garbled.retain(|item| item["sk"]["S"].as_str().unwrap().starts_with(prefix));
    assert!(!garbled.is_empty());
    for mut item in garbled {
        item["b"] = json!({"B": "H4sIAAAA"});
        let request = json!({"TableName": "indexwatch", "Item": item});
        assert_eq!(
            rig.table.call("PutItem", request.to_string().as_bytes()).0,
            200
        );
    }
}

#[tokio::test]
async fn lists_stay_right_whatever_part_is_damaged_and_the_timer_builds_it_again() {
    for damage in ["chunk", "log", "header", "layout"] {
        let rig = shop().await;
        let uid = uid(&rig).await;
        let header = || rig.raw_item(&format!("{uid}#single"), "catalogue")["d"].take();
        let layout = format!("\"layout\":{CATALOGUE_LAYOUT},");
        let before = header();
        rig.crawl(&["en/guides/g0"], Coverage::Soft404);
        rig.check(&["en/guides/g0"]).await;
        match damage {
            "chunk" => garble(&rig, &format!("{uid}#blobs"), "catalogue-"),
            "log" => garble(&rig, &format!("{uid}#changes"), ""),
            "header" => rig.rewrite_item(&format!("{uid}#single"), "catalogue", |_| "{".into()),
            _ => rig.rewrite_item(&format!("{uid}#single"), "catalogue", |text| {
                text.replace(&layout, "\"layout\":999,")
            }),
        }
        assert_eq!(
            rig.column("urls?cause=soft_404", "url").await,
            ["en/guides/g0"],
            "{damage}"
        );
        rig.assert_totals("s").await;

        rig.tick_for(3).await;
        let after = header();
        assert!(
            after != before && after["S"].as_str().unwrap().contains(&layout),
            "{damage}: {after}"
        );
        rig.assert_totals("s").await;
    }
}

#[tokio::test]
async fn a_build_empties_the_log_and_no_backup_holds_either() {
    let rig = shop().await;
    let log = format!("{}#changes", uid(&rig).await);
    assert!(items(&rig, &log).len() >= 150);
    rig.ok("PATCH", "", json!({"inspection": {"daily_limit": 0}}))
        .await;
    rig.daily_passes(1).await;
    assert_eq!(items(&rig, &log).len(), 0);
    assert!(
        !json!(rig.all("/v1/backup").await)
            .to_string()
            .contains("catalogue")
    );
    rig.assert_backup_restores().await;
}

#[tokio::test]
async fn a_change_made_under_a_clock_that_went_back_is_still_found() {
    let rig = shop().await;
    assert_eq!(rig.get("urls").await["total"], 150);
    rig.host
        .clock
        .set(rig.host.clock.now() - TimeDelta::days(30));
    rig.edit("en/guides/g1", json!({"monitoring": "retired"}))
        .await;
    assert_eq!(rig.get("urls").await["total"], 149);
}

/// Makes each reading of records in order take ten seconds.
struct SlowScans {
    clock: Arc<SteppedClock>,
    scans: AtomicUsize,
}

impl Tap for SlowScans {
    fn call(&self, table: &Table, operation: &str, body: &[u8]) -> Reply {
        let request: Value = serde_json::from_slice(body).unwrap();
        let partition = request["ExpressionAttributeValues"][":pk"]["S"]
            .as_str()
            .unwrap_or_default();
        if partition
            .split_once("#u")
            .is_some_and(|(_, shard)| shard.len() == 1)
        {
            self.clock.advance(TimeDelta::seconds(10));
            self.scans.fetch_add(1, Ordering::SeqCst);
        }
        table.call(operation, body)
    }
}

#[tokio::test]
async fn a_site_too_large_for_one_invocation_is_read_and_planned_in_several() {
    let clock = SteppedClock::at(Rig::START.parse().unwrap());
    let slow = Arc::new(SlowScans {
        clock: clock.clone(),
        scans: AtomicUsize::new(0),
    });
    let rig = Rig::on(clock, Some(slow.clone())).await;
    let paths = rig.indexed_pages("shop/", 2500);
    rig.add(json!({"inspection": {"daily_limit": 0}})).await;
    rig.pass().await;
    let short = || Context::new(rig.host.services.clone(), TimeDelta::seconds(20));
    let site = short().site("s").await.unwrap().unwrap();

    rig.host
        .services
        .store
        .write_all(vec![site.keys().catalogue().delete()])
        .await
        .unwrap();
    let mut requests = 1;
    while catalogue::query(&short(), &site, |_| ())
        .await
        .unwrap()
        .is_none()
    {
        requests += 1;
    }
    assert_eq!(
        (requests, &rig.get("urls").await["total"]),
        (3, &json!(2500))
    );

    rig.host.clock.advance(TimeDelta::days(1));
    slow.scans.store(0, Ordering::SeqCst);
    let planned_on = async || {
        short()
            .store
            .get(&site.keys().plan())
            .await
            .unwrap()
            .unwrap()
            .day
    };
    let mut invocations = 0;
    while planned_on().await != short().today() {
        schedule::tick(&short(), Duty::Dispatch).await.unwrap();
        let message = rig
            .host
            .queue
            .messages()
            .drain(..)
            .find(|message| {
                matches!(
                    message.job,
                    Job::Task {
                        kind: TaskKind::Plan,
                        ..
                    }
                )
            })
            .unwrap();
        indexwatch_jobs::handle(&short(), message).await.unwrap();
        // Its record may be in a chunk that is written already, or in one that is not.
        rig.edit(&paths[invocations], json!({"monitoring": "retired"}))
            .await;
        invocations += 1;
    }
    // Three build it and the fourth plans. Each shard is read once, and again where a build paused in it.
    assert_eq!(invocations, 4);
    assert!(slow.scans.load(Ordering::SeqCst) <= 16 + 2);
    assert_eq!(rig.get("urls").await["total"], 2496);
}
