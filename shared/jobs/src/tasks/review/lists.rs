//! Keeps each watchlist's totals for the day, and says when one is complete.

use anyhow::Result;
use indexwatch_core::catalogue::{ListProgress, Progress};
use indexwatch_core::event::{Event, EventKind};
use indexwatch_core::text::count;
use indexwatch_core::time::Time;
use indexwatch_core::watchlist::{Expectation, Watchlist};
use indexwatch_store::items::Site;

use crate::{Context, traffic, watchlists};

pub async fn note_progress(
    context: &Context,
    site: &Site,
    lists: &[Watchlist],
    mut progress: Progress,
) -> Result<()> {
    if lists.is_empty() {
        return Ok(());
    }
    let keys = site.keys();
    let now = context.now();
    let traffic = traffic::of_site(context, site).await?;
    let can_fetch = watchlists::can_fetch(context, site).await?;
    for counted in lists {
        let progress = progress.take(counted.id);
        let today = progress.on(context.today(), &traffic);
        let is_complete = progress.is_complete(counted, can_fetch);
        let key = keys.watchlists().key(&counted.name);
        let note = context.store.update_with(&key, |stored, writes| {
            let is_as_counted =
                |list: &&mut Watchlist| (list.id, list.received) == (counted.id, counted.received);
            let Some(list) = stored.as_mut().filter(is_as_counted) else {
                return;
            };
            list.note_day(today);
            if is_complete && list.completed_at.is_none() {
                list.completed_at = Some(now);
                writes.extend(keys.raise(&completion(list, &progress, now)));
            }
        });
        note.await?;
    }
    Ok(())
}

fn completion(list: &Watchlist, progress: &ListProgress, now: Time) -> Event {
    let state = match list.expect {
        Expectation::Indexed if list.fix.is_some() => "mended and indexed",
        Expectation::Indexed => "indexed",
        Expectation::Gone => "out of Google's index",
        Expectation::Redirect => "redirected",
    };
    let pages = count(progress.total, "page");
    let detail = format!("\"{}\" is complete: {pages}, all {state}", list.name);
    Event::new(EventKind::WatchlistComplete, None, detail, now)
}
