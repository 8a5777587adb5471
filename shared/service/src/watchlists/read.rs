//! Lists as they stand now. They are counted from the catalogue, so each total agrees with its URLs.

use indexwatch_api::paging::{Page, PageRequest};
use indexwatch_api::watchlists::{ListClicks, LiveTotals, Watchlist};
use indexwatch_core::catalogue::{ListProgress, Progress};
use indexwatch_core::settings::check_name;
use indexwatch_core::watchlist::{self, Expectation, ListDay, Outcome};
use indexwatch_jobs::{Context, watchlists};
use indexwatch_store::items::Site;
use strum::VariantArray;

use super::summary::{Sight, summary};
use crate::actor::Scoped;
use crate::paging::page_by_number;
use crate::{Error, Result, SiteAccess, catalogue};

pub(super) fn no_such_list() -> Error {
    Error::NotFound(
        "the site has no watchlist of that name; `indexwatch watchlist list` shows them".into(),
    )
}

pub(super) async fn stored(
    context: &Context,
    site: &Site,
    name: &str,
) -> Result<watchlist::Watchlist> {
    check_name("", name).map_err(|_| no_such_list())?;
    let list = context
        .store
        .get(&site.keys().watchlists().key(name))
        .await?;
    list.ok_or_else(no_such_list)
}

/// By name.
pub async fn list(access: &SiteAccess, request: &PageRequest) -> Result<Page<Watchlist>> {
    let Scoped { context, site } = access.as_reader();
    let Page { items, next } = page_by_number(watchlists::all(context, site).await?, request);
    let mut items = views(context, site, items).await?;
    for list in &mut items {
        list.days = Vec::from_iter(list.days.pop());
    }
    Ok(Page { items, next })
}

pub async fn get(access: &SiteAccess, name: &str) -> Result<Watchlist> {
    let Scoped { context, site } = access.as_reader();
    let list = stored(context, site, name).await?;
    views(context, site, vec![list])
        .await?
        .pop()
        .ok_or_else(no_such_list)
}

async fn views(
    context: &Context,
    site: &Site,
    lists: Vec<watchlist::Watchlist>,
) -> Result<Vec<Watchlist>> {
    if lists.is_empty() {
        return Ok(Vec::new());
    }
    let sight = match watchlists::refusal(context, site).await? {
        _ if site.settings.paused => Sight::Paused,
        _ if site.settings.live_checks.list_fetches_per_hour() == 0 => Sight::GoogleOnly,
        Some(how) => Sight::Refused(how),
        None => Sight::Whole,
    };
    let can_fetch = watchlists::can_fetch(context, site).await?;
    catalogue::ask(context, site, |loaded| {
        let catalogue = &loaded.catalogue;
        let mut all = Progress::default();
        for (_, entry, standings) in catalogue.listed() {
            all.add(entry, standings);
        }
        let mut views = Vec::new();
        for list in lists {
            let progress = all.take(list.id);
            let today = progress.on(context.today(), catalogue.traffic());
            let is_complete = progress.is_complete(&list, can_fetch);
            let mut view = view(list.clone(), &progress, today);
            view.complete = is_complete;
            view.summary = summary(&list, &view, &sight);
            if !catalogue.has_traffic() {
                view.clicks = None;
            }
            views.push(view);
        }
        views
    })
    .await
}

fn view(mut list: watchlist::Watchlist, progress: &ListProgress, today: ListDay) -> Watchlist {
    let likely_end = list.likely_end(today);
    list.note_day(today);
    let is_fetched = list.expect == Expectation::Redirect || list.fix.is_some();
    let live = LiveTotals {
        sound: progress.sound_live,
        faulty: progress.faulty_live,
        unknown: progress.total - progress.sound_live - progress.faulty_live,
    };
    Watchlist {
        name: list.name,
        expect: list.expect,
        since: list.since,
        created_at: list.created_at,
        any_target: list.any_target,
        summary: String::new(),
        complete: false,
        completed_at: list.completed_at,
        total: progress.total,
        by_outcome: Outcome::VARIANTS
            .iter()
            .map(|outcome| (*outcome, progress.with(*outcome)))
            .collect(),
        by_miss: progress.by_miss.clone(),
        remaining: progress.remaining.clone(),
        live: if is_fetched { Some(live) } else { None },
        pending: list.queued + list.to_follow,
        left_out: list.left_out,
        likely_end,
        clicks: Some(ListClicks {
            before: progress.clicks_before,
            now: progress.clicks,
            targets: today.target_clicks,
        }),
        days: list.days.into_iter().map(Into::into).collect(),
    }
}
