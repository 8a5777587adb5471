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

/// Changes those of the lines that are stored.
pub(super) async fn edit(
    context: &Context,
    site: &Site,
    entries: &[String],
    mut change: impl FnMut(&mut Published),
) -> Result<()> {
    for entry in entries {
        let key = site.keys().published().key(entry);
        let edit = |line: &mut Option<Published>| line.iter_mut().for_each(&mut change);
        context.store.update(&key, edit).await?;
    }
    Ok(())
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
    let lowered = lowered(context, site).await?;
    Ok(Week::count(
        &pages,
        &publish.schedule,
        publish.limits,
        lowered,
        now,
    ))
}

/// The limits that a person has lowered for this week.
pub async fn lowered(context: &Context, site: &Site) -> Result<Lowered> {
    let monday = site.settings.publish.schedule.monday_of(context.now());
    let pipeline = context
        .store
        .get_or_default(&site.keys().pipeline())
        .await?;
    Ok(match pipeline.lowered {
        Some(lowered) if lowered.monday == monday => lowered.limits,
        _ => Lowered::default(),
    })
}
