//! Leaves out of alerts what a watchlist expects. The events' log keeps it.

use std::collections::HashSet;

use anyhow::Result;
use indexwatch_core::event::EventKind;
use indexwatch_core::url::UrlId;
use indexwatch_core::watchlist::Expectation;
use indexwatch_store::items::{AlertItem, Site};

use crate::{Context, catalogue, watchlists};

fn first_indexed_page(item: &AlertItem) -> Option<UrlId> {
    let event = item
        .event()
        .filter(|event| event.kind == EventKind::FirstIndexed)?;
    event.url.as_deref().map(UrlId::of_page)
}

/// That is the first indexing of a list's pages, and of its redirects' targets.
pub async fn leave_out(context: &Context, site: &Site, items: &mut Vec<AlertItem>) -> Result<()> {
    let mut unexpected: HashSet<UrlId> = items.iter().filter_map(first_indexed_page).collect();
    if unexpected.is_empty() {
        return Ok(());
    }
    let mut lists = watchlists::all(context, site).await?;
    lists.retain(|list| list.expect != Expectation::Gone);
    if lists.is_empty() {
        return Ok(());
    }
    // A page does not know that it is a target. If time runs out here, too much is told and nothing lost.
    let stream = catalogue::for_each_row(context, site, |row| {
        for standing in &row.lists {
            if lists.iter().any(|list| list.id == standing.list) {
                unexpected.remove(&standing.target().unwrap_or(UrlId::of_page(&row.url)));
            }
        }
    });
    stream.await?;
    items.retain(|item| first_indexed_page(item).is_none_or(|page| unexpected.contains(&page)));
    Ok(())
}
