//! The submission queue: the URLs that the Indexing API should hear of, in order.

use anyhow::Result;
use indexwatch_core::record::UrlRecord;
use indexwatch_core::record::submission::Offer;
use indexwatch_core::url::UrlId;
use indexwatch_store::Page;
use indexwatch_store::items::Site;

use crate::Context;

pub type Offered = (UrlRecord, Offer);

pub async fn queue(
    context: &Context,
    site: &Site,
    after: Option<String>,
    limit: usize,
) -> Result<Page<Offered>> {
    let keys = site.keys();
    let now = context.now();
    let page = context.store.offers(&keys, after, limit).await?;
    // Past the overrides the index is in order of readiness, so the first that is not ready ends it.
    let has_ended = page
        .items
        .last()
        .is_some_and(|last| last.key.starts_with('2') && !last.is_ready(now));
    let ids: Vec<UrlId> = page
        .items
        .iter()
        .filter(|entry| entry.is_ready(now))
        .map(|entry| entry.id)
        .collect();
    let mut records = context.store.urls(&keys, &ids).await?;
    let ready = |record: UrlRecord| {
        record
            .offer()
            .filter(|offer| offer.ready_at <= now)
            .map(|offer| (record, offer))
    };
    let items = ids
        .iter()
        .filter_map(|id| ready(records.remove(id)?))
        .collect();
    Ok(Page {
        items,
        next: if has_ended { None } else { page.next },
    })
}
