//! Starts to follow the pages that format 1 published, of which it kept little but their lines in the changelog.

use anyhow::Result;
use indexwatch_core::publish::Published;
use indexwatch_core::publish::followed::{KEPT_AFTER_END, Requested};
use indexwatch_core::time::Day;
use indexwatch_core::url::UrlId;
use indexwatch_store::Range;
use indexwatch_store::items::Site;

use super::followed::{self, Followed};
use super::visitor::known_page;
use crate::Context;

pub async fn once(context: &Context, site: &Site) -> Result<()> {
    let store = &context.store;
    let keys = site.keys();
    if store.get_or_default(&keys.pipeline()).await?.has_adopted {
        return Ok(());
    }
    let schedule = &site.settings.publish.schedule;
    let first_day = schedule.day_of(context.now() - KEPT_AFTER_END);
    let recent = Range::all().after(Some(first_day.to_string()));
    let mut followed = Followed::load(context, site).await?;
    for (entry, line) in store.list(&keys.published(), recent).await?.items {
        let Some(day) = entry.get(..10).and_then(|day| day.parse::<Day>().ok()) else {
            continue;
        };
        if may_be_misread(context, site, &line).await? {
            continue;
        }
        followed.take_in(site, &line, day, line.first_tried_at.unwrap_or(line.at));
        if let Some(page) = followed.get_mut(UrlId::of(&line.url)) {
            page.requested = page.requested.take().or_else(|| request_in(&line));
        }
    }
    // A page that was in the pool keeps its place in the line and its request.
    for pooled in followed::stored(context, site).await? {
        if let Some(page) = followed.get_mut(pooled.id()) {
            page.since = pooled.since;
            page.requested = pooled.requested;
            let latest = page.entry.clone();
            page.earlier_entries
                .retain(|entry| Some(entry) != latest.as_ref());
        }
    }
    followed.save(context, site).await?;
    let note = store
        .modify(&keys.pipeline(), |pipeline| pipeline.has_adopted = true)
        .await;
    Ok(note?)
}

/// Format 1 called a page "not live" when a preset had only guessed its address wrongly.
async fn may_be_misread(context: &Context, site: &Site, line: &Published) -> Result<bool> {
    if line.live != Some(false) || site.settings.publish.preset.is_none() {
        return Ok(false);
    }
    Ok(known_page(context, site, &line.url).await?.is_none())
}

/// From a note such as "requested by Ann 2026-06-02".
fn request_in(line: &Published) -> Option<Requested> {
    let note = line.request.as_deref()?.strip_prefix("requested by ")?;
    let (by, day) = note.rsplit_once(' ')?;
    let day: Day = day.parse().ok()?;
    Some(Requested {
        by: by.to_owned(),
        at: day.and_hms_opt(12, 0, 0)?.and_utc().max(line.at),
        list: Some(day),
    })
}
