//! The REST API and the dashboard, as one router for a socket, for API Gateway and for the command itself.
//!
//! Internal to indexwatch: this API may change in any release. The routes may not.

mod api;
mod caller;
mod dashboard;
mod error;
mod extract;
mod paging;
mod redact;
mod signer;

use std::sync::Arc;

use axum::Router;
use axum::http::{HeaderValue, StatusCode};
use axum::response::Response;
use chrono::TimeDelta;
use indexwatch_jobs::{AdminToken, Context, Services};

pub use api::openapi;
use error::ApiError;

#[derive(Clone)]
pub struct App {
    pub services: Arc<Services>,
    pub admin_token: Arc<dyn AdminToken>,
    /// How long one request may take.
    pub request_time: TimeDelta,
}

impl App {
    fn context(&self) -> Context {
        Context::new(self.services.clone(), self.request_time)
    }
}

/// Starts the slow part of [`router`] on another thread, for a host that has its own setting up to do first.
pub fn prepare_router() {
    std::thread::spawn(|| std::sync::LazyLock::force(&api::ROUTES));
}

pub fn router(app: App) -> Router {
    api::router(&app)
        .merge(dashboard::router(&app))
        .fallback(async || {
            ApiError::new(
                StatusCode::NOT_FOUND,
                "there is no such route; /openapi.json lists them",
            )
        })
        .layer(axum::middleware::map_response(harden))
        .with_state(app)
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
