//! Segments, causes, and counts by either.

use axum::Json;
use indexwatch_api::breakdown::{BreakdownItem, BreakdownOptions, CauseView};
use indexwatch_api::paging::{List, Paging};
use indexwatch_api::segments::{ProposedSegments, SegmentPreview, SegmentView};
use indexwatch_api::url_query::UrlQuery;
use indexwatch_service::{breakdown, segments};

use super::group::{Group, group};
use crate::auth::OnSite;
use crate::error::Result;
use crate::extract::Body;
use crate::paging::Listing;

pub const ROUTES: Group = group!(get_breakdown, list_causes, list_segments, preview_segments);

/// Count URLs by segment, cause, status or sitemap
///
/// Largest first, unless `sort` is by clicks or impressions.
#[utoipa::path(
    get,
    path = "/v1/sites/{site}/breakdown",
    params(("site" = String, Path), BreakdownOptions, UrlQuery, Paging),
    responses((status = OK, body = List<BreakdownItem>)),
)]
async fn get_breakdown(
    OnSite(site): OnSite,
    listing: Listing<UrlQuery, BreakdownOptions>,
) -> Result<Json<List<BreakdownItem>>> {
    let page = breakdown::list(&site, &listing.filter, &listing.options, &listing.page).await?;
    Ok(listing.reply(page))
}

/// List every cause, with its advice and its URLs on this site
#[utoipa::path(
    get,
    path = "/v1/sites/{site}/causes",
    params(("site" = String, Path), Paging),
    responses((status = OK, body = List<CauseView>)),
)]
async fn list_causes(OnSite(site): OnSite, listing: Listing) -> Result<Json<List<CauseView>>> {
    Ok(listing.reply(breakdown::causes(&site, &listing.page).await?))
}

/// List a site's segments, with their totals
#[utoipa::path(
    get,
    path = "/v1/sites/{site}/segments",
    params(("site" = String, Path), Paging),
    responses((status = OK, body = List<SegmentView>)),
)]
async fn list_segments(OnSite(site): OnSite, listing: Listing) -> Result<Json<List<SegmentView>>> {
    Ok(listing.reply(segments::list(&site, &listing.page).await?))
}

/// See what named segments would hold, without saving them
#[utoipa::path(
    post,
    path = "/v1/sites/{site}/segments/preview",
    params(("site" = String, Path)),
    request_body = ProposedSegments,
    responses((status = OK, body = List<SegmentPreview>)),
)]
async fn preview_segments(
    OnSite(site): OnSite,
    Body(proposed): Body<ProposedSegments>,
) -> Result<Json<List<SegmentPreview>>> {
    let items = segments::preview(&site, proposed).await?;
    Ok(Json(List {
        items,
        next_cursor: None,
    }))
}
