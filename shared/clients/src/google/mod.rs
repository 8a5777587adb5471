//! Google's APIs, asked directly: tokens, Search Console and the Indexing API.

mod account;
mod consent;
mod error;
mod indexing;
pub mod multipart;
mod scope;
mod search_console;
mod verdict;

use std::collections::HashMap;
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use indexwatch_core::time::Time;
use reqwest::{Client, RequestBuilder};
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use tokio::sync::Mutex;

use crate::endpoints::Endpoints;
use crate::http::{Http, MAX_REPLY_MEGABYTES, Reply};
pub(crate) use account::GET_A_KEY;
pub use account::{Account, InvalidKey, OAuthClient};
use account::{Grant, Proof, SigningKey};
pub use consent::{Consent, ConsentError, is_loopback};
pub use error::{GoogleError, KeyFault};
pub use indexing::{MAX_BATCH, Notice};
pub use scope::Scope;
pub use search_console::{ANALYTICS_PAGE_ROWS, AnalyticsRow};
pub use verdict::read_verdict;

/// The audience is this constant wherever the token is asked for.
const AUDIENCE: &str = "https://oauth2.googleapis.com/token";
const RENEW_EARLY_SECONDS: i64 = 225;

#[derive(Clone)]
pub struct Token {
    secret: SecretString,
    quota_project: Option<String>,
}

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

fn token_in(reply: &Value, quota_project: Option<String>) -> (Token, i64) {
    let token = Token {
        secret: reply["access_token"].as_str().unwrap_or_default().into(),
        quota_project,
    };
    (
        token,
        reply["expires_in"].as_i64().unwrap_or(3599).clamp(0, 3600),
    )
}

impl Google {
    pub(crate) fn new(http: Http, endpoints: Endpoints) -> Self {
        Self {
            http,
            endpoints,
            tokens: Mutex::default(),
        }
    }

    pub async fn token(&self, account: &Account, scope: Scope, now: Time) -> Result<Token> {
        let mut tokens = self.tokens.lock().await;
        let now = now.timestamp();
        let key = (account.fingerprint.clone(), scope);
        if let Some((token, _)) = tokens
            .get(&key)
            .filter(|(_, renew_at)| (renew_at - 3600..*renew_at).contains(&now))
        {
            return Ok(token.clone());
        }
        let (token, lifetime) = match &account.proof {
            Proof::Key(signing_key) => self.assert(&account.name, signing_key, scope, now).await?,
            Proof::SignIn(grant) => self.refresh(grant, scope).await?,
        };
        tokens.insert(
            key,
            (
                token.clone(),
                now + (lifetime - RENEW_EARLY_SECONDS).max(lifetime / 2),
            ),
        );
        Ok(token)
    }

    /// A service account's token, and its lifetime in seconds.
    async fn assert(
        &self,
        email: &str,
        key: &SigningKey,
        scope: Scope,
        now: i64,
    ) -> Result<(Token, i64)> {
        let claims = json!({"iss": email, "scope": scope.address(), "aud": AUDIENCE, "iat": now, "exp": now + 3600});
        let assertion = key
            .sign(&claims)
            .ok_or(GoogleError::Key(KeyFault::Other("it cannot sign".into())))?;
        let form = [
            ("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"),
            ("assertion", &assertion),
        ];
        let reply = retried(|| self.exchange(&form, KeyFault::of_key)).await?;
        Ok(token_in(&reply, None))
    }

    /// A user's token has every scope that they ticked, whichever is asked for.
    async fn refresh(&self, grant: &Grant, scope: Scope) -> Result<(Token, i64)> {
        let form = [
            ("grant_type", "refresh_token"),
            ("client_id", &grant.client.id),
            ("client_secret", &grant.client.secret),
            ("refresh_token", grant.refresh_token.expose_secret()),
        ];
        let reply = retried(|| self.exchange(&form, KeyFault::of_sign_in)).await?;
        if let Some(granted) = reply["scope"].as_str() {
            let granted: Vec<String> = granted.split(' ').map(str::to_owned).collect();
            if !scope.is_among(&granted) {
                return Err(GoogleError::Key(KeyFault::NotAllowed(scope)));
            }
        }
        Ok(token_in(&reply, grant.quota_project.clone()))
    }

    /// Returns a reply that has an access token.
    async fn exchange(
        &self,
        form: &[(&str, &str)],
        fault_in: fn(&Value) -> KeyFault,
    ) -> Result<Value> {
        let reply = self
            .http
            .send(|client| client.post(&self.endpoints.google_token).form(form))
            .await
            .map_err(|error| GoogleError::Transient(error.to_string()))?;
        let body = reply.json();
        if reply.status == 200 && body["access_token"].is_string() {
            return Ok(body);
        }
        Err(GoogleError::of_token_reply(reply.status, &body, fault_in))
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
        let secret = token.secret.expose_secret();
        let authorised = |client: &Client| {
            let request = request(client).bearer_auth(secret);
            match &token.quota_project {
                Some(project) => request.header("x-goog-user-project", project),
                None => request,
            }
        };
        let reply = self
            .http
            .send_within(megabytes, authorised)
            .await
            .map_err(|error| GoogleError::Transient(error.to_string()))?;
        if reply.status == 401 {
            self.tokens
                .lock()
                .await
                .retain(|_, (cached, _)| cached.secret.expose_secret() != secret);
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
        account: &Account,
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
