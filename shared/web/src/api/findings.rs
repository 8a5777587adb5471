//! Findings.

use axum::Json;
use indexwatch_api::findings::{Finding, FindingFilter, FindingPatch};
use indexwatch_api::paging::{List, Paging};
use indexwatch_api::watchlists::Watchlist;
use indexwatch_service::{findings, watchlists};

use super::group::{Group, group};
use crate::auth::{Name, OnSite};
use crate::error::Result;
use crate::extract::Body;
use crate::paging::Listing;

pub const ROUTES: Group = group!(list_findings, get_finding, patch_finding, fix_finding);

/// List what is wrong with a site's pages, costliest first
#[utoipa::path(
    get,
    path = "/v1/sites/{site}/findings",
    params(("site" = String, Path), FindingFilter, Paging),
    responses((status = OK, body = List<Finding>)),
)]
async fn list_findings(
    OnSite(site): OnSite,
    listing: Listing<FindingFilter>,
) -> Result<Json<List<Finding>>> {
    Ok(listing.reply(findings::list(&site, listing.filter, &listing.page).await?))
}

/// Read one finding
#[utoipa::path(
    get,
    path = "/v1/sites/{site}/findings/{id}",
    params(("site" = String, Path), ("id" = String, Path)),
    responses((status = OK, body = Finding)),
)]
async fn get_finding(OnSite(site): OnSite, Name(id): Name) -> Result<Json<Finding>> {
    Ok(Json(findings::get(&site, &id).await?))
}

/// Accept a finding as intended, or open it again
#[utoipa::path(
    patch,
    path = "/v1/sites/{site}/findings/{id}",
    params(("site" = String, Path), ("id" = String, Path)),
    request_body = FindingPatch,
    responses((status = OK, body = Finding)),
)]
async fn patch_finding(
    OnSite(site): OnSite,
    Name(id): Name,
    Body(patch): Body<FindingPatch>,
) -> Result<Json<Finding>> {
    Ok(Json(findings::change(&site, &id, patch).await?))
}

/// Say that a finding is fixed
///
/// Its pages go on a watchlist, and the costliest are fetched at once. The list's `summary` says whether the fix took.
#[utoipa::path(
    post,
    path = "/v1/sites/{site}/findings/{id}/fix",
    params(("site" = String, Path), ("id" = String, Path)),
    responses((status = OK, body = Watchlist)),
)]
async fn fix_finding(OnSite(site): OnSite, Name(id): Name) -> Result<Json<Watchlist>> {
    Ok(Json(watchlists::fix(&site, &id).await?))
}
