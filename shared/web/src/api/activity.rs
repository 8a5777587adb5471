//! Runs, manual checks, events and submissions.

use axum::Json;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use indexwatch_core::event::Event;
use indexwatch_core::url::submission::Submission;
use indexwatch_jobs::manage::{sites, urls};
use indexwatch_jobs::report::{self, CheckView};
use indexwatch_store::items::Run;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::App;
use crate::caller::{Name, Visit};
use crate::error::Result;
use crate::extract::Body;
use crate::paging::{List, Listing, NoFilter, Paging};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(list_runs, start_run))
        .routes(routes!(get_run))
        .routes(routes!(start_check))
        .routes(routes!(get_check))
        .routes(routes!(list_events))
        .routes(routes!(list_submissions))
}

/// List runs, newest first
#[utoipa::path(get, path = "/v1/sites/{site}/runs", params(("site" = String, Path), Paging), responses((status = OK, body = List<Run>)))]
async fn list_runs(
    Visit { context, site, .. }: Visit,
    listing: Listing,
) -> Result<Json<List<Run>>> {
    Ok(listing.reply_with(
        context
            .store
            .list(&site.keys().runs(), listing.newest_first())
            .await?,
        |run| report::with_step(&site, run),
    ))
}

/// Start a pass now
///
/// Poll the `Location` until `state` is `done`.
#[utoipa::path(post, path = "/v1/sites/{site}/runs", params(("site" = String, Path)), responses((status = ACCEPTED, body = Run)))]
async fn start_run(
    Visit { context, site, .. }: Visit,
    _: Body<NoFilter>,
) -> Result<impl IntoResponse> {
    let run = sites::start_run(&context, &site).await?;
    Ok((
        StatusCode::ACCEPTED,
        [(
            "location",
            format!("/v1/sites/{}/runs/{}", site.id(), run.id),
        )],
        Json(run),
    ))
}

/// Read a run
#[utoipa::path(get, path = "/v1/sites/{site}/runs/{id}", params(("site" = String, Path), ("id" = String, Path)), responses((status = OK, body = Run)))]
async fn get_run(visit: Visit, Name(id): Name) -> Result<Json<Run>> {
    Ok(Json(report::run(&visit.context, &visit.site, &id).await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewCheck {
    /// Up to 100. One that no sitemap lists is added to the site.
    urls: Vec<String>,
}

/// Inspect URLs now, from the manual reserve
///
/// Poll the `Location` until `state` is `done`.
#[utoipa::path(post, path = "/v1/sites/{site}/checks", params(("site" = String, Path)), request_body = NewCheck, responses((status = ACCEPTED, body = CheckView)))]
async fn start_check(
    Visit { context, site, .. }: Visit,
    Body(new): Body<NewCheck>,
) -> Result<impl IntoResponse> {
    let check = report::check_view(
        &context,
        &site,
        urls::request_check(&context, &site, &new.urls).await?,
    )
    .await?;
    Ok((
        StatusCode::ACCEPTED,
        [(
            "location",
            format!("/v1/sites/{}/checks/{}", site.id(), check.id),
        )],
        Json(check),
    ))
}

/// Read a manual check
#[utoipa::path(get, path = "/v1/sites/{site}/checks/{id}", params(("site" = String, Path), ("id" = String, Path)), responses((status = OK, body = CheckView)))]
async fn get_check(visit: Visit, Name(id): Name) -> Result<Json<CheckView>> {
    visit.caller.require_admin()?;
    Ok(Json(report::check(&visit.context, &visit.site, &id).await?))
}

/// List events, newest first
#[utoipa::path(get, path = "/v1/sites/{site}/events", params(("site" = String, Path), Paging), responses((status = OK, body = List<Event>)))]
async fn list_events(
    Visit {
        context,
        caller,
        site,
    }: Visit,
    listing: Listing,
) -> Result<Json<List<Event>>> {
    Ok(listing.reply_with(
        context
            .store
            .list(&site.keys().events(), listing.newest_first())
            .await?,
        |event| caller.event(event),
    ))
}

/// List submissions, newest first
#[utoipa::path(get, path = "/v1/sites/{site}/submissions", params(("site" = String, Path), Paging), responses((status = OK, body = List<Submission>)))]
async fn list_submissions(
    Visit {
        context,
        caller,
        site,
    }: Visit,
    listing: Listing,
) -> Result<Json<List<Submission>>> {
    Ok(listing.reply_with(
        context
            .store
            .list(&site.keys().submissions(), listing.newest_first())
            .await?,
        |it| caller.submission(it),
    ))
}
