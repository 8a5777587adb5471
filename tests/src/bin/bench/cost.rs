//! One site at full quota for one day of the timer, counted at the connector, and priced for 30 sites and 30 days.

use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::TimeDelta;
use indexwatch_jobs::schedule::{self, Duty};
use indexwatch_jobs::{Job, Lane, handle};
use indexwatch_sandbox::{Coverage, Service, site};
use indexwatch_tests::meter::{Meter, Units, stored_bytes};
use indexwatch_tests::{Rig, url};
use serde_json::json;

use crate::targets::Targets;

const PAGES: usize = 20_000;
const SITES: f64 = 30.0;
const DAYS: f64 = 30.0;
const TICKS: usize = 288;
const TICK: &str = "tick";
/// Each is followed by its confirmation, a sample of its segment, and an alert.
const DROPS: usize = 3;
const VISITS: usize = 10;
/// What a visit asks for.
const PAGES_VISITED: [&str; 3] = ["/", "/sites/s", "/sites/s/urls"];
const TARGET_DOLLARS: f64 = 15.0;
/// How many sites a tick looks at side by side.
const SITES_AT_ONCE: f64 = 8.0;
/// Assumed, since no real AWS or Google is at hand: the seconds that a function waits for each thing.
const TABLE_CALL: f64 = 0.005;
const OUTSIDE_CALL: f64 = 0.3;
const INSPECTION: f64 = 6.0 / 20.0;
const SLOWEST_OF_A_SLICE: f64 = 40.0;

async fn settled_site(meter: Arc<Meter>) -> Rig {
    let rig = Rig::at("2026-06-02T07:00:00Z", Some(meter)).await;
    let paths: Vec<String> = (0..PAGES)
        .map(|n| {
            format!(
                "folder-{}/a-page-with-a-name-of-the-usual-length-{n}",
                n % 8
            )
        })
        .collect();
    for (n, path) in paths.iter().enumerate() {
        rig.crawl(
            &[path],
            if n % 8 == 7 {
                Coverage::Crawled
            } else {
                Coverage::Indexed
            },
        );
        rig.world().serve(
            &url(path),
            "<html><head><title>A page</title></head></html>",
        );
        rig.world().index.get_mut(&url(path)).unwrap().daily_clicks =
            if n < PAGES * 2 / 5 && n % 8 != 7 {
                (500 / (n as u32 + 1)).max(1)
            } else {
                0
            };
    }
    paths
        .chunks(PAGES / 20)
        .enumerate()
        .for_each(|(n, part)| rig.list(&format!("{n}.xml"), part));
    rig.world().serve(
        &url("sitemap.xml"),
        site::index((0..20).map(|n| url(&format!("{n}.xml")))),
    );
    rig.world().inspections_a_minute = usize::MAX;
    rig.world().inspections_a_day = u32::MAX;
    rig.add_webhook().await;
    let inspection = json!({"daily_limit": PAGES + 100, "per_minute": 100_000});
    rig.add(json!({"inspection": inspection, "alerts": {"webhook": "hook"}}))
        .await;
    rig.pass().await;
    // The next day's plan clears the first verdicts from the catalogue's log, which happens only once.
    rig.ok("PATCH", "", json!({"inspection": {"daily_limit": 0}}))
        .await;
    rig.daily_passes(1).await;
    rig.ok("PATCH", "", json!({"inspection": null})).await;
    // The other sites do no work here, but whoever lists the sites pays for reading them.
    for n in 1..SITES as usize {
        rig.add(json!({"id": format!("site-{n}"), "url": format!("http://site-{n}.test/"), "paused": true})).await;
    }
    rig.host
        .clock
        .move_to("2026-06-10T06:55:00Z".parse().unwrap());
    rig
}

/// One site's day.
#[derive(Default)]
struct Bill {
    table: BTreeMap<String, Units>,
    inspections: f64,
    messages: f64,
    /// Each is taken to fetch the key from Secrets Manager again.
    callers_of_google: f64,
    gb_seconds: f64,
    /// Invocations and their GB-seconds, by what they were for.
    by_job: BTreeMap<String, (u32, f64)>,
    drops: usize,
    requests: f64,
}

impl Bill {
    /// Adds the invocation that has just ended.
    fn add(&mut self, rig: &Rig, meter: &Meter, gigabytes: f64, job: &str) {
        let is_tick = job == TICK;
        let mut table_calls = 0.0;
        for (kind, units) in meter.take_by_kind() {
            // One tick serves all sites, and lists them and the deleted ones once.
            let shared =
                is_tick && units.writes == 0.0 && matches!(kind.as_str(), "site" | "tombstone");
            self.table
                .entry(kind)
                .or_default()
                .add(units, if shared { 1.0 / SITES } else { 1.0 });
            table_calls += units.requests / if is_tick { SITES_AT_ONCE } else { 1.0 };
        }
        let inspected = rig.asked(Service::Inspect).len() as f64;
        let others = std::mem::take(&mut rig.world().calls);
        let waiting = if inspected > 0.0 {
            inspected * INSPECTION + SLOWEST_OF_A_SLICE
        } else {
            0.0
        };
        let gb_seconds =
            gigabytes * (table_calls * TABLE_CALL + others.len() as f64 * OUTSIDE_CALL + waiting);
        self.gb_seconds += gb_seconds;
        let of_job = self.by_job.entry(job.to_owned()).or_default();
        of_job.0 += 1;
        of_job.1 += gb_seconds;
        self.callers_of_google +=
            f64::from(inspected > 0.0 || others.iter().any(|call| call.service != Service::Site));
        self.inspections += inspected;
        self.messages += f64::from(!is_tick);
    }

