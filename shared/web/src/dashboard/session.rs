//! Sign-in: a signed cookie that holds the ticket of a token, and dies with that token.

use std::time::Duration;

use askama::Template;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use axum_extra::extract::cookie::{Cookie, Key, SameSite, SignedCookieJar};
use indexwatch_service::{Actor, Service, Signer};

use super::form::go_to;
use super::frame::{CsrfToken, Frame, html};
use crate::auth::admit;
use crate::error::{ApiError, Result};
use crate::extract::{Raw, pairs};

const COOKIE: &str = "indexwatch_session";
const LASTS: Duration = Duration::from_secs(14 * 24 * 3600);

fn header<'a>(headers: &'a HeaderMap, name: &str) -> &'a str {
    headers
        .get(name)
        .and_then(|value| value.to_str().ok())
        .unwrap_or_default()
}

fn cookies(headers: &HeaderMap, signer: &Signer) -> SignedCookieJar {
    SignedCookieJar::from_headers(headers, Key::from(&signer.derive_key("session")))
}

fn session_cookie(headers: &HeaderMap, value: String, lasts: Duration) -> Cookie<'static> {
    Cookie::build((COOKIE, value))
        .path("/")
        .max_age(lasts.try_into().unwrap_or_default())
        .http_only(true)
        .same_site(SameSite::Lax)
        .secure(header(headers, "x-forwarded-proto") == "https")
        .build()
}

/// The session's actor and form token, if its cookie is genuine, fresh, and of a token that still exists.
async fn resume(service: &Service, headers: &HeaderMap) -> Result<Option<(Actor, CsrfToken)>> {
    let signer = service.signer().await?;
    let Some(cookie) = cookies(headers, &signer).get(COOKIE) else {
        return Ok(None);
    };
    let Some((expires, ticket)) = cookie.value().split_once('.') else {
        return Ok(None);
    };
    // A browser drops an old cookie, but whoever has copied it does not.
    if !expires
        .parse()
        .is_ok_and(|expires: i64| service.now().timestamp() < expires)
    {
        return Ok(None);
    }
    let actor = service.resume(ticket).await?;
    Ok(actor.map(|actor| (actor, CsrfToken(signer.tag("csrf", cookie.value())))))
}

pub async fn require(
    State(service): State<Service>,
    mut request: Request,
    next: Next,
) -> Result<Response> {
    let Some((actor, csrf)) = resume(&service, request.headers()).await? else {
        return Ok(go_to(
            request.headers().contains_key("hx-request"),
            "/signin",
        ));
    };
    admit(actor, &mut request)?;
    request.extensions_mut().insert(csrf);
    Ok(next.run(request).await)
}

#[derive(Template)]
#[template(path = "signin.html")]
struct SignIn {
    frame: Frame,
    refused: bool,
}

pub async fn sign_in_page() -> Response {
    html(&SignIn {
        frame: Frame::default(),
        refused: false,
    })
}

/// There is no session yet to bind a form token to, so the browser's own word on the origin guards this form.
fn check_origin(headers: &HeaderMap) -> Result<()> {
    let is_own = match (header(headers, "sec-fetch-site"), header(headers, "origin")) {
        ("", "") => true,
        ("", origin) => origin
            .split_once("://")
            .is_some_and(|(_, host)| host == header(headers, "host")),
        (site, _) => matches!(site, "same-origin" | "none"),
    };
    if !is_own {
        let detail = "this form was sent from another site; open the dashboard and try again";
        return Err(ApiError::new(StatusCode::FORBIDDEN, detail));
    }
    Ok(())
}

pub async fn sign_in(
    State(service): State<Service>,
    headers: HeaderMap,
    Raw(body): Raw,
) -> Result<Response> {
    check_origin(&headers)?;
    let (_, token) = pairs(&body)
        .into_iter()
        .find(|(name, _)| name == "token")
        .unwrap_or_default();
    let Some(actor) = service.sign_in(token.trim()).await? else {
        let page = html(&SignIn {
            frame: Frame::default(),
            refused: true,
        });
        return Ok((StatusCode::UNAUTHORIZED, page).into_response());
    };
    let expires = (service.now() + LASTS).timestamp();
    let cookie = session_cookie(
        &headers,
        format!("{expires}.{}", service.ticket(&actor).await?),
        LASTS,
    );
    let jar = cookies(&headers, &service.signer().await?).add(cookie);
    Ok((jar, Redirect::to("/")).into_response())
}

pub async fn sign_out(headers: HeaderMap) -> Result<Response> {
    check_origin(&headers)?;
    let expired = session_cookie(&headers, String::new(), Duration::ZERO);
    Ok((
        [("set-cookie", expired.to_string())],
        Redirect::to("/signin"),
    )
        .into_response())
}
