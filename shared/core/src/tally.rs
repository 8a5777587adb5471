//! The counters behind every total. Each is written in the same transaction as the records that it counts.
//!
//! Totals that depend on the date are kept as one counter a day, and summed when read. Days that are too old
//! to tell apart share a counter, so the set stays small. Counter names are a stored shape.

use std::collections::BTreeMap;

use strum::VariantArray;

use crate::record::view::{RECENT_DROP_DAYS, STALE_DAYS, View};
use crate::record::{Facts, Monitoring, Tier, UrlRecord};
use crate::status::Status;
use crate::time::{Day, day_number, quota_day};

/// Counts records that became due without being urgent: a plan made before is out of date.
pub const UNPLANNED: &str = "unplanned";
/// Counts the entries that have ever been added to the catalogue's log of changes.
pub const LOGGED: &str = "logged";
/// Counts the rows in those entries.
pub const LOGGED_ROWS: &str = "logged_rows";
/// Counts the changes that move a record from one cell of a breakdown to another.
pub const REGROUPED: &str = "regrouped";
/// These count writes and only ever rise, so the records cannot tell what they should be.
pub const RISING: [&str; 4] = [UNPLANNED, LOGGED, LOGGED_ROWS, REGROUPED];

const UNDATED_VIEWS: [View; 4] = [
    View::CanonicalOverruled,
    View::NeverCrawled,
    View::CrawlRisk,
    View::RichResultsFailing,
];

/// A family of daily counters.
#[derive(Clone, Copy)]
struct Series {
    letter: char,
    /// Older days share one counter.
    days_kept_apart: i64,
}

const DUE: Series = Series {
    letter: 'D',
    days_kept_apart: -1,
};
const CHECKED: Series = Series {
    letter: 'C',
    days_kept_apart: STALE_DAYS,
};
const DROPPED: Series = Series {
    letter: 'F',
    days_kept_apart: RECENT_DROP_DAYS,
};
const DROPPED_CLICKS: Series = Series {
    letter: 'K',
    days_kept_apart: RECENT_DROP_DAYS,
};

impl Series {
    fn name(self, day: i32, today: Day) -> String {
        let old = i64::from(day_number(today) - day) > self.days_kept_apart;
        format!("{}{}", self.letter, if old { 0 } else { day })
    }

    fn day_of(self, name: &str) -> Option<i32> {
        name.strip_prefix(self.letter)?.parse().ok()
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
            self.add(record.monitoring.into_str(), sign);
            self.add(
                "retired_listed",
                sign * i64::from(record.is_retired_but_listed()),
            );
            return;
        }
        self.add(record.status().into_str(), sign);
        self.add(record.tier().into_str(), sign);
        self.add("confirming", sign * i64::from(record.awaits_confirmation()));
        self.add("failing", sign * i64::from(record.is_failing()));
        self.add("followed", sign * i64::from(record.is_followed()));
        let facts = Facts::of(record);
        for view in UNDATED_VIEWS {
            self.add(
                view.into_str(),
                sign * i64::from(view.holds(&facts, day_number(today))),
            );
        }
        if let Some(checked) = record.checked_at {
            self.add(&dated(CHECKED, checked), sign);
        }
        if let Some(index_drop) = record.confirmed_drop() {
            self.add(&dated(DROPPED, index_drop.at), sign);
            self.add(
                &dated(DROPPED_CLICKS, index_drop.at),
                sign * i64::from(index_drop.clicks),
            );
        }
    }

    /// The daily counters that have grown old, each with the counter that takes over its amount.
    pub fn foldable(&self, today: Day) -> Vec<(String, String, i64)> {
        let fold = |name: &String| {
            [DUE, CHECKED, DROPPED, DROPPED_CLICKS]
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
        Status::VARIANTS
            .iter()
            .map(|status| (*status, self.get(status.into_str())))
            .filter(|(_, urls)| *urls > 0)
            .collect()
    }

    pub fn by_tier(&self) -> BTreeMap<Tier, u64> {
        Tier::VARIANTS
            .iter()
            .map(|tier| (*tier, self.get(tier.into_str())))
            .filter(|(_, urls)| *urls > 0)
            .collect()
    }

    pub fn total(&self) -> u64 {
        self.by_status().values().sum()
    }

    pub fn inactive(&self, monitoring: Monitoring) -> u64 {
        self.get(monitoring.into_str())
    }

    /// Every URL that has a record, whether or not it is watched.
    pub fn records(&self) -> u64 {
        self.taking_room() + self.inactive(Monitoring::Removed) + self.inactive(Monitoring::Retired)
    }

    /// What counts towards `max_urls`.
    pub fn taking_room(&self) -> u64 {
        self.total() + self.inactive(Monitoring::Watchlist)
    }

    /// New pages that are being inspected at growing gaps.
    pub fn followed(&self) -> u64 {
        self.get("followed")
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
            View::RecentlyDropped => self.sum(DROPPED, today, |age| age <= RECENT_DROP_DAYS),
            View::StillDropped => self.still_dropped(today),
            View::InspectionFailed => self.failing(),
            View::PendingConfirmation => self.confirming(),
            _ if UNDATED_VIEWS.contains(&view) => self.get(view.into_str()),
            band => self.sum(CHECKED, today, |age| View::of_age(age) == band),
        }
    }

    /// The pages that were last checked today, yesterday, and so on until they are stale.
    pub fn checked_by_age(&self, today: Day) -> Vec<u64> {
        (0..=STALE_DAYS)
            .map(|wanted| self.sum(CHECKED, today, |age| age == wanted))
            .collect()
    }

    pub fn still_dropped(&self, today: Day) -> u64 {
        self.sum(DROPPED, today, |_| true)
    }

    /// What all of those earned in the 28 days before they dropped.
    pub fn still_dropped_clicks(&self, today: Day) -> u64 {
        self.sum(DROPPED_CLICKS, today, |_| true)
    }

    /// What the recently dropped pages earned in the 28 days before they fell.
    pub fn clicks_at_risk(&self, today: Day) -> u64 {
        self.sum(DROPPED_CLICKS, today, |age| age <= RECENT_DROP_DAYS)
    }
}
