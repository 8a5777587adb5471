//! Errors as RFC 9457 problem documents.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{AppendHeaders, IntoResponse, Response};
use indexwatch_api::error::ProblemDocument;
use indexwatch_core::text::clip;
use indexwatch_service::Error;

pub type Result<T> = std::result::Result<T, ApiError>;

#[derive(Clone, Debug)]
pub struct ApiError {
    pub status: StatusCode,
    pub detail: String,
    /// The setting or the form's field at fault.
    pub field: Option<String>,
}

impl ApiError {
    pub fn new(status: StatusCode, detail: impl AsRef<str>) -> Self {
        Self {
            status,
            detail: clip(detail.as_ref(), 1000),
            field: None,
        }
    }

    pub fn at(field: &str, detail: impl ToString) -> Self {
        Self {
            field: Some(field.to_owned()),
            ..Self::invalid(detail)
        }
    }

    pub fn invalid(detail: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, detail.to_string())
    }
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        let status = match &error {
            Error::Invalid(_) => StatusCode::BAD_REQUEST,
            Error::InvalidField { field, message } => return Self::at(field, message),
            Error::ReadOnly | Error::AdminOnly => StatusCode::FORBIDDEN,
            Error::NotFound(_) => StatusCode::NOT_FOUND,
            Error::Conflict(_) => StatusCode::CONFLICT,
            Error::Busy(_) => StatusCode::SERVICE_UNAVAILABLE,
            Error::Upstream(_) => StatusCode::BAD_GATEWAY,
            Error::Storage(cause) => {
                tracing::error!("{cause}");
                StatusCode::SERVICE_UNAVAILABLE
            }
            Error::Internal(cause) => {
                tracing::error!("{cause:#}");
                let detail = "the request failed on our side; the log has the cause";
                return Self::new(StatusCode::INTERNAL_SERVER_ERROR, detail);
            }
        };
        Self::new(status, error.to_string())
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
        let challenge = match self.status {
            StatusCode::UNAUTHORIZED => Some(("www-authenticate", "Bearer")),
            _ => None,
        };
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
