//! The REST API, the dashboard, share links and MCP, as one router for a socket, for API Gateway and for the command itself.
//!
//! Internal to indexwatch: this API may change in any release. The routes may not.

mod api;
mod auth;
mod dashboard;
mod error;
mod extract;
mod mcp;
mod paging;
mod shared;

use axum::Router;
use axum::http::{HeaderMap, HeaderValue, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use indexwatch_service::Service;

pub use api::openapi;
use error::ApiError;
pub use mcp::{mcp_description, mcp_tool_list};

pub fn router(service: Service) -> Router {
    api::router(&service)
        .merge(dashboard::router(&service))
        .merge(shared::router())
        .merge(mcp::router())
        .fallback(not_found)
        .layer(axum::middleware::map_response(harden))
        .with_state(service)
}

/// A person in a browser gets a page, and a program a problem document.
async fn not_found(uri: Uri, headers: HeaderMap) -> Response {
    let accepted = headers.get("accept").and_then(|value| value.to_str().ok());
    if accepted.is_some_and(|types| types.contains("text/html")) && !uri.path().starts_with("/v1/")
    {
        return dashboard::no_such_page();
    }
    let detail = "there is no such route; /openapi.json lists them";
    ApiError::new(StatusCode::NOT_FOUND, detail).into_response()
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
