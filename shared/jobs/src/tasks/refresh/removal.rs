//! Decides which URLs have left the site, once every file of a refresh has reported.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use chrono::TimeDelta;

use indexwatch_core::record::{Origin, UrlRecord};
use indexwatch_core::sitemap::Kind;
use indexwatch_core::sitemap::file::{File, FileState, file_id, nothing_is_listed};
use indexwatch_core::sitemap::tree::Tree;
use indexwatch_core::time::Time;
use indexwatch_core::url::UrlId;

use indexwatch_store::FORMAT;
use indexwatch_store::items::Site;

use super::round::Round;
use crate::sitemap_lists::{Files, Lists};
use crate::submissions::queue_for_indexnow;
use crate::{Context, traffic, watchlists};

/// For a site on which some file or other is always failing for the moment.
const LONGEST_HOLD: TimeDelta = TimeDelta::days(7);
const CHUNK: usize = 1000;

pub enum Decision {
    Made,
    ReadAgain(Round),
    /// The removal candidates stay, and the next attempt goes through them again.
    OutOfTime,
}

/// For each removal candidate, a file that still lists it.
type Homes<'a> = BTreeMap<UrlId, Option<&'a File>>;

/// A file whose URLs stay.
#[derive(Clone, Copy)]
struct Lister<'a> {
    file: &'a File,
    /// We have seen all that it lists. If not, it may still list any of its removal candidates, which after a restore is all that it ever listed.
    is_known_whole: bool,
}

/// A site's files, by what they mean for its URLs.
struct SortedFiles<'a> {
    /// Those that the sources lead to.
    live: Vec<&'a File>,
    /// Those whose URLs stay.
    listers: Vec<Lister<'a>>,
    /// Those that no source leads to any more, and whose URLs go with them.
    dropped: Vec<&'a File>,
}

fn sort_files<'a>(files: &'a Files, tree: &'a Tree) -> SortedFiles<'a> {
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
    let (hidden, dropped): (Vec<&File>, Vec<&File>) = unreached.partition(may_be_hidden);

    let mut listers: Vec<Lister> = hidden
        .iter()
        .map(|file| Lister {
            file,
            is_known_whole: false,
        })
        .collect();
    listers.extend(live.iter().map(|file| Lister {
        file,
        is_known_whole: file.is_known_whole() && !lists_nothing,
    }));
    // A feed comes first, so that a lasting file has the last word on where a URL is listed.
    listers.sort_by_key(|lister| !lister.file.rolling);
    SortedFiles {
        live,
        listers,
        dropped,
    }
}

