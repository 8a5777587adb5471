//! The publish-to-index pipeline.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use indexwatch_api::paging::{CountedList, Paging};
use indexwatch_api::publish::{
    Dismissal, Done, FollowedFilter, FollowedPage, Lowered, NewPublishRun, PublishPreview,
    PublishRun, RequestQueue, Undo, Week,
};
use indexwatch_service::publish;

use super::group::{Group, group};
use crate::auth::{Name, OnSite};
use crate::error::Result;
use crate::extract::Body;
use crate::paging::Listing;

pub const ROUTES: Group = group!(
    start_publish,
    get_publish,
    get_request_queue,
    mark_requested,
    undo_requested,
    preview_publish,
    list_published_pages,
    dismiss_published_pages,
    get_cadence,
    lower_cadence,
    get_changelog
);

/// Run the pipeline now
///
/// Poll the `Location` until `state` is `done`.
#[utoipa::path(
    post,
    path = "/v1/sites/{site}/publish",
    params(("site" = String, Path)),
    request_body = NewPublishRun,
    responses(
        (status = ACCEPTED, body = PublishRun),
        (status = OK, description = "A dry run", body = PublishRun),
    ),
)]
async fn start_publish(OnSite(site): OnSite, Body(new): Body<NewPublishRun>) -> Result<Response> {
    if new.dry_run {
        return Ok(Json(publish::dry_run(&site).await?).into_response());
    }
    let run = publish::start(&site).await?;
    let location = format!("/v1/sites/{}/publish/{}", site.id(), run.id);
    Ok((StatusCode::ACCEPTED, [("location", location)], Json(run)).into_response())
}

/// Read a run of the pipeline
#[utoipa::path(
    get,
    path = "/v1/sites/{site}/publish/{id}",
    params(("site" = String, Path), ("id" = String, Path)),
    responses((status = OK, body = PublishRun)),
)]
async fn get_publish(OnSite(site): OnSite, Name(id): Name) -> Result<Json<PublishRun>> {
    Ok(Json(publish::get(&site, &id).await?))
}

/// Read the latest Request-indexing list
#[utoipa::path(
    get,
    path = "/v1/sites/{site}/request-queue",
    params(("site" = String, Path)),
    responses((status = OK, body = RequestQueue)),
)]
async fn get_request_queue(OnSite(site): OnSite) -> Result<Json<RequestQueue>> {
    Ok(Json(publish::request_queue(&site).await?))
}

/// Mark the list as requested
#[utoipa::path(
    post,
    path = "/v1/sites/{site}/request-queue/done",
    params(("site" = String, Path)),
    request_body = Done,
    responses((status = OK, body = RequestQueue)),
)]
async fn mark_requested(
    OnSite(site): OnSite,
    Body(done): Body<Done>,
) -> Result<Json<RequestQueue>> {
    Ok(Json(publish::mark_requested(&site, done).await?))
}

/// Take back marks of the list
#[utoipa::path(
    post,
    path = "/v1/sites/{site}/request-queue/undo",
    params(("site" = String, Path)),
    request_body = Undo,
    responses((status = OK, body = RequestQueue)),
)]
async fn undo_requested(
    OnSite(site): OnSite,
    Body(undo): Body<Undo>,
) -> Result<Json<RequestQueue>> {
    Ok(Json(publish::undo_requested(&site, undo).await?))
}

/// Try the settings on the last five merged pull requests
///
/// It writes nothing, and uses none of them up.
#[utoipa::path(
    get,
    path = "/v1/sites/{site}/publish-preview",
    params(("site" = String, Path)),
    responses((status = OK, body = PublishPreview)),
)]
async fn preview_publish(OnSite(site): OnSite) -> Result<Json<PublishPreview>> {
    Ok(Json(publish::preview(&site).await?))
}

/// List the pages that the pipeline follows, stuck ones first
#[utoipa::path(
    get,
    path = "/v1/sites/{site}/published-pages",
    params(("site" = String, Path), FollowedFilter, Paging),
    responses((status = OK, body = CountedList<FollowedPage>)),
)]
async fn list_published_pages(
    OnSite(site): OnSite,
    listing: Listing<FollowedFilter>,
) -> Result<Json<CountedList<FollowedPage>>> {
    let page = publish::pages(&site, &listing.filter, &listing.page).await?;
    Ok(listing.counted_reply(page))
}

/// Take pages out of view, or bring them back
#[utoipa::path(
    post,
    path = "/v1/sites/{site}/published-pages/dismiss",
    params(("site" = String, Path)),
    request_body = Dismissal,
    responses((status = NO_CONTENT)),
)]
async fn dismiss_published_pages(
    OnSite(site): OnSite,
    Body(dismissal): Body<Dismissal>,
) -> Result<StatusCode> {
    publish::dismiss(&site, dismissal).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Read this week's counts and limits
#[utoipa::path(
    get,
    path = "/v1/sites/{site}/cadence",
    params(("site" = String, Path)),
    responses((status = OK, body = Week)),
)]
async fn get_cadence(OnSite(site): OnSite) -> Result<Json<Week>> {
    Ok(Json(publish::week(&site).await?))
}

/// Lower limits for this week alone
#[utoipa::path(
    put,
    path = "/v1/sites/{site}/cadence",
    params(("site" = String, Path)),
    request_body = Lowered,
    responses((status = OK, body = Week)),
)]
async fn lower_cadence(OnSite(site): OnSite, Body(lowered): Body<Lowered>) -> Result<Json<Week>> {
    Ok(Json(publish::lower_limits(&site, lowered).await?))
}

/// Read the changelog, newest day first
///
/// Pages are chained by `Link: rel="next"`.
#[utoipa::path(
    get,
    path = "/v1/sites/{site}/changelog.md",
    params(("site" = String, Path), ("cursor" = Option<String>, Query)),
    responses((status = OK, body = String, content_type = "text/markdown")),
)]
pub async fn get_changelog(OnSite(site): OnSite, listing: Listing) -> Result<Response> {
    let page = publish::changelog(&site, listing.page.after.clone()).await?;
    let headers = [("content-type", "text/markdown; charset=utf-8")];
    Ok((headers, listing.link_header(page.next), page.text).into_response())
}
