//! Format 1 kept a record for each spelling of a page. One of them goes on being watched, and every one keeps its id.

use anyhow::Result;
use indexwatch_core::record::{Origin, UrlRecord};
use indexwatch_core::url::UrlId;
use indexwatch_core::url::identity::has_tracking;
use indexwatch_store::items::Site;

use crate::Context;

/// Of two records of one page, the greater is watched.
fn merit(record: &UrlRecord) -> impl Ord {
    let is_listed = record.is_active() && record.sitemap.is_some();
    (
        is_listed,
        record.is_active(),
        !has_tracking(&record.url),
        record.priority.is_some(),
    )
}

/// Gives each record that is not in the standard spelling its alias, or makes it yield to one that has.
pub async fn unite(context: &Context, site: &Site, mut records: Vec<UrlRecord>) -> Result<()> {
    let keys = site.keys();
    records.retain(|record| record.origin != Origin::Twin && record.page_id() != record.id());
    let pages: Vec<UrlId> = records.iter().map(UrlRecord::page_id).collect();
    let mut watched = context.store.pages(&keys, &pages).await?;
    // A restore makes an alias for every such record, which may hide one in the standard spelling.
    let standard = context.store.urls(&keys, &pages).await?;
    let mut first_aliases = Vec::new();
    for (record, page) in records.iter().zip(&pages) {
        if !watched.contains_key(page) {
            first_aliases.push(keys.aliases().key(page).put(&record.id()));
            watched.insert(*page, record.clone());
        }
    }
    context.store.write_all(first_aliases).await?;
    for (record, page) in records.iter().zip(&pages) {
        for rival in standard
            .get(page)
            .filter(|rival| rival.origin != Origin::Twin)
            .into_iter()
            .chain([record])
        {
            let Some(holder) = watched.get(page).filter(|holder| holder.id() != rival.id()) else {
                continue;
            };
            let (winner, loser) = if merit(rival) > merit(holder) {
                (rival, holder)
            } else {
                (holder, rival)
            };
            let alias = keys.aliases().key(page).put(&winner.id());
            let edit =
                context
                    .store
                    .edit_url(&keys, loser.id(), context.now(), |record, effects| {
                        record.iter_mut().for_each(UrlRecord::yield_to_twin);
                        effects.writes.push(alias.clone());
                    });
            edit.await?;
            watched.insert(*page, winner.clone());
        }
    }
    Ok(())
}
