//! The counters behind every total. Each is written in the same transaction as the records that it counts.
//!
//! Totals that depend on the date are kept as one counter a day, and summed when read. Days that are too old
//! to tell apart share a counter, so the set stays small. Counter names are a stored shape.

use std::collections::BTreeMap;

use crate::time::{Day, day_number, quota_day};
use crate::url::filter::{RECENT_DROP_DAYS, STALE_DAYS, View};
use crate::url::{Monitoring, Tier, UrlRecord};
use crate::verdict::Status;

/// Counts records that became due without joining the front of the queue: a plan made before is out of date.
pub const UNPLANNED: &str = "unplanned";
const UNDATED_VIEWS: [View; 3] = [
    View::CanonicalOverruled,
    View::NeverCrawled,
    View::CrawlRisk,
];

/// A family of daily counters: its letter, and for how many past days they are kept apart.
#[derive(Clone, Copy)]
struct Series(char, i64);

const DUE: Series = Series('D', -1);
const CHECKED: Series = Series('C', STALE_DAYS);
const FELL: Series = Series('F', RECENT_DROP_DAYS);
const FELL_CLICKS: Series = Series('K', RECENT_DROP_DAYS);

impl Series {
    fn name(self, day: i32, today: Day) -> String {
        let old = i64::from(day_number(today) - day) > self.1;
        format!("{}{}", self.0, if old { 0 } else { day })
    }

    fn day_of(self, name: &str) -> Option<i32> {
        name.strip_prefix(self.0)?.parse().ok()
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tally(pub BTreeMap<String, i64>);

impl Tally {
    pub fn add(&mut self, name: &str, amount: i64) {
        let total = self.0.get(name).unwrap_or(&0) + amount;
        if total == 0 {
            self.0.remove(name);
        } else {
            self.0.insert(name.to_owned(), total);
        }
    }

    pub fn merge(&mut self, other: &Tally) {
        other
            .0
            .iter()
            .for_each(|(name, amount)| self.add(name, *amount));
    }

    /// Counts a record in (`sign` 1) or out (-1).
    pub fn count(&mut self, record: &UrlRecord, sign: i64, today: Day) {
        let dated = |series: Series, time| series.name(day_number(quota_day(time)), today);
        if let Some(due) = record.due_at() {
            self.add(&dated(DUE, due), sign);
        }
        if !record.is_active() {
            self.add(record.monitoring.name(), sign);
            self.add(
                "retired_listed",
                sign * i64::from(record.is_retired_but_listed()),
            );
            return;
        }
        self.add(record.status().name(), sign);
        self.add(record.tier().name(), sign);
        self.add("confirming", sign * i64::from(record.awaits_confirmation()));
        self.add("failing", sign * i64::from(record.is_failing()));
        for view in UNDATED_VIEWS {
            self.add(view.name(), sign * i64::from(view.holds(record, today)));
        }
        if let Some(checked) = record.checked_at {
            self.add(&dated(CHECKED, checked), sign);
        }
        if let Some(fall) = record.confirmed_fall() {
            self.add(&dated(FELL, fall.at), sign);
            self.add(&dated(FELL_CLICKS, fall.at), sign * i64::from(fall.clicks));
        }
    }

    /// The daily counters that have grown old, each with the counter that takes over its amount.
    pub fn foldable(&self, today: Day) -> Vec<(String, String, i64)> {
        let fold = |name: &String| {
            [DUE, CHECKED, FELL, FELL_CLICKS]
                .into_iter()
                .find_map(|series| Some(series.name(series.day_of(name)?, today)))
        };
        let moves = self
            .0
            .iter()
            .filter_map(|(name, amount)| Some((name.clone(), fold(name)?, *amount)));
        moves.filter(|(from, to, _)| from != to).collect()
    }

    /// Some verdict is dated after today.
    pub fn is_ahead_of(&self, today: Day) -> bool {
        self.0
            .iter()
            .any(|(name, amount)| *amount > 0 && CHECKED.day_of(name) > Some(day_number(today)))
    }

    pub fn get(&self, name: &str) -> u64 {
        self.0.get(name).map_or(0, |amount| (*amount).max(0) as u64)
    }

    fn sum(&self, series: Series, today: Day, wanted_age: impl Fn(i64) -> bool) -> u64 {
        let wanted = |name| {
            series
                .day_of(name)
                .is_some_and(|day| wanted_age(i64::from(day_number(today) - day)))
        };
        self.0
            .iter()
            .filter(|(name, _)| wanted(name))
            .map(|(_, amount)| amount)
            .sum::<i64>()
            .max(0) as u64
    }

    pub fn by_status(&self) -> BTreeMap<Status, u64> {
        Status::ALL
            .iter()
            .map(|status| (*status, self.get(status.name())))
            .filter(|found| found.1 > 0)
            .collect()
    }

    pub fn by_tier(&self) -> BTreeMap<Tier, u64> {
        Tier::ALL
            .iter()
            .map(|tier| (*tier, self.get(tier.name())))
            .filter(|found| found.1 > 0)
            .collect()
    }

    pub fn total(&self) -> u64 {
        self.by_status().values().sum()
    }

    pub fn inactive(&self, monitoring: Monitoring) -> u64 {
        self.get(monitoring.name())
    }

    pub fn retired_but_listed(&self) -> u64 {
        self.get("retired_listed")
    }

    pub fn confirming(&self) -> u64 {
        self.get("confirming")
    }

    pub fn failing(&self) -> u64 {
        self.get("failing")
    }

    pub fn due(&self, today: Day) -> u64 {
        self.sum(DUE, today, |age| age >= 0)
    }

    pub fn view(&self, view: View, today: Day) -> u64 {
        match view {
            View::RecentlyDropped => self.sum(FELL, today, |age| age <= RECENT_DROP_DAYS),
            _ if UNDATED_VIEWS.contains(&view) => self.get(view.name()),
            band => self.sum(CHECKED, today, |age| View::of_age(age) == band),
        }
    }

    pub fn still_dropped(&self, today: Day) -> u64 {
        self.sum(FELL, today, |_| true)
    }

    /// What the recently dropped pages earned in the 28 days before they fell.
    pub fn clicks_at_risk(&self, today: Day) -> u64 {
        self.sum(FELL_CLICKS, today, |age| age <= RECENT_DROP_DAYS)
    }
}
