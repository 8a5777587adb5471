//! A URL's tier, when it is due, and how pressing it is.
//!
//! None of this reads the clock: it changes only when the record does, so counters can follow it exactly.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::fields::{DueReason, FailureStreak, Monitoring, Tier, UrlRecord};
use crate::time::{Day, Time, add_days, day_start, quota_day};

const RETIRED_INTERVAL_DAYS: i64 = 30;
const VERDICTS_TO_LEAVE_NEW: u32 = 3;
/// Beyond this, further failures do not put a URL further back among the retries.
const MAX_FAILURES_RANKED: u8 = 9;

/// The queue's classes, first to last. Manual checks have a queue of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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
    /// A key starts with the digit of its class, which for retries is 1. So every retry sorts before this.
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

impl FailureStreak {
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
        let (Some(checked), Some(since)) = (self.checked_at, self.status_since) else {
            return Tier::New;
        };
        if self.verdicts < VERDICTS_TO_LEAVE_NEW {
            return Tier::New;
        }
        let last_news = self.change.map_or(since, |change| change.at.max(since));
        if self.status().is_out() {
            let is_long_out = checked - last_news >= TimeDelta::days(60);
            return if is_long_out {
                Tier::Archive
            } else {
                Tier::Hot
            };
        }
        if self.flipped && checked - since < TimeDelta::days(7) {
            return Tier::Hot;
        }
        Tier::Stable
    }

    /// Only format 1 retired a listed URL by itself. Such a record must be counted out as it was counted in.
    pub fn is_retired_but_listed(&self) -> bool {
        self.monitoring == Monitoring::Retired
            && !self.by_hand
            && self.chosen.is_none()
            && self.sitemap.is_some()
    }

    pub fn interval_days(&self) -> i64 {
        if let Some(turn) = self.list_turn() {
            return turn.interval_days();
        }
        match self.priority {
            _ if !self.is_active() => RETIRED_INTERVAL_DAYS,
            Some(_) => 1,
            None if self.tier_override.is_some() => self.tier().interval_days(),
            None => self.tier().interval_days().max(self.not_found_gap.into()),
        }
    }

    /// `None` if it is not inspected any more. Routine turns start at Pacific midnight, with the quota.
    pub fn due_at(&self) -> Option<Time> {
        let is_wanted_by_a_list = self.list_turn().is_some();
        if !self.is_active() && !self.is_retired_but_listed() && !is_wanted_by_a_list {
            return None;
        }
        let mut routine = match self.checked_at {
            Some(checked) => day_start(add_days(quota_day(checked), self.interval_days())),
            None => self.first_seen,
        };
        if let Some(joined_at) = self.awaits_first_verdict_since() {
            routine = routine.min(joined_at);
        }
        // These have their hour, which a routine turn at midnight must not bring forward.
        let appointment = self
            .due_trigger
            .filter(|trigger| matches!(trigger.reason, DueReason::Confirm | DueReason::NewPage))
            .map(|trigger| trigger.at);
        Some(match (self.retry_at(), appointment) {
            (None, None) => self
                .due_trigger
                .map_or(routine, |trigger| trigger.at.min(routine)),
            (retry, appointment) => retry.max(appointment).unwrap_or(routine),
        })
    }

    pub fn is_due_on(&self, day: Day) -> bool {
        self.due_at().is_some_and(|due| quota_day(due) <= day)
    }

    fn retry_at(&self) -> Option<Time> {
        let failure = self.failure.as_ref().filter(|failure| failure.count > 0)?;
        Some(
            FailureStreak {
                count: failure.count,
                at: failure.at,
            }
            .retry_at(),
        )
    }

    pub fn rank(&self) -> Rank {
        let cause = self.due_trigger.map(|trigger| trigger.reason);
        let pinned = match (self.priority, self.tier_override) {
            (None, Some(Tier::New | Tier::Hot)) => Some(0),
            (priority, _) => priority,
        };
        let failures = self.failure.as_ref().map_or(0, |failure| failure.count);
        match (cause, pinned) {
            (Some(DueReason::Confirm), _) if failures <= 2 => Rank::Confirm,
            _ if failures > 0 && self.verdict.is_some() => {
                Rank::Retry(failures.min(MAX_FAILURES_RANKED))
            }
            // One that has never had a verdict goes after all that have.
            _ if failures > 0 => {
                Rank::Retry(MAX_FAILURES_RANKED + 1 + failures.min(MAX_FAILURES_RANKED))
            }
            (_, Some(priority)) if self.is_active() => {
                Rank::Override(100_u8.saturating_sub(priority))
            }
            (Some(DueReason::Published | DueReason::Neighbour | DueReason::LiveChange), _) => {
                Rank::Alarm
            }
            (Some(DueReason::Changed), _) if self.is_restless() => Rank::Routine,
            (
                Some(
                    DueReason::Changed
                    | DueReason::Recovering
                    | DueReason::Revived
                    | DueReason::NewPage
                    | DueReason::Override,
                ),
                _,
            ) => Rank::Changed,
            _ if self.verdict.is_none() => Rank::Unchecked,
            _ => Rank::Routine,
        }
    }

    /// Its place among the urgent URLs, if it does not wait for the day's plan.
    pub fn urgent_key(&self) -> Option<String> {
        let urgent =
            self.retry_at().is_some() || self.due_trigger.is_some_and(|trigger| trigger.urgent);
        if !urgent || self.due_at().is_none() {
            return None;
        }
        // Retries take turns, the longest waiting first. All else goes newest first.
        let highest_first = |number: i64| 999_999_999_999 - number.clamp(0, 999_999_999_999);
        let order = match self.retry_at() {
            Some(retry_at) => retry_at.timestamp(),
            // The reserve may not confirm them all, so the costliest drops go first.
            None if self.rank() == Rank::Confirm => highest_first(
                self.index_drop
                    .map_or(0, |index_drop| index_drop.clicks)
                    .into(),
            ),
            None => highest_first(self.freshness()),
        };
        let mut key = self.rank().key();
        // Of equal priorities the one that was set last leads, so "To top" does what it says.
        if let (Rank::Override(_), Some(trigger)) = (self.rank(), self.due_trigger) {
            key += &format!("{:012}", highest_first(trigger.at.timestamp()));
        }
        Some(format!(
            "{key}{order:012}{:03}{}",
            100 - self.sitemap_weight(),
            self.id()
        ))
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
