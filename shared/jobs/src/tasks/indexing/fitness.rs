//! Whether a page may be sent to the Indexing API, which can take a look at the page itself.

use indexwatch_core::page::{MAX_PAGE_BYTES, Page};
use indexwatch_core::property::{Permission, coverage};
use indexwatch_core::record::submission::Offer;
use indexwatch_core::record::{ChangeKind, UrlRecord};
use indexwatch_core::settings::IndexingMode;
use indexwatch_core::url::{normalise, same_page};
use indexwatch_store::items::Site;

use crate::Context;

/// `None` if the page could not be looked at.
pub async fn is_fit(
    context: &Context,
    site: &Site,
    record: &UrlRecord,
    offer: Offer,
) -> Option<bool> {
    let removed = offer.change == Some(ChangeKind::Removed);
    // A key that owns nothing is let through, so that Google's refusal can be reported.
    let owned = site
        .state
        .properties
        .iter()
        .filter(|it| it.permission == Permission::Owner)
        .map(|it| it.name.clone());
    let properties = Some(owned.collect::<Vec<_>>())
        .filter(|owned| !owned.is_empty())
        .unwrap_or_else(|| site.property_names());
    let Some(url) = normalise(record.address()) else {
        return Some(false);
    };
    let is_covered = properties.is_empty() || coverage(&properties, &record.url) != 0;
    if !is_covered || !site.settings.scope().contains(&url) {
        return Some(false);
    }
    let eligible_only = site.settings.indexing_api.mode == IndexingMode::Eligible;
    if !removed && !eligible_only {
        return Some(true);
    }
    if context.out_of_time() {
        return None;
    }
    let page = context
        .clients
        .fetcher
        .get(&url, &[], if removed { 0 } else { MAX_PAGE_BYTES })
        .await
        .ok()?;
    match page.status {
        429 | 500.. => None,
        _ if !same_page(page.url.as_str(), url.as_str()) => Some(false),
        // A page that is gone cannot show its markup, so under `eligible` it must have been sent before.
        status if removed => {
            Some(matches!(status, 404 | 410) && (!eligible_only || record.notified_google))
        }
        200 => Some(Page::parse(page.content()?, page.content_type()).suits_indexing_api()),
        // A new page may be listed a little before it is deployed.
        _ if offer.change.is_some() && context.now() - offer.from <= chrono::TimeDelta::days(1) => {
            None
        }
        _ => Some(false),
    }
}
