//! Makes a list, adds to one or removes one. Everything is checked before anything is stored.

use chrono::TimeDelta;
use indexwatch_api::url_query::UrlQuery;
use indexwatch_api::watchlists::{MoreItems, Watchlist, WatchlistItem, WatchlistRequest};
use indexwatch_core::people::Subject;
use indexwatch_core::settings::check_name;
use indexwatch_core::url::UrlId;
use indexwatch_core::watchlist::{self, Expectation, Fix, Item, ListId, MAX_ITEMS, MAX_LISTS};
use indexwatch_jobs::{Context, admission, findings, watchlists};
use indexwatch_store::items::{ListChange, Site};

use super::file;
use super::items::{Checker, InvalidItems, Place, Rules};
use super::read::{get, no_such_list, stored};
use crate::actor::Scoped;
use crate::sites::check_restored;
use crate::urls::check_room;
use crate::urls::read_filter;
use crate::{Error, Result, SiteAccess, catalogue};

/// One change is one stored item, and is applied in one turn of adding URLs.
const ITEMS_PER_CHANGE: usize = 1000;
const BYTES_PER_CHANGE: usize = 200_000;
/// The rest of a request's time is for counting its reply.
const PART_OF_TIME_FOR_WRITING: i32 = 3;

/// A list whose items have been checked.
pub(super) struct NewList {
    pub expect: Expectation,
    pub since: Option<chrono::DateTime<chrono::Utc>>,
    pub any_target: bool,
    pub fix: Option<Fix>,
    pub items: Vec<Item>,
    pub to_follow: u64,
}

fn rules(site: &Site, expect: Expectation, any_target: bool) -> Rules {
    Rules {
        site_url: site.settings.url.clone(),
        scope: site.settings.scope(),
        expect,
        any_target,
    }
}

fn checked(items: &[WatchlistItem], rules: &Rules) -> Result<Vec<Item>> {
    let mut checker = Checker::new(rules);
    for (index, item) in items.iter().enumerate() {
        let target = item.target.as_deref().unwrap_or_default();
        checker
            .add(Place::Item(index), &item.url, target)
            .map_err(Error::invalid)?;
    }
    checker.finish().map_err(Error::invalid)
}

/// Replaces any list of that name.
pub async fn put(access: &SiteAccess, name: &str, request: WatchlistRequest) -> Result<Watchlist> {
    let Scoped { context, site } = access.as_editor()?;
    let items = match (&request.items, &request.filter) {
        // It would replace the list of that name with one that has nothing to watch.
        (Some(items), None) if items.is_empty() && request.to_follow == 0 => {
            return Err(Error::invalid("`items` is empty; give at least one URL"));
        }
        (Some(items), None) => checked(items, &rules(site, request.expect, request.any_target))?,
        (None, Some(filter)) => selected(context, site, &read_filter(filter)?).await?,
        _ => return Err(Error::invalid("give either `items` or `filter`")),
    };
    create(access, name, NewList::of(&request, items)?).await?;
    get(&access.reloaded().await?, name).await
}

/// Like [`put`], with the items in a file.
pub async fn put_file(
    access: &SiteAccess,
    name: &str,
    request: WatchlistRequest,
    bytes: &[u8],
) -> Result<Watchlist> {
    let Scoped { site, .. } = access.as_editor()?;
    let items = file::read(bytes, &rules(site, request.expect, request.any_target))
        .map_err(Error::invalid)?;
    create(access, name, NewList::of(&request, items)?).await?;
    get(&access.reloaded().await?, name).await
}

impl NewList {
    fn of(request: &WatchlistRequest, items: Vec<Item>) -> Result<NewList> {
        Ok(NewList {
            expect: request.expect,
            since: request.since().map_err(Error::invalid)?,
            any_target: request.any_target || request.filter.is_some(),
            fix: None,
            items,
            to_follow: request.to_follow.into(),
        })
    }
}

pub(super) async fn selected(
    context: &Context,
    site: &Site,
    query: &UrlQuery,
) -> Result<Vec<Item>> {
    let items: Vec<Item> = catalogue::select(context, site, query, |_, selection| {
        let item = |(url, _): (&str, _)| Item {
            url: url.to_owned(),
            target: None,
        };
        selection
            .iter()
            .take(MAX_ITEMS as usize + 1)
            .map(item)
            .collect()
    })
    .await?;
    if items.is_empty() {
        return Err(Error::invalid(
            "no URL matches that filter, so there is nothing to watch",
        ));
    }
    Ok(items)
}

pub(super) async fn create(access: &SiteAccess, name: &str, new: NewList) -> Result<()> {
    let Scoped { context, site } = access.as_editor()?;
    check_name("a watchlist's name", name).map_err(Error::invalid)?;
    let lists = watchlists::all(context, site).await?;
    if lists.len() >= MAX_LISTS && lists.iter().all(|list| list.name != name) {
        return Err(Error::Conflict(
            "the site has 100 watchlists; remove one that is complete".into(),
        ));
    }
    check_size(context, site, &new.items, 0, new.to_follow).await?;
    let site = &context
        .update_state(site, |state| state.has_had_watchlists = true)
        .await?;
    let keys = site.keys();
    let now = context.now();
    let list = watchlist::Watchlist {
        name: name.to_owned(),
        id: ListId(fastrand::u32(1..)),
        expect: new.expect,
        since: new.since.unwrap_or(now),
        created_at: now,
        fix: new.fix,
        replaces: None,
        any_target: new.any_target,
        to_follow: new.to_follow + new.items.len() as u64,
        received: 0,
        queued: 0,
        left_out: 0,
        completed_at: None,
        days: Vec::new(),
    };
    let key = keys.watchlists().key(name);
    let replace = context.store.update_with(&key, |stored, writes| {
        let mut list = list.clone();
        if let Some(old) = stored.take() {
            writes.push(keys.queue_list_change(&ListChange::Leave { list: old.id }, now));
            list.replaces = Some(old.id);
            // A corrected upload goes on with the same story.
            if old.expect == list.expect && list.fix.is_none() {
                list.days = old.days;
            }
        }
        *stored = Some(list);
    });
    replace.await?;
    access
        .record(Subject::Watchlists, format!("Made the watchlist {name}"))
        .await?;
    let announced = new.items.len() as u64;
    queue(context, site, &list, new.items, announced).await
}

