//! Sign-in: a signed cookie that names the token, and dies with it.

use askama::Template;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use indexwatch_jobs::manage::tokens;

use super::frame::{Frame, html};
use crate::App;
use crate::caller::Caller;
use crate::error::{ApiError, Result};
use crate::extract::{Raw, pairs};
use crate::signer::Signer;

const COOKIE: &str = "indexwatch_session";
const LASTS_SECONDS: i64 = 14 * 24 * 3600;

/// What every form of this session must carry.
#[derive(Clone)]
pub struct CsrfToken(pub String);

fn header<'a>(headers: &'a HeaderMap, name: &str) -> &'a str {
    headers
        .get(name)
        .and_then(|value| value.to_str().ok())
        .unwrap_or_default()
}

fn cookie(headers: &HeaderMap) -> Option<&str> {
    let mut all = headers
        .get_all("cookie")
        .iter()
        .filter_map(|value| value.to_str().ok())
        .flat_map(|line| line.split([';', ',']));
    all.find_map(|pair| pair.trim().strip_prefix(COOKIE)?.strip_prefix('='))
}

fn set_cookie(headers: &HeaderMap, value: &str, seconds: i64) -> [(&'static str, String); 1] {
    let secure = if header(headers, "x-forwarded-proto") == "https" {
        "; Secure"
    } else {
        ""
    };
    [(
        "set-cookie",
        format!("{COOKIE}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}"),
    )]
}

/// The session's caller and form token, if its cookie is genuine, fresh, and of a token that still exists.
async fn resume(app: &App, headers: &HeaderMap) -> Result<Option<(Caller, CsrfToken)>> {
    let (signer, context) = (Signer::of(app).await?, app.context());
    let Some(session) = cookie(headers).and_then(|sealed| signer.open("session", sealed)) else {
        return Ok(None);
    };
    let fresh = |expires: &str| {
        expires
            .parse()
            .is_ok_and(|expires: i64| context.now().timestamp() < expires)
    };
    let caller = match session.split(' ').collect::<Vec<_>>()[..] {
        [expires, _] if fresh(expires) => Some(Caller::Admin),
        [expires, _, name, proof] if fresh(expires) => tokens::named(&context, name)
            .await?
            .filter(|it| signer.tag("token", &it.hash) == proof)
            .map(Caller::Reader),
        _ => None,
    };
    Ok(caller.map(|caller| (caller, CsrfToken(signer.tag("csrf", &session)))))
}

pub async fn require(State(app): State<App>, mut request: Request, next: Next) -> Result<Response> {
    let Some((caller, csrf)) = resume(&app, request.headers()).await? else {
        return Ok(super::form::go_to(
            request.headers().contains_key("hx-request"),
            "/signin",
        ));
    };
    caller.check_method(request.method())?;
    request.extensions_mut().insert(caller);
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
    let same = match (header(headers, "sec-fetch-site"), header(headers, "origin")) {
        ("", "") => true,
        ("", origin) => origin
            .split_once("://")
            .is_some_and(|(_, host)| host == header(headers, "host")),
        (site, _) => matches!(site, "same-origin" | "none"),
    };
    same.then_some(()).ok_or(ApiError::new(
        StatusCode::FORBIDDEN,
        "this form was sent from another site; open the dashboard and try again",
    ))
}

pub async fn sign_in(
    State(app): State<App>,
    headers: HeaderMap,
    Raw(body): Raw,
) -> Result<Response> {
    check_origin(&headers)?;
    let token = pairs(&body)
        .into_iter()
        .find(|(name, _)| name == "token")
        .unwrap_or_default()
        .1;
    let Some(caller) = Caller::with_token(&app, token.trim()).await? else {
        return Ok((
            StatusCode::UNAUTHORIZED,
            html(&SignIn {
                frame: Frame::default(),
                refused: true,
            }),
        )
            .into_response());
    };
    let signer = Signer::of(&app).await?;
    let mut session = format!(
        "{} {}",
        app.context().now().timestamp() + LASTS_SECONDS,
        &tokens::random_secret()?[..16]
    );
    if let Caller::Reader(token) = caller {
        session += &format!(" {} {}", token.name, signer.tag("token", &token.hash));
    }
    Ok((
        set_cookie(&headers, &signer.seal("session", &session), LASTS_SECONDS),
        Redirect::to("/"),
    )
        .into_response())
}

pub async fn sign_out(headers: HeaderMap) -> Result<Response> {
    check_origin(&headers)?;
    Ok((set_cookie(&headers, "", 0), Redirect::to("/signin")).into_response())
}
