//! Who is asking, and which sites they may see.

use axum::extract::{FromRequestParts, RawPathParams, Request, State};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode};
use axum::middleware::Next;
use axum::response::Response;
use indexwatch_jobs::Context;
use indexwatch_jobs::manage::{sites, tokens};
use indexwatch_store::items::{Site, Token};

use crate::App;
use crate::error::{ApiError, Result};

#[derive(Clone)]
pub enum Caller {
    Admin,
    Reader(Token),
}

impl Caller {
    pub async fn with_token(app: &App, token: &str) -> Result<Option<Caller>> {
        if tokens::same_secret(token, &app.admin_token.current().await?) {
            return Ok(Some(Caller::Admin));
        }
        Ok(tokens::find(&app.context(), token)
            .await?
            .map(Caller::Reader))
    }

    pub fn is_admin(&self) -> bool {
        matches!(self, Caller::Admin)
    }

    pub fn sees(&self, site: &Site) -> bool {
        match self {
            Caller::Admin => true,
            Caller::Reader(token) => token.sites.iter().any(|(_, uid)| *uid == site.uid),
        }
    }

    pub fn require_admin(&self) -> Result<()> {
        self.is_admin().then_some(()).ok_or(ApiError::new(
            StatusCode::FORBIDDEN,
            "this token is read-only; use the admin token",
        ))
    }

    /// No route that changes anything is open to a reader, whatever its handler asks for.
    pub fn check_method(&self, method: &Method) -> Result<()> {
        if matches!(*method, Method::GET | Method::HEAD) {
            Ok(())
        } else {
            self.require_admin()
        }
    }
}

pub async fn require_bearer(
    State(app): State<App>,
    mut request: Request,
    next: Next,
) -> Result<Response> {
    let header = request
        .headers()
        .get("authorization")
        .and_then(|value| value.to_str().ok()?.split_once(' '));
    let caller = match header.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) {
        Some((_, token)) => Caller::with_token(&app, token.trim()).await?,
        None => None,
    };
    let caller = caller.ok_or(ApiError::new(
        StatusCode::UNAUTHORIZED,
        "send a valid token as `Authorization: Bearer TOKEN` (for the command, set INDEXWATCH_TOKEN)",
    ))?;
    caller.check_method(request.method())?;
    request.extensions_mut().insert(caller);
    Ok(next.run(request).await)
}

impl FromRequestParts<App> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &App) -> Result<Self> {
        parts
            .extensions
            .get()
            .cloned()
            .ok_or(ApiError::new(StatusCode::UNAUTHORIZED, "sign in first"))
    }
}

/// A context for a route that only the admin may use.
pub struct Admin(pub Context);

impl FromRequestParts<App> for Admin {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        Caller::from_request_parts(parts, app)
            .await?
            .require_admin()
            .map(|()| Admin(app.context()))
    }
}

/// The path's last parameter.
pub struct Name(pub String);

async fn parameters(parts: &mut Parts, app: &App) -> Result<Vec<String>> {
    let found = RawPathParams::from_request_parts(parts, app)
        .await
        .map_err(|error| ApiError::invalid(error.body_text()))?;
    Ok(found.iter().map(|(_, value)| value.to_owned()).collect())
}

impl FromRequestParts<App> for Name {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        Ok(Name(
            parameters(parts, app).await?.pop().unwrap_or_default(),
        ))
    }
}

/// The site that the path names. To a caller who may not see it, it does not exist.
pub struct Visit {
    pub context: Context,
    pub caller: Caller,
    pub site: Site,
}

impl FromRequestParts<App> for Visit {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let (context, caller) = (app.context(), Caller::from_request_parts(parts, app).await?);
        let site = sites::get(
            &context,
            parameters(parts, app)
                .await?
                .first()
                .map_or("", String::as_str),
        )
        .await?;
        if caller.sees(&site) {
            Ok(Visit {
                context,
                caller,
                site,
            })
        } else {
            Err(sites::not_found().into())
        }
    }
}
