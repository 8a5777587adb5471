//! Sites: their settings, totals and health.

use axum::Json;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use indexwatch_api::alerts::AlertTest;
use indexwatch_api::doctor::Diagnosis;
use indexwatch_api::paging::{List, Paging};
use indexwatch_api::segments::SnapshotFilter;
use indexwatch_api::settings::Settings;
use indexwatch_api::sites::{ImportDefaults, ImportReport, SiteView};
use indexwatch_api::stats::{SitemapOptions, SitemapView, Snapshot, Stats};
use indexwatch_service::{alerts, doctor, sites, stats};
use serde_json::{Value, json};

use super::group::{Group, group};
use crate::auth::{Caller, OnSite};
use crate::error::Result;
use crate::extract::{Body, Query, Raw};
use crate::paging::Listing;

pub const ROUTES: Group = group!(
    list_sites,
    create_site,
    import_sites,
    get_site,
    patch_site,
    delete_site,
    get_stats,
    list_sitemaps,
    list_snapshots,
    run_doctor,
    test_alerts
);

/// List sites
#[utoipa::path(
    get,
    path = "/v1/sites",
    params(Paging),
    responses((status = OK, body = List<SiteView>)),
)]
async fn list_sites(Caller(actor): Caller, listing: Listing) -> Result<Json<List<SiteView>>> {
    Ok(listing.reply(sites::list(&actor, &listing.page).await?))
}

/// Store a site
///
/// Nothing is fetched until the next tick or run.
#[utoipa::path(
    post,
    path = "/v1/sites",
    request_body = Settings,
    responses((status = CREATED, body = SiteView)),
)]
async fn create_site(Caller(actor): Caller, Body(body): Body<Value>) -> Result<impl IntoResponse> {
    let site = sites::create(&actor, body).await?;
    let location = format!("/v1/sites/{}", site.id());
    Ok((StatusCode::CREATED, [("location", location)], Json(site)))
}

/// Add the sites in a CSV file with a `url` column
#[utoipa::path(
    post,
    path = "/v1/site-imports",
    params(ImportDefaults),
    request_body(content = String, content_type = "text/csv"),
    responses((status = OK, body = ImportReport)),
)]
async fn import_sites(
    Caller(actor): Caller,
    Query(defaults): Query<ImportDefaults>,
    Raw(csv): Raw,
) -> Result<Json<ImportReport>> {
    Ok(Json(
        sites::import(&actor, &csv, defaults.credential.as_deref()).await?,
    ))
}

/// Read a site's settings
#[utoipa::path(
    get,
    path = "/v1/sites/{site}",
    params(("site" = String, Path)),
    responses((status = OK, body = SiteView)),
)]
async fn get_site(OnSite(site): OnSite) -> Json<SiteView> {
    Json(sites::get(&site))
}

/// Change a site's settings with a JSON merge patch
#[utoipa::path(
    patch,
    path = "/v1/sites/{site}",
    params(("site" = String, Path)),
    request_body = Object,
    responses((status = OK, body = SiteView)),
)]
async fn patch_site(OnSite(site): OnSite, Body(patch): Body<Value>) -> Result<Json<SiteView>> {
    Ok(Json(sites::patch(&site, patch).await?))
}

/// Delete a site
///
/// Its data goes over the next ticks or runs.
#[utoipa::path(
    delete,
    path = "/v1/sites/{site}",
    params(("site" = String, Path)),
    responses((status = ACCEPTED, body = Object)),
)]
async fn delete_site(OnSite(site): OnSite) -> Result<(StatusCode, Json<Value>)> {
    sites::delete(&site).await?;
    Ok((
        StatusCode::ACCEPTED,
        Json(json!({"id": site.id(), "deleted": true})),
    ))
}

/// Read a site's totals, quota and problems
#[utoipa::path(
    get,
    path = "/v1/sites/{site}/stats",
    params(("site" = String, Path)),
    responses((status = OK, body = Stats)),
)]
async fn get_stats(OnSite(site): OnSite) -> Result<Json<Stats>> {
    Ok(Json(stats::get(&site).await?))
}

/// List a site's sitemap files
#[utoipa::path(
    get,
    path = "/v1/sites/{site}/sitemaps",
    params(("site" = String, Path), SitemapOptions, Paging),
    responses((status = OK, body = List<SitemapView>)),
)]
async fn list_sitemaps(
    OnSite(site): OnSite,
    listing: Listing<SitemapOptions>,
) -> Result<Json<List<SitemapView>>> {
    Ok(listing.reply(stats::sitemaps(&site, listing.filter.counts, &listing.page).await?))
}

/// List a site's daily totals, newest first
#[utoipa::path(
    get,
    path = "/v1/sites/{site}/snapshots",
    params(("site" = String, Path), SnapshotFilter, Paging),
    responses((status = OK, body = List<Snapshot>)),
)]
async fn list_snapshots(
    OnSite(site): OnSite,
    listing: Listing<SnapshotFilter>,
) -> Result<Json<List<Snapshot>>> {
    Ok(listing.reply(stats::snapshots(&site, &listing.filter, &listing.page).await?))
}

/// Try everything that a site depends on
#[utoipa::path(
    post,
    path = "/v1/sites/{site}/doctor",
    params(("site" = String, Path)),
    responses((status = OK, body = Diagnosis)),
)]
async fn run_doctor(OnSite(site): OnSite) -> Result<Json<Diagnosis>> {
    Ok(Json(doctor::examine(&site).await?))
}

/// Send a marked test message to each of a site's destinations
#[utoipa::path(
    post,
    path = "/v1/sites/{site}/alerts/test",
    params(("site" = String, Path)),
    responses((status = OK, body = List<AlertTest>)),
)]
async fn test_alerts(OnSite(site): OnSite) -> Result<Json<List<AlertTest>>> {
    Ok(Json(List {
        items: alerts::test(&site).await?,
        next_cursor: None,
    }))
}
