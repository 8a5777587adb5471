//! What the dashboard says in answer to a form, and its errors.

use askama::Template;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::frame::{Frame, html};
use super::words::{Prose, sentence};
use crate::error::ApiError;

#[derive(Default, Template)]
#[template(path = "message.html", blocks = ["message"])]
pub struct Message {
    frame: Frame,
    lines: Vec<String>,
    sound: bool,
    mark: Option<Mark>,
}

/// A field at fault, and what to say beside it.
struct Mark {
    field: String,
    words: String,
}

impl Mark {
    /// Beside its field, a message need not name the setting.
    fn new(field: String, detail: &str) -> Mark {
        let name = format!("`{field}`");
        let words = detail
            .replace(&format!("{name}: "), "")
            .replace(&format!("set {name} to true"), "tick this")
            .replace(&name, "this")
            .replace('`', "");
        Mark {
            field,
            words: sentence(&words),
        }
    }
}

impl Message {
    pub fn new(lines: Vec<String>, sound: bool) -> Message {
        Message {
            lines,
            sound,
            ..Message::default()
        }
    }

    pub fn in_place(&self) -> askama::Result<String> {
        self.as_message().render()
    }

    /// In place under htmx, and otherwise on a page of its own.
    pub fn respond(&self, htmx: bool) -> Response {
        if htmx {
            html(&self.as_message())
        } else {
            html(self)
        }
    }
}

pub fn no_such_page() -> Response {
    let message = Message::new(vec!["There is no such page.".into()], false);
    (StatusCode::NOT_FOUND, message.respond(false)).into_response()
}

pub async fn errors_as_pages(request: Request, next: Next) -> Response {
    let htmx = request.headers().contains_key("hx-request");
    let mut response = next.run(request).await;
    let Some(error) = response.extensions_mut().remove::<ApiError>() else {
        return response;
    };
    let message = Message {
        mark: error.field.map(|field| Mark::new(field, &error.detail)),
        ..Message::new(vec![error.detail], false)
    };
    (error.status, message.respond(htmx)).into_response()
}