    /// Returns the total.
    fn print(&self, stored_bytes: u64) -> f64 {
        let Bill {
            inspections,
            messages,
            gb_seconds,
            ..
        } = self;
        let mut table = Units::default();
        println!(
            "a site's day: {inspections} inspections, {messages} messages, {gb_seconds:.0} GB-s"
        );
        for (job, (invocations, gb_seconds)) in &self.by_job {
            println!("{invocations:8} invocations {gb_seconds:8.0} GB-s  {job}");
        }
        for (kind, units) in &self.table {
            println!(
                "{:8.0} write units {:8.0} read units  {kind}",
                units.writes, units.reads
            );
            table.add(*units, 1.0);
        }
        let millions = SITES * DAYS / 1e6;
        let invocations = messages + self.requests + 2.0 * TICKS as f64 / SITES;
        let lines = [
            ("table writes", table.writes * millions * 0.625),
            ("table reads", table.reads * millions * 0.125),
            (
                "storage and recovery",
                SITES * stored_bytes as f64 / 1e9 * (0.25 + 0.2),
            ),
            (
                "Lambda, x86_64",
                gb_seconds * millions * 16.6667 + invocations * millions * 0.2,
            ),
            (
                "SQS, with seven queues polled 0.4 million times each",
                messages * 3.0 * millions * 0.5 + 7.0 * 0.4 * 0.4,
            ),
            (
                "two secrets and their reads",
                0.8 + self.callers_of_google * millions * 5.0,
            ),
            (
                "ten alarms, three metrics, two schedules",
                1.0 + 0.9 + 2.0 * TICKS as f64 * DAYS / 1e6,
            ),
            ("API Gateway", self.requests * millions),
            ("logs, at 1 KB an invocation", invocations * millions * 0.53),
        ];
        lines
            .iter()
            .for_each(|(what, dollars)| println!("{dollars:6.2} USD  {what}"));
        let total = lines.iter().map(|line| line.1).sum();
        println!("{total:6.2} USD  a month for 30 sites");
        total
    }
}

/// The next page in the queue that is indexed, so that the day's own inspections find the drop.
async fn drop_a_page(rig: &Rig, meter: &Meter, bill: &mut Bill) {
    let queue = rig.get("queue?limit=50").await["items"].take();
    let page = queue
        .as_array()
        .unwrap()
        .iter()
        .find(|item| item["status"] == "indexed")
        .unwrap();
    rig.world()
        .crawl(page["url"].as_str().unwrap(), Coverage::Crawled);
    bill.drops += 1;
    meter.take();
}

/// Each finds the function cold, with no catalogue in memory. The 30 sites share the day's visits.
async fn visit(rig: &Rig, meter: &Meter, bill: &mut Bill) {
    let cookie = rig.cookie().await;
    for page in PAGES_VISITED {
        assert_eq!(
            rig.request("GET", page, &[("cookie", &cookie)], String::new())
                .await
                .status,
            200
        );
    }
    let share = VISITS as f64 / SITES;
    for (kind, units) in meter.take_by_kind() {
        bill.table.entry(kind).or_default().add(units, share);
        bill.gb_seconds += 0.5 * units.requests * TABLE_CALL * share;
    }
    bill.requests += PAGES_VISITED.len() as f64 * share;
}

fn gigabytes_of(lane: Lane) -> f64 {
    match lane {
        Lane::Dispatch => 0.5,
        Lane::Ingest => 0.25,
        _ => 0.125,
    }
}

pub async fn run(targets: &mut Targets) {
    let meter = Arc::new(Meter::default());
    let rig = settled_site(meter.clone()).await;
    let mut bill = Bill::default();
    meter.take();
    rig.world().calls.clear();
    for tick in 0..TICKS {
        if tick % (TICKS / DROPS) == 20 {
            drop_a_page(&rig, &meter, &mut bill).await;
        }
        rig.host.clock.advance(TimeDelta::minutes(5));
        for duty in [Duty::Ingest, Duty::Dispatch] {
            schedule::tick(&rig.host.context(), duty).await.unwrap();
            let lane = if duty == Duty::Ingest {
                Lane::Ingest
            } else {
                Lane::Dispatch
            };
            bill.add(&rig, &meter, gigabytes_of(lane), TICK);
        }
        loop {
            let Some(message) = rig.host.queue.messages().pop_front() else {
                break;
            };
            let gigabytes = gigabytes_of(message.lane());
            let job = match &message.job {
                Job::Task { kind, .. } => kind.to_string(),
                _ => "other".to_owned(),
            };
            handle(&rig.host.context(), message).await.unwrap();
            bill.add(&rig, &meter, gigabytes, &job);
        }
    }
    visit(&rig, &meter, &mut bill).await;
    assert_eq!(rig.get("stats").await["still_dropped"], bill.drops);
    let dollars = bill.print(stored_bytes(&rig.table));
    targets.at_most("the bill in USD", dollars, TARGET_DOLLARS);
}
