//! What lists filter and sort a URL by: its record, boiled down to a few bytes.

use std::num::NonZeroU32;

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::fields::{Arrival, ChangeKind, Monitoring, Tier, UrlRecord};
use crate::cause::Cause;
use crate::status::Status;
use crate::time::{Time, day_number, quota_day};

const CRAWL_RISK: TimeDelta = TimeDelta::days(100);

/// A Unix time. An `Option` of it takes no more room.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Stamp(NonZeroU32);

impl Stamp {
    pub fn of(time: Time) -> Stamp {
        let seconds = time.timestamp().clamp(0, u32::MAX.into()) as u32;
        Stamp(NonZeroU32::new(seconds).unwrap_or(NonZeroU32::MIN))
    }

    pub fn seconds(self) -> u32 {
        self.0.get()
    }

    pub fn time(self) -> Time {
        Time::from_timestamp(self.seconds().into(), 0).unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Facts {
    pub status: Status,
    pub cause: Cause,
    pub tier: Tier,
    pub monitoring: Monitoring,
    pub first_seen_at: Stamp,
    pub checked_at: Option<Stamp>,
    pub crawled_at: Option<Stamp>,
    /// Only a confirmed drop has one.
    pub dropped_at: Option<Stamp>,
    /// When its drop was first seen or, without one, its present cause and issues.
    pub like_this_since: Option<Stamp>,
    /// It has been otherwise under our eyes.
    pub has_changed: bool,
    /// It was on the site before we came, and has not changed since.
    pub is_as_we_found_it: bool,
    /// The day number of the last verdict, or else of the day on which it was first seen.
    pub known_on: i32,
    /// The day number of `dropped_at`.
    pub dropped_on: i32,
    /// In the 28 days before its drop, whether or not that is confirmed.
    pub clicks_before_drop: Option<u32>,
    pub awaits_confirmation: bool,
    pub is_failing: bool,
    pub is_gone: bool,
    pub canonical_overruled: bool,
    pub has_crawl_risk: bool,
    pub rich_results_fail: bool,
    pub has_left_the_site: bool,
    pub arrival: Option<Arrival>,
    pub first_indexed_at: Option<Stamp>,
}

impl Facts {
    pub fn of(record: &UrlRecord) -> Facts {
        let day = |time| day_number(quota_day(time));
        let dropped_at = record.confirmed_drop().map(|index_drop| index_drop.at);
        // Measured to the verdict: since then Google may well have come back.
        let is_long_uncrawled = match (record.checked_at, record.crawled_at()) {
            (Some(checked), Some(crawled)) => checked - crawled >= CRAWL_RISK,
            _ => false,
        };
        let has_changed = record.cause_changed_at.is_some() || record.flipped;
        let is_new_page = record
            .change
            .is_some_and(|change| change.kind == ChangeKind::New);
        let seen_to_drop_at = record.index_drop.map(|index_drop| index_drop.at);
        Facts {
            like_this_since: seen_to_drop_at
                .or(record.cause_changed_at.max(record.status_since))
                .map(Stamp::of),
            has_changed,
            is_as_we_found_it: !has_changed && !is_new_page,
            status: record.status(),
            cause: record.cause(),
            tier: record.tier(),
            monitoring: record.monitoring,
            first_seen_at: Stamp::of(record.first_seen),
            checked_at: record.checked_at.map(Stamp::of),
            crawled_at: record.crawled_at().map(Stamp::of),
            dropped_at: dropped_at.map(Stamp::of),
            known_on: day(record.checked_at.unwrap_or(record.first_seen)),
            dropped_on: dropped_at.map_or(0, day),
            clicks_before_drop: record.clicks_before_drop(),
            awaits_confirmation: record.awaits_confirmation(),
            is_failing: record.is_failing(),
            is_gone: record.is_gone(),
            canonical_overruled: record.canonical_overruled(),
            has_crawl_risk: record.status() == Status::Indexed && is_long_uncrawled,
            rich_results_fail: record.rich_results_fail(),
            has_left_the_site: record.has_left_the_site(),
            arrival: record.arrival,
            first_indexed_at: record.first_indexed_at.map(Stamp::of),
        }
    }

    pub fn is_active(&self) -> bool {
        self.monitoring == Monitoring::Active
    }

    /// When it came to be as it is, unless it has always been so.
    pub fn changed_at(&self) -> Option<Time> {
        if !self.has_changed {
            return None;
        }
        self.like_this_since.map(Stamp::time)
    }

    /// Whether a breakdown or a finding would have the two in different places.
    pub fn is_grouped_apart_from(&self, other: &Facts) -> bool {
        self.status != other.status
            || self.cause != other.cause
            || self.monitoring != other.monitoring
            || self.dropped_at != other.dropped_at
            || self.is_failing != other.is_failing
            || self.has_left_the_site != other.has_left_the_site
            || self.awaits_confirmation != other.awaits_confirmation
            || self.canonical_overruled != other.canonical_overruled
            || self.rich_results_fail != other.rich_results_fail
    }
}
