//! URLs: lists, details, overrides, the queues and the export.

use axum::Json;
use axum::response::{IntoResponse, Response};
use indexwatch_api::paging::{CountedList, List, Paging};
use indexwatch_api::queue::{QueueFilter, QueueItem};
use indexwatch_api::unlisted::{UnlistedPage, WatchRequest, Watched};
use indexwatch_api::url_query::{ExportOptions, UrlQuery};
use indexwatch_api::urls::{UrlDetail, UrlMetadata, UrlPatch, UrlView};
use indexwatch_service::{queue, unlisted, urls};

use super::group::{Group, group};
use crate::auth::{Name, OnSite};
use crate::error::Result;
use crate::extract::Body;
use crate::paging::Listing;

pub const ROUTES: Group = group!(
    list_urls,
    get_url,
    patch_url,
    get_metadata,
    list_queue,
    csv_page,
    list_unlisted,
    watch_unlisted
);

/// List a site's URLs
#[utoipa::path(
    get,
    path = "/v1/sites/{site}/urls",
    params(("site" = String, Path), UrlQuery, Paging),
    responses((status = OK, body = CountedList<UrlView>)),
)]
async fn list_urls(
    OnSite(site): OnSite,
    listing: Listing<UrlQuery>,
) -> Result<Json<CountedList<UrlView>>> {
    Ok(listing.counted_reply(urls::list(&site, &listing.filter, &listing.page).await?))
}

/// Read one URL with its history
#[utoipa::path(
    get,
    path = "/v1/sites/{site}/urls/{id}",
    params(("site" = String, Path), ("id" = String, Path)),
    responses((status = OK, body = UrlDetail)),
)]
async fn get_url(OnSite(site): OnSite, Name(id): Name) -> Result<Json<UrlDetail>> {
    Ok(Json(urls::detail(&site, &id).await?))
}

/// Set or clear a URL's priority, tier or monitoring
#[utoipa::path(
    patch,
    path = "/v1/sites/{site}/urls/{id}",
    params(("site" = String, Path), ("id" = String, Path)),
    request_body = UrlPatch,
    responses((status = OK, body = UrlView)),
)]
async fn patch_url(
    OnSite(site): OnSite,
    Name(id): Name,
    Body(patch): Body<UrlPatch>,
) -> Result<Json<UrlView>> {
    Ok(Json(urls::change(&site, &id, patch).await?))
}

/// Ask the Indexing API what it remembers of a URL
///
/// `metadata` is null for most projects even after a successful notice.
#[utoipa::path(
    get,
    path = "/v1/sites/{site}/urls/{id}/metadata",
    params(("site" = String, Path), ("id" = String, Path)),
    responses((status = OK, body = Object)),
)]
async fn get_metadata(OnSite(site): OnSite, Name(id): Name) -> Result<Json<UrlMetadata>> {
    Ok(Json(urls::metadata(&site, &id).await?))
}

/// List the due URLs in the order in which they will be worked
#[utoipa::path(
    get,
    path = "/v1/sites/{site}/queue",
    params(("site" = String, Path), QueueFilter, Paging),
    responses((status = OK, body = List<QueueItem>)),
)]
async fn list_queue(
    OnSite(site): OnSite,
    listing: Listing<QueueFilter>,
) -> Result<Json<List<QueueItem>>> {
    Ok(listing.reply(queue::list(&site, listing.filter.kind, &listing.page).await?))
}

/// Export URLs as CSV
///
/// Pages are chained by `Link: rel="next"`. Only the first has the header row.
#[utoipa::path(
    get,
    path = "/v1/sites/{site}/export.csv",
    operation_id = "export_urls",
    params(("site" = String, Path), UrlQuery, ExportOptions, ("cursor" = Option<String>, Query)),
    responses((status = OK, body = String, content_type = "text/csv")),
)]
pub async fn csv_page(
    OnSite(site): OnSite,
    listing: Listing<UrlQuery, ExportOptions>,
) -> Result<Response> {
    let page = urls::export(
        &site,
        &listing.filter,
        &listing.options,
        listing.page.after.clone(),
    )
    .await?;
    let headers = csv_headers(site.id());
    Ok((headers, listing.link_header(page.next), page.text).into_response())
}

pub fn csv_headers(site: &str) -> [(&'static str, String); 2] {
    [
        ("content-type", "text/csv; charset=utf-8".to_owned()),
        (
            "content-disposition",
            format!("attachment; filename=\"{site}.csv\""),
        ),
    ]
}

/// List the pages that Google shows and that are not watched, most clicks first
#[utoipa::path(
    get,
    path = "/v1/sites/{site}/unlisted",
    params(("site" = String, Path), Paging),
    responses((status = OK, body = CountedList<UnlistedPage>)),
)]
async fn list_unlisted(
    OnSite(site): OnSite,
    listing: Listing,
) -> Result<Json<CountedList<UnlistedPage>>> {
    Ok(listing.counted_reply(unlisted::list(&site, &listing.page).await?))
}

/// Watch some or all of the unlisted pages
#[utoipa::path(
    post,
    path = "/v1/sites/{site}/unlisted/watch",
    params(("site" = String, Path)),
    request_body = WatchRequest,
    responses((status = OK, body = Watched)),
)]
async fn watch_unlisted(
    OnSite(site): OnSite,
    Body(request): Body<WatchRequest>,
) -> Result<Json<Watched>> {
    Ok(Json(unlisted::watch(&site, request).await?))
}
