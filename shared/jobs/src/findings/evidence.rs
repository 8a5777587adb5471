//! Reads what findings go by besides the pages themselves, and stores what live checks have seen.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use indexwatch_core::finding::Evidence;
use indexwatch_core::finding::sampling::Sample;
use indexwatch_core::live::LiveChanges;
use indexwatch_core::quota::CLOCK_SLACK;
use indexwatch_core::url::UrlId;
use indexwatch_core::watchlist::Expectation;
use indexwatch_store::Range;
use indexwatch_store::items::Site;

use crate::{Context, segments, watchlists};

pub async fn evidence(context: &Context, site: &Site) -> Result<Evidence> {
    let now = context.now();
    let mut samples = BTreeMap::new();
    for incident in context
        .store
        .values(&site.keys().incidents(), Range::all())
        .await?
    {
        // One of format 1 is of a folder, and one from the future is from a clock that ran ahead.
        if let (Some(segment), Some(since)) = (incident.segment, incident.since)
            && incident.opened_at <= now + CLOCK_SLACK
        {
            samples.insert(
                segment,
                Sample {
                    drawn_at: incident.opened_at,
                    since,
                    pages: incident.neighbours,
                },
            );
        }
    }
    let lists = watchlists::all(context, site).await?;
    Ok(Evidence {
        has_a_migration: lists
            .iter()
            .any(|list| list.expect == Expectation::Redirect),
        watchlists: lists.into_iter().map(|list| (list.id, list.name)).collect(),
        live: live_changes(context, site).await?,
        samples,
        draws: segments::draws(context, site).await?,
        now,
    })
}

pub(crate) fn blocked_blob(list: &str) -> String {
    format!("blocked-{list}")
}

/// Empty while live checks are off, since nothing would ever see a mend.
pub async fn live_changes(context: &Context, site: &Site) -> Result<LiveChanges> {
    if !site.settings.live_checks.enabled {
        return Ok(LiveChanges::default());
    }
    let keys = site.keys();
    // A list is deleted once another has taken its place, so the second reading finds that one.
    for _ in 0..2 {
        let mut changes = context.store.get_or_default(&keys.live_changes()).await?;
        let Some(change) = &changes.robots_change else {
            return Ok(changes);
        };
        if let Some(bytes) = context
            .store
            .blob(&keys, &blocked_blob(&change.list))
            .await?
        {
            changes.blocked = UrlId::unpack(&bytes);
            return Ok(changes);
        }
    }
    bail!(
        "the list of pages that robots.txt blocks is missing; turn `live_checks.enabled` off to go on without it"
    )
}

/// In one transaction with the request for a review, so that no change goes untold.
pub(crate) async fn commit_live_changes(
    context: &Context,
    site: &Site,
    changes: &LiveChanges,
) -> Result<()> {
    let keys = site.keys();
    let key = keys.reviewed();
    let commit = context.store.update_with(&key, |reviewed, writes| {
        reviewed.get_or_insert_default().asked += 1;
        writes.push(keys.live_changes().put(changes));
    });
    Ok(commit.await?)
}
