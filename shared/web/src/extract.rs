//! Request bodies and queries, with errors that name the field at fault.

use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use indexwatch_api::json::from_json;
use indexwatch_service::Service;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::{ApiError, Result};

pub const MAX_BODY_BYTES: usize = 1024 * 1024;

pub struct Raw(pub Bytes);

impl FromRequest<Service> for Raw {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &Service) -> Result<Self> {
        // Reading somewhat past the limit lets the sender finish, and so hear why it was refused.
        let bytes = axum::body::to_bytes(request.into_body(), 8 * MAX_BODY_BYTES)
            .await
            .ok()
            .filter(|bytes| bytes.len() <= MAX_BODY_BYTES);
        bytes.map(Raw).ok_or(ApiError::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            "the body is over 1 MB; send less at a time",
        ))
    }
}

/// A JSON object, whatever the Content-Type says. No body counts as `{}`.
pub struct Body<T>(pub T);

impl<T: DeserializeOwned> FromRequest<Service> for Body<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, service: &Service) -> Result<Self> {
        let Raw(bytes) = Raw::from_request(request, service).await?;
        let text = if bytes.trim_ascii().is_empty() {
            b"{}"
        } else {
            &bytes[..]
        };
        let value: Value = serde_json::from_slice(text)
            .map_err(|error| ApiError::invalid(format!("the body is not valid JSON: {error}")))?;
        if !value.is_object() {
            return Err(ApiError::invalid("the body must be a JSON object"));
        }
        from_json(value).map(Body).map_err(ApiError::invalid)
    }
}

/// Parameters that take several values. Repeating one, as a form's checkboxes do, is like using commas.
const LISTS: [&str; 5] = ["status", "cause", "outcome", "kind", "by"];

pub type Pairs = Vec<(String, String)>;

/// An empty value counts as none, as forms send them.
pub fn pairs(encoded: &[u8]) -> Pairs {
    url::form_urlencoded::parse(encoded)
        .into_owned()
        .filter(|(_, value)| !value.is_empty())
        .collect()
}

pub fn from_pairs<T: DeserializeOwned>(pairs: Pairs) -> Result<T> {
    let mut fields = serde_json::Map::new();
    for (name, value) in pairs {
        match fields.get_mut(&name) {
            Some(Value::String(earlier)) if LISTS.contains(&name.as_str()) => {
                *earlier += &format!(",{value}")
            }
            _ => {
                fields.insert(name, value.into());
            }
        }
    }
    from_json(Value::Object(fields)).map_err(ApiError::invalid)
}

pub struct Query<T>(pub T);

impl<T: DeserializeOwned> FromRequestParts<Service> for Query<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &Service) -> Result<Self> {
        from_pairs(pairs(parts.uri.query().unwrap_or_default().as_bytes())).map(Query)
    }
}
