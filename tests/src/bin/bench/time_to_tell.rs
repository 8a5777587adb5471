//! How long the real jobs, under the timer, take to tell of a loss on a large site.

use std::collections::{BTreeMap, HashMap};
use std::ops::{Range, RangeInclusive};

use chrono::TimeDelta;
use fastrand::Rng;
use indexwatch_core::status::Status;
use indexwatch_core::time::Time;
use indexwatch_core::url::UrlId;
use indexwatch_jobs::Clock;
use indexwatch_sandbox::{Coverage, Reply, Service, site};
use indexwatch_tests::drops::verdict;
use indexwatch_tests::seeds::on_all_cores;
use indexwatch_tests::{Rig, url};
use serde_json::{Value, json};

use crate::targets::Targets;

const SEGMENTS: usize = 20;
const TICK: TimeDelta = TimeDelta::minutes(5);
const RECRAWL: TimeDelta = TimeDelta::days(6);
const LONGEST_WAIT: TimeDelta = TimeDelta::days(20);
const QUIET_DAYS: i64 = 30;
/// So many more days follow, behind a firewall.
const FIREWALL_DAYS: i64 = 3;
const SOUND: &str = "<html><head><title>A page</title></head><body><h1>A page</h1></body></html>";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Harm {
    Robots,
    Noindex,
    Canonical,
    NotFound,
    ServerError,
}

impl Harm {
    const ALL: [Harm; 5] = [
        Harm::Robots,
        Harm::Noindex,
        Harm::Canonical,
        Harm::NotFound,
        Harm::ServerError,
    ];

    fn target_minutes(self) -> i64 {
        if self == Harm::Robots { 15 } else { 75 }
    }

    fn reply(self) -> Reply {
        let html = |body: String| Reply::new(200, "text/html", body);
        match self {
            Harm::Robots => html(SOUND.to_owned()),
            Harm::Noindex => html(site::with_noindex(SOUND)),
            Harm::Canonical => {
                html(SOUND.replace("<head>", "<head><link rel=\"canonical\" href=\"/\">"))
            }
            Harm::NotFound => Reply::html(404),
            Harm::ServerError => Reply::html(500),
        }
    }

    fn coverage(self) -> Coverage {
        match self {
            Harm::Robots => Coverage::IndexedButBlocked,
            Harm::Noindex => Coverage::Noindex,
            Harm::Canonical => Coverage::Duplicate,
            Harm::NotFound => Coverage::NotFound,
            Harm::ServerError => Coverage::ServerError,
        }
    }
}

/// What one seed gave.
#[derive(Debug, Default)]
struct Figures {
    minutes_with_live_checks: BTreeMap<Harm, i64>,
    minutes_without: BTreeMap<Harm, i64>,
    minutes_to_size: i64,
    interval_holds: bool,
    closing_messages: i64,
    recovery_messages: i64,
    false_alerts: usize,
}

struct Trial {
    rig: Rig,
    random: Rng,
    pages: Vec<String>,
    /// What Google will find of each page, and when.
    recrawls: BTreeMap<(Time, usize), Coverage>,
}

fn folder(segment: usize) -> String {
    format!("section-{}/", char::from(b'a' + segment as u8))
}

impl Trial {
    /// A site whose pages are all indexed, and have had a verdict within the last 50 days.
    async fn new(seed: u64, urls: usize) -> Trial {
        fastrand::seed(seed);
        let rig = Rig::new().await;
        let mut random = Rng::with_seed(seed);
        let size = urls / SEGMENTS;
        let paths: Vec<String> = (0..size * SEGMENTS)
            .map(|n| format!("{}page-{n}", folder(n / size)))
            .collect();
        for (segment, paths) in paths.chunks(size).enumerate() {
            rig.list(&format!("{segment}.xml"), paths);
        }
        let files = (0..SEGMENTS).map(|segment| url(&format!("{segment}.xml")));
        rig.world().serve(&url("sitemap.xml"), site::index(files));
        rig.crawl(&paths, Coverage::Indexed);
        let mut by_rank: Vec<&String> = paths.iter().collect();
        random.shuffle(&mut by_rank);
        for (rank, path) in by_rank.into_iter().take(urls * 2 / 5).enumerate() {
            rig.give_clicks(path, (urls as u32 / 40 / (rank as u32 + 1)).max(1));
        }
        rig.add_webhook().await;
        rig.add(json!({"alerts": {"webhook": "hook"}, "inspection": {"daily_limit": 0}}))
            .await;
        let pages = paths.iter().map(|path| url(path)).collect();
        let mut trial = Trial {
            rig,
            random,
            pages,
            recrawls: BTreeMap::new(),
        };
        trial.serve(0..trial.pages.len(), &Reply::new(200, "text/html", SOUND));
        trial.rig.pass().await;
        trial.give_verdicts().await;
        trial.rig.ok("PATCH", "", json!({"inspection": null})).await;
        trial.rig.world().site_failure_rate = 0.01;
        trial
    }

