//! Decides which URLs have left the site, once every file of a refresh has reported.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use indexwatch_core::sitemap::Kind;
use indexwatch_core::sitemap::file::{File, Standing, Tree, file_id};
use indexwatch_core::url::UrlId;
use indexwatch_store::items::Site;

use super::lists::{Files, Lists};
use crate::{Context, submit};

pub enum Decision {
    Made,
    /// Files are read one after another, so a URL may have moved into one just after its reading.
    ReadAgain,
    /// The doubts stand, and the next attempt goes through them again.
    OutOfTime,
}

/// `second_reading` names the reading that has just confirmed the first, if there was one.
pub async fn decide(
    context: &Context,
    site: &Site,
    files: &Files,
    tree: &Tree,
    second_reading: Option<&str>,
) -> Result<Decision> {
    let mut live: Vec<&File> = files.reached(tree).collect();
    let reached: HashSet<&str> = live.iter().map(|file| file.url.as_str()).collect();
    let dropped: Vec<&File> = files.by_id.values().filter(|file| !reached.contains(file.url.as_str())).collect();
    // A URL that left one file may have moved to the very file that could not be read.
    let complete = tree.refusal.is_none() && live.iter().all(|file| file.standing() != Standing::Failed);
    // With no sitemap left that lists anything, a dropped file is more likely a mistake than an empty site.
    let complete = complete && (dropped.is_empty() || live.iter().any(|file| file.standing() != Standing::Warning));
    // URLs that left during the second reading are as unsure as any were after the first.
    let complete = complete && live.iter().all(|file| Some(file.lost_urls_in.as_str()) != second_reading);
    if complete {
        // A feed comes first, so that a lasting file has the last word on where a URL is listed.
        live.sort_by_key(|file| !file.rolling);
        let homes = find_homes(context, site, &live, &dropped).await?;
        let lists = live.iter().filter(|file| file.kind != Some(Kind::Index)).count();
        if second_reading.is_none() && lists > 1 && homes.values().any(Option::is_none) {
            return Ok(Decision::ReadAgain);
        }
        if !move_or_remove(context, site, &homes).await? {
            return Ok(Decision::OutOfTime);
        }
        for file in &dropped {
            Lists::of(context, site, file).replace(Some(file), None).await?;
        }
    }
    for file in live {
        let mut settled = file.clone();
        // Only now has each file that an index names had its first reading.
        settled.children_are_news |= file.has_baseline && (file.lists.children.is_some() || file.failure.is_some());
        settled.lists.doubts = settled.lists.doubts.filter(|_| !complete);
        if settled != *file {
            Lists::of(context, site, file).replace(Some(file), Some(&settled)).await?;
        }
    }
    Ok(Decision::Made)
}

/// For each URL in doubt, a file that still lists it.
async fn find_homes<'a>(
    context: &Context,
    site: &Site,
    live: &[&'a File],
    dropped: &[&'a File],
) -> Result<BTreeMap<UrlId, Option<&'a File>>> {
    let mut homes = BTreeMap::new();
    for file in live.iter().chain(dropped).collect::<Vec<_>>() {
        homes.extend(Lists::of(context, site, file).ids(&file.lists.doubts).await?.into_iter().map(|id| (id, None)));
    }
    for file in dropped {
        homes.extend(Lists::of(context, site, file).ids(&file.lists.ids).await?.into_iter().map(|id| (id, None)));
    }
    for &file in if homes.is_empty() { &[] } else { live } {
        for id in Lists::of(context, site, file).ids(&file.lists.ids).await? {
            homes.entry(id).and_modify(|home| *home = Some(file));
        }
    }
    Ok(homes)
}

async fn move_or_remove(context: &Context, site: &Site, homes: &BTreeMap<UrlId, Option<&File>>) -> Result<bool> {
    let (keys, ids) = (site.keys(), homes.keys().copied().collect::<Vec<_>>());
    for ids in ids.chunks(1000) {
        if context.out_of_time() {
            return Ok(false);
        }
        let edit =
            context.store.edit_urls(&keys, ids, context.today(), |id, record, effects| match (record, homes[&id]) {
                (Some(record), Some(home)) => record.sitemap = Some(file_id(&home.url)),
                (Some(record), None) => {
                    if record.unlisted(context.now()) {
                        submit::indexnow::enqueue(site, record, effects);
                    }
                }
                (None, _) => {}
            });
        edit.await?;
    }
    Ok(true)
}
