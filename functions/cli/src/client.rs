//! The one path for every operation: the REST router, in this process or over HTTP.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use axum::Router;
use axum::body::Bytes;
use axum::http::{HeaderMap, Method, Request};
use backon::{ExponentialBuilder, Retryable};
use indexwatch_core::settings::site_url;
use indexwatch_local::Host;
use serde_json::Value;
use tower::ServiceExt;

use crate::output::{Usage, items, text};
use crate::wiring::{open_host, router, variable};

const WAITS: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(250))
    .with_max_times(5);

/// MCP insists on the first two.
const ACCEPTED: &str = "application/json, text/event-stream, */*";

enum SendError {
    Busy(Box<Response>),
    Unreachable(reqwest::Error),
}

pub enum Client {
    InProcess {
        router: Router,
        token: String,
        host: Option<Arc<Host>>,
    },
    Remote {
        http: reqwest::Client,
        root: String,
        token: String,
    },
}

pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Response {
    pub fn ok(self) -> Result<Response> {
        if self.status < 400 {
            return Ok(self);
        }
        let problem: Value = serde_json::from_slice(&self.body).unwrap_or_default();
        bail!(
            "{}",
            problem["detail"].as_str().map_or(
                format!(
                    "the server answered HTTP {}; check INDEXWATCH_URL",
                    self.status
                ),
                str::to_owned
            )
        )
    }

    pub fn json(self) -> Result<Value> {
        let body = self.ok()?.body;
        if body.is_empty() {
            Ok(Value::Null)
        } else {
            serde_json::from_slice(&body).context("the reply is not JSON; check INDEXWATCH_URL")
        }
    }

    pub fn header(&self, name: &str) -> Option<String> {
        Some(self.headers.get(name)?.to_str().ok()?.to_owned())
    }
}

