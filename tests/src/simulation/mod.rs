//! The real jobs and store for weeks, under every kind of fault, with the promises checked after each step.
//!
//! A seed fixes the world and the faults. Calls that run side by side may still interleave differently.

pub mod faults;
mod promises;

use std::collections::BTreeSet;
use std::sync::Arc;

use chrono::TimeDelta;
use fastrand::Rng;
use indexwatch_jobs::schedule::{self, Duty};
use indexwatch_jobs::{Message, handle};
use indexwatch_sandbox::{Coverage, Reply, Service, World, site};
use serde_json::json;

use crate::Rig;
use faults::{Faults, Sabotage};

/// Both sites draw on one property, whose limit is less than they want.
const SITES: [&str; 2] = ["one", "two"];
const PROPERTY: &str = "sc-domain:example.test";
const DAILY_LIMIT: u32 = 24;
const TICKS_A_DAY: i64 = 6;

struct Simulation {
    rig: Rig,
    faults: Arc<Faults>,
    random: Rng,
    /// Each site's pages: the address, its file and its date.
    listed: [Vec<(String, usize, String)>; 2],
    ever_dropped: BTreeSet<String>,
}

/// Returns the first broken promise.
pub async fn run(seed: u64, days: i64, sabotage: Option<Sabotage>) -> Result<(), String> {
    let faults = Arc::new(Faults::new(seed, sabotage));
    // The month holds a change of the clocks.
    let rig = Rig::at("2026-10-24T09:00:00Z", Some(faults.clone())).await;
    let mut simulation = Simulation {
        rig,
        faults,
        random: Rng::with_seed(seed),
        listed: Default::default(),
        ever_dropped: BTreeSet::new(),
    };
    simulation.play(days).await.map_err(|broken| format!("seed {seed}, {}: {broken}", simulation.rig.world().now()))
}

impl Simulation {
    async fn play(&mut self, days: i64) -> Result<(), String> {
        self.set_up().await;
        for _ in 0..days * TICKS_A_DAY {
            self.change_the_world();
            self.break_the_services();
            self.tick(true).await?;
        }
        // With the faults over, the timer alone must catch up: the longest back-off is five days, the slowest tier a week.
        self.rig.world().faults.clear();
        for _ in 0..9 * TICKS_A_DAY {
            self.tick(false).await?;
        }
        self.check_the_end().await
    }

    async fn set_up(&mut self) {
        self.rig.world().channels.insert("C1".into());
        self.rig.ok("PUT", "/v1/credentials/slack", json!({"kind": "slack", "token": World::SLACK_TOKEN})).await;
        for (index, id) in SITES.into_iter().enumerate() {
            (0..14).for_each(|_| self.add_page(index));
            self.rig.world().serve(&format!("http://{id}.example.test/indexnow-key.txt"), "indexnow-key");
            self.rig
                .add(json!({
                    "id": id, "url": format!("http://{id}.example.test/"), "indexnow": {"key": "indexnow-key"},
                    "inspection": {"daily_limit": DAILY_LIMIT, "manual_reserve": 4, "concurrency": 3},
                    "alerts": {"slack": {"credential": "slack", "channel": "C1"}},
                }))
                .await;
        }
    }

    fn add_page(&mut self, site: usize) {
        let url = format!("http://{}.example.test/{:08x}", SITES[site], self.random.u32(..));
        self.rig.world().crawl(&url, Coverage::Indexed);
        self.listed[site].push((url, self.random.usize(..2), "2026-01-01".into()));
    }

    fn change_the_world(&mut self) {
        let site = self.random.usize(..2);
        let (page, now) = (self.random.usize(..self.listed[site].len()), self.rig.world().now());
        let url = self.listed[site][page].0.clone();
        match self.random.u8(..30) {
            0 => self.add_page(site),
            1 if self.listed[site].len() > 10 => drop(self.listed[site].remove(page)),
            2 | 3 => self.listed[site][page].1 ^= 1,
            4 | 5 => self.listed[site][page].2 = now.to_rfc3339(),
            6 => {
                self.rig.world().crawl(&url, Coverage::Crawled);
                self.ever_dropped.insert(url);
            }
            7..12 => self.rig.world().crawl(&url, Coverage::Indexed),
            _ => {}
        }
        let mut world = self.rig.world();
        for (id, pages) in SITES.iter().zip(&self.listed) {
            let files = [0, 1].map(|file| format!("http://{id}.example.test/part-{file}.xml"));
            world.serve(&format!("http://{id}.example.test/sitemap.xml"), site::index(&files));
            for (file, address) in files.iter().enumerate() {
                // Each file keeps the first page, so that neither is ever empty.
                let own = pages.iter().enumerate().filter(|(place, page)| *place == 0 || page.1 == file);
                world.serve(address, site::urlset(own.map(|(_, page)| (&page.0, &page.2)))).etag = file == 0;
            }
        }
    }

