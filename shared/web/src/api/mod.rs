//! The REST routes. Their OpenAPI description is generated from the handlers.

mod access;
mod activity;
mod backup;
mod findings;
mod notes;
mod publish;
pub mod reports;
mod segments;
mod shares;
mod sites;
mod urls;
mod watchlists;

use crate::auth::require_bearer;
use std::sync::LazyLock;

use axum::http::StatusCode;
use axum::routing::get;
use axum::{Json, Router, middleware};
use indexwatch_api::error::ProblemDocument;
use indexwatch_service::Service;
use serde_json::json;
use utoipa::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{Content, Ref, ResponseBuilder};
use utoipa_axum::router::OpenApiRouter;

use crate::error::ApiError;
pub use publish::get_changelog;
pub use urls::csv_page;

#[derive(OpenApi)]
#[openapi(
    info(title = "indexwatch", version = "1", description = "Which pages Google has indexed, which it dropped, and why."),
    security(("token" = [])),
    components(schemas(ProblemDocument))
)]
struct Description;

fn routes() -> OpenApiRouter<Service> {
    let groups = [
        access::routes(),
        sites::routes(),
        urls::routes(),
        segments::routes(),
        findings::routes(),
        watchlists::routes(),
        activity::routes(),
        notes::routes(),
        reports::routes(),
        shares::routes(),
        publish::routes(),
        backup::routes(),
    ];
    groups.into_iter().fold(
        OpenApiRouter::with_openapi(Description::openapi()),
        OpenApiRouter::merge,
    )
}

pub fn openapi() -> utoipa::openapi::OpenApi {
    let mut description = routes().into_openapi();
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
            operation
                .responses
                .responses
                .insert("default".into(), problem.clone().into());
        }
    }
    description
}

/// Describing the routes takes as long as half of a function's cold start.
pub static ROUTES: LazyLock<Router<Service>> = LazyLock::new(|| routes().into());

pub fn router(service: &Service) -> Router<Service> {
    ROUTES
        .clone()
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