pub async fn add_items(access: &SiteAccess, name: &str, more: MoreItems) -> Result<Watchlist> {
    let Scoped { context, site } = access.as_editor()?;
    let list = stored(context, site, name).await?;
    let items = checked(&more.items, &rules(site, list.expect, list.any_target))?;
    append(access, &list, items, more.items.len() as u64).await
}

pub async fn add_file(access: &SiteAccess, name: &str, bytes: &[u8]) -> Result<Watchlist> {
    let Scoped { context, site } = access.as_editor()?;
    let list = stored(context, site, name).await?;
    let items =
        file::read(bytes, &rules(site, list.expect, list.any_target)).map_err(Error::invalid)?;
    let announced = items.len() as u64;
    append(access, &list, items, announced).await
}

async fn append(
    access: &SiteAccess,
    list: &watchlist::Watchlist,
    items: Vec<Item>,
    announced: u64,
) -> Result<Watchlist> {
    let Scoped { context, site } = access.as_editor()?;
    let name = &list.name;
    check_size(context, site, &items, list.received, 0).await?;
    queue(context, site, list, items, announced).await?;
    access
        .record(
            Subject::Watchlists,
            format!("Added to the watchlist {name}"),
        )
        .await?;
    get(access, name).await
}

async fn check_size(
    context: &Context,
    site: &Site,
    items: &[Item],
    received: u64,
    to_follow: u64,
) -> Result<()> {
    check_restored(site)?;
    if received + items.len() as u64 + to_follow > MAX_ITEMS {
        return Err(Error::invalid(InvalidItems::TooMany));
    }
    if items.len() as u64 + to_follow <= admission::room(context, site).await? {
        return Ok(());
    }
    let mut joining = to_follow as usize;
    for items in items.chunks(ITEMS_PER_CHANGE) {
        let pages: Vec<UrlId> = items.iter().map(|item| UrlId::of_page(&item.url)).collect();
        let known = context.store.pages(&site.keys(), &pages).await?;
        joining += pages.len() - known.values().filter(|record| record.takes_room()).count();
    }
    check_room(context, site, joining).await
}

fn in_batches(items: Vec<Item>) -> Vec<Vec<Item>> {
    let mut batches: Vec<Vec<Item>> = Vec::new();
    let mut bytes = 0;
    for item in items {
        let length = item.url.len() + item.target.as_ref().map_or(0, String::len);
        match batches.last_mut() {
            Some(batch) if batch.len() < ITEMS_PER_CHANGE && bytes + length <= BYTES_PER_CHANGE => {
                batch.push(item)
            }
            _ => {
                bytes = 0;
                batches.push(vec![item]);
            }
        }
        bytes += length;
    }
    batches
}

/// `announced` is how many of those that the list was waiting for these stand for, repeats included.
async fn queue(
    context: &Context,
    site: &Site,
    list: &watchlist::Watchlist,
    items: Vec<Item>,
    announced: u64,
) -> Result<()> {
    let keys = site.keys();
    let key = keys.watchlists().key(&list.name);
    let mut repeats = announced - items.len() as u64;
    for items in in_batches(items) {
        let size = items.len() as u64;
        let arrived = size + std::mem::take(&mut repeats);
        let change = ListChange::Join {
            name: list.name.clone(),
            list: list.id,
            items,
        };
        let note = context.store.update_with(&key, |stored, writes| {
            let stored = stored.as_mut().filter(|stored| stored.id == list.id)?;
            stored.to_follow = stored.to_follow.saturating_sub(arrived);
            stored.received += size;
            stored.queued += size;
            stored.completed_at = None;
            writes.push(keys.queue_list_change(&change, context.now()));
            Some(())
        });
        note.await?.ok_or_else(|| {
            Error::Conflict("someone has replaced or removed the list meanwhile".into())
        })?;
    }
    apply(context, site).await
}

pub async fn remove(access: &SiteAccess, name: &str) -> Result<()> {
    let Scoped { context, site } = access.as_editor()?;
    stored(context, site, name).await?;
    let keys = site.keys();
    let key = keys.watchlists().key(name);
    let remove = context.store.update_with(&key, |stored, writes| {
        let list = stored.take()?.id;
        writes.push(keys.queue_list_change(&ListChange::Leave { list }, context.now()));
        Some(())
    });
    remove.await?.ok_or_else(no_such_list)?;
    access
        .record(Subject::Watchlists, format!("Removed the watchlist {name}"))
        .await?;
    apply(context, site).await
}

async fn apply(context: &Context, site: &Site) -> Result<()> {
    let time: TimeDelta = (context.deadline - context.now()) / PART_OF_TIME_FOR_WRITING;
    watchlists::apply_changes(&context.for_at_most(time), site).await?;
    Ok(findings::ask_for_review(context, site).await?)
}
