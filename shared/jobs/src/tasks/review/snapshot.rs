//! Keeps each segment's totals for the day, from which its trend is drawn.

use std::collections::BTreeMap;

use anyhow::Result;
use indexwatch_core::catalogue::Entry;
use indexwatch_core::segment::Segments;
use indexwatch_core::status::Status;
use indexwatch_core::time::day_number;
use indexwatch_store::items::{SegmentSnapshot, SegmentTotals, Site};

use crate::{Context, segments, snapshot};

pub struct SegmentCounts(Vec<BTreeMap<Status, u64>>);

impl SegmentCounts {
    pub fn new(segments: &Segments) -> Self {
        Self(vec![BTreeMap::new(); segments.list().len()])
    }

    pub fn add(&mut self, entry: &Entry) {
        if entry.facts.is_active() {
            *self.0[usize::from(entry.segment)]
                .entry(entry.facts.status)
                .or_default() += 1;
        }
    }

    /// Only the day's last count lasts: today's is read live.
    pub async fn store(self, context: &Context, site: &Site, segments: &Segments) -> Result<()> {
        snapshot::snapshot(context, site).await?;
        let day = context.today();
        let draws = segments::draws(context, site).await?;
        let mut totals = SegmentSnapshot {
            day,
            segments: BTreeMap::new(),
        };
        for (segment, by_status) in segments.list().iter().zip(self.0) {
            if !by_status.is_empty() {
                let estimate = draws.estimate(Some(&segment.name), day_number(day));
                totals.segments.insert(
                    segment.name.clone(),
                    SegmentTotals {
                        by_status,
                        estimate,
                    },
                );
            }
        }
        Ok(context
            .store
            .replace(&site.keys().segment_snapshots().key(day), &totals)
            .await?)
    }
}
