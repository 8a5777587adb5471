//! The HTTP client for the operator's endpoints, and what all clients share.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use reqwest::header::HeaderMap;
use reqwest::{Client, ClientBuilder, RequestBuilder, Response};
use serde_json::Value;

pub const MAX_REPLY_MEGABYTES: usize = 32;

#[derive(Clone, Debug, thiserror::Error)]
pub enum HttpError {
    #[error("no answer in time")]
    TimedOut,
    #[error("the reply is over {megabytes} MB")]
    TooLarge { megabytes: usize },
    #[error("{0}")]
    Failed(String),
}

#[expect(
    clippy::disallowed_methods,
    reason = "this is the one place that makes a client"
)]
pub fn builder() -> ClientBuilder {
    Client::builder()
        .user_agent(USER_AGENT)
        .connect_timeout(Duration::from_secs(15))
        .timeout(Duration::from_secs(30))
}

/// Built on first use: loading the root certificates would otherwise slow every start.
#[derive(Clone, Default)]
pub struct Http(Arc<OnceLock<Result<Client, HttpError>>>);

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}

impl Http {
    pub fn client(
        &self,
        configure: impl FnOnce(ClientBuilder) -> ClientBuilder,
    ) -> Result<&Client, HttpError> {
        self.0
            .get_or_init(|| configure(builder()).build().map_err(HttpError::from))
            .as_ref()
            .map_err(Clone::clone)
    }

    pub async fn send(
        &self,
        request: impl FnOnce(&Client) -> RequestBuilder,
    ) -> Result<Reply, HttpError> {
        self.send_within(MAX_REPLY_MEGABYTES, request).await
    }

    pub async fn send_within(
        &self,
        megabytes: usize,
        request: impl FnOnce(&Client) -> RequestBuilder,
    ) -> Result<Reply, HttpError> {
        let mut response = request(self.client(|builder| builder)?)
            .send()
            .await
            .map_err(HttpError::from)?;
        let (body, whole) = read_up_to(&mut response, megabytes << 20).await?;
        if !whole {
            return Err(HttpError::TooLarge { megabytes });
        }
        Ok(Reply {
            status: response.status().as_u16(),
            headers: std::mem::take(response.headers_mut()),
            body,
        })
    }
}

/// The body's first `limit` bytes, and whether that was all of it.
pub async fn read_up_to(
    response: &mut Response,
    limit: usize,
) -> Result<(Vec<u8>, bool), HttpError> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(HttpError::from)? {
        body.extend_from_slice(&chunk);
        if body.len() > limit {
            body.truncate(limit);
            return Ok((body, false));
        }
    }
    Ok((body, true))
}

impl From<reqwest::Error> for HttpError {
    /// Keeps only the root cause, without the address: a webhook's address is its secret.
    fn from(error: reqwest::Error) -> Self {
        if error.is_timeout() {
            return HttpError::TimedOut;
        }
        let error = error.without_url();
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| {
            error.source()
        });
        HttpError::Failed(causes.last().map_or_else(String::new, ToString::to_string))
    }
}

pub const USER_AGENT: &str = concat!(
    "indexwatch/",
    env!("CARGO_PKG_VERSION"),
    " (sitemap and index monitor)"
);
