//! Watchlists, and the time that new pages take to be indexed.

use axum::Json;
use axum::http::StatusCode;
use indexwatch_api::paging::{List, Paging};
use indexwatch_api::time_to_index::{TimeToIndexList, TimingKey, TimingQuery};
use indexwatch_api::watchlists::{MoreItems, Watchlist, WatchlistRequest};
use indexwatch_service::{time_to_index, watchlists};

use super::group::{Group, group};
use crate::auth::{Name, OnSite};
use crate::error::Result;
use crate::extract::Body;
use crate::paging::Listing;

pub const ROUTES: Group = group!(
    list_watchlists,
    get_watchlist,
    put_watchlist,
    delete_watchlist,
    add_watchlist_items,
    fetch_watchlist,
    get_time_to_index
);

/// List a site's watchlists, by name
#[utoipa::path(
    get,
    path = "/v1/sites/{site}/watchlists",
    params(("site" = String, Path), Paging),
    responses((status = OK, body = List<Watchlist>)),
)]
async fn list_watchlists(OnSite(site): OnSite, listing: Listing) -> Result<Json<List<Watchlist>>> {
    Ok(listing.reply(watchlists::list(&site, &listing.page).await?))
}

/// Read how a watchlist stands
///
/// `urls?watchlist=NAME` lists its URLs.
#[utoipa::path(
    get,
    path = "/v1/sites/{site}/watchlists/{name}",
    params(("site" = String, Path), ("name" = String, Path)),
    responses((status = OK, body = Watchlist)),
)]
async fn get_watchlist(OnSite(site): OnSite, Name(name): Name) -> Result<Json<Watchlist>> {
    Ok(Json(watchlists::get(&site, &name).await?))
}

/// Make a watchlist, or replace the one of that name
#[utoipa::path(
    put,
    path = "/v1/sites/{site}/watchlists/{name}",
    params(("site" = String, Path), ("name" = String, Path)),
    request_body = WatchlistRequest,
    responses((status = OK, body = Watchlist)),
)]
async fn put_watchlist(
    OnSite(site): OnSite,
    Name(name): Name,
    Body(request): Body<WatchlistRequest>,
) -> Result<Json<Watchlist>> {
    Ok(Json(watchlists::put(&site, &name, request).await?))
}

/// Remove a watchlist
#[utoipa::path(
    delete,
    path = "/v1/sites/{site}/watchlists/{name}",
    params(("site" = String, Path), ("name" = String, Path)),
    responses((status = NO_CONTENT)),
)]
async fn delete_watchlist(OnSite(site): OnSite, Name(name): Name) -> Result<StatusCode> {
    watchlists::remove(&site, &name).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Add URLs to a watchlist
#[utoipa::path(
    post,
    path = "/v1/sites/{site}/watchlists/{name}/items",
    params(("site" = String, Path), ("name" = String, Path)),
    request_body = MoreItems,
    responses((status = OK, body = Watchlist)),
)]
async fn add_watchlist_items(
    OnSite(site): OnSite,
    Name(name): Name,
    Body(more): Body<MoreItems>,
) -> Result<Json<Watchlist>> {
    Ok(Json(watchlists::add_items(&site, &name, more).await?))
}

/// Fetch a watchlist's new and faulty pages from the live site now
///
/// It takes up to eight seconds, and leaves the rest to the next live check.
#[utoipa::path(
    post,
    path = "/v1/sites/{site}/watchlists/{name}/fetch",
    params(("site" = String, Path), ("name" = String, Path)),
    responses((status = OK, body = Watchlist)),
)]
async fn fetch_watchlist(OnSite(site): OnSite, Name(name): Name) -> Result<Json<Watchlist>> {
    Ok(Json(watchlists::fetch(&site, &name).await?))
}

/// Read how many hours new pages take to be indexed
#[utoipa::path(
    get,
    path = "/v1/sites/{site}/time-to-index",
    params(("site" = String, Path), TimingQuery, Paging),
    responses((status = OK, body = TimeToIndexList)),
)]
async fn get_time_to_index(
    OnSite(site): OnSite,
    listing: Listing<TimingQuery>,
) -> Result<Json<TimeToIndexList>> {
    let by = listing.filter.by;
    let Json(List { items, next_cursor }) =
        listing.reply(time_to_index::list(&site, by, &listing.page).await?);
    let mut holdout = None;
    if by == TimingKey::Submitted {
        holdout = time_to_index::holdout(&site).await?;
    }
    Ok(Json(TimeToIndexList {
        items,
        next_cursor,
        holdout,
    }))
}
