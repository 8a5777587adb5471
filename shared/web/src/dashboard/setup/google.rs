//! "Connect Google" and "Reconnect". While the user is at Google, a cookie holds the sign-in's ticket.

use std::time::Duration;

use askama::Template;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Redirect, Response};
use axum_extra::extract::CookieJar;
use indexwatch_api::sign_in::{SignInAnswer, SignInRequest};
use indexwatch_service::Service;
use indexwatch_service::credentials::{self, sign_in};
use serde::Deserialize;

use crate::auth::Caller;
use crate::dashboard::form::{Form, go_to};
use crate::dashboard::frame::{Frame, html};
use crate::dashboard::session::{cookie, header};
use crate::dashboard::words::sentence;
use crate::error::{ApiError, Result};
use crate::extract::Query;

pub const CALLBACK: &str = "/setup/google/callback";
/// What the sign-in has to say travels to the next page under this seal, so that no link can put words there.
pub const WARNINGS: &str = "sign-in warnings";

/// Under the address by which this browser reaches us, since its cookies come back only to that.
pub fn redirect_uri(headers: &HeaderMap) -> String {
    let origin = header(headers, "origin");
    if origin.starts_with("http") {
        return format!("{origin}{CALLBACK}");
    }
    let scheme = if header(headers, "x-forwarded-proto") == "https" {
        "https"
    } else {
        "http"
    };
    format!("{scheme}://{}{CALLBACK}", header(headers, "host"))
}

/// One for each sign-in, so that two tabs do not spoil each other's.
fn cookie_name(state: &str) -> String {
    let start: String = state
        .chars()
        .filter(char::is_ascii_hexdigit)
        .take(8)
        .collect();
    format!("indexwatch_google_{start}")
}

/// A sign-in that is to go on at Google, or has ended without a credential.
#[derive(Template)]
#[template(path = "google.html")]
struct Step {
    frame: Frame,
    words: String,
    label: &'static str,
    address: String,
}

pub async fn begin(
    State(service): State<Service>,
    Caller(actor): Caller,
    frame: Frame,
    headers: HeaderMap,
    form: Form,
) -> Result<Response> {
    let client = form.get("client").map(serde_json::from_str).transpose();
    let request = SignInRequest {
        client: client.map_err(|_| {
            ApiError::at(
                "client",
                "this is not JSON; choose the file that Google Cloud gave you",
            )
        })?,
        name: form.get("name").map(str::to_owned),
        redirect_uri: redirect_uri(&headers),
        sitemaps: form.get("sitemaps").is_some(),
        indexing: form.get("indexing").is_some(),
    };
    let start = sign_in::begin(&actor, &service.signer().await?, request).await?;
    let lasts = sign_in::LASTS.to_std().unwrap_or_default();
    let jar = CookieJar::new().add(cookie(
        &headers,
        &cookie_name(&start.state),
        start.ticket,
        lasts,
    ));
    if form.htmx {
        return Ok((jar, go_to(true, &start.address)).into_response());
    }
    // The page's policy lets no form lead to another site.
    let step = Step {
        frame,
        words: "Google will ask what indexwatch may do.".into(),
        label: "Go on to Google",
        address: start.address,
    };
    Ok((jar, html(&step)).into_response())
}

#[derive(Deserialize)]
pub struct FromGoogle {
    #[serde(default)]
    state: String,
    code: Option<String>,
    error: Option<String>,
}

pub async fn finish(
    State(service): State<Service>,
    Caller(actor): Caller,
    frame: Frame,
    headers: HeaderMap,
    Query(from_google): Query<FromGoogle>,
) -> Result<Response> {
    let name = cookie_name(&from_google.state);
    let ticket = CookieJar::from_headers(&headers)
        .get(&name)
        .map(|cookie| cookie.value().to_owned());
    let answer = SignInAnswer {
        ticket: ticket.unwrap_or_default(),
        state: from_google.state,
        code: from_google.code,
        error: from_google.error,
    };
    let spent = CookieJar::new().add(cookie(&headers, &name, String::new(), Duration::ZERO));
    let signer = service.signer().await?;
    let signed_in = match sign_in::finish(&actor, &signer, answer).await {
        Ok(signed_in) => signed_in,
        Err(error) => {
            let error = ApiError::from(error);
            let step = Step {
                frame,
                words: sentence(&error.detail),
                label: "Back to Set-up",
                address: "/setup".into(),
            };
            return Ok((error.status, spent, html(&step)).into_response());
        }
    };
    let name = signed_in.credential.name;
    credentials::check_sites_again(&actor, &name).await?;
    let said = signer.seal(WARNINGS, &signed_in.warnings.join("\n"));
    let next = format!("/setup/credentials/{name}/properties?said={said}");
    Ok((spent, Redirect::to(&next)).into_response())
}
