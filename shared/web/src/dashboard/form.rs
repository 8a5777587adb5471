//! Posted forms, checked against CSRF, and the answers to them with or without htmx.

use axum::body::Bytes;
use axum::extract::multipart::MultipartError;
use axum::extract::{DefaultBodyLimit, FromRequest, Multipart, Request};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use indexwatch_service::{Service, same_secret};
use serde_json::Value;

use super::frame::CsrfToken;
use super::message::Message;
use crate::error::{ApiError, Result};
use crate::extract::{Pairs, Raw, pairs};

const MAX_UPLOAD_BYTES: usize = 51 * 1024 * 1024;

pub struct Form {
    fields: Pairs,
    pub htmx: bool,
    /// The page that it was sent from.
    back: String,
    /// Where its sender reaches us, such as `https://example.com`; empty if the browser does not say.
    pub origin: String,
}

/// A form that may have a file in it.
pub struct Upload {
    pub form: Form,
    pub file: Option<UploadedFile>,
}

pub struct UploadedFile {
    pub name: String,
    pub bytes: Bytes,
}

impl Upload {
    /// The file, or else the text in that field.
    pub fn file_or_text(&self, name: &str) -> Result<&[u8]> {
        match (&self.file, self.form.as_typed(name)) {
            (Some(file), None) => Ok(&file.bytes),
            (None, Some(text)) => Ok(text.as_bytes()),
            (None, None) => Err(ApiError::invalid("Choose a file, or paste the addresses.")),
            (Some(_), Some(_)) => Err(ApiError::invalid(
                "There is both a file and pasted text. Clear one of them.",
            )),
        }
    }
}

impl Form {
    /// It has no fields yet.
    fn of(request: &Request) -> Form {
        let referer = request
            .headers()
            .get("referer")
            .and_then(|value| url::Url::parse(value.to_str().ok()?).ok());
        let origin = referer
            .as_ref()
            .map(|url| url.origin().ascii_serialization());
        let back = referer
            .map(|url| url[url::Position::BeforePath..].to_owned())
            .filter(|path| path.starts_with("/sites/") || path.starts_with("/setup"));
        Form {
            fields: Pairs::new(),
            htmx: request.headers().contains_key("hx-request"),
            origin: origin.unwrap_or_default(),
            back: back.unwrap_or("/".into()),
        }
    }

    fn check(&self, expected: Option<CsrfToken>) -> Result<()> {
        let sent = self.get("csrf").unwrap_or_default();
        if expected.is_some_and(|expected| same_secret(&expected.0, sent)) {
            return Ok(());
        }
        Err(ApiError::new(
            StatusCode::FORBIDDEN,
            "the form has expired; reload the page and try again",
        ))
    }
}

impl FromRequest<Service> for Form {
    type Rejection = ApiError;

    async fn from_request(request: Request, service: &Service) -> Result<Self> {
        let expected = request.extensions().get::<CsrfToken>().cloned();
        let mut form = Form::of(&request);
        form.fields = pairs(&Raw::from_request(request, service).await?.0);
        form.check(expected)?;
        Ok(form)
    }
}

impl FromRequest<Service> for Upload {
    type Rejection = ApiError;

    async fn from_request(mut request: Request, service: &Service) -> Result<Self> {
        let expected = request.extensions().get::<CsrfToken>().cloned();
        let mut form = Form::of(&request);
        let mut file = None;
        DefaultBodyLimit::max(MAX_UPLOAD_BYTES).apply(&mut request);
        let mut parts = Multipart::from_request(request, service)
            .await
            .map_err(|error| ApiError::invalid(error.body_text()))?;
        while let Some(part) = parts.next_field().await.map_err(unreadable)? {
            let name = part.name().unwrap_or_default().to_owned();
            match part.file_name().map(str::to_owned) {
                None => form
                    .fields
                    .push((name, part.text().await.map_err(unreadable)?)),
                // A browser sends such a part when no file is chosen.
                Some(name) if name.is_empty() => {}
                Some(name) => {
                    let bytes = part.bytes().await.map_err(unreadable)?;
                    file = Some(UploadedFile { name, bytes });
                }
            }
        }
        form.check(expected)?;
        Ok(Upload { form, file })
    }
}

fn unreadable(error: MultipartError) -> ApiError {
    match error.status() {
        status @ StatusCode::PAYLOAD_TOO_LARGE => {
            ApiError::new(status, "the file is over 50 MB; split it")
        }
        _ => ApiError::invalid("the upload did not arrive whole; send it again"),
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

    pub fn owned(&self, name: &str) -> Vec<String> {
        self.all(name).into_iter().map(str::to_owned).collect()
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.all(name).pop()
    }

    /// What was typed, spelt as a token's or a credential's name must be: "Sam Müller" is `sam-muller`.
    pub fn name(&self) -> String {
        let typed = self.get("name").unwrap_or_default();
        indexwatch_core::settings::slug(&deunicode::deunicode(typed))
    }

    /// With its blank lines, so that an error can name a line.
    pub fn as_typed(&self, name: &str) -> Option<&str> {
        self.get(name)?;
        let (_, text) = self.fields.iter().rfind(|field| field.0 == name)?;
        Some(text)
    }

    /// Those that are not blank.
    pub fn lines(&self, name: &str) -> Vec<&str> {
        let lines = self.get(name).unwrap_or_default().lines().map(str::trim);
        lines.filter(|line| !line.is_empty()).collect()
    }

    /// The settings with which the form was filled.
    pub fn shown(&self) -> Option<Value> {
        serde_json::from_str(self.get("shown")?).ok()
    }

    pub fn action(&self) -> &str {
        self.get("action").unwrap_or_default()
    }

    pub fn number<T: std::str::FromStr>(&self, name: &str) -> Result<Option<T>> {
        self.get(name)
            .map(|text| {
                text.parse().map_err(|_| {
                    ApiError::at(
                        name,
                        format!("`{name}` must be a whole number within its range"),
                    )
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
        Message::new(lines, sound).respond(self.htmx)
    }
}

pub fn unknown_action() -> ApiError {
    ApiError::invalid("the form names no known action; reload the page")
}
