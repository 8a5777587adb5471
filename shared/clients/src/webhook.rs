//! Webhooks: our own, signed in the Standard Webhooks form, and Slack's incoming ones.

use aws_lc_rs::hmac;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use indexwatch_core::time::Time;
use secrecy::ExposeSecret;

use crate::credential::Webhook;
use crate::fetch::{FetchError, Fetcher};

const SLACK_ERRORS: [&str; 7] = [
    "invalid_payload",
    "action_prohibited",
    "channel_not_found",
    "no_service",
    "channel_is_archived",
    "no_text",
    "invalid_token",
];

#[derive(Debug, thiserror::Error)]
pub enum WebhookError {
    #[error(transparent)]
    Unreachable(#[from] FetchError),
    #[error("HTTP {0}")]
    Refused(u16),
    #[error("HTTP {status}, {code}")]
    RefusedBySlack { status: u16, code: String },
}

impl Webhook {
    /// `id` must be the same on every attempt: receivers use it to drop repeats.
    pub async fn send(
        &self,
        fetcher: &Fetcher,
        id: &str,
        body: String,
        now: Time,
    ) -> Result<(), WebhookError> {
        let timestamp = now.timestamp().to_string();
        let signature = self.secret.as_ref().map(|secret| {
            let key = hmac::Key::new(hmac::HMAC_SHA256, secret.expose_secret());
            format!(
                "v1,{}",
                BASE64_STANDARD.encode(hmac::sign(
                    &key,
                    format!("{id}.{timestamp}.{body}").as_bytes()
                ))
            )
        });
        let mut headers = vec![("webhook-id", id), ("webhook-timestamp", &timestamp)];
        headers.extend(
            signature
                .as_deref()
                .map(|signature| ("webhook-signature", signature)),
        );
        match fetcher.post(&self.url, &headers, body).await? {
            (200..=299, _) => Ok(()),
            // Any other body may echo the address, which is a secret.
            (status, body) if SLACK_ERRORS.contains(&body.trim()) => {
                Err(WebhookError::RefusedBySlack {
                    status,
                    code: body.trim().to_owned(),
                })
            }
            (status, _) => Err(WebhookError::Refused(status)),
        }
    }
}
