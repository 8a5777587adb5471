//! Reports to clients.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use indexwatch_api::paging::{List, Paging};
use indexwatch_api::reports::{ClientReport, ReportFile, ReportPeriod};
use indexwatch_service::reports;

use super::group::{Group, group};
use crate::auth::{Name, OnSite};
use crate::error::Result;
use crate::extract::{Body, Query};
use crate::paging::Listing;

/// A report carries its own styles. A restored one could hold anything, so it gets no script and no origin.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; sandbox allow-modals";

pub const ROUTES: Group = group!(
    list_reports,
    create_report,
    get_report,
    delete_report,
    get_report_file,
    preview_report
);

pub fn serve(file: ReportFile) -> Response {
    let headers = [
        ("content-security-policy", POLICY.to_owned()),
        (
            "content-disposition",
            format!("inline; filename=\"{}\"", file.name),
        ),
    ];
    (headers, Html(file.html)).into_response()
}

/// List a site's stored reports, the latest period first
#[utoipa::path(
    get,
    path = "/v1/sites/{site}/reports",
    params(("site" = String, Path), Paging),
    responses((status = OK, body = List<ClientReport>)),
)]
async fn list_reports(OnSite(site): OnSite, listing: Listing) -> Result<Json<List<ClientReport>>> {
    Ok(listing.reply(reports::list(&site, &listing.page).await?))
}

/// Store a report for a period, with its figures frozen
#[utoipa::path(
    post,
    path = "/v1/sites/{site}/reports",
    params(("site" = String, Path)),
    request_body = ReportPeriod,
    responses((status = CREATED, body = ClientReport)),
)]
async fn create_report(
    OnSite(site): OnSite,
    Body(period): Body<ReportPeriod>,
) -> Result<(StatusCode, Json<ClientReport>)> {
    Ok((
        StatusCode::CREATED,
        Json(reports::create(&site, &period).await?),
    ))
}

/// Read a stored report's figures
#[utoipa::path(
    get,
    path = "/v1/sites/{site}/reports/{id}",
    params(("site" = String, Path), ("id" = String, Path)),
    responses((status = OK, body = ClientReport)),
)]
async fn get_report(OnSite(site): OnSite, Name(id): Name) -> Result<Json<ClientReport>> {
    Ok(Json(reports::get(&site, &id).await?))
}

/// Delete a report, and its share links
#[utoipa::path(
    delete,
    path = "/v1/sites/{site}/reports/{id}",
    params(("site" = String, Path), ("id" = String, Path)),
    responses((status = NO_CONTENT)),
)]
async fn delete_report(OnSite(site): OnSite, Name(id): Name) -> Result<StatusCode> {
    reports::delete(&site, &id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Read a stored report as one self-contained file
#[utoipa::path(
    get,
    path = "/v1/sites/{site}/reports/{id}/report.html",
    params(("site" = String, Path), ("id" = String, Path)),
    responses((status = OK, body = String, content_type = "text/html")),
)]
pub async fn get_report_file(OnSite(site): OnSite, Name(id): Name) -> Result<Response> {
    Ok(serve(reports::file(&site, &id).await?))
}

/// Draw up a report without storing it
#[utoipa::path(
    get,
    path = "/v1/sites/{site}/report.html",
    params(("site" = String, Path), ReportPeriod),
    responses((status = OK, body = String, content_type = "text/html")),
)]
pub async fn preview_report(
    OnSite(site): OnSite,
    Query(period): Query<ReportPeriod>,
) -> Result<Response> {
    Ok(serve(reports::preview(&site, &period).await?))
}
