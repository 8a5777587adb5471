//! Runs, manual checks, events, submissions and people's changes.

use axum::Json;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use indexwatch_api::activity::{Change, CheckView, Event, NewCheck, Run, Submission};
use indexwatch_api::log_query::LogQuery;
use indexwatch_api::paging::{List, Paging};
use indexwatch_service::{activity, checks};

use super::group::{Group, group};
use crate::auth::{Name, OnSite};
use crate::error::Result;
use crate::extract::Body;
use crate::paging::{Listing, NoFilter};

pub const ROUTES: Group = group!(
    list_runs,
    start_run,
    get_run,
    start_check,
    get_check,
    list_events,
    list_submissions,
    list_changes
);

/// List runs, newest first
#[utoipa::path(
    get,
    path = "/v1/sites/{site}/runs",
    params(("site" = String, Path), LogQuery, Paging),
    responses((status = OK, body = List<Run>)),
)]
async fn list_runs(OnSite(site): OnSite, listing: Listing<LogQuery>) -> Result<Json<List<Run>>> {
    Ok(listing.reply(activity::runs(&site, &listing.filter, &listing.page).await?))
}

/// Start a pass now
///
/// Poll the `Location` until `state` is `done`.
#[utoipa::path(
    post,
    path = "/v1/sites/{site}/runs",
    params(("site" = String, Path)),
    responses((status = ACCEPTED, body = Run)),
)]
async fn start_run(OnSite(site): OnSite, _: Body<NoFilter>) -> Result<impl IntoResponse> {
    let run = activity::start_run(&site).await?;
    let location = format!("/v1/sites/{}/runs/{}", site.id(), run.id);
    Ok((StatusCode::ACCEPTED, [("location", location)], Json(run)))
}

/// Read a run
#[utoipa::path(
    get,
    path = "/v1/sites/{site}/runs/{id}",
    params(("site" = String, Path), ("id" = String, Path)),
    responses((status = OK, body = Run)),
)]
async fn get_run(OnSite(site): OnSite, Name(id): Name) -> Result<Json<Run>> {
    Ok(Json(activity::run(&site, &id).await?))
}

/// Inspect URLs now, from the manual reserve
///
/// Poll the `Location` until `state` is `done`.
#[utoipa::path(
    post,
    path = "/v1/sites/{site}/checks",
    params(("site" = String, Path)),
    request_body = NewCheck,
    responses((status = ACCEPTED, body = CheckView)),
)]
async fn start_check(OnSite(site): OnSite, Body(new): Body<NewCheck>) -> Result<impl IntoResponse> {
    let check = checks::start(&site, &new.urls).await?;
    let location = format!("/v1/sites/{}/checks/{}", site.id(), check.id);
    Ok((StatusCode::ACCEPTED, [("location", location)], Json(check)))
}

/// Read a manual check
#[utoipa::path(
    get,
    path = "/v1/sites/{site}/checks/{id}",
    params(("site" = String, Path), ("id" = String, Path)),
    responses((status = OK, body = CheckView)),
)]
async fn get_check(OnSite(site): OnSite, Name(id): Name) -> Result<Json<CheckView>> {
    Ok(Json(checks::get(&site, &id).await?))
}

/// List events, newest first
#[utoipa::path(
    get,
    path = "/v1/sites/{site}/events",
    params(("site" = String, Path), LogQuery, Paging),
    responses((status = OK, body = List<Event>)),
)]
async fn list_events(
    OnSite(site): OnSite,
    listing: Listing<LogQuery>,
) -> Result<Json<List<Event>>> {
    Ok(listing.reply(activity::events(&site, &listing.filter, &listing.page).await?))
}

/// List submissions, newest first
#[utoipa::path(
    get,
    path = "/v1/sites/{site}/submissions",
    params(("site" = String, Path), LogQuery, Paging),
    responses((status = OK, body = List<Submission>)),
)]
async fn list_submissions(
    OnSite(site): OnSite,
    listing: Listing<LogQuery>,
) -> Result<Json<List<Submission>>> {
    Ok(listing.reply(activity::submissions(&site, &listing.filter, &listing.page).await?))
}

/// List what people have changed, newest first
#[utoipa::path(
    get,
    path = "/v1/sites/{site}/changes",
    params(("site" = String, Path), LogQuery, Paging),
    responses((status = OK, body = List<Change>)),
)]
async fn list_changes(
    OnSite(site): OnSite,
    listing: Listing<LogQuery>,
) -> Result<Json<List<Change>>> {
    Ok(listing.reply(activity::changes(&site, &listing.filter, &listing.page).await?))
}
