//! A synthetic site whose pages drop and return, for measuring how soon a policy notices.

use chrono::TimeDelta;
use fastrand::Rng;
use indexwatch_core::plan::{Budget, Candidate, plan};
use indexwatch_core::record::UrlRecord;
use indexwatch_core::status::Status;
use indexwatch_core::time::{Time, day_number, quota_day};
use indexwatch_core::traffic::{Counts, PageCounts, ROW_CEILING, Traffic, WINDOW_DAYS};
use indexwatch_core::url::UrlId;
use indexwatch_core::verdict::Verdict;

const RETURN_CHANCE: f64 = 0.01;
const FOLDERS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Policy {
    Tiers,
    OldestFirst,
    /// The product's plan function.
    Product,
    ProductWithoutTraffic,
}

#[derive(Clone, Copy)]
pub struct Setting {
    pub pages: usize,
    pub daily_budget: usize,
    pub days: usize,
    pub warm_up: usize,
    /// Every 30 days, one folder in 200 drops whole.
    pub folders_drop: bool,
}

/// Daily means after the warm-up.
#[derive(Clone, Copy, Debug, Default)]
pub struct Score {
    /// Clicks of the pages that are out of the index while we still say "indexed".
    pub loss: f64,
    pub unnoticed: f64,
    pub days_to_notice_recovery: f64,
    pub oldest_verdict_days: i32,
}

struct Page {
    clicks: f64,
    impressions: f64,
    indexed: bool,
    returned_on: usize,
    record: UrlRecord,
}

fn poisson(mean: f64, random: &mut Rng) -> u32 {
    if mean > 30.0 {
        let normal = (-2.0 * (1.0 - random.f64()).ln()).sqrt()
            * (std::f64::consts::TAU * random.f64()).cos();
        return (mean + mean.sqrt() * normal).round().max(0.0) as u32;
    }
    let limit = (-mean).exp();
    let products =
        std::iter::successors(Some(random.f64()), |product| Some(product * random.f64()));
    products.take_while(|product| *product > limit).count() as u32
}

pub fn verdict(status: Status) -> Verdict {
    Verdict {
        status,
        verdict: String::new(),
        coverage: None,
        crawled_at: None,
        google_canonical: None,
        user_canonical: None,
        rich_results: None,
        link: None,
        cause_by_enums: None,
        rich_results_fail: false,
    }
}

impl Page {
    fn drop_chance(&self) -> f64 {
        if self.clicks >= 1.0 { 0.0005 } else { 0.0016 }
    }

    /// Returns the calls that it took: a drop is confirmed, out of the same daily budget.
    fn inspect(&mut self, now: Time, clicks: u32, confirms: bool) -> usize {
        let status = if self.indexed {
            Status::Indexed
        } else {
            Status::NotIndexed
        };
        self.record
            .inspected(verdict(status), now, self.record.due_trigger, clicks);
        if !self.record.awaits_confirmation() {
            return 1;
        }
        self.record.inspected(
            verdict(status),
            now + TimeDelta::hours(1),
            self.record.due_trigger,
            clicks,
        );
        1 + usize::from(confirms)
    }
}

fn site(setting: Setting, start: Time, random: &mut Rng) -> Vec<Page> {
    let earning = setting.pages * 2 / 5;
    let harmonic: f64 = (1..=earning).map(|rank| 1.0 / rank as f64).sum();
    let page = |rank: usize| {
        let clicks = if rank <= earning {
            setting.pages as f64 / 4.0 / harmonic / rank as f64
        } else {
            0.0
        };
        let record = UrlRecord {
            url: format!("https://site.test/{:x}", random.u64(..)),
            first_seen: start,
            sitemap: Some(String::new()),
            ..UrlRecord::default()
        };
        let mut page = Page {
            clicks,
            impressions: if rank <= earning { 30.0 * clicks } else { 0.02 },
            indexed: true,
            returned_on: 0,
            record,
        };
        page.indexed = random.f64() > page.drop_chance() / (page.drop_chance() + RETURN_CHANCE);
        page
    };
    let mut pages: Vec<Page> = (1..=setting.pages).map(page).collect();
    random.shuffle(&mut pages);
    pages
}

