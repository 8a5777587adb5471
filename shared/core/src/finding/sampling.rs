//! When a segment's drops call for a random sample of its other pages, to learn how many have gone.

use std::collections::BTreeMap;

use chrono::TimeDelta;

use crate::cause::Cause;
use crate::time::Time;
use crate::url::UrlId;

pub const SAMPLE_SIZE: usize = 12;
pub const DROPS_OF_A_PATTERN: u32 = 3;
/// A verdict from this shortly before a drop was seen is as good as a later one.
pub(super) const SAME_LOOK: TimeDelta = TimeDelta::hours(1);
/// A smaller segment is inspected whole within days, so one drop in it is not worth a sample.
pub const LARGE_SEGMENT: u64 = 40;
/// Routine drops would otherwise spend the daily budget on samples.
const QUIET_FOR: TimeDelta = TimeDelta::days(2);
const BURST: TimeDelta = TimeDelta::hours(3);

#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    pub drawn_at: Time,
    /// It was drawn from the indexed pages that had no verdict from this time on.
    pub since: Time,
    pub pages: Vec<UrlId>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RecentDrop {
    pub at: Time,
    pub cause: Cause,
    pub is_confirmed: bool,
}

#[derive(Clone, Debug, Default)]
pub struct SegmentDrops {
    pub indexed: u64,
    /// Those of the sample are not among them.
    pub recent: Vec<RecentDrop>,
    /// How many of the sample have had a verdict, and how many of those have dropped.
    pub answered: u32,
    pub in_sample: BTreeMap<Cause, u32>,
}

/// A sample that is called for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Wanted {
    pub since: Time,
    /// The last sample has already shown this to be widespread.
    pub is_known: bool,
}

impl SegmentDrops {
    pub fn is_widespread(&self, cause: Cause) -> bool {
        self.in_sample.get(&cause) >= Some(&DROPS_OF_A_PATTERN)
    }

    pub fn sample_wanted(&self, last: Option<&Sample>, now: Time) -> Option<Wanted> {
        let mut drops = self.recent.clone();
        drops.retain(|drop| last.is_none_or(|last| drop.at > last.drawn_at));
        let age = last.map_or(TimeDelta::MAX, |last| now - last.drawn_at);
        let is_quiet_time = age < QUIET_FOR;
        if is_quiet_time {
            drops.retain(|drop| now - drop.at < BURST && !self.is_widespread(drop.cause));
        }
        let is_pattern = drops.len() >= DROPS_OF_A_PATTERN as usize && age >= SAME_LOOK;
        let is_a_lead = !is_quiet_time
            && self.indexed >= LARGE_SEGMENT
            && drops.iter().any(|drop| drop.is_confirmed);
        if !is_pattern && !is_a_lead {
            return None;
        }
        Some(Wanted {
            since: drops.iter().map(|drop| drop.at).min()? - SAME_LOOK,
            is_known: drops.iter().any(|drop| self.is_widespread(drop.cause)),
        })
    }
}
