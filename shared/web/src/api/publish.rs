//! The publish-to-index pipeline.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use indexwatch_core::publish::cadence::{Lowered, Week};
use indexwatch_jobs::publish::requests::{self, RequestQueue};
use indexwatch_jobs::publish::{self, log};
use indexwatch_store::items::PublishRun;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::App;
use crate::caller::{Name, Visit};
use crate::error::Result;
use crate::extract::Body;
use crate::paging::Listing;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(start_publish))
        .routes(routes!(get_publish))
        .routes(routes!(get_request_queue))
        .routes(routes!(mark_requested))
        .routes(routes!(get_cadence, lower_cadence))
        .routes(routes!(get_changelog))
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
struct NewPublishRun {
    /// Answer at once with what a run would report, and write and send nothing.
    dry_run: bool,
}

/// Run the pipeline now
///
/// Poll the `Location` until `state` is `done`.
#[utoipa::path(post, path = "/v1/sites/{site}/publish", params(("site" = String, Path)), request_body = NewPublishRun, responses((status = ACCEPTED, body = PublishRun), (status = OK, description = "A dry run", body = PublishRun)))]
async fn start_publish(
    Visit { context, site, .. }: Visit,
    Body(new): Body<NewPublishRun>,
) -> Result<Response> {
    if new.dry_run {
        return Ok(Json(publish::dry_run(&context, &site).await?).into_response());
    }
    let run = publish::start(&context, &site).await?;
    Ok((
        StatusCode::ACCEPTED,
        [(
            "location",
            format!("/v1/sites/{}/publish/{}", site.id(), run.id),
        )],
        Json(run),
    )
        .into_response())
}

/// Read a run of the pipeline
#[utoipa::path(get, path = "/v1/sites/{site}/publish/{id}", params(("site" = String, Path), ("id" = String, Path)), responses((status = OK, body = PublishRun)))]
async fn get_publish(visit: Visit, Name(id): Name) -> Result<Json<PublishRun>> {
    visit.caller.require_admin()?;
    Ok(Json(publish::get(&visit.context, &visit.site, &id).await?))
}

/// Read the latest Request-indexing list
#[utoipa::path(get, path = "/v1/sites/{site}/request-queue", params(("site" = String, Path)), responses((status = OK, body = RequestQueue)))]
async fn get_request_queue(visit: Visit) -> Result<Json<RequestQueue>> {
    Ok(Json(requests::current(&visit.context, &visit.site).await?))
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
struct Done {
    /// The whole list, unless given.
    urls: Vec<String>,
    /// These stay on the list.
    failed: Vec<String>,
    /// For the changelog; the owner's name by default.
    by: Option<String>,
}

/// Mark the list as requested
#[utoipa::path(post, path = "/v1/sites/{site}/request-queue/done", params(("site" = String, Path)), request_body = Done, responses((status = OK, body = RequestQueue)))]
async fn mark_requested(visit: Visit, Body(done): Body<Done>) -> Result<Json<RequestQueue>> {
    Ok(Json(
        requests::done(
            &visit.context,
            &visit.site,
            &done.urls,
            &done.failed,
            done.by.as_deref(),
        )
        .await?,
    ))
}

/// Read this week's counts and limits
#[utoipa::path(get, path = "/v1/sites/{site}/cadence", params(("site" = String, Path)), responses((status = OK, body = Week)))]
async fn get_cadence(visit: Visit) -> Result<Json<Week>> {
    visit.caller.require_admin()?;
    Ok(Json(log::week(&visit.context, &visit.site, &[]).await?))
}

/// Lower limits for this week alone
#[utoipa::path(put, path = "/v1/sites/{site}/cadence", params(("site" = String, Path)), request_body = Lowered, responses((status = OK, body = Week)))]
async fn lower_cadence(visit: Visit, Body(lowered): Body<Lowered>) -> Result<Json<Week>> {
    Ok(Json(
        log::lower_limits(&visit.context, &visit.site, lowered).await?,
    ))
}

/// Read the changelog, newest day first
///
/// Pages are chained by `Link: rel="next"`.
#[utoipa::path(get, path = "/v1/sites/{site}/changelog.md", params(("site" = String, Path), ("cursor" = Option<String>, Query)), responses((status = OK, body = String, content_type = "text/markdown")))]
pub async fn get_changelog(visit: Visit, listing: Listing) -> Result<Response> {
    let (text, next) = log::changelog(&visit.context, &visit.site, listing.after.clone()).await?;
    Ok((
        [("content-type", "text/markdown; charset=utf-8")],
        listing.link_header(next),
        text,
    )
        .into_response())
}
