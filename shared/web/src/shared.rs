//! What a share link serves. The secret is in the path, so nothing here logs it, and the query is never read.

use axum::Router;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use indexwatch_api::shares::SharedContent;
use indexwatch_service::{Service, shares};

use crate::api::{csv_headers, reports};
use crate::error::ApiError;

pub fn router() -> Router<Service> {
    Router::new().route("/shared/{site}/{secret}", get(serve))
}

async fn serve(
    State(service): State<Service>,
    Path((site, secret)): Path<(String, String)>,
) -> Response {
    let response = match shares::open(&service, &site, &secret)
        .await
        .map_err(ApiError::from)
    {
        Ok(SharedContent::Report(file)) => reports::serve(file),
        Ok(SharedContent::Csv(csv)) => (csv_headers(&site), csv).into_response(),
        Ok(SharedContent::TooLarge(sentence)) => {
            (StatusCode::UNPROCESSABLE_ENTITY, sentence).into_response()
        }
        // The cause is for the operator, who has it in the log.
        Err(error) if error.status.is_server_error() => (
            error.status,
            "This link cannot be served just now. Try again in a minute.",
        )
            .into_response(),
        Err(error) => (error.status, error.detail).into_response(),
    };
    let headers = [
        ("referrer-policy", "no-referrer"),
        ("x-robots-tag", "noindex, nofollow, noarchive"),
    ];
    (headers, response).into_response()
}
