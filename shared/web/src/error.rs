//! Errors as RFC 9457 problem documents.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{AppendHeaders, IntoResponse, Response};
use indexwatch_core::text::clip;
use indexwatch_jobs::manage::Refusal;
use serde::Serialize;
use utoipa::ToSchema;

pub type Result<T> = std::result::Result<T, ApiError>;

#[derive(Clone, Debug)]
pub struct ApiError {
    pub status: StatusCode,
    pub detail: String,
}

#[derive(Serialize, ToSchema)]
pub struct ProblemDocument {
    r#type: &'static str,
    title: &'static str,
    status: u16,
    /// The cause and the next step.
    detail: String,
}

impl ApiError {
    pub fn new(status: StatusCode, detail: impl AsRef<str>) -> Self {
        Self {
            status,
            detail: clip(detail.as_ref(), 1000),
        }
    }

    pub fn invalid(detail: impl AsRef<str>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, detail)
    }
}

impl From<Refusal> for ApiError {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Invalid(detail) => Self::invalid(detail),
            Refusal::NotFound(detail) => Self::new(StatusCode::NOT_FOUND, detail),
            Refusal::Conflict(detail) => Self::new(StatusCode::CONFLICT, detail),
            Refusal::Upstream(detail) => Self::new(StatusCode::BAD_GATEWAY, detail),
            Refusal::Internal(error) => error.into(),
        }
    }
}

impl From<anyhow::Error> for ApiError {
    fn from(error: anyhow::Error) -> Self {
        tracing::error!("{error:#}");
        match error.downcast_ref::<indexwatch_store::Error>() {
            Some(error) => Self::new(StatusCode::SERVICE_UNAVAILABLE, error.to_string()),
            None => Self::new(
                StatusCode::INTERNAL_SERVER_ERROR,
                "the request failed on our side; the log has the cause",
            ),
        }
    }
}

impl From<indexwatch_store::Error> for ApiError {
    fn from(error: indexwatch_store::Error) -> Self {
        anyhow::Error::from(error).into()
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let title = self.status.canonical_reason().unwrap_or_default();
        let document = ProblemDocument {
            r#type: "about:blank",
            title,
            status: self.status.as_u16(),
            detail: self.detail.clone(),
        };
        let challenge =
            (self.status == StatusCode::UNAUTHORIZED).then_some(("www-authenticate", "Bearer"));
        // The dashboard shows the error as a page instead.
        (
            self.status,
            [("content-type", "application/problem+json")],
            AppendHeaders(challenge),
            axum::Extension(self),
            Json(document),
        )
            .into_response()
    }
}
