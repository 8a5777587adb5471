//! Decides which URLs have left the site, once every file of a refresh has reported.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::sitemap::Kind;
use indexwatch_core::sitemap::file::{File, Standing, Tree, file_id, nothing_is_listed};
use indexwatch_core::time::Time;
use indexwatch_core::url::filter::Filter;
use indexwatch_core::url::{Origin, UrlId, UrlRecord};
use indexwatch_core::verdict::Status;
use indexwatch_store::FORMAT;
use indexwatch_store::items::Site;

use super::lists::{Files, Lists};
use super::round::Round;
use crate::{Context, submit};

/// For a site on which some file or other is always failing for the moment.
const LONGEST_HOLD: TimeDelta = TimeDelta::days(7);
const CHUNK: usize = 1000;

pub enum Decision {
    Made,
    Read(Round),
    /// The doubts stand, and the next attempt goes through them again.
    OutOfTime,
}

/// For each page in doubt, a file that still lists it.
type Homes<'a> = BTreeMap<UrlId, Option<&'a File>>;

/// A file whose URLs stay.
#[derive(Clone, Copy)]
struct Lister<'a> {
    file: &'a File,
    /// Otherwise it may list whatever it has in doubt, which after a restore is all that it ever listed.
    is_known_whole: bool,
}

pub async fn decide(
    context: &Context,
    site: &Site,
    files: &Files,
    tree: &Tree,
    round: Round,
) -> Result<Decision> {
    let now = context.now();
    let live: Vec<&File> = files.reached(tree).collect();
    let reached: HashSet<&str> = live.iter().map(|file| file.url.as_str()).collect();
    let unreached = files
        .by_id
        .values()
        .filter(|file| !reached.contains(file.url.as_str()));
    let lists_nothing = nothing_is_listed(&live);
    // A file that no source leads to any more may only be out of our sight. Its URLs then stay.
    let may_be_hidden =
        |file: &&File| tree.refusal.is_some() || lists_nothing || has_unread_successor(file, &live);
    let (kept, dropped): (Vec<&File>, Vec<&File>) = unreached.partition(may_be_hidden);

    let held_since = site.state.removals_held_since.unwrap_or(now);
    let holds = is_unsure(&live, tree, now) && now - held_since < LONGEST_HOLD;
    // A refresh that began before an upgrade does not know the other spellings of a page yet.
    let removes = !holds && round != Round::ForRoom && site.state.format >= FORMAT;
    let mut listing: Vec<Lister> = kept
        .iter()
        .map(|file| Lister {
            file,
            is_known_whole: false,
        })
        .collect();
    listing.extend(live.iter().map(|file| Lister {
        file,
        is_known_whole: file.is_known_whole() && !lists_nothing,
    }));
    // A feed comes first, so that a lasting file has the last word on where a URL is listed.
    listing.sort_by_key(|lister| !lister.file.rolling);
    if removes {
        let mut homes = doubts(context, site, &listing, &dropped, round).await?;
        find_homes(context, site, &listing, &mut homes).await?;
        let lists = live
            .iter()
            .filter(|file| file.kind != Some(Kind::Index))
            .count();
        if round == Round::First && lists > 1 && homes.values().any(Option::is_none) {
            return Ok(Decision::Read(Round::Second));
        }
        if !move_or_remove(context, site, &homes).await? {
            return Ok(Decision::OutOfTime);
        }
        for file in &dropped {
            Lists::of(context, site, file)
                .replace(Some(file), None)
                .await?;
        }
        let_go_of_aged_out(context, site, &listing).await?;
    }

    let has_doubts = !dropped.is_empty() || live.iter().any(|file| file.lists.doubts.is_some());
    let held_since = if holds && has_doubts {
        Some(held_since)
    } else {
        None
    };
    if held_since != site.state.removals_held_since {
        context
            .update_state(site, |state| state.removals_held_since = held_since)
            .await?;
    }
    if round == Round::ForRoom {
        return Ok(Decision::Made);
    }
    for Lister {
        file,
        is_known_whole,
    } in listing
    {
        let mut settled = File::clone(file);
        // Only now has each file that an index names had its first reading.
        settled.children_are_news |=
            file.has_baseline && (file.lists.children.is_some() || file.failure.is_some());
        let late_doubts = settled.lists.late_doubts.take();
        if removes && is_known_whole {
            settled.lists.doubts = if round == Round::Second {
                late_doubts
            } else {
                None
            };
        }
        if settled != *file {
            Lists::of(context, site, file)
                .replace(Some(file), Some(&settled))
                .await?;
        }
    }
    let awaits_room = removes && live.iter().any(|file| file.awaits_room);
    Ok(if awaits_room {
        Decision::Read(Round::ForRoom)
    } else {
        Decision::Made
    })
}

/// A URL that left one file may have moved to the very file that could not be read.
pub fn is_unsure(live: &[&File], tree: &Tree, now: Time) -> bool {
    tree.refusal.is_some() || live.iter().any(|file| file.is_failing_in_passing(now))
}

fn has_unread_successor(file: &File, live: &[&File]) -> bool {
    let is_successor = |other: &&File| {
        let is_unread = other.standing() == Standing::Failed && other.changed_at.is_none();
        is_unread
            && other
                .failing
                .is_some_and(|failing| Some(failing.since) >= file.read_at)
    };
    file.changed_at.is_some() && live.iter().any(is_successor)
}

