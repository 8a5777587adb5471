//! Carries changes to watchlists into the URLs' records. A request does as much of this as its time
//! allows, and the plan task does the rest.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::record::{Origin, UrlRecord};
use indexwatch_core::url::UrlId;
use indexwatch_core::watchlist::{Item, ListId, Watchlist};
use indexwatch_store::Range;
use indexwatch_store::items::{ListChange, Site};

use crate::{Context, admission, catalogue, traffic};

const LEAVING_AT_ONCE: usize = 500;
/// An upload in several requests takes minutes at most.
const LONGEST_UPLOAD: TimeDelta = TimeDelta::hours(1);

/// By name.
pub async fn all(context: &Context, site: &Site) -> Result<Vec<Watchlist>> {
    if !site.state.has_had_watchlists {
        return Ok(Vec::new());
    }
    Ok(context
        .store
        .values(&site.keys().watchlists(), Range::all())
        .await?)
}

/// Whether live checks have a say in when a list is complete.
pub async fn can_fetch(context: &Context, site: &Site) -> Result<bool> {
    let is_allowed = site.settings.live_checks.list_fetches_per_hour() > 0;
    Ok(is_allowed && refusal(context, site).await?.is_none())
}

/// How the site has turned our fetches of its lists' pages away, if it has.
pub async fn refusal(context: &Context, site: &Site) -> Result<Option<String>> {
    let state = context
        .store
        .get_or_default(&site.keys().live_state())
        .await?;
    Ok(state.lists.refusal)
}

/// The next live check then goes through the lists, and fetches their faulty pages again.
pub async fn ask_for_fetches(context: &Context, site: &Site) -> Result<()> {
    let ask = context.update_state(site, |state| state.list_fetches_asked += 1);
    ask.await.map(drop)
}

pub(crate) async fn has_changes(context: &Context, site: &Site) -> Result<bool> {
    Ok(site.state.has_had_watchlists && next_change(context, site).await?.is_some())
}

async fn next_change(context: &Context, site: &Site) -> Result<Option<(String, ListChange)>> {
    let mut page = context
        .store
        .list(&site.keys().list_changes(), Range::first(1))
        .await?;
    let change = page.items.pop();
    // Pages that are yet to come to a list's replacement must not be taken for the site's own meanwhile.
    if let Some((_, ListChange::Leave { list })) = &change {
        let is_on_its_way = |other: &Watchlist| {
            other.replaces == Some(*list)
                && other.to_follow > 0
                && (context.now() - other.created_at).abs() < LONGEST_UPLOAD
        };
        if all(context, site).await?.iter().any(is_on_its_way) {
            return Ok(None);
        }
    }
    Ok(change)
}

/// False if time ran out.
pub async fn apply_changes(context: &Context, site: &Site) -> Result<bool> {
    if !site.state.has_had_watchlists {
        return Ok(true);
    }
    while let Some((key, change)) = next_change(context, site).await? {
        let is_done = match change {
            ListChange::Join { name, list, items } => {
                let join = join(context, site, &key, (&name, list), &items);
                admission::in_turn(context, site, join)
                    .await?
                    .transpose()?
                    .is_some()
            }
            ListChange::Leave { list } => leave(context, site, &key, list).await?,
        };
        if !is_done || context.out_of_time() {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The caller has the site's turn to add URLs.
async fn join(
    context: &Context,
    site: &Site,
    key: &str,
    (name, id): (&str, ListId),
    items: &[Item],
) -> Result<()> {
    let keys = site.keys();
    let change = keys.list_changes().key(key);
    // Another process may have done it while we waited for the turn.
    if context.store.get(&change).await?.is_none() {
        return Ok(());
    }
    let list_key = keys.watchlists().key(name);
    let mut left_out = 0;
    if let Some(list) = context
        .store
        .get(&list_key)
        .await?
        .filter(|list| list.id == id)
    {
        left_out = write_members(context, site, &list, items).await?;
        ask_for_fetches(context, site).await?;
    }
    let finish = context.store.update_with(&list_key, |stored, writes| {
        if let Some(list) = stored.as_mut().filter(|list| list.id == id) {
            list.queued = list.queued.saturating_sub(items.len() as u64);
            list.left_out += left_out;
        }
        writes.push(change.delete());
    });
    Ok(finish.await?)
}

/// Returns how many found no room under `max_urls`.
async fn write_members(
    context: &Context,
    site: &Site,
    list: &Watchlist,
    items: &[Item],
) -> Result<u64> {
    let keys = site.keys();
    let now = context.now();
    let pages: Vec<UrlId> = items.iter().map(|item| UrlId::of_page(&item.url)).collect();
    let known: HashMap<UrlId, UrlRecord> = context.store.pages(&keys, &pages).await?;
    let traffic = traffic::load_some(context, site, &pages).await?;
    let mut room = admission::room(context, site).await?;
    let mut left_out = 0;
    let mut members = BTreeMap::new();
    for (page, item) in pages.iter().zip(items) {
        let record = known.get(page);
        if !record.is_some_and(UrlRecord::takes_room) {
            if room == 0 {
                left_out += 1;
                continue;
            }
            room -= 1;
        }
        let id = record.map_or(UrlId::of(&item.url), UrlRecord::id);
        members.insert(id, (item, traffic.of_page(*page).clicks));
    }
    let ids: Vec<UrlId> = members.keys().copied().collect();
    let edit = context.store.edit_urls(&keys, &ids, now, |id, record, _| {
        let (item, clicks) = members[&id];
        let record =
            record.get_or_insert_with(|| UrlRecord::new(&item.url, Origin::Watchlist, now));
        record.join(
            list.membership(item.target.clone(), now),
            list.replaces,
            clicks,
        );
    });
    edit.await?;
    Ok(left_out)
}

/// False if time ran out.
async fn leave(context: &Context, site: &Site, key: &str, list: ListId) -> Result<bool> {
    // A join that began before the list went ends with its turn.
    if admission::in_turn(context, site, async {}).await?.is_none() {
        return Ok(false);
    }
    let keys = site.keys();
    let mut members = Vec::new();
    let streamed = catalogue::for_each_row(context, site, |row| {
        if row.lists.iter().any(|standing| standing.list == list) {
            members.push(row.id());
        }
    });
    let is_whole = streamed.await?.is_whole;
    for ids in members.chunks(LEAVING_AT_ONCE) {
        if context.out_of_time() {
            return Ok(false);
        }
        let edit = context
            .store
            .edit_urls(&keys, ids, context.now(), |_, record, _| {
                record.iter_mut().for_each(|record| record.leave(list));
            });
        edit.await?;
    }
    if is_whole {
        context
            .store
            .commit(&[keys.list_changes().key(key).delete()])
            .await?;
    }
    Ok(is_whole)
}