pub fn simulate(setting: Setting, policy: Policy, seed: u64) -> Score {
    let start: Time = "2026-01-01T20:00:00Z".parse().unwrap();
    // The world has a generator of its own, so that every policy meets the same drops.
    let mut world = Rng::with_seed(seed);
    let mut searchers = Rng::with_seed(!seed);
    let mut pages = site(setting, start, &mut world);
    let mut known: Vec<Candidate> = pages
        .iter()
        .map(|page| Candidate::of(&page.record, 1, Default::default()).unwrap())
        .collect();
    let places: std::collections::HashMap<UrlId, usize> = known
        .iter()
        .enumerate()
        .map(|(place, page)| (page.id, place))
        .collect();
    let mut traffic = Traffic::default();
    let mut shown = Vec::<Vec<(u32, u32)>>::new();
    let mut totals = vec![(0, 0); pages.len()];
    let mut score = Score::default();
    let mut recoveries = 0.0;
    for day in 0..setting.days {
        let now = start + TimeDelta::days(day as i64);
        let today = day_number(quota_day(now));
        let falling = if setting.folders_drop && day % 30 == 15 {
            Some(world.usize(..FOLDERS))
        } else {
            None
        };
        for (place, page) in pages.iter_mut().enumerate() {
            let flips = world.f64()
                < if page.indexed {
                    page.drop_chance()
                } else {
                    RETURN_CHANCE
                };
            page.returned_on = if flips && !page.indexed {
                day
            } else {
                page.returned_on
            };
            page.indexed = page.indexed != flips && Some(place % FOLDERS) != falling;
        }
        if policy == Policy::Product {
            let mut draw = |page: &Page| {
                if page.indexed {
                    (
                        poisson(page.clicks, &mut searchers),
                        poisson(page.impressions, &mut searchers),
                    )
                } else {
                    (0, 0)
                }
            };
            shown.push(pages.iter().map(&mut draw).collect());
            report_traffic(&mut traffic, &mut shown, &mut totals, &mut known, today);
        }
        let mut calls = 0;
        for place in order(
            policy,
            &known,
            &places,
            Budget {
                today: quota_day(now),
                daily_budget: setting.daily_budget,
                room: setting.daily_budget,
                traffic_through: traffic.extent.through,
            },
        ) {
            if calls >= setting.daily_budget {
                break;
            }
            let page = &mut pages[place];
            if day >= setting.warm_up && page.indexed && page.record.status().is_out() {
                score.days_to_notice_recovery += (day - page.returned_on) as f64;
                recoveries += 1.0;
            }
            calls += page.inspect(
                now,
                known[place].traffic.clicks,
                !matches!(policy, Policy::Tiers | Policy::OldestFirst),
            );
            known[place] = Candidate::of(&page.record, 1, known[place].traffic).unwrap();
        }
        score.oldest_verdict_days = known
            .iter()
            .map(|page| today - page.known_on)
            .fold(score.oldest_verdict_days, i32::max);
        for page in pages.iter().filter(|page| {
            day >= setting.warm_up && !page.indexed && page.record.status() == Status::Indexed
        }) {
            score.loss += page.clicks;
            score.unnoticed += 1.0;
        }
    }
    let days = (setting.days - setting.warm_up) as f64;
    Score {
        loss: score.loss / days,
        unnoticed: score.unnoticed / days,
        days_to_notice_recovery: score.days_to_notice_recovery / recoveries,
        ..score
    }
}

/// Google reports a day two days late, and totals over the 28 days that end with it.
fn report_traffic(
    traffic: &mut Traffic,
    shown: &mut Vec<Vec<(u32, u32)>>,
    totals: &mut [(u32, u32)],
    known: &mut [Candidate],
    today: i32,
) {
    let expired = if shown.len() > WINDOW_DAYS as usize + 2 {
        Some(shown.remove(0))
    } else {
        None
    };
    let Some(reported) = shown.len().checked_sub(3).map(|place| &shown[place]) else {
        return;
    };
    for (place, total) in totals.iter_mut().enumerate() {
        let gone = expired.as_ref().map_or((0, 0), |day| day[place]);
        *total = (
            total.0 + reported[place].0 - gone.0,
            total.1 + reported[place].1 - gone.1,
        );
    }
    let rows = |counts: &[(u32, u32)]| {
        known
            .iter()
            .zip(counts)
            .filter(|(_, row)| row.1 > 0)
            .map(|(page, &(clicks, impressions))| {
                (
                    page.id,
                    PageCounts {
                        clicks,
                        impressions,
                    },
                )
            })
            .collect::<Counts>()
    };
    let day = rows(reported);
    traffic.set_totals(&rows(totals));
    traffic.add_day(today - 2, &day, day.len() >= ROW_CEILING);
    known
        .iter_mut()
        .for_each(|page| page.traffic = traffic.pages.get(&page.id).copied().unwrap_or_default());
}

fn order(
    policy: Policy,
    known: &[Candidate],
    places: &std::collections::HashMap<UrlId, usize>,
    budget: Budget,
) -> Vec<usize> {
    let key: fn(&Candidate) -> i32 = match policy {
        Policy::Tiers => |page| page.due_on,
        Policy::OldestFirst => |page| page.known_on - i32::from(page.status == Status::Unchecked),
        _ => {
            return plan(known, budget)
                .picks
                .iter()
                .take(budget.daily_budget)
                .map(|pick| places[&pick.id])
                .collect();
        }
    };
    let mut order: Vec<usize> = (0..known.len()).collect();
    order.select_nth_unstable_by_key(budget.daily_budget, |place| (key(&known[*place]), *place));
    order.truncate(budget.daily_budget);
    order
}
