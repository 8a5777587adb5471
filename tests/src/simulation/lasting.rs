//! Troubles that never end, on top of the crashes and lost messages. Work must go on while they last.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use chrono::TimeDelta;
use indexwatch_core::event::{Event, EventKind};
use indexwatch_core::time::Time;
use indexwatch_jobs::Clock;
use indexwatch_jobs::schedule::Duty;
use indexwatch_sandbox::{Coverage, Reply, Service, site};
use serde_json::{Value, json};

use super::outcome::{Outcome, Tally, promise};
use super::outside::origin;
use super::state::{SITES, Simulation};
use crate::WEBHOOK;

const DAYS: i64 = 9;
const TICK_EVERY: TimeDelta = TimeDelta::hours(4);
/// A day for a page's turn, a day and a half for a jump of the clock, and the rest for crashes and lost messages.
const BOUND: TimeDelta = TimeDelta::days(4);
const INSPECTIONS_A_DAY: u32 = 40;
const FAILING_URLS: usize = 24;
const MAX_URLS: u64 = 45;
/// The site whose key may be deleted. It has a property of its own.
const THIRD: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Trouble {
    FailingUrls,
    FailingFile,
    ChurningFile,
    DeadSlack,
    RefusedMessage,
    DeletedKey,
    ClockJump,
}

impl Trouble {
    const ALL: [Trouble; 7] = [
        Trouble::FailingUrls,
        Trouble::FailingFile,
        Trouble::ChurningFile,
        Trouble::DeadSlack,
        Trouble::RefusedMessage,
        Trouble::DeletedKey,
        Trouble::ClockJump,
    ];

    fn name(self) -> &'static str {
        match self {
            Trouble::FailingUrls => "lasting: URLs that always fail",
            Trouble::FailingFile => "lasting: files that always fail",
            Trouble::ChurningFile => "lasting: files that churn",
            Trouble::DeadSlack => "lasting: dead receivers",
            Trouble::RefusedMessage => "lasting: refused messages",
            Trouble::DeletedKey => "lasting: deleted keys",
            Trouble::ClockJump => "lasting: jumps of the clock",
        }
    }

    /// The problem that must name it, and on which site.
    fn problem(self) -> Option<(&'static str, usize)> {
        match self {
            Trouble::FailingUrls => Some(("inspection_failed", 0)),
            Trouble::FailingFile => Some(("sitemap_failed", 0)),
            Trouble::ChurningFile => Some(("sitemap_churning", 0)),
            Trouble::DeadSlack | Trouble::RefusedMessage => Some(("alert_failed", 0)),
            Trouble::DeletedKey => Some(("credential_rejected", THIRD)),
            Trouble::ClockJump => None,
        }
    }
}

/// What must come of a healthy site, whatever is wrong around it.
struct Expected {
    site: usize,
    /// A page that is out of the index, and so is due daily.
    daily: String,
    dropped: String,
    unlisted: String,
}

impl Simulation {
    pub(super) async fn play_lasting(&mut self) -> Outcome<Tally> {
        let clock_error = self.set_up_lasting().await?;
        let mut troubles = Vec::new();
        for trouble in Trouble::ALL {
            if self.random.u8(..4) > 0 {
                troubles.push(trouble);
            }
        }
        for trouble in &troubles {
            self.begin(*trouble).await;
            self.faults.note(trouble.name());
        }
        let healthy = (0..SITES.len())
            .filter(|site| *site != THIRD || !troubles.contains(&Trouble::DeletedKey));
        let expected: Vec<Expected> = healthy.map(|site| self.expected_of(site)).collect();

        let ticks = DAYS * 24 / TICK_EVERY.num_hours();
        let change_at = self.random.i64(ticks / 4..ticks / 2);
        let jump_at = self.random.i64(0..ticks / 2);
        let return_at = jump_at + self.random.i64(1..=3);
        let start = self.rig.world().now();
        let mut changed_at = None;
        self.faulty = true;
        for tick in 0..ticks {
            if troubles.contains(&Trouble::ClockJump) && [jump_at, return_at].contains(&tick) {
                let days = if tick == jump_at {
                    self.random.choice([-400, -30, -1, 1, 30, 400]).unwrap()
                } else {
                    0
                };
                self.set_clock_off_by(&clock_error, days);
            }
            if tick == change_at {
                changed_at = Some(self.rig.world().now());
                expected
                    .iter()
                    .for_each(|expected| self.drop_and_unlist(expected));
            }
            self.rig.host.clock.advance(TICK_EVERY);
            for duty in [Duty::Ingest, Duty::Dispatch, Duty::Dispatch] {
                self.deliver(duty).await?;
            }
            for expected in &expected {
                self.check_progress(expected, start, changed_at).await?;
                let is_overdue = changed_at.is_some_and(|at| self.rig.world().now() - at >= BOUND);
                self.check_silence(expected.site, is_overdue).await?;
            }
        }
        self.faulty = false;
        for _ in 0..2 {
            self.rig.host.clock.advance(TICK_EVERY);
            self.tick().await?;
        }
        self.check_that_all_is_named(&troubles).await?;
        self.check_all_totals().await?;
        Ok(self
            .heard
            .tally()
            .into_iter()
            .chain(self.faults.state().injected.clone())
            .collect())
    }

