//! A request as the simulated services see it, and their reply.

use std::collections::HashMap;
use std::time::Duration;

use axum::body::Bytes;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

#[derive(Clone, Debug, Default)]
pub struct Reply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    /// How long it takes to come.
    pub delay: Duration,
}

impl Reply {
    pub fn new(status: u16, content_type: &str, body: impl Into<Vec<u8>>) -> Reply {
        Reply {
            status,
            headers: vec![("content-type".into(), content_type.into())],
            body: body.into(),
            ..Reply::default()
        }
    }

    pub fn json(status: u16, body: Value) -> Reply {
        Reply::new(status, "application/json; charset=UTF-8", body.to_string())
    }

    pub fn html(status: u16) -> Reply {
        Reply::new(
            status,
            "text/html",
            format!(
                "<!DOCTYPE html><html><title>Error {status}</title><p>That is an error.</html>"
            ),
        )
    }

    /// Google's error envelope in its barest form.
    pub fn google(code: u16, status: &str, message: &str) -> Reply {
        Reply::json(
            code,
            json!({"error": {"code": code, "message": message, "status": status}}),
        )
    }

    /// Later than any client waits.
    pub fn too_late() -> Reply {
        Reply {
            delay: Duration::from_secs(600),
            ..Reply::html(504)
        }
    }

    pub fn with(mut self, name: &str, value: impl ToString) -> Reply {
        self.headers.push((name.into(), value.to_string()));
        self
    }
}

impl IntoResponse for Reply {
    fn into_response(self) -> Response {
        let head = self.headers.into_iter().fold(
            Response::builder().status(self.status),
            |head, (name, value)| head.header(name, value),
        );
        head.body(self.body.into()).unwrap_or_default()
    }
}

pub(crate) struct Incoming {
    pub head: Parts,
    pub body: Bytes,
}

impl Incoming {
    pub fn header(&self, name: &str) -> &str {
        self.head
            .headers
            .get(name)
            .and_then(|value| value.to_str().ok())
            .unwrap_or_default()
    }

    pub fn bearer(&self) -> &str {
        self.header("authorization")
            .strip_prefix("Bearer ")
            .unwrap_or_default()
    }

    pub fn query(&self, name: &str) -> Option<String> {
        serde_urlencoded::from_str::<HashMap<String, String>>(self.head.uri.query()?)
            .ok()?
            .remove(name)
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
