//! Inspects the pages that a review has drawn to learn how much of a segment has dropped.

use anyhow::Result;
use indexwatch_core::quota::QuotaPart;
use indexwatch_core::record::{DueReason, UrlRecord};
use indexwatch_core::url::UrlId;
use indexwatch_store::Range;
use indexwatch_store::items::Site;

use super::at_once::inspect_at_once;
use super::property_quota::Purpose;
use crate::Context;
use crate::quota::Allowance;

/// The caller holds the inspect task's lease. Returns how many pages got a verdict.
pub async fn inspect_drop_samples(context: &Context, site: &Site, run_id: &str) -> Result<usize> {
    let records = waiting(context, site).await?;
    if records.is_empty() {
        return Ok(0);
    }
    // The day on which a whole segment drops is the one on which the budget is spent. The size is
    // worth more than as many confirmations, but must leave room for some.
    let allowances = Allowance::of_site(context, site).await?;
    let reserve: u32 = allowances
        .iter()
        .map(|allowance| allowance.room(QuotaPart::Confirmation))
        .sum();
    let purpose = if reserve as usize >= 2 * records.len() {
        Purpose::Confirmation
    } else {
        Purpose::Urgent
    };
    let inspected = inspect_at_once(context, site, &records, purpose, run_id).await?;
    Ok(records
        .len()
        .saturating_sub(inspected.errors.len() + inspected.unreached.len()))
}

/// A page whose call has failed is left to the queue, which limits what retries may cost.
async fn waiting(context: &Context, site: &Site) -> Result<Vec<UrlRecord>> {
    let keys = site.keys();
    let incidents = context
        .store
        .values(&keys.incidents(), Range::all())
        .await?;
    let drawn: Vec<UrlId> = incidents
        .into_iter()
        .filter(|incident| incident.closed_at.is_none())
        .flat_map(|incident| incident.neighbours)
        .collect();
    let mut stored = context.store.urls(&keys, &drawn).await?;
    let is_waiting = |record: &UrlRecord| {
        let is_drawn = record
            .due_trigger
            .is_some_and(|trigger| trigger.reason == DueReason::Neighbour);
        is_drawn && !record.is_failing()
    };
    Ok(drawn
        .iter()
        .filter_map(|id| stored.remove(id))
        .filter(is_waiting)
        .collect())
}
