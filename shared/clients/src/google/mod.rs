//! Google's APIs, asked directly: tokens, Search Console and the Indexing API.

mod error;
mod indexing;
pub mod multipart;
mod search_console;
mod verdict;

use std::collections::HashMap;
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use indexwatch_core::time::Time;
use reqwest::{Client, RequestBuilder};
use secrecy::{ExposeSecret, SecretString};
use serde_json::json;
use tokio::sync::Mutex;

use crate::credential::ServiceAccount;
use crate::endpoints::Endpoints;
use crate::http::{Http, MAX_REPLY_MEGABYTES, Reply};
pub use error::{GoogleError, KeyFault};
pub use indexing::{MAX_BATCH, Notice};
pub use search_console::{ANALYTICS_PAGE_ROWS, AnalyticsRow};
pub use verdict::read_verdict;

/// The audience is this constant wherever the token is asked for.
const AUDIENCE: &str = "https://oauth2.googleapis.com/token";
const RENEW_EARLY_SECONDS: i64 = 225;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    Read,
    Sitemaps,
    Indexing,
}

#[derive(Clone)]
pub struct Token(SecretString);

pub struct Google {
    http: Http,
    endpoints: Endpoints,
    tokens: Mutex<HashMap<(String, Scope), (Token, i64)>>,
}

type Result<T> = std::result::Result<T, GoogleError>;

/// The one retry layer. Calls that spend quota do not pass through it, since each attempt needs its own unit.
async fn retried<T, F: Future<Output = Result<T>>>(call: impl FnMut() -> F) -> Result<T> {
    let waits = ExponentialBuilder::default()
        .with_min_delay(Duration::from_millis(200))
        .with_max_times(2)
        .with_jitter();
    call.retry(waits)
        .when(|error| matches!(error, GoogleError::Transient(_)))
        .await
}

impl Google {
    pub(crate) fn new(http: Http, endpoints: Endpoints) -> Self {
        Self {
            http,
            endpoints,
            tokens: Mutex::default(),
        }
    }

    pub async fn token(&self, account: &ServiceAccount, scope: Scope, now: Time) -> Result<Token> {
        let mut tokens = self.tokens.lock().await;
        let now = now.timestamp();
        let key = (account.fingerprint.clone(), scope);
        if let Some((token, _)) = tokens
            .get(&key)
            .filter(|(_, renew_at)| (renew_at - 3600..*renew_at).contains(&now))
        {
            return Ok(token.clone());
        }
        let scope = match scope {
            Scope::Read => "https://www.googleapis.com/auth/webmasters.readonly",
            Scope::Sitemaps => "https://www.googleapis.com/auth/webmasters",
            Scope::Indexing => "https://www.googleapis.com/auth/indexing",
        };
        let claims = json!({"iss": account.email, "scope": scope, "aud": AUDIENCE, "iat": now, "exp": now + 3600});
        let assertion = account
            .sign(&claims)
            .ok_or(GoogleError::Key(KeyFault::Other("it cannot sign".into())))?;
        let (token, lifetime) = retried(|| self.exchange(&assertion)).await?;
        tokens.insert(
            key,
            (
                token.clone(),
                now + (lifetime - RENEW_EARLY_SECONDS).max(lifetime / 2),
            ),
        );
        Ok(token)
    }

    async fn exchange(&self, assertion: &str) -> Result<(Token, i64)> {
        let form = [
            ("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"),
            ("assertion", assertion),
        ];
        let reply = self
            .http
            .send(|client| client.post(&self.endpoints.google_token).form(&form))
            .await
            .map_err(|error| GoogleError::Transient(error.to_string()))?;
        let body = reply.json();
        match body["access_token"].as_str() {
            Some(token) if reply.status == 200 => Ok((
                Token(token.into()),
                body["expires_in"].as_i64().unwrap_or(3599).clamp(0, 3600),
            )),
            _ => Err(GoogleError::of_token_reply(reply.status, &body)),
        }
    }

    async fn call(
        &self,
        token: &Token,
        request: impl FnOnce(&Client) -> RequestBuilder,
    ) -> Result<Reply> {
        self.call_within(MAX_REPLY_MEGABYTES, token, request).await
    }

    async fn call_within(
        &self,
        megabytes: usize,
        token: &Token,
        request: impl FnOnce(&Client) -> RequestBuilder,
    ) -> Result<Reply> {
        let secret = token.0.expose_secret();
        let reply = self
            .http
            .send_within(megabytes, |client| request(client).bearer_auth(secret))
            .await
            .map_err(|error| GoogleError::Transient(error.to_string()))?;
        if reply.status == 401 {
            self.tokens
                .lock()
                .await
                .retain(|_, (cached, _)| cached.0.expose_secret() != secret);
        }
        match reply.status {
            200..=299 => Ok(reply),
            status => Err(GoogleError::of_reply(
                status,
                String::from_utf8_lossy(&reply.body)
                    .replace(secret, "…")
                    .as_bytes(),
            )),
        }
    }

    /// A call that spends no quota: retried, with a new token if the old one has died.
    async fn ask(
        &self,
        account: &ServiceAccount,
        scope: Scope,
        now: Time,
        request: impl Fn(&Client) -> RequestBuilder,
    ) -> Result<Reply> {
        let token = self.token(account, scope, now).await?;
        match retried(|| self.call(&token, &request)).await {
            Err(GoogleError::TokenExpired) => {
                self.call(&self.token(account, scope, now).await?, &request)
                    .await
            }
            result => result,
        }
    }
}
