//! Does submitting help? Compares the new pages that were offered to the Indexing API with those
//! that a lot held out.
//!
//! Pages count in the group that the lot gave them, whatever became of their submission: those that
//! the quota reaches first are not like the others.

use chrono::TimeDelta;
use serde::Serialize;
use strum::{Display, VariantArray};

use crate::record::TrialGroup;
use crate::time::Time;
use crate::time_to_index::NewPage;

/// Each page is judged on this much of its life, so that one which is never indexed counts too.
pub const HORIZON: TimeDelta = TimeDelta::days(7);
pub const MIN_PAGES: u64 = 30;
/// Student's t for a 95% interval at the smallest size that we report, which errs wide for larger ones.
const T_95: f64 = 2.05;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Display, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Conclusion {
    TooFewPages,
    NoClearDifference,
    Faster,
    Slower,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Group {
    /// Those that are as old as the horizon.
    pub urls: u64,
    /// Within the horizon.
    pub indexed: u64,
    /// The mean of the hours that a page waited, up to the horizon.
    pub mean_hours: Option<f64>,
    variance_of_mean: f64,
}

/// The hours that an offered page waited less than one held out, with their 95% interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Saving {
    pub hours: f64,
    pub low: f64,
    pub high: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trial {
    pub offered: Group,
    pub held_out: Group,
}

impl Group {
    fn of(pages: &[NewPage], group: TrialGroup, now: Time) -> Group {
        let limit = HORIZON.num_hours() as f64;
        let waits: Vec<f64> = pages
            .iter()
            .filter(|page| page.arrival.group == Some(group) && now - page.seen_at >= HORIZON)
            .map(|page| page.hours.map_or(limit, |hours| hours.min(limit)))
            .collect();
        let size = waits.len() as f64;
        let mean = waits.iter().sum::<f64>() / size.max(1.0);
        let squares: f64 = waits.iter().map(|hours| (hours - mean).powi(2)).sum();
        Group {
            urls: waits.len() as u64,
            indexed: waits.iter().filter(|hours| **hours < limit).count() as u64,
            mean_hours: if waits.is_empty() { None } else { Some(mean) },
            variance_of_mean: squares / (size * (size - 1.0)).max(1.0),
        }
    }
}

impl Trial {
    pub fn of(pages: &[NewPage], now: Time) -> Trial {
        Trial {
            offered: Group::of(pages, TrialGroup::Offered, now),
            held_out: Group::of(pages, TrialGroup::HeldOut, now),
        }
    }

    /// `None` while either group is too small.
    pub fn saving(&self) -> Option<Saving> {
        let Trial { offered, held_out } = self;
        if offered.urls.min(held_out.urls) < MIN_PAGES {
            return None;
        }
        let hours = held_out.mean_hours? - offered.mean_hours?;
        // A small group that happens to lack the rare long waits looks both quick and sure of it.
        // So each group is taken to vary at least as much as the other.
        let spread = |group: &Group| group.variance_of_mean * group.urls as f64;
        let variance = spread(offered).max(spread(held_out));
        let margin =
            T_95 * (variance / offered.urls as f64 + variance / held_out.urls as f64).sqrt();
        Some(Saving {
            hours,
            low: hours - margin,
            high: hours + margin,
        })
    }

    pub fn conclusion(&self) -> Conclusion {
        match self.saving() {
            None => Conclusion::TooFewPages,
            Some(saving) if saving.low > 0.0 => Conclusion::Faster,
            Some(saving) if saving.high < 0.0 => Conclusion::Slower,
            Some(_) => Conclusion::NoClearDifference,
        }
    }
}
