//! The totals of a site and of its segments day by day, which charts and reports are drawn from.

use std::collections::BTreeMap;

use anyhow::Result;
use indexwatch_core::catalogue::Entry;
use indexwatch_core::record::view::View;
use indexwatch_core::segment::Segments;
use indexwatch_core::status::Status;
use indexwatch_core::time::day_number;
use indexwatch_store::items::{SegmentSnapshot, SegmentTotals, Site, Snapshot, Topic};

use crate::{Context, blindness, segments};

pub async fn of_now(context: &Context, site: &Site) -> Result<Snapshot> {
    let keys = site.keys();
    let day = context.today();
    let draws = context.store.get_or_default(&keys.draws()).await?;
    let tally = context.store.tally(&keys).await?;
    let traffic = context.store.get_or_default(&keys.traffic()).await?;
    let has_no_verdict = tally.view(View::CheckedToday, day) == 0;
    Ok(Snapshot {
        day,
        by_status: tally.by_status(),
        estimate: draws.estimate(None, day_number(day)),
        is_blind: is_blind(site) || (has_no_verdict && blindness::is_google_failing(&site.state)),
        unconfirmed: tally.confirming(),
        failing: tally.failing(),
        checked_by_age: tally.checked_by_age(day),
        lacks_traffic: traffic.buckets == 0 && traffic.error.is_some(),
        is_by_hand: false,
    })
}

fn is_blind(site: &Site) -> bool {
    // A change of the settings empties the properties too, but only until the next refresh.
    let is_locked_out =
        site.state.properties.is_empty() && site.state.problems.contains_key(&Topic::Access);
    is_locked_out
        || site.settings.inspection.limits().daily_budget() == 0
        || blindness::has_lasted(&site.state)
}

/// Keeps today's totals. The day's last call wins.
pub async fn snapshot(context: &Context, site: &Site) -> Result<()> {
    keep(context, site, false).await
}

/// Like [`snapshot`], but it does not make a day without routine work pass for a watched one.
pub async fn snapshot_by_hand(context: &Context, site: &Site) -> Result<()> {
    keep(context, site, true).await
}

async fn keep(context: &Context, site: &Site, is_by_hand: bool) -> Result<()> {
    // The caller's own work may just have lost the site its access.
    let reloaded = context.reload(site).await?;
    let snapshot = of_now(context, reloaded.as_ref().unwrap_or(site)).await?;
    let key = site.keys().snapshots().key(snapshot.day);
    let save = context.store.update(&key, |stored| {
        *stored = Some(Snapshot {
            is_by_hand: is_by_hand && stored.as_ref().is_none_or(|it| it.is_by_hand),
            ..snapshot.clone()
        })
    });
    Ok(save.await?)
}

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

    pub async fn totals(
        self,
        context: &Context,
        site: &Site,
        segments: &Segments,
    ) -> Result<SegmentSnapshot> {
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
        Ok(totals)
    }

    /// Only the day's last count lasts: today's is read live.
    pub async fn store(self, context: &Context, site: &Site, segments: &Segments) -> Result<()> {
        let totals = self.totals(context, site, segments).await?;
        let key = site.keys().segment_snapshots().key(totals.day);
        Ok(context.store.replace(&key, &totals).await?)
    }
}
