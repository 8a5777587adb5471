//! Has the pages that have changed on the site, or changed back, inspected ahead of their turn.

use std::cmp::Reverse;
use std::collections::HashSet;

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::cause::Cause;
use indexwatch_core::live::LiveChanges;
use indexwatch_core::record::{DueReason, Urgency};
use indexwatch_core::url::UrlId;
use indexwatch_store::items::Site;

use crate::{Context, catalogue, traffic};

const MAX_PAGES: u32 = 100;
const MIN_PAGES: u32 = 10;
/// Google has come back to most pages by then.
const FOLLOWED_FOR: TimeDelta = TimeDelta::days(14);

/// Google takes days to act, so on each new day the changed pages are put forward again.
pub async fn inspect(
    context: &Context,
    site: &Site,
    before: &LiveChanges,
    after: &LiveChanges,
    is_new_day: bool,
) -> Result<()> {
    if before == after && !is_new_day {
        return Ok(());
    }
    let were = before.affected();
    let are = after.affected();
    let times = after
        .pages
        .values()
        .map(|page| page.at)
        .chain(after.robots_change.as_ref().map(|change| change.since));
    let is_recent = times
        .max()
        .is_some_and(|at| context.now() - at < FOLLOWED_FOR);
    let changed = if is_new_day && is_recent {
        Vec::from_iter(&are)
    } else {
        are.difference(&were).collect()
    };
    let is_untouched = |cause| matches!(cause, Cause::Indexed | Cause::Unchecked);
    put_forward(context, site, changed, is_untouched).await?;
    put_forward(context, site, were.difference(&are).collect(), |cause| {
        !is_untouched(cause)
    })
    .await
}

/// The busiest, up to a tenth of the daily budget.
async fn put_forward(
    context: &Context,
    site: &Site,
    ids: Vec<&UrlId>,
    is_wanted: impl Fn(Cause) -> bool,
) -> Result<()> {
    let mut ids: Vec<UrlId> = ids.into_iter().copied().collect();
    let limit = (site.settings.inspection.limits().daily_budget() / 10).clamp(MIN_PAGES, MAX_PAGES)
        as usize;
    if ids.len() > limit {
        ids = costliest(context, site, &ids, &is_wanted).await?;
        ids.truncate(limit);
    }
    let now = context.now();
    let keys = site.keys();
    let edit = context.store.edit_urls(&keys, &ids, now, |_, record, _| {
        if let Some(record) = record
            .as_mut()
            .filter(|record| record.is_active() && is_wanted(record.cause()))
        {
            record.make_due(DueReason::LiveChange, now, Urgency::Urgent);
        }
    });
    edit.await?;
    Ok(())
}

/// Those of the pages that are wanted, most clicks at stake first.
async fn costliest(
    context: &Context,
    site: &Site,
    ids: &[UrlId],
    is_wanted: impl Fn(Cause) -> bool,
) -> Result<Vec<UrlId>> {
    let traffic = traffic::load_some(context, site, ids).await?;
    let affected: HashSet<&UrlId> = ids.iter().collect();
    let mut wanted = Vec::new();
    catalogue::for_each_row(context, site, |row| {
        let id = row.id();
        if row.facts.is_active() && is_wanted(row.facts.cause) && affected.contains(&id) {
            let clicks = traffic.of_page(id.page(&row.url)).clicks;
            wanted.push((Reverse(row.facts.clicks_before_drop.unwrap_or(clicks)), id));
        }
    })
    .await?;
    wanted.sort_unstable();
    Ok(wanted.into_iter().map(|(_, id)| id).collect())
}