pub async fn decide(
    context: &Context,
    site: &Site,
    files: &Files,
    tree: &Tree,
    round: Round,
) -> Result<Decision> {
    let now = context.now();
    let files = sort_files(files, tree);
    let hold_began = site.state.removals_held_since.unwrap_or(now);
    let is_on_hold = is_unsure(&files.live, tree, now) && now - hold_began < LONGEST_HOLD;
    // A refresh that began before an upgrade does not know the other spellings of a page yet.
    let may_remove = !is_on_hold && round != Round::ForRoom && site.state.format >= FORMAT;
    if may_remove {
        match apply_removals(context, site, &files, round).await? {
            Decision::Made => {}
            not_yet => return Ok(not_yet),
        }
    }

    let has_candidates = !files.dropped.is_empty()
        || files
            .live
            .iter()
            .any(|file| file.lists.removal_candidates.is_some());
    let held_since = if is_on_hold && has_candidates {
        Some(hold_began)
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
    for lister in &files.listers {
        settle_file(
            context,
            site,
            lister.file,
            round,
            may_remove && lister.is_known_whole,
        )
        .await?;
    }
    if may_remove && files.live.iter().any(|file| file.awaits_room) {
        return Ok(Decision::ReadAgain(Round::ForRoom));
    }
    Ok(Decision::Made)
}

async fn apply_removals(
    context: &Context,
    site: &Site,
    files: &SortedFiles<'_>,
    round: Round,
) -> Result<Decision> {
    let mut homes =
        removal_candidates(context, site, &files.listers, &files.dropped, round).await?;
    find_homes(context, site, &files.listers, &mut homes).await?;
    let files_of_pages = files
        .live
        .iter()
        .filter(|file| file.kind != Some(Kind::Index))
        .count();
    if round == Round::First && files_of_pages > 1 && homes.values().any(Option::is_none) {
        return Ok(Decision::ReadAgain(Round::Second));
    }
    if !move_or_remove(context, site, &homes).await? {
        return Ok(Decision::OutOfTime);
    }
    for file in &files.dropped {
        Lists::of(context, site, file)
            .replace(Some(file), None)
            .await?;
    }
    let_go_of_aged_out(context, site, &files.listers).await?;
    Ok(Decision::Made)
}

/// Readies a file for the next refresh.
async fn settle_file(
    context: &Context,
    site: &Site,
    file: &File,
    round: Round,
    candidates_are_decided: bool,
) -> Result<()> {
    let mut settled = file.clone();
    // Only now has each file that an index names had its first reading.
    settled.children_are_news |=
        file.has_baseline && (file.lists.children.is_some() || file.failure.is_some());
    // Late ones stay marked until the next refresh, since a crash may have this decision made again.
    if round == Round::First {
        settled.lists.late_removal_candidates = None;
    }
    if candidates_are_decided {
        settled.lists.removal_candidates = settled.lists.late_removal_candidates.clone();
    }
    if settled != *file {
        Lists::of(context, site, file)
            .replace(Some(file), Some(&settled))
            .await?;
    }
    Ok(())
}

/// A URL that left one file may have moved to the very file that could not be read.
pub fn is_unsure(live: &[&File], tree: &Tree, now: Time) -> bool {
    tree.refusal.is_some() || live.iter().any(|file| file.is_failing_for_now(now))
}

fn has_unread_successor(file: &File, live: &[&File]) -> bool {
    let is_successor = |other: &&File| {
        let is_unread = other.state() == FileState::Failed && other.changed_at.is_none();
        is_unread
            && other
                .failing
                .is_some_and(|failing| Some(failing.since) >= file.read_at)
    };
    file.changed_at.is_some() && live.iter().any(is_successor)
}

async fn removal_candidates<'a>(
    context: &Context,
    site: &Site,
    listers: &[Lister<'_>],
    dropped: &[&File],
    round: Round,
) -> Result<Homes<'a>> {
    let mut pages = Vec::new();
    for Lister {
        file,
        is_known_whole,
    } in listers
    {
        if *is_known_whole {
            pages.extend(
                Lists::of(context, site, file)
                    .ids(&file.lists.removal_candidates)
                    .await?,
            );
        }
    }
    for file in dropped {
        pages.extend(
            Lists::of(context, site, file)
                .ids(&file.lists.removal_candidates)
                .await?,
        );
        pages.extend(Lists::of(context, site, file).ids(&file.lists.ids).await?);
    }
    let mut homes: Homes = pages.into_iter().map(|page| (page, None)).collect();
    // URLs that left during the second reading are as unsure as any were after the first.
    if round == Round::Second {
        for Lister { file, .. } in listers {
            for page in Lists::of(context, site, file)
                .ids(&file.lists.late_removal_candidates)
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
    listers: &[Lister<'a>],
    homes: &mut Homes<'a>,
) -> Result<()> {
    look_through(context, site, listers, homes).await?;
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
    look_through(context, site, listers, &mut other_homes).await?;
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
    listers: &[Lister<'a>],
    homes: &mut Homes<'a>,
) -> Result<()> {
    if homes.is_empty() {
        return Ok(());
    }
    for &Lister {
        file,
        is_known_whole,
    } in listers
    {
        let lists = Lists::of(context, site, file);
        for page in lists.ids(&file.lists.ids).await? {
            homes.entry(page).and_modify(|home| *home = Some(file));
        }
        if !is_known_whole {
            for page in lists.ids(&file.lists.removal_candidates).await? {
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
        let traffic = traffic::load_some(context, site, pages).await?;
        let ids = context.store.record_ids(&keys, pages).await?;
        let homes: Homes = ids
            .into_iter()
            .zip(pages)
            .map(|(id, page)| (id, homes[page]))
            .collect();
        let ids: Vec<UrlId> = homes.keys().copied().collect();
        let edit = context
            .store
            .edit_urls(&keys, &ids, context.now(), |id, record, effects| {
                let Some(record) = record
                    .as_mut()
                    .filter(|record| record.origin != Origin::Twin)
                else {
                    return false;
                };
                if let Some(home) = homes[&id] {
                    record.list_in(file_id(&home.url));
                    return false;
                }
                let was_listed = record.sitemap.is_some();
                if record.unlisted(context.now()) {
                    queue_for_indexnow(site, record, effects);
                }
                let clicks = traffic.of_page(record.page_id()).clicks;
                was_listed && record.follow_as_leaver(clicks, context.now())
            });
        let followed = edit.await?;
        if followed.contains(&true) {
            watchlists::ask_for_fetches(context, site).await?;
        }
    }
    Ok(true)
}

/// A page that ages out of a feed stays watched. If it is dead too, its owner has no sitemap to take it out of, so it retires.
async fn let_go_of_aged_out(context: &Context, site: &Site, listers: &[Lister<'_>]) -> Result<()> {
    let keys = site.keys();
    let feeds: Vec<&File> = listers
        .iter()
        .map(|lister| lister.file)
        .filter(|file| file.rolling)
        .collect();
    if feeds.is_empty() {
        return Ok(());
    }
    let gone = context
        .store
        .get_or_default(&keys.plan())
        .await?
        .gone_from_feeds;
    let mut records = context.store.urls(&keys, &gone).await?;
    let mut dead = Vec::new();
    for feed in feeds {
        let id = Some(file_id(&feed.url));
        let mut of_feed: Vec<UrlRecord> = records
            .extract_if(|_, record| record.sitemap == id)
            .map(|(_, record)| record)
            .collect();
        if of_feed.is_empty() {
            continue;
        }
        let listed = Lists::of(context, site, feed).ids(&feed.lists.ids).await?;
        of_feed.retain(|record| record.is_gone() && !listed.contains(&record.page_id()));
        dead.extend(of_feed);
    }
    dead.sort_by_key(UrlRecord::id);
    let mut homes: Homes = dead.iter().map(|record| (record.page_id(), None)).collect();
    find_homes(context, site, listers, &mut homes).await?;
    let ids: Vec<UrlId> = dead.iter().map(UrlRecord::id).collect();
    let edit = context
        .store
        .edit_urls(&keys, &ids, context.now(), |_, record, _| {
            let Some(record) = record else { return };
            match homes[&record.page_id()] {
                Some(home) => record.list_in(file_id(&home.url)),
                None => record.aged_out(),
            }
        });
    Ok(edit.await.map(drop)?)
}
