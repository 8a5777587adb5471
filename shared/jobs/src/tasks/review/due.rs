//! When the findings need another review. Each reads the whole catalogue, so it waits for a reason.

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::health::Counted;
use indexwatch_core::tally::Tally;
use indexwatch_core::url::digest;
use indexwatch_store::items::{PlanHeader, Reviewed, Site};

use crate::Context;
use crate::task::{Tick, Workload};

/// Between reviews for anything less pressing than a drop.
const USUAL_GAP: TimeDelta = TimeDelta::minutes(30);
/// A very large site has a new drop at every tick.
const URLS_PER_MINUTE_OF_GAP: u64 = 25_000;

pub fn settings_digest(site: &Site) -> String {
    let settings = &site.settings;
    let chosen = (
        &settings.segments,
        &settings.alerts,
        settings.live_checks.enabled,
    );
    digest(&serde_json::to_vec(&chosen).unwrap_or_default())
}

fn is_called_for(site: &Site, last: &Reviewed, plan: &PlanHeader) -> bool {
    last.asked != last.answered || last.plan != plan.id || last.settings != settings_digest(site)
}

pub fn is_outdated(
    context: &Context,
    site: &Site,
    last: &Reviewed,
    plan: &PlanHeader,
    tally: &Tally,
) -> bool {
    is_called_for(site, last, plan)
        || last.counted != Counted::of(tally, context.today())
        || site.state.open_incidents > 0
}

pub async fn has_work(tick: &Tick<'_>) -> Result<bool> {
    let Tick { context, site, .. } = *tick;
    let Some(Workload { tally, plan, .. }) = &tick.workload else {
        return Ok(false);
    };
    let last = context
        .store
        .get_or_default(&site.keys().reviewed())
        .await?;
    if is_called_for(site, &last, plan) {
        return Ok(true);
    }
    let mut gap = USUAL_GAP;
    if Counted::of(tally, context.today()).has_other_drops_than(last.counted) {
        gap = gap.min(TimeDelta::minutes(
            (tally.records() / URLS_PER_MINUTE_OF_GAP) as i64,
        ));
    }
    Ok((context.now() - last.at).abs() >= gap && is_outdated(context, site, &last, plan, tally))
}