async fn doubts<'a>(
    context: &Context,
    site: &Site,
    listing: &[Lister<'_>],
    dropped: &[&File],
    round: Round,
) -> Result<Homes<'a>> {
    let mut pages = Vec::new();
    for Lister {
        file,
        is_known_whole,
    } in listing
    {
        if *is_known_whole {
            pages.extend(
                Lists::of(context, site, file)
                    .ids(&file.lists.doubts)
                    .await?,
            );
        }
    }
    for file in dropped {
        pages.extend(
            Lists::of(context, site, file)
                .ids(&file.lists.doubts)
                .await?,
        );
        pages.extend(Lists::of(context, site, file).ids(&file.lists.ids).await?);
    }
    let mut homes: Homes = pages.into_iter().map(|page| (page, None)).collect();
    // URLs that left during the second reading are as unsure as any were after the first.
    if round == Round::Second {
        for Lister { file, .. } in listing {
            for page in Lists::of(context, site, file)
                .ids(&file.lists.late_doubts)
                .await?
            {
                homes.remove(&page);
            }
        }
    }
    Ok(homes)
}

async fn find_homes<'a>(
    context: &Context,
    site: &Site,
    listing: &[Lister<'a>],
    homes: &mut Homes<'a>,
) -> Result<()> {
    look_through(context, site, listing, homes).await?;
    let homeless: Vec<UrlId> = homes
        .iter()
        .filter(|(_, home)| home.is_none())
        .map(|(page, _)| *page)
        .collect();
    if homeless.is_empty() || !context.store.has_aliases(&site.keys()).await? {
        return Ok(());
    }
    // A list that format 1 stored names a page by its record's id, and a later one by the page's own.
    let mut other_names = Vec::new();
    for pages in homeless.chunks(CHUNK) {
        for (page, record) in context.store.pages(&site.keys(), pages).await? {
            let names = [record.id(), record.page_id()]
                .into_iter()
                .filter(|name| *name != page);
            other_names.extend(names.map(|name| (page, name)));
        }
    }
    let mut other_homes: Homes = other_names.iter().map(|(_, name)| (*name, None)).collect();
    look_through(context, site, listing, &mut other_homes).await?;
    for (page, name) in other_names {
        homes
            .entry(page)
            .and_modify(|home| *home = home.or(other_homes[&name]));
    }
    Ok(())
}

async fn look_through<'a>(
    context: &Context,
    site: &Site,
    listing: &[Lister<'a>],
    homes: &mut Homes<'a>,
) -> Result<()> {
    if homes.is_empty() {
        return Ok(());
    }
    for &Lister {
        file,
        is_known_whole,
    } in listing
    {
        let lists = Lists::of(context, site, file);
        for page in lists.ids(&file.lists.ids).await? {
            homes.entry(page).and_modify(|home| *home = Some(file));
        }
        if !is_known_whole {
            for page in lists.ids(&file.lists.doubts).await? {
                homes
                    .entry(page)
                    .and_modify(|home| *home = home.or(Some(file)));
            }
        }
    }
    Ok(())
}

async fn move_or_remove(context: &Context, site: &Site, homes: &Homes<'_>) -> Result<bool> {
    let pages: Vec<UrlId> = homes.keys().copied().collect();
    for pages in pages.chunks(CHUNK) {
        if context.out_of_time() {
            return Ok(false);
        }
        let keys = site.keys();
        let ids = context.store.record_ids(&keys, pages).await?;
        let homes: Homes = ids
            .into_iter()
            .zip(pages)
            .map(|(id, page)| (id, homes[page]))
            .collect();
        let ids: Vec<UrlId> = homes.keys().copied().collect();
        let edit = context
            .store
            .edit_urls(&keys, &ids, context.today(), |id, record, effects| {
                let Some(record) = record
                    .as_mut()
                    .filter(|record| record.origin != Origin::Twin)
                else {
                    return;
                };
                if let Some(home) = homes[&id] {
                    record.list_in(file_id(&home.url));
                } else if record.unlisted(context.now()) {
                    submit::indexnow::enqueue(site, record, effects);
                }
            });
        edit.await?;
    }
    Ok(true)
}

/// Leaving a feed removes nothing, so nobody could take a dead page out of it. Once no file lists one, it retires.
async fn let_go_of_aged_out(context: &Context, site: &Site, listing: &[Lister<'_>]) -> Result<()> {
    let keys = site.keys();
    let feeds: Vec<&File> = listing
        .iter()
        .map(|lister| lister.file)
        .filter(|file| file.rolling)
        .collect();
    if feeds.is_empty() {
        return Ok(());
    }
    let totals = context.store.tallies(&keys.file_totals()).await?;
    let mut dead = Vec::new();
    for feed in feeds {
        let id = file_id(&feed.url);
        if totals
            .get(&id)
            .is_some_and(|tally| tally.get(Status::NotFound.name()) > 0)
        {
            let filter = Filter {
                status: Some(Status::NotFound),
                sitemap: Some(id),
                ..Filter::default()
            };
            let listed = Lists::of(context, site, feed).ids(&feed.lists.ids).await?;
            let found = context
                .store
                .find_urls(&keys, &filter, context.today(), None, CHUNK)
                .await?
                .items;
            dead.extend(
                found
                    .into_iter()
                    .filter(|record| record.is_gone() && !listed.contains(&record.page_id())),
            );
        }
    }
    let mut homes: Homes = dead.iter().map(|record| (record.page_id(), None)).collect();
    find_homes(context, site, listing, &mut homes).await?;
    let ids: Vec<UrlId> = dead.iter().map(UrlRecord::id).collect();
    let edit = context
        .store
        .edit_urls(&keys, &ids, context.today(), |_, record, _| {
            let Some(record) = record else { return };
            match homes[&record.page_id()] {
                Some(home) => record.list_in(file_id(&home.url)),
                None => record.aged_out(),
            }
        });
    Ok(edit.await.map(drop)?)
}
