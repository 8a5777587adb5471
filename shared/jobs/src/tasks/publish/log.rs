//! The log of what has been published, from which the week's cadence and the changelog are read.

use anyhow::Result;
use indexwatch_core::publish::Published;
use indexwatch_core::publish::cadence::{Lowered, Week};
use indexwatch_core::time::Day;
use indexwatch_core::url::UrlId;
use indexwatch_store::Range;
use indexwatch_store::items::Site;

use crate::Context;

pub(super) fn entry_key(day: Day, page: &Published) -> String {
    format!("{day}#{}#{}", page.at.timestamp(), UrlId::of(&page.url))
}

/// `unlogged` are pages to count as well, for a dry run.
pub async fn week(context: &Context, site: &Site, unlogged: &[Published]) -> Result<Week> {
    let publish = &site.settings.publish;
    let keys = site.keys();
    let now = context.now();
    let monday = publish.schedule.monday_of(now);
    let mut pages = context
        .store
        .values(
            &keys.published(),
            Range::all().after(Some(monday.to_string())),
        )
        .await?;
    pages.extend_from_slice(unlogged);
    let lowered = match context
        .store
        .get_or_default(&keys.pipeline())
        .await?
        .lowered
    {
        Some(lowered) if lowered.monday == monday => lowered.limits,
        _ => Lowered::default(),
    };
    Ok(Week::count(
        &pages,
        &publish.schedule,
        publish.limits,
        lowered,
        now,
    ))
}
