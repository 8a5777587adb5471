//! Finds out who is asking, and about which site. What they may do is for the service to say.

use axum::extract::{FromRequestParts, RawPathParams, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, StatusCode};
use axum::middleware::Next;
use axum::response::Response;
use indexwatch_core::people::Role;
use indexwatch_service::{Actor, Service, SiteAccess};

use crate::error::{ApiError, Result};

pub async fn require_bearer(
    State(service): State<Service>,
    mut request: Request,
    next: Next,
) -> Result<Response> {
    let actor = bearer(&service, request.headers()).await?;
    admit(actor, &mut request)?;
    Ok(next.run(request).await)
}

pub async fn bearer(service: &Service, headers: &HeaderMap) -> Result<Actor> {
    let actor = match bearer_token(headers) {
        Some(token) => service.sign_in(token).await?,
        None => None,
    };
    actor.ok_or(ApiError::new(
        StatusCode::UNAUTHORIZED,
        "send a valid token as `Authorization: Bearer TOKEN` (for the command, set INDEXWATCH_TOKEN)",
    ))
}

fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers
        .get("authorization")?
        .to_str()
        .ok()?
        .split_once(' ')?;
    if !scheme.eq_ignore_ascii_case("bearer") {
        return None;
    }
    Some(token.trim())
}

/// Hands the actor on to the route. A viewer's write is refused before its body is read, as the service would refuse it.
pub fn admit(actor: Actor, request: &mut Request) -> Result<()> {
    if actor.role() == Role::Viewer && !matches!(*request.method(), Method::GET | Method::HEAD) {
        return Err(indexwatch_service::Error::ReadOnly.into());
    }
    request.extensions_mut().insert(actor);
    Ok(())
}

pub struct Caller(pub Actor);

impl FromRequestParts<Service> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &Service) -> Result<Self> {
        let actor = parts.extensions.get().cloned();
        actor
            .map(Caller)
            .ok_or(ApiError::new(StatusCode::UNAUTHORIZED, "sign in first"))
    }
}

/// The caller's access to the site that the path's first parameter names.
pub struct OnSite(pub SiteAccess);

impl FromRequestParts<Service> for OnSite {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, service: &Service) -> Result<Self> {
        let Caller(actor) = Caller::from_request_parts(parts, service).await?;
        let parameters = parameters(parts, service).await?;
        Ok(OnSite(
            actor
                .site(parameters.first().map_or("", String::as_str))
                .await?,
        ))
    }
}

/// The path's last parameter.
pub struct Name(pub String);

impl FromRequestParts<Service> for Name {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, service: &Service) -> Result<Self> {
        Ok(Name(
            parameters(parts, service).await?.pop().unwrap_or_default(),
        ))
    }
}

async fn parameters(parts: &mut Parts, service: &Service) -> Result<Vec<String>> {
    let found = RawPathParams::from_request_parts(parts, service).await;
    let found = found.map_err(|error| ApiError::invalid(error.body_text()))?;
    Ok(found.iter().map(|(_, value)| value.to_owned()).collect())
}