    async fn give_verdicts(&mut self) {
        let context = self.rig.host.context();
        let keys = context.site("s").await.unwrap().unwrap().keys();
        let now = context.now();
        let mut ages = HashMap::new();
        for page in &self.pages {
            ages.insert(
                UrlId::of(page),
                TimeDelta::hours(self.random.i64(24..50 * 24)),
            );
        }
        let ids: Vec<UrlId> = self.pages.iter().map(|page| UrlId::of(page)).collect();
        let edit = context.store.edit_urls(&keys, &ids, now, |id, record, _| {
            record
                .as_mut()
                .unwrap()
                .inspected(verdict(Status::Indexed), now - ages[&id], None, 0);
        });
        edit.await.unwrap();
    }

    fn now(&self) -> Time {
        self.rig.host.clock.now()
    }

    fn pages_of(&self, segment: usize) -> Range<usize> {
        let size = self.pages.len() / SEGMENTS;
        segment * size..(segment + 1) * size
    }

    fn serve(&self, pages: Range<usize>, reply: &Reply) {
        let mut world = self.rig.world();
        for page in &self.pages[pages] {
            world.answer(page, reply.clone());
        }
    }

    fn have_recrawled(&mut self, pages: Range<usize>, coverage: Coverage) {
        self.recrawls.retain(|(_, page), _| !pages.contains(page));
        for page in pages {
            let at = self.now() + TimeDelta::seconds(self.random.i64(0..RECRAWL.num_seconds()));
            self.recrawls.insert((at, page), coverage);
        }
    }

    /// Returns the first part of each message that is about pages.
    async fn tick(&mut self) -> Vec<Value> {
        self.rig.host.clock.advance(TICK);
        let later = self.recrawls.split_off(&(self.now(), 0));
        for ((_, page), coverage) in std::mem::replace(&mut self.recrawls, later) {
            self.rig.world().crawl(&self.pages[page], coverage);
        }
        self.rig.host.tick().await.unwrap();
        let mut messages = self.rig.hooked();
        self.rig.world().calls.clear();
        let is_about_pages =
            |data: &Value| data["findings"] != json!([]) || data["urls"] != json!([]);
        messages.retain(|body| body["data"]["part"] == 1 && is_about_pages(&body["data"]));
        messages
    }

    async fn pass_time(&mut self, time: TimeDelta) -> usize {
        let end = self.now() + time;
        let mut messages = 0;
        while self.now() < end {
            messages += self.tick().await.len();
        }
        messages
    }

    /// Waits for a random part of two hours. Returns a moment between the last tick and the next.
    async fn random_moment(&mut self) -> Time {
        let wait = TimeDelta::minutes(self.random.i64(0..120));
        self.pass_time(wait).await;
        self.now() + TimeDelta::seconds(self.random.i64(0..TICK.num_seconds()))
    }

    async fn minutes_to_tell(&mut self, harm: Harm, segment: usize) -> i64 {
        let began = self.random_moment().await;
        let pages = self.pages_of(segment);
        if harm == Harm::Robots {
            self.rig.world().serve(
                &url("robots.txt"),
                format!("User-agent: *\nDisallow: /{}\n", folder(segment)),
            );
        }
        self.serve(pages.clone(), &harm.reply());
        self.have_recrawled(pages.clone(), harm.coverage());
        let names_it = |body: &Value| body["data"]["urls"].to_string().contains(&folder(segment));
        while !self.tick().await.iter().any(names_it) && self.now() - began < LONGEST_WAIT {}
        assert!(self.now() - began < LONGEST_WAIT, "{harm:?} was never told");
        let minutes = ((self.now() - began).num_seconds() + 59) / 60;
        self.rig.world().resources.remove(&url("robots.txt"));
        self.serve(pages.clone(), &Reply::new(200, "text/html", SOUND));
        // Google takes its pages back at once, which keeps this story out of the next.
        self.recrawls.clear();
        for page in &self.pages[pages] {
            self.rig.world().crawl(page, Coverage::Indexed);
        }
        self.pass_time(TimeDelta::hours(2)).await;
        minutes
    }

    async fn quiet_month(&mut self, days: i64) -> usize {
        let alerts = self.pass_time(TimeDelta::days(days)).await;
        self.rig
            .world()
            .fail(Service::Site, "/section-", usize::MAX, Reply::html(403));
        let behind_firewall = self
            .pass_time(TimeDelta::days(FIREWALL_DAYS.min(days)))
            .await;
        self.rig.world().faults.clear();
        alerts + behind_firewall
    }

