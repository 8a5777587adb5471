//! The REST API and the dashboard, as one router for a socket, for API Gateway and for the command itself.
//!
//! Internal to indexwatch: this API may change in any release. The routes may not.

mod api;
mod auth;
mod dashboard;
mod error;
mod extract;
mod paging;

use axum::Router;
use axum::http::{HeaderValue, StatusCode};
use axum::response::Response;
use indexwatch_service::Service;

pub use api::openapi;
use error::ApiError;

/// Starts the slow part of [`router`] on another thread, for a host that has its own setting up to do first.
pub fn prepare_router() {
    std::thread::spawn(|| std::sync::LazyLock::force(&api::ROUTES));
}

pub fn router(service: Service) -> Router {
    api::router(&service)
        .merge(dashboard::router(&service))
        .fallback(async || {
            ApiError::new(
                StatusCode::NOT_FOUND,
                "there is no such route; /openapi.json lists them",
            )
        })
        .layer(axum::middleware::map_response(harden))
        .with_state(service)
}

async fn harden(mut response: Response) -> Response {
    const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
        form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
    let headers = [
        ("content-security-policy", POLICY),
        ("x-content-type-options", "nosniff"),
        ("referrer-policy", "same-origin"),
        ("cache-control", "no-store"),
    ];
    for (name, value) in headers {
        response
            .headers_mut()
            .entry(name)
            .or_insert(HeaderValue::from_static(value));
    }
    response
}