impl Client {
    pub async fn from_environment() -> Result<Client> {
        let Some(root) = variable("INDEXWATCH_URL") else {
            let host = Arc::new(open_host().await?);
            let token = host.folder.admin_token.clone();
            return Ok(Client::InProcess {
                router: router(host.services.clone(), &token),
                token,
                host: Some(host),
            });
        };
        indexwatch_core::url::normalise(&root).ok_or(Usage(
            "INDEXWATCH_URL must be an http or https address".into(),
        ))?;
        #[expect(
            clippy::disallowed_methods,
            reason = "it reaches only the server that the operator has named"
        )]
        let http = reqwest::Client::builder()
            .user_agent(indexwatch_clients::USER_AGENT)
            .timeout(Duration::from_secs(900))
            .build()?;
        Ok(Client::Remote {
            http,
            root: root.trim_end_matches('/').to_owned(),
            token: variable("INDEXWATCH_TOKEN").unwrap_or_default(),
        })
    }

    pub fn host(&self) -> Option<&Host> {
        if let Client::InProcess { host, .. } = self {
            host.as_deref()
        } else {
            None
        }
    }

    pub async fn send(&self, method: Method, path: &str, body: Vec<u8>) -> Result<Response> {
        let (http, root, token) = match self {
            Client::Remote { http, root, token } => (http, root, token),
            Client::InProcess { router, token, .. } => {
                let request = Request::builder()
                    .method(method)
                    .uri(path)
                    .header("host", "localhost")
                    .header("accept", ACCEPTED)
                    .header("content-type", "application/json")
                    .header("authorization", format!("Bearer {token}"));
                let (head, body) = router
                    .clone()
                    .oneshot(request.body(axum::body::Body::from(body))?)
                    .await?
                    .into_parts();
                return Ok(Response {
                    status: head.status.as_u16(),
                    headers: head.headers,
                    body: axum::body::to_bytes(body, usize::MAX).await?,
                });
            }
        };
        // API Gateway passes a body on unharmed only if it is not labelled as text.
        let kind = if str::from_utf8(&body).is_ok() {
            "application/json"
        } else {
            "application/octet-stream"
        };
        let attempt = || async {
            let request = http
                .request(method.clone(), format!("{root}{path}"))
                .bearer_auth(token)
                .header("accept", ACCEPTED)
                .header("content-type", kind)
                .body(body.clone());
            let reply = request.send().await.map_err(SendError::Unreachable)?;
            let status = reply.status().as_u16();
            let headers = reply.headers().clone();
            let response = Response {
                status,
                headers,
                body: reply.bytes().await.map_err(SendError::Unreachable)?,
            };
            // A throttled request was never handled, so any method may be sent again.
            if status == 429 || (method == Method::GET && matches!(status, 503 | 504)) {
                return Err(SendError::Busy(Box::new(response)));
            }
            Ok(response)
        };
        match attempt
            .retry(WAITS)
            .when(|error| matches!(error, SendError::Busy(_)))
            .await
        {
            Ok(response) => Ok(response),
            Err(SendError::Busy(response)) => Ok(*response),
            Err(SendError::Unreachable(error)) => {
                Err(error).with_context(|| format!("{root} does not answer; check INDEXWATCH_URL"))
            }
        }
    }

    pub async fn get(&self, path: &str) -> Result<Value> {
        self.send(Method::GET, path, Vec::new()).await?.json()
    }

    pub async fn call(&self, method: Method, path: &str, body: &Value) -> Result<Value> {
        self.send(
            method,
            path,
            if body.is_null() {
                Vec::new()
            } else {
                body.to_string().into()
            },
        )
        .await?
        .json()
    }

    /// Hands over up to `limit` items, a page at a time. Returns the last page less its items, whose
    /// `next_cursor` leads to what is left.
    pub async fn pages(
        &self,
        path: &str,
        mut limit: usize,
        mut take: impl FnMut(&[Value]) -> Result<()>,
    ) -> Result<Value> {
        let mut cursor = Value::Null;
        loop {
            let joint = if path.contains('?') { '&' } else { '?' };
            let mut page = self
                .get(&format!(
                    "{path}{joint}limit={}&cursor={}",
                    limit.min(1000),
                    text(&cursor)
                ))
                .await?;
            anyhow::ensure!(
                page.is_object(),
                "the reply is not a list; check INDEXWATCH_URL"
            );
            take(items(&page["items"]))?;
            limit = limit.saturating_sub(items(&page["items"]).len());
            cursor = page["next_cursor"].clone();
            if cursor.is_null() || limit == 0 {
                page["items"].take();
                return Ok(page);
            }
        }
    }

    /// Up to `limit` items, as one page.
    pub async fn list(&self, path: &str, limit: usize) -> Result<Value> {
        let mut all = Vec::new();
        let collect = |page: &[Value]| {
            all.extend_from_slice(page);
            Ok(())
        };
        let mut list = self.pages(path, limit, collect).await?;
        list["items"] = all.into();
        Ok(list)
    }

    pub async fn all(&self, path: &str) -> Result<Vec<Value>> {
        let mut list = self.list(path, usize::MAX).await?;
        Ok(serde_json::from_value(list["items"].take())?)
    }

    /// The site that a person means by an id or an address.
    pub async fn find_site(&self, name: &str) -> Result<Option<Value>> {
        let url = site_url(name).ok();
        let sites = self.all("/v1/sites").await?;
        let by_address = || {
            sites
                .iter()
                .find(|site| url.as_ref().is_some_and(|url| site["url"] == url.as_str()))
        };
        Ok(sites
            .iter()
            .find(|site| site["id"] == name)
            .or_else(by_address)
            .cloned())
    }

    pub async fn site_id(&self, name: &str) -> Result<String> {
        let site = self.find_site(name).await?.with_context(|| {
            format!("no site is called {name}; `indexwatch site list` shows them")
        })?;
        Ok(text(&site["id"]).to_owned())
    }

    /// The named site's id, or else every site's.
    pub async fn site_ids(&self, name: Option<&str>) -> Result<Vec<String>> {
        match name {
            Some(name) => Ok(vec![self.site_id(name).await?]),
            None => Ok(self
                .all("/v1/sites")
                .await?
                .iter()
                .map(|site| text(&site["id"]).to_owned())
                .collect()),
        }
    }

    /// One look at something that is being worked on. Without a server, this process keeps the work moving itself.
    pub async fn poll(&self, site: &str, path: &str) -> Result<Value> {
        if let Some(host) = self.host() {
            host.follow_up(site).await?;
        }
        self.get(path).await
    }

    pub async fn pause(&self) {
        let Some(host) = self.host() else {
            return tokio::time::sleep(Duration::from_secs(1)).await;
        };
        tokio::time::sleep(Duration::from_millis(50)).await;
        tokio::time::timeout(Duration::from_secs(1), host.idle())
            .await
            .ok();
    }

    /// Posts a request that answers 202, and waits for its end.
    pub async fn complete(&self, site: &str, route: &str, body: &Value) -> Result<Value> {
        let accepted = self
            .send(
                Method::POST,
                &format!("/v1/sites/{site}/{route}"),
                body.to_string().into(),
            )
            .await?
            .ok()?;
        self.follow(&accepted).await
    }

    pub async fn follow(&self, accepted: &Response) -> Result<Value> {
        let location = accepted
            .header("location")
            .context("the reply has no Location to follow")?;
        loop {
            self.pause().await;
            let progress = self
                .poll(location.split('/').nth(3).unwrap_or_default(), &location)
                .await?;
            if progress["state"] == "done" {
                return Ok(progress);
            }
        }
    }
}