    /// Returns the days by which the product's clock is ahead of the world's.
    async fn set_up_lasting(&mut self) -> Outcome<Arc<AtomicI64>> {
        self.set_up().await;
        self.inspections_a_day = INSPECTIONS_A_DAY;
        let own_key = self.rig.world().add_account("third", "project");
        self.rig
            .world()
            .grant(&own_key, SITES[THIRD].1, "siteOwner");
        self.rig
            .ok(
                "PUT",
                "/v1/credentials/third",
                json!({"kind": "google", "key": own_key}),
            )
            .await;
        for (site, (id, _)) in SITES.into_iter().enumerate() {
            self.rig
                .world()
                .crawl(&self.sites[site].listed[0].url, Coverage::Crawled);
            let settings = json!({
                "credential": if site == THIRD { "third" } else { "key" }, "max_urls": MAX_URLS,
                "inspection": {"daily_limit": INSPECTIONS_A_DAY, "manual_reserve": 4}, "indexing_api": null,
            });
            self.rig
                .ok("PATCH", &format!("/v1/sites/{id}"), settings)
                .await;
        }
        self.faulty = false;
        self.tick().await?;

        let clock_error = Arc::new(AtomicI64::new(0));
        let clock = self.rig.host.clock.clone();
        let error = clock_error.clone();
        self.rig.world().clock =
            Box::new(move || clock.now() - TimeDelta::days(error.load(Ordering::SeqCst)));
        Ok(clock_error)
    }

    async fn begin(&mut self, trouble: Trouble) {
        let at = |path: &str| format!("{}{path}", origin(0));
        let list = |pattern: &str, count| {
            site::urlset((0..count).map(|n| (at(&format!("{pattern}{n}")), "2026-01-01")))
        };
        match trouble {
            Trouble::FailingUrls => {
                self.rig
                    .world()
                    .serve(&at("bad.xml"), list("bad/", FAILING_URLS));
                let reply = Reply::google(500, "INTERNAL", "Internal error encountered.");
                self.rig
                    .world()
                    .fail(Service::Inspect, "/bad/", usize::MAX, reply);
                self.sites[0].further_files.push(at("bad.xml"));
            }
            Trouble::FailingFile => {
                self.rig.world().answer(&at("broken.xml"), Reply::html(500));
                self.sites[0].further_files.push(at("broken.xml"));
            }
            Trouble::ChurningFile => {
                self.rig
                    .world()
                    .serve(&at("session.xml"), list("s?sid={fetch}&n=", 3))
                    .dynamic = true;
                self.sites[0].further_files.push(at("session.xml"));
            }
            Trouble::DeadSlack => {
                self.rig
                    .world()
                    .fail(Service::Slack, "", usize::MAX, Reply::html(503))
            }
            Trouble::RefusedMessage => {
                self.rig
                    .world()
                    .resources
                    .get_mut(WEBHOOK)
                    .unwrap()
                    .max_request_bytes = Some(8000);
                let keys = self.site(0).await.keys();
                let now = self.rig.host.clock.now();
                let events = (0..60).map(|n| {
                    Event::new(
                        EventKind::Recovered,
                        Some(&at(&format!("r{n}"))),
                        "Back".into(),
                        now,
                    )
                });
                self.store
                    .write_all(events.flat_map(|event| keys.raise(&event)).collect())
                    .await
                    .unwrap();
                // It is closed before anything else can join it.
                self.rig.host.tick().await.unwrap();
            }
            Trouble::DeletedKey => {
                let mut world = self.rig.world();
                world
                    .accounts
                    .iter_mut()
                    .for_each(|(email, account)| account.key_deleted = email.starts_with("third@"));
            }
            Trouble::ClockJump => {}
        }
        self.serve_sitemaps(0);
    }