    async fn whole_segment_drops(&mut self, segment: usize, figures: &mut Figures) {
        let began = self.random_moment().await;
        let pages = self.pages_of(segment);
        for page in &self.pages[pages.clone()] {
            self.rig.world().crawl(page, Coverage::Crawled);
        }
        let mut sized = None;
        while sized.is_none() && self.now() - began < LONGEST_WAIT {
            let messages = self.tick().await;
            let mut findings = messages
                .iter()
                .flat_map(|body| body["data"]["findings"].as_array().unwrap());
            sized = findings
                .find(|finding| finding["estimated_low"].is_u64())
                .cloned();
        }
        let finding = sized.expect("the size was never told");
        let first_seen: Time = finding["since"].as_str().unwrap().parse().unwrap();
        figures.minutes_to_size = (self.now() - first_seen).num_minutes();
        let bound = |name: &str| finding[name].as_u64().unwrap() as usize;
        figures.interval_holds =
            (bound("estimated_low")..=bound("estimated_high")).contains(&pages.len());

        self.pass_time(TimeDelta::days(1)).await;
        self.have_recrawled(pages, Coverage::Indexed);
        let mended_at = self.now();
        let mut end = mended_at + LONGEST_WAIT;
        while self.now() < end {
            for body in self.tick().await {
                let data = &body["data"];
                let is_end = |finding: &Value| {
                    finding["state"] == "resolved" || finding["development"] == "subsided"
                };
                let closes = data["findings"].as_array().unwrap().iter().any(is_end);
                let has_recoveries = data["groups"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .any(|group| group["kind"] == "recovered");
                figures.recovery_messages += i64::from(closes || has_recoveries);
                if closes {
                    figures.closing_messages += 1;
                    end = end.min(self.now().max(mended_at + RECRAWL) + TimeDelta::days(1));
                }
            }
        }
    }
}

async fn one_seed(seed: u64, urls: usize, quiet_days: i64) -> Figures {
    let mut figures = Figures::default();
    let mut trial = Trial::new(seed, urls).await;
    figures.false_alerts = trial.quiet_month(quiet_days).await;
    trial.whole_segment_drops(0, &mut figures).await;
    for (place, harm) in Harm::ALL.into_iter().enumerate() {
        let minutes = trial.minutes_to_tell(harm, 1 + place).await;
        figures.minutes_with_live_checks.insert(harm, minutes);
    }
    trial
        .rig
        .ok("PATCH", "", json!({"live_checks": {"enabled": false}}))
        .await;
    for (place, harm) in Harm::ALL.into_iter().enumerate() {
        let minutes = trial.minutes_to_tell(harm, 10 + place).await;
        figures.minutes_without.insert(harm, minutes);
    }
    eprintln!("seed {seed}: {figures:?}");
    figures
}

/// `sizes` may give the seeds, the URLs and the quiet days, for a shorter run.
pub fn run(sizes: &[&str], targets: &mut Targets) {
    let given = |place: usize| sizes.get(place).map(|text| text.parse::<usize>().unwrap());
    let seeds = given(0).unwrap_or(10);
    let urls = given(1).unwrap_or(100_000);
    let quiet_days = given(2).map_or(QUIET_DAYS, |days| days as i64);
    let runs = on_all_cores(1..seeds as u64 + 1, |seed| {
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        let runtime = runtime.enable_all().build().unwrap();
        runtime.block_on(one_seed(seed, urls, quiet_days))
    });
    let each = |figure: &dyn Fn(&Figures) -> i64| -> Vec<i64> { runs.iter().map(figure).collect() };
    let mut hold = |what: &str, figures: Vec<i64>, allowed: RangeInclusive<i64>| {
        println!("{what}: {figures:?}");
        for figure in figures {
            targets.at_least(what, figure as f64, *allowed.start() as f64);
            targets.at_most(what, figure as f64, *allowed.end() as f64);
        }
    };
    println!("{urls} URLs, {seeds} seeds");
    for harm in Harm::ALL {
        let minutes = each(&|run| run.minutes_with_live_checks[&harm]);
        hold(
            &format!("{harm:?}, minutes to the alert"),
            minutes,
            0..=harm.target_minutes(),
        );
        println!(
            "  with live checks off: {:?}",
            each(&|run| run.minutes_without[&harm])
        );
    }
    hold(
        "a whole segment, minutes from the first drop seen to its size",
        each(&|run| run.minutes_to_size),
        0..=120,
    );
    hold("closing messages", each(&|run| run.closing_messages), 1..=1);
    hold(
        "messages about the recovery in all",
        each(&|run| run.recovery_messages),
        1..=3,
    );
    let quiet = format!("page alerts in {quiet_days} quiet days and behind a firewall");
    hold(&quiet, each(&|run| run.false_alerts as i64), 0..=0);
    let holding = runs.iter().filter(|run| run.interval_holds).count();
    println!("the interval holds the truth in {holding} seeds");
    targets.at_least(
        "the share of intervals that hold the truth",
        holding as f64 / seeds as f64,
        0.9,
    );
}