    fn break_the_services(&mut self) {
        let (mut world, random) = (self.rig.world(), &mut self.random);
        let services = [
            Service::Inspect,
            Service::Inspect,
            Service::Site,
            Service::Site,
            Service::Token,
            Service::Sites,
            Service::Analytics,
            Service::Indexnow,
            Service::Slack,
        ];
        let replies = [
            Reply::google(
                403,
                "PERMISSION_DENIED",
                "You do not own this site, or the inspected URL is not part of this property.",
            ),
            Reply::google(429, "RESOURCE_EXHAUSTED", "Quota exceeded."),
            Reply::html(502),
            Reply::html(504),
            Reply::new(200, "application/json", "{\"inspectionResult\": {\"indexSta"),
            Reply::new(200, "text/xml", "<urlset><url><loc>http://one.exam"),
        ];
        if random.u8(..3) == 0 {
            world.fail(random.choice(services).unwrap(), "", random.usize(1..4), random.choice(replies).unwrap());
        }
        if random.u8(..60) == 0 {
            // Another tool spends the rest of the day.
            let day = world.pacific_day();
            world.inspections.insert((PROPERTY.into(), day), 2000);
        }
    }

    async fn tick(&mut self, faulty: bool) -> Result<(), String> {
        self.rig.host.clock.advance(TimeDelta::hours(24 / TICKS_A_DAY));
        for duty in [Duty::Ingest, Duty::Dispatch, Duty::Dispatch] {
            let context = self.rig.host.context();
            self.step(faulty, async || vec![schedule::tick(&context, duty).await.is_ok()]).await?;
            for _ in 0..200 {
                let Some(batch) = self.next_messages(faulty) else { break };
                let deliver = async || {
                    futures::future::join_all(batch.iter().map(|message| handle(&context, message.clone())))
                        .await
                        .iter()
                        .map(Result::is_ok)
                        .collect()
                };
                let outcomes = self.step(faulty, deliver).await?;
                let failed = batch.into_iter().zip(outcomes).filter(|(_, ok)| !ok).map(|(message, _)| message);
                self.rig.host.queue.messages().extend(failed);
            }
            self.rig.host.clock.advance(TimeDelta::minutes(1));
        }
        self.check_the_records().await
    }

    /// Up to three messages to handle side by side: in any order, some twice, some never.
    fn next_messages(&mut self, faulty: bool) -> Option<Vec<Message>> {
        let mut queue = self.rig.host.queue.messages();
        let mut batch = Vec::new();
        queue.front()?;
        while batch.len() < 2 && !queue.is_empty() {
            let place = self.random.usize(..queue.len());
            let message = queue.remove(place)?;
            match if faulty { self.random.u8(..20) } else { u8::MAX } {
                0 => continue,
                1 | 2 => queue.push_back(message.clone()),
                3..9 => batch.push(message.clone()),
                _ => {}
            }
            batch.push(message);
        }
        Some(batch)
    }

    async fn step(&mut self, faulty: bool, work: impl AsyncFnOnce() -> Vec<bool>) -> Result<Vec<bool>, String> {
        let first_call = self.rig.world().calls.len();
        let lifetime = (faulty && self.random.u8(..8) == 0).then(|| self.random.u32(..8));
        {
            let mut state = self.faults.state();
            (state.active, state.writes_to_live) = (faulty, lifetime);
        }
        let outcomes = work().await;
        {
            let mut state = self.faults.state();
            (state.active, state.writes_to_live, state.dead) = (false, None, false);
        }
        if !faulty && outcomes.contains(&false) {
            return Err("a job failed although nothing was wrong".into());
        }
        self.check_the_quota(first_call).await.map(|()| outcomes)
    }
}