    fn set_clock_off_by(&mut self, clock_error: &AtomicI64, days: i64) {
        let before = clock_error.swap(days, Ordering::SeqCst);
        self.rig
            .host
            .clock
            .set(self.rig.host.clock.now() + TimeDelta::days(days - before));
        // They agree again once the refresh after the jump has counted them anew.
        self.totals_may_differ = true;
    }

    fn expected_of(&self, site: usize) -> Expected {
        let url = |place: usize| self.sites[site].listed[place].url.clone();
        Expected {
            site,
            daily: url(0),
            dropped: url(1),
            unlisted: url(2),
        }
    }

    fn drop_and_unlist(&mut self, expected: &Expected) {
        self.rig.world().crawl(&expected.dropped, Coverage::Crawled);

        self.deploy_noindex(expected.site);
        let listed = &mut self.sites[expected.site].listed;
        // The deploy that loses the page changes it too, which makes it due.
        listed[1].lastmod = self.rig.sandbox.world().now().to_rfc3339();
        listed.retain(|page| page.url != expected.unlisted);
        self.serve_sitemaps(expected.site);
    }

    async fn check_progress(
        &self,
        expected: &Expected,
        start: Time,
        changed_at: Option<Time>,
    ) -> Outcome {
        let now = self.rig.world().now();
        let last = self
            .heard
            .verdicts
            .get(&expected.daily)
            .and_then(|said| said.last())
            .map_or(start, |said| said.0);
        promise(now - last <= BOUND, || {
            format!(
                "progress: {} has not been inspected since {last}",
                expected.daily
            )
        })?;
        // Each is tried once. After that they get a tenth of the daily budget, and a crash may lose the count of a few.
        let allowed = FAILING_URLS + (DAYS as usize + 2) * INSPECTIONS_A_DAY as usize / 10;
        promise(self.heard.faulted <= allowed, || {
            format!("share: failing URLs have had {} calls", self.heard.faulted)
        })?;
        let records = self.records(expected.site).await;
        let watched = records.iter().filter(|record| record.is_active()).count() as u64;
        promise(
            watched <= MAX_URLS && records.len() as u64 <= 2 * MAX_URLS,
            || format!("growth: {watched} of {} URLs are watched", records.len()),
        )?;
        if changed_at.is_none_or(|changed_at| now - changed_at < BOUND) {
            return Ok(());
        }
        promise(
            self.told()
                .contains(&("dropped".into(), expected.dropped.clone())),
            || {
                format!(
                    "progress: the drop of {} has not been told",
                    expected.dropped
                )
            },
        )?;
        promise(
            !records
                .iter()
                .any(|record| record.url == expected.unlisted && record.is_active()),
            || format!("progress: {} has not been removed", expected.unlisted),
        )
    }

    /// The kind of each event that the webhook has had, with its page or else its site.
    fn told(&self) -> Vec<(String, String)> {
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let mut told = Vec::new();
        for body in &self.heard.alerts {
            let data = serde_json::from_str::<Value>(body).unwrap()["data"].take();
            for event in data["groups"]
                .as_array()
                .unwrap()
                .iter()
                .flat_map(|group| group["events"].as_array().unwrap())
            {
                told.push((
                    text(&event["kind"]).unwrap(),
                    text(&event["url"]).or(text(&data["site"])).unwrap(),
                ));
            }
        }
        told
    }

    async fn check_that_all_is_named(&self, troubles: &[Trouble]) -> Outcome {
        for (code, site) in troubles.iter().filter_map(|trouble| trouble.problem()) {
            let problems = self
                .rig
                .get(&format!("/v1/sites/{}/stats", SITES[site].0))
                .await["problems"]
                .take();
            let is_named = problems
                .as_array()
                .unwrap()
                .iter()
                .any(|problem| problem["code"] == code);
            promise(is_named, || format!("silence: no {code} among {problems}"))?;
        }
        let told = self.told();
        let lost_key = ("access_lost".to_owned(), SITES[THIRD].0.to_owned());
        promise(
            !troubles.contains(&Trouble::DeletedKey) || told.contains(&lost_key),
            || "silence: the key".into(),
        )?;
        promise(told.iter().all(|(kind, _)| kind != "blind"), || {
            "a false alarm: blindness".into()
        })
    }
}
