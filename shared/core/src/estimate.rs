//! The indexed share of a site too large to check whole, from its random sample.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Older draws are dropped, so that the estimate follows the site.
const POOLED_DAYS: i32 = 7;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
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
        let n = f64::from(sample);
        let bound = |hits: f64, side: f64| {
            let share = (hits / n).clamp(0.0, 1.0);
            let spread = Z * (share * (1.0 - share) / n + Z * Z / (4.0 * n * n)).sqrt();
            ((share + Z * Z / (2.0 * n) + side * spread) / (1.0 + Z * Z / n)).clamp(0.0, 1.0)
                * 1000.0
        };
        let hits = f64::from(hits);
        (sample > 0).then(|| Estimate {
            indexed_share: (hits / n * 1000.0).round() / 1000.0,
            low: bound(hits - 0.5, -1.0).floor() / 1000.0,
            high: bound(hits + 0.5, 1.0).ceil() / 1000.0,
            sample,
        })
    }
}

/// Indexed and drawn pages, by day number and main folder ("" for the rest).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Draws(BTreeMap<i32, BTreeMap<String, (u32, u32)>>);

impl Draws {
    pub fn add(&mut self, day: i32, folder: &str, indexed: bool) {
        let counts = self
            .0
            .entry(day)
            .or_default()
            .entry(folder.to_owned())
            .or_default();
        *counts = (
            counts.0.saturating_add(indexed.into()),
            counts.1.saturating_add(1),
        );
        self.0
            .retain(|drawn, _| (day - POOLED_DAYS + 1..=day + 1).contains(drawn));
    }

    pub fn estimate(&self, folder: Option<&str>, today: i32) -> Option<Estimate> {
        let recent = self
            .0
            .range(today - POOLED_DAYS + 1..=today)
            .flat_map(|(_, folders)| folders);
        let wanted = recent.filter(|(name, _)| folder.is_none_or(|folder| folder == *name));
        let (hits, sample) = wanted.fold((0_u32, 0_u32), |sum, (_, counts)| {
            (
                sum.0.saturating_add(counts.0),
                sum.1.saturating_add(counts.1),
            )
        });
        Estimate::of(hits, sample)
    }
}
