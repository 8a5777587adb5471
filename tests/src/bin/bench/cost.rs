//! One site at full quota for one day of the timer, counted at the connector, and priced for 30 sites and 30 days.

use std::sync::Arc;

use chrono::TimeDelta;
use indexwatch_jobs::schedule::{self, Duty};
use indexwatch_jobs::{Lane, handle};
use indexwatch_sandbox::{Coverage, Service, site};
use indexwatch_tests::meter::Meter;
use indexwatch_tests::{Rig, url};
use serde_json::json;

const PAGES: usize = 20_000;
const SITES: f64 = 30.0;
const DAYS: f64 = 30.0;
const TICKS: usize = 288;
/// Assumed, since no real AWS or Google is at hand: the seconds that a function waits for each thing.
const TABLE_CALL: f64 = 0.005;
const OUTSIDE_CALL: f64 = 0.3;
const INSPECTION: f64 = 6.0 / 20.0;
const SLOWEST_OF_A_SLICE: f64 = 40.0;

async fn settled_site(meter: Arc<Meter>) -> Rig {
    let rig = Rig::at("2026-06-02T07:00:00Z", Some(meter)).await;
    let paths: Vec<String> =
        (0..PAGES).map(|n| format!("folder-{}/a-page-with-a-name-of-the-usual-length-{n}", n % 8)).collect();
    for (n, path) in paths.iter().enumerate() {
        rig.crawl(&[path], if n % 8 == 7 { Coverage::Crawled } else { Coverage::Indexed });
        rig.world().index.get_mut(&url(path)).unwrap().daily_clicks =
            if n < PAGES * 2 / 5 && n % 8 != 7 { (500 / (n as u32 + 1)).max(1) } else { 0 };
    }
    paths.chunks(PAGES / 20).enumerate().for_each(|(n, part)| rig.list(&format!("{n}.xml"), part));
    rig.world().serve(&url("sitemap.xml"), site::index((0..20).map(|n| url(&format!("{n}.xml")))));
    rig.world().inspections_a_minute = usize::MAX;
    rig.world().inspections_a_day = u32::MAX;
    rig.add(json!({"inspection": {"daily_limit": PAGES + 100, "per_minute": 100_000}})).await;
    rig.pass().await;
    rig.ok("PATCH", "", json!({"inspection": null})).await;
    rig.host.clock.move_to("2026-06-10T06:55:00Z".parse().unwrap());
    rig
}

pub async fn run() {
    let meter = Arc::new(Meter::default());
    let rig = settled_site(meter.clone()).await;
    meter.take();
    rig.world().calls.clear();
    let (mut writes, mut reads, mut messages, mut gb_seconds, mut inspections) = (0.0, 0.0, 0.0, 0.0, 0.0);
    let mut bill = |gigabytes: f64, sharers: f64| {
        let (used, inspected) = (meter.take(), rig.asked(Service::Inspect).len() as f64);
        let outside = rig.world().calls.drain(..).count() as f64;
        let waiting = if inspected > 0.0 { inspected * INSPECTION + SLOWEST_OF_A_SLICE } else { 0.0 };
        gb_seconds += gigabytes * (used.requests as f64 * TABLE_CALL / sharers + outside * OUTSIDE_CALL + waiting);
        (writes, reads, inspections) = (writes + used.writes as f64, reads + used.reads, inspections + inspected);
    };
    for _ in 0..TICKS {
        rig.host.clock.advance(TimeDelta::minutes(5));
        for duty in [Duty::Ingest, Duty::Dispatch] {
            schedule::tick(&rig.host.context(), duty).await.unwrap();
            // A tick looks at eight sites at a time.
            bill(0.25, 8.0);
        }
        loop {
            let Some(message) = rig.host.queue.messages().pop_front() else { break };
            let gigabytes = if matches!(message.lane(), Lane::Ingest | Lane::Dispatch) { 0.25 } else { 0.125 };
            handle(&rig.host.context(), message).await.unwrap();
            bill(gigabytes, 1.0);
            messages += 1.0;
        }
    }
    println!(
        "a site's day: {inspections} inspections, {writes} write units, {reads} read units, {messages} messages, {gb_seconds:.0} GB-s"
    );
    let millions = SITES * DAYS / 1e6;
    let lines = [
        ("table writes", writes * millions * 0.625),
        ("table reads", reads * millions * 0.125),
        ("storage and recovery, at 2 KB a URL", SITES * PAGES as f64 * 2e-6 * 0.45),
        ("Lambda, x86_64", gb_seconds * millions * 16.6667 + messages * millions * 0.2),
        ("SQS, with seven queues polled 0.4 million times each", messages * 3.0 * millions * 0.5 + 7.0 * 0.4 * 0.4),
        ("two secrets, ten alarms, four metrics", 0.8 + 1.0 + 1.2),
        ("logs, at 500 bytes a message", messages * millions * 0.5 * 0.5),
    ];
    lines.iter().for_each(|(what, dollars)| println!("{dollars:6.2} USD  {what}"));
    println!("{:6.2} USD  a month for 30 sites", lines.iter().map(|line| line.1).sum::<f64>());
}
