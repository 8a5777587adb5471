//! Posted forms, checked against CSRF, and the answers to them with or without htmx.

use axum::extract::{FromRequest, Request};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use indexwatch_jobs::manage::tokens::same_secret;

use super::frame;
use super::session::CsrfToken;
use crate::App;
use crate::error::{ApiError, Result};
use crate::extract::{Pairs, Raw, pairs};

pub struct Form {
    fields: Pairs,
    pub htmx: bool,
    /// The page that it was sent from.
    back: String,
}

impl FromRequest<App> for Form {
    type Rejection = ApiError;

    async fn from_request(request: Request, app: &App) -> Result<Self> {
        let (expected, htmx) = (
            request.extensions().get::<CsrfToken>().cloned(),
            request.headers().contains_key("hx-request"),
        );
        let referer = request
            .headers()
            .get("referer")
            .and_then(|value| url::Url::parse(value.to_str().ok()?).ok());
        let back = referer
            .map(|url| url[url::Position::BeforePath..].to_owned())
            .filter(|path| path.starts_with("/sites/") || path == "/setup");
        let form = Form {
            fields: pairs(&Raw::from_request(request, app).await?.0),
            htmx,
            back: back.unwrap_or("/".into()),
        };
        match expected
            .is_some_and(|expected| same_secret(&expected.0, form.get("csrf").unwrap_or_default()))
        {
            true => Ok(form),
            false => Err(ApiError::new(
                StatusCode::FORBIDDEN,
                "the form has expired; reload the page and try again",
            )),
        }
    }
}

pub fn go_to(htmx: bool, path: &str) -> Response {
    if htmx {
        [("hx-redirect", path)].into_response()
    } else {
        Redirect::to(path).into_response()
    }
}

impl Form {
    pub fn all(&self, name: &str) -> Vec<&str> {
        self.fields
            .iter()
            .filter(|field| field.0 == name)
            .map(|field| field.1.trim())
            .filter(|value| !value.is_empty())
            .collect()
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.all(name).pop()
    }

    pub fn action(&self) -> &str {
        self.get("action").unwrap_or_default()
    }

    pub fn number<T: std::str::FromStr>(&self, name: &str) -> Result<Option<T>> {
        self.get(name)
            .map(|text| {
                text.parse().map_err(|_| {
                    ApiError::invalid(format!("`{name}` must be a whole number within its range"))
                })
            })
            .transpose()
    }

    pub fn reload(&self) -> Response {
        if self.htmx {
            [("hx-refresh", "true")].into_response()
        } else {
            Redirect::to(&self.back).into_response()
        }
    }

    pub fn say(&self, lines: Vec<String>, sound: bool) -> Response {
        frame::message(self.htmx, lines, sound)
    }
}

pub fn unknown_action() -> ApiError {
    ApiError::invalid("the form names no known action; reload the page")
}
