//! A URL's tier, when it is due, and how pressing it is.
//!
//! None of this reads the clock: it changes only when the record does, so counters can follow it exactly.

use chrono::TimeDelta;

use super::{Cause, Monitoring, Setback, Tier, UrlRecord};
use crate::time::{Day, Time, add_days, day_start, quota_day};

const RETIRED_INTERVAL_DAYS: i64 = 30;

/// The queue's classes, first to last. Manual checks have a queue of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Confirm,
    /// Holds a number that is lower for URLs that are likelier to be answered.
    Retry(u8),
    /// Holds 100 less the priority, so that the highest sorts first.
    Override(u8),
    Alarm,
    Changed,
    Unchecked,
    Routine,
}

impl Rank {
    /// In the order of [`Rank::key`], every retry comes before this.
    pub const PAST_RETRIES: &str = "2";

    pub fn is_retry_key(key: &str) -> bool {
        key.starts_with('1')
    }
    /// Text that sorts as the rank does.
    pub fn key(self) -> String {
        let (class, order) = match self {
            Rank::Confirm => (0, 0),
            Rank::Retry(order) => (1, order),
            Rank::Override(order) => (2, order),
            Rank::Alarm => (3, 0),
            Rank::Changed => (4, 0),
            Rank::Unchecked => (5, 0),
            Rank::Routine => (6, 0),
        };
        format!("{class}{order:03}")
    }
}

impl Setback {
    /// Two failures are tried again at once; then the wait doubles from an hour up to five days.
    pub fn retry_at(self) -> Time {
        match self.count {
            ..=2 => self.at,
            count => self.at + TimeDelta::hours(1 << (count - 3).min(7)),
        }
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
        let (Some(checked), Some(since), 3..) = (self.checked_at, self.status_since, self.verdicts)
        else {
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

    /// Only format 1 retired a listed URL by itself. Such a record must be counted out as it was counted in.
    pub fn is_retired_but_listed(&self) -> bool {
        self.monitoring == Monitoring::Retired
            && !self.by_hand
            && self.chosen.is_none()
            && self.sitemap.is_some()
    }

    pub fn interval_days(&self) -> i64 {
        match self.priority {
            _ if !self.is_active() => RETIRED_INTERVAL_DAYS,
            Some(_) => 1,
            None if self.tier_override.is_some() => self.tier().interval_days(),
            None => self.tier().interval_days().max(self.not_found_gap.into()),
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
        let confirmation = self
            .wake
            .filter(|wake| wake.cause == Cause::Confirm)
            .map(|wake| wake.at);
        Some(match (self.retry_at(), confirmation) {
            (None, None) => self.wake.map_or(routine, |wake| wake.at.min(routine)),
            (retry, confirmation) => retry.max(confirmation).unwrap_or(routine),
        })
    }

    pub fn is_due_on(&self, day: Day) -> bool {
        self.due_at().is_some_and(|due| quota_day(due) <= day)
    }

    fn retry_at(&self) -> Option<Time> {
        let failure = self.failure.as_ref().filter(|failure| failure.count > 0)?;
        Some(
            Setback {
                count: failure.count,
                at: failure.at,
            }
            .retry_at(),
        )
    }

    pub fn rank(&self) -> Rank {
        let cause = self.wake.map(|wake| wake.cause);
        let pinned = self
            .priority
            .or(matches!(self.tier_override, Some(Tier::New | Tier::Hot)).then_some(0));
        let failures = self.failure.as_ref().map_or(0, |failure| failure.count);
        match (cause, pinned) {
            (Some(Cause::Confirm), _) if failures <= 2 => Rank::Confirm,
            _ if failures > 0 && self.verdict.is_some() => Rank::Retry(failures.min(9)),
            _ if failures > 0 => Rank::Retry(10 + failures.min(9)),
            (_, Some(priority)) if self.is_active() => {
                Rank::Override(100_u8.saturating_sub(priority))
            }
            (Some(Cause::Published | Cause::Neighbour), _) => Rank::Alarm,
            (Some(Cause::Changed), _) if self.is_restless() => Rank::Routine,
            (Some(Cause::Changed | Cause::Revived | Cause::Override), _) => Rank::Changed,
            _ if self.verdict.is_none() => Rank::Unchecked,
            _ => Rank::Routine,
        }
    }

    /// Its place at the front of the queue, if it does not wait for the day's plan.
    pub fn front_key(&self) -> Option<String> {
        let urgent = self.retry_at().is_some() || self.wake.is_some_and(|wake| wake.front);
        (urgent && self.due_at().is_some()).then(|| {
            // Retries take turns, the longest waiting first. All else goes newest first.
            let order = match self.retry_at() {
                Some(retry_at) => retry_at.timestamp(),
                None => 999_999_999_999 - self.freshness().clamp(0, 999_999_999_999),
            };
            format!(
                "{}{order:012}{:03}{}",
                self.rank().key(),
                100 - self.sitemap_weight(),
                self.id()
            )
        })
    }

    /// For "newest first": the page's own date, or else when we saw it change.
    pub fn freshness(&self) -> i64 {
        self.lastmod
            .or(self.change.map(|change| change.at))
            .map_or(0, |time| time.timestamp())
    }

    pub fn sitemap_weight(&self) -> u8 {
        self.sitemap_priority.unwrap_or(50).min(100)
    }
}
