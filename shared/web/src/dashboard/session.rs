//! Sign-in: a signed cookie that holds the ticket of a token, and dies with that token.

use std::time::Duration;

use askama::Template;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use axum_extra::extract::cookie::{Cookie, Key, SameSite, SignedCookieJar};
use indexwatch_service::{Actor, Service, Signer};

use super::form::go_to;
use super::frame::{CsrfToken, Frame, html};
use crate::auth::admit;
use crate::error::{ApiError, Result};
use crate::extract::{Pairs, Raw, pairs};

const COOKIE: &str = "indexwatch_session";
const LASTS: Duration = Duration::from_secs(14 * 24 * 3600);

pub fn header<'a>(headers: &'a HeaderMap, name: &str) -> &'a str {
    headers
        .get(name)
        .and_then(|value| value.to_str().ok())
        .unwrap_or_default()
}

fn cookies(headers: &HeaderMap, signer: &Signer) -> SignedCookieJar {
    SignedCookieJar::from_headers(headers, Key::from(&signer.derive_key("session")))
}

/// No script can read it, and it comes with no other site's forms.
pub fn cookie(headers: &HeaderMap, name: &str, value: String, lasts: Duration) -> Cookie<'static> {
    Cookie::build((name.to_owned(), value))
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
        return Ok(ask_to_sign_in(&request));
    };
    admit(actor, &mut request)?;
    request.extensions_mut().insert(csrf);
    Ok(next.run(request).await)
}

#[derive(Template)]
#[template(path = "signed_out.html", blocks = ["notice"])]
struct SignedOut {
    frame: Frame,
}

/// A page is come back to afterwards. A form stays where it is, with what has been typed.
fn ask_to_sign_in(request: &Request) -> Response {
    let htmx = request.headers().contains_key("hx-request");
    if request.method() == Method::POST && htmx {
        let page = SignedOut {
            frame: Frame::default(),
        };
        return (StatusCode::UNAUTHORIZED, html(&page.as_notice())).into_response();
    }
    let wanted = match url::Url::parse(header(request.headers(), "hx-current-url")) {
        Ok(page) => page[url::Position::BeforePath..].to_owned(),
        Err(_) if request.method() == Method::GET => request
            .uri()
            .path_and_query()
            .map_or("/", |it| it.as_str())
            .to_owned(),
        Err(_) => "/".to_owned(),
    };
    if wanted == "/" {
        return go_to(htmx, "/signin");
    }
    let next: String = url::form_urlencoded::byte_serialize(wanted.as_bytes()).collect();
    go_to(htmx, &format!("/signin?next={next}"))
}

/// Only one of our own pages, so that a link cannot lead through the sign-in to another site.
fn page_to_return_to(fields: &Pairs) -> String {
    let is_own = |path: &str| {
        (path.starts_with("/sites/") || path.starts_with("/setup") || path.starts_with("/?"))
            && path.bytes().all(|byte| byte.is_ascii_graphic())
    };
    match fields.iter().find(|(name, _)| name == "next") {
        Some((_, path)) if is_own(path) => path.clone(),
        _ => "/".to_owned(),
    }
}

#[derive(Template)]
#[template(path = "signin.html")]
struct SignIn {
    frame: Frame,
    refused: bool,
    next: String,
}

pub async fn sign_in_page(uri: Uri) -> Response {
    html(&SignIn {
        frame: Frame::default(),
        refused: false,
        next: page_to_return_to(&pairs(uri.query().unwrap_or_default().as_bytes())),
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
    let fields = pairs(&body);
    let next = page_to_return_to(&fields);
    let (_, token) = fields
        .into_iter()
        .find(|(name, _)| name == "token")
        .unwrap_or_default();
    let Some(actor) = service.sign_in(token.trim()).await? else {
        let page = html(&SignIn {
            frame: Frame::default(),
            refused: true,
            next,
        });
        return Ok((StatusCode::UNAUTHORIZED, page).into_response());
    };
    let expires = (service.now() + LASTS).timestamp();
    let cookie = cookie(
        &headers,
        COOKIE,
        format!("{expires}.{}", service.ticket(&actor).await?),
        LASTS,
    );
    let jar = cookies(&headers, &service.signer().await?).add(cookie);
    Ok((jar, Redirect::to(&next)).into_response())
}

pub async fn sign_out(headers: HeaderMap) -> Result<Response> {
    check_origin(&headers)?;
    let expired = cookie(&headers, COOKIE, String::new(), Duration::ZERO);
    Ok((
        [("set-cookie", expired.to_string())],
        Redirect::to("/signin"),
    )
        .into_response())
}
