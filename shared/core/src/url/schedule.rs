//! A URL's tier, when it is due, and how pressing it is.
//!
//! None of this reads the clock: it changes only when the record does, so counters can follow it exactly.

use chrono::TimeDelta;

use super::{Cause, Monitoring, Tier, UrlRecord};
use crate::time::{Day, Time, add_days, day_start, quota_day};

const RETIRED_INTERVAL_DAYS: i64 = 30;

/// The queue's classes, first to last. Manual checks have a queue of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Confirm,
    Retry,
    /// Holds 100 less the priority, so that the highest sorts first.
    Override(u8),
    Alarm,
    Changed,
    Unchecked,
    Routine,
}

impl Rank {
    /// Text that sorts as the rank does.
    pub fn key(self) -> String {
        let (class, order) = match self {
            Rank::Confirm => (0, 0),
            Rank::Retry => (1, 0),
            Rank::Override(order) => (2, order),
            Rank::Alarm => (3, 0),
            Rank::Changed => (4, 0),
            Rank::Unchecked => (5, 0),
            Rank::Routine => (6, 0),
        };
        format!("{class}{order:03}")
    }
}

impl Tier {
    pub fn interval_days(self) -> i64 {
        match self {
            Tier::New | Tier::Hot => 1,
            Tier::Stable => 7,
            Tier::Archive => 14,
        }
    }
}

impl UrlRecord {
    /// The tier as of the latest verdict.
    pub fn tier(&self) -> Tier {
        if let Some(tier) = self.tier_override {
            return tier;
        }
        let (Some(checked), Some(since), 3..) = (self.checked_at, self.status_since, self.verdicts) else {
            return Tier::New;
        };
        let last_news = self.change.map_or(since, |change| change.at.max(since));
        match self.status().is_out() {
            true if checked - last_news >= TimeDelta::days(60) => Tier::Archive,
            true => Tier::Hot,
            false if self.flipped && checked - since < TimeDelta::days(7) => Tier::Hot,
            false => Tier::Stable,
        }
    }

    pub fn is_retired_but_listed(&self) -> bool {
        self.monitoring == Monitoring::Retired && !self.by_hand && self.sitemap.is_some()
    }

    pub fn interval_days(&self) -> i64 {
        match self.priority {
            _ if !self.is_active() => RETIRED_INTERVAL_DAYS,
            Some(_) => 1,
            None => self.tier().interval_days(),
        }
    }

    /// `None` if it is not inspected any more. Routine turns start at Pacific midnight, with the quota.
    pub fn due_at(&self) -> Option<Time> {
        if !self.is_active() && !self.is_retired_but_listed() {
            return None;
        }
        let routine = match self.checked_at {
            Some(checked) => day_start(add_days(quota_day(checked), self.interval_days())),
            None => self.first_seen,
        };
        let confirmation = self.wake.filter(|wake| wake.cause == Cause::Confirm).map(|wake| wake.at);
        Some(match (self.retry_at(), confirmation) {
            (None, None) => self.wake.map_or(routine, |wake| wake.at.min(routine)),
            (retry, confirmation) => retry.max(confirmation).unwrap_or(routine),
        })
    }

    pub fn is_due_on(&self, day: Day) -> bool {
        self.due_at().is_some_and(|due| quota_day(due) <= day)
    }

    /// Two failures are tried again on the next pass; then the wait doubles from an hour up to five days.
    fn retry_at(&self) -> Option<Time> {
        let failure = self.failure.as_ref()?;
        match failure.count {
            0 => None,
            1 | 2 => Some(failure.at),
            count => Some(failure.at + TimeDelta::hours(1 << (count - 3).min(7))),
        }
    }

    pub fn rank(&self) -> Rank {
        let cause = self.wake.map(|wake| wake.cause);
        let pinned = self.priority.or(matches!(self.tier_override, Some(Tier::New | Tier::Hot)).then_some(0));
        match (cause, pinned) {
            (Some(Cause::Confirm), _) => Rank::Confirm,
            _ if self.retry_at().is_some() => Rank::Retry,
            (_, Some(priority)) if self.is_active() => Rank::Override(100_u8.saturating_sub(priority)),
            (Some(Cause::Published | Cause::Neighbour), _) => Rank::Alarm,
            (Some(Cause::Changed | Cause::Revived | Cause::Override), _) => Rank::Changed,
            _ if self.verdict.is_none() => Rank::Unchecked,
            _ => Rank::Routine,
        }
    }

    /// Its place at the front of the queue, if it does not wait for the day's plan.
    pub fn front_key(&self) -> Option<String> {
        let urgent = self.retry_at().is_some() || self.wake.is_some_and(|wake| wake.front);
        (urgent && self.due_at().is_some()).then(|| {
            let age = 999_999_999_999 - self.freshness().clamp(0, 999_999_999_999);
            format!("{}{age:012}{:03}{}", self.rank().key(), 100 - self.sitemap_weight(), self.id())
        })
    }

    /// For "newest first": the page's own date, or else when we saw it change.
    pub fn freshness(&self) -> i64 {
        self.lastmod.or(self.change.map(|change| change.at)).map_or(0, |time| time.timestamp())
    }

    pub fn sitemap_weight(&self) -> u8 {
        self.sitemap_priority.unwrap_or(50).min(100)
    }
}
