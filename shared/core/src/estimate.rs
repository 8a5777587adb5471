//! The indexed share of a site too large to check whole, from its random sample.

use std::collections::BTreeMap;

use crate::stored_as_pair;
use serde::{Deserialize, Serialize};

/// Older draws are dropped, so that the estimate follows the site.
const POOLED_DAYS: i32 = 7;
const PERCENT_UNCHECKED_TO_ESTIMATE: u64 = 2;

/// With few pages unchecked, the counts are closer to the truth than a sample, which also trails by a week.
pub fn is_needed(unchecked: u64, total: u64) -> bool {
    unchecked.saturating_mul(100) > total.saturating_mul(PERCENT_UNCHECKED_TO_ESTIMATE)
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    pub indexed_share: f64,
    pub low: f64,
    pub high: f64,
    pub sample: u32,
}

impl Estimate {
    /// Wilson's 95% interval with continuity correction, which holds its level for small samples and extreme shares.
    pub fn of(hits: u32, sample: u32) -> Option<Estimate> {
        const Z: f64 = 1.96;
        if sample == 0 {
            return None;
        }
        let n = f64::from(sample);
        let bound = |hits: f64, side: f64| {
            let share = (hits / n).clamp(0.0, 1.0);
            let spread = Z * (share * (1.0 - share) / n + Z * Z / (4.0 * n * n)).sqrt();
            ((share + Z * Z / (2.0 * n) + side * spread) / (1.0 + Z * Z / n)).clamp(0.0, 1.0)
                * 1000.0
        };
        let hits = f64::from(hits);
        Some(Estimate {
            indexed_share: (hits / n * 1000.0).round() / 1000.0,
            low: bound(hits - 0.5, -1.0).floor() / 1000.0,
            high: bound(hits + 0.5, 1.0).ceil() / 1000.0,
            sample,
        })
    }
}

stored_as_pair! {
    #[derive(Copy, Default)]
    pub struct Drawn { indexed: u32, pages: u32 }
}

/// The random sample, by day number and group. A group is a segment, or a main folder ("" for the rest).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Draws(BTreeMap<i32, BTreeMap<String, Drawn>>);

impl Draws {
    pub fn add(&mut self, day: i32, group: &str, indexed: bool) {
        let counts = self
            .0
            .entry(day)
            .or_default()
            .entry(group.to_owned())
            .or_default();
        counts.indexed = counts.indexed.saturating_add(indexed.into());
        counts.pages = counts.pages.saturating_add(1);
        self.0
            .retain(|drawn, _| (day - POOLED_DAYS + 1..=day + 1).contains(drawn));
    }

    pub fn estimate(&self, group: Option<&str>, today: i32) -> Option<Estimate> {
        let recent = self
            .0
            .range(today - POOLED_DAYS + 1..=today)
            .flat_map(|(_, groups)| groups);
        let wanted = recent.filter(|(name, _)| group.is_none_or(|group| group == *name));
        let mut sum = Drawn::default();
        for (_, drawn) in wanted {
            sum.indexed = sum.indexed.saturating_add(drawn.indexed);
            sum.pages = sum.pages.saturating_add(drawn.pages);
        }
        Estimate::of(sum.indexed, sum.pages)
    }
}
