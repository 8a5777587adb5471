//! The REST routes. Their OpenAPI description is generated from the handlers.

mod access;
mod activity;
mod backup;
mod findings;
mod group;
mod notes;
mod publish;
pub mod reports;
mod segments;
mod shares;
mod sites;
mod urls;
mod watchlists;

use axum::http::StatusCode;
use axum::routing::get;
use axum::{Json, Router, middleware};
use indexwatch_api::error::ProblemDocument;
use indexwatch_service::Service;
use serde_json::json;
use utoipa::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{Content, Ref, ResponseBuilder};

use crate::auth::require_bearer;
use crate::error::ApiError;
use group::Group;
pub use publish::get_changelog;
pub use urls::{csv_headers, csv_page};

#[derive(OpenApi)]
#[openapi(
    info(title = "indexwatch", version = "1", description = "Which pages Google has indexed, which it dropped, and why."),
    security(("token" = [])),
    components(schemas(ProblemDocument))
)]
struct Description;

const GROUPS: &[Group] = &[
    access::ROUTES,
    sites::ROUTES,
    urls::ROUTES,
    segments::ROUTES,
    findings::ROUTES,
    watchlists::ROUTES,
    activity::ROUTES,
    notes::ROUTES,
    reports::ROUTES,
    shares::ROUTES,
    publish::ROUTES,
    backup::ROUTES,
];

pub fn openapi() -> utoipa::openapi::OpenApi {
    let mut description = Description::openapi();
    for group in GROUPS {
        description.merge((group.describe)());
    }
    description
        .components
        .get_or_insert_default()
        .add_security_scheme(
            "token",
            SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)),
        );
    let problem = Content::new(Some(Ref::from_schema_name("ProblemDocument")));
    let problem = ResponseBuilder::new()
        .description("An error")
        .content("application/problem+json", problem)
        .build();
    for path in description.paths.paths.values_mut() {
        for operation in [
            &mut path.get,
            &mut path.put,
            &mut path.post,
            &mut path.patch,
            &mut path.delete,
        ]
        .into_iter()
        .flatten()
        {
            operation.tags = None;
            operation
                .responses
                .responses
                .insert("default".into(), problem.clone().into());
        }
    }
    description
}

pub fn router(service: &Service) -> Router<Service> {
    let mut router = Router::new();
    for group in GROUPS {
        router = (group.add_to)(router);
    }
    router
        .method_not_allowed_fallback(async || {
            ApiError::new(
                StatusCode::METHOD_NOT_ALLOWED,
                "this route does not take that method; /openapi.json lists them",
            )
        })
        .route_layer(middleware::from_fn_with_state(
            service.clone(),
            require_bearer,
        ))
        .route("/healthz", get(async || Json(json!({"status": "ok"}))))
        .route("/openapi.json", get(async || Json(openapi())))
}
