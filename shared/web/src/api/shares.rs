//! Making and revoking share links.

use axum::Json;
use axum::http::StatusCode;
use indexwatch_api::paging::{List, Paging};
use indexwatch_api::shares::{NewShare, Share};
use indexwatch_service::shares;

use super::group::{Group, group};
use crate::auth::{Name, OnSite};
use crate::error::Result;
use crate::extract::Body;
use crate::paging::Listing;

pub const ROUTES: Group = group!(list_shares, create_share, revoke_share);

/// List a site's share links, without their paths
#[utoipa::path(
    get,
    path = "/v1/sites/{site}/shares",
    params(("site" = String, Path), Paging),
    responses((status = OK, body = List<Share>)),
)]
async fn list_shares(OnSite(site): OnSite, listing: Listing) -> Result<Json<List<Share>>> {
    Ok(listing.reply(shares::list(&site, &listing.page).await?))
}

/// Make a link to one report, or to one list as CSV
#[utoipa::path(
    post,
    path = "/v1/sites/{site}/shares",
    params(("site" = String, Path)),
    request_body = NewShare,
    responses((status = CREATED, body = Share)),
)]
async fn create_share(
    OnSite(site): OnSite,
    Body(new): Body<NewShare>,
) -> Result<(StatusCode, Json<Share>)> {
    Ok((StatusCode::CREATED, Json(shares::create(&site, new).await?)))
}

/// Revoke a link
#[utoipa::path(
    delete,
    path = "/v1/sites/{site}/shares/{name}",
    params(("site" = String, Path), ("name" = String, Path)),
    responses((status = NO_CONTENT)),
)]
async fn revoke_share(OnSite(site): OnSite, Name(name): Name) -> Result<StatusCode> {
    shares::revoke(&site, &name).await?;
    Ok(StatusCode::NO_CONTENT)
}
