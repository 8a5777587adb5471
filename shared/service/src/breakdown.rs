//! Counts of a site's URLs.

use std::collections::BTreeMap;

use indexwatch_api::breakdown::{BreakdownItem, BreakdownOptions, CauseView};
use indexwatch_api::paging::{Page, PageRequest};
use indexwatch_api::url_query::UrlQuery;
use indexwatch_core::catalogue::{Dimension, Group, Sort, SortKey, Sums};
use indexwatch_core::cause::Cause;
use indexwatch_core::segment::Segments;
use strum::VariantArray;

use crate::actor::Scoped;
use crate::paging::page_by_number;
use crate::{Error, Result, SiteAccess, catalogue};

/// Largest first, unless the query sorts by clicks or impressions.
pub async fn list(
    access: &SiteAccess,
    query: &UrlQuery,
    options: &BreakdownOptions,
    request: &PageRequest,
) -> Result<Page<BreakdownItem>> {
    let Scoped { context, site } = access.as_reader();
    let by = options.dimensions().map_err(Error::invalid)?;
    let sort = query.sort().map_err(Error::invalid)?;
    let items = catalogue::select(context, site, query, |catalogue, selection| {
        let mut groups = selection.breakdown(&by);
        groups.sort_by_key(|group| rank(sort, group.sums));
        groups
            .into_iter()
            .map(|group| item(group, &by, catalogue.segments()))
            .collect()
    });
    Ok(page_by_number(items.await?, request))
}

fn rank(sort: Sort, sums: Sums) -> i128 {
    let sum = i128::from(match sort.key {
        Some(SortKey::Clicks) => sums.clicks,
        Some(SortKey::ClicksAtStake) => sums.clicks_at_stake,
        Some(SortKey::Impressions) => sums.impressions,
        _ => 0,
    });
    if sort.descending { -sum } else { sum }
}

fn item(group: Group, by: &[Dimension], segments: &Segments) -> BreakdownItem {
    let mut item = BreakdownItem {
        segment: None,
        cause: None,
        status: None,
        sitemap: None,
        counts: group.sums.into(),
    };
    for dimension in by {
        match dimension {
            Dimension::Segment => item.segment = Some(segments.name(group.segment).to_owned()),
            Dimension::Cause => item.cause = Some(group.cause),
            Dimension::Status => item.status = Some(group.status),
            Dimension::Sitemap => item.sitemap = Some(group.sitemap.clone()),
        }
    }
    item
}

/// Every cause there is, with its advice and the site's URLs that have it.
pub async fn causes(access: &SiteAccess, request: &PageRequest) -> Result<Page<CauseView>> {
    let Scoped { context, site } = access.as_reader();
    let mut sums = BTreeMap::<Cause, Sums>::new();
    catalogue::ask(context, site, |loaded| {
        for cell in loaded.cells() {
            *sums.entry(cell.cause).or_default() += cell.sums;
        }
    })
    .await?;
    let view = |cause: &Cause| CauseView::new(*cause, sums.get(cause).copied().unwrap_or_default());
    Ok(page_by_number(
        Cause::VARIANTS.iter().map(view).collect(),
        request,
    ))
}
