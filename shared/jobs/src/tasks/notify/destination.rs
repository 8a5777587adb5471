//! Where alerts go, and the form that each place takes.

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_clients::credential::{Credential, Webhook};
use indexwatch_clients::slack::SlackError;
use indexwatch_clients::webhook::WebhookError;
use indexwatch_core::time::Time;
use indexwatch_store::items::{Delivery, Site, Topic};
use serde::{Deserialize, Serialize};
use serde_json::json;
use strum::{Display, IntoStaticStr, VariantArray};

use super::alert::Alert;
use crate::{Context, CredentialFault};

/// A part that is refused does not hold back those after it, but a receiver that is down is not sent them all.
const MAX_PARTS_FAILING: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Destination {
    Webhook,
    Slack,
    /// The Slack channel of the publish pipeline, which gets no alerts.
    Reports,
}

#[derive(Debug, thiserror::Error)]
pub enum SendError {
    #[error(transparent)]
    Credential(#[from] CredentialFault),
    #[error("its credential is of the wrong kind, or it names no channel")]
    WrongKind,
    #[error(transparent)]
    Webhook(#[from] WebhookError),
    #[error(transparent)]
    Slack(#[from] SlackError),
    #[error("time ran out before all its parts were sent")]
    OutOfTime,
}

impl SendError {
    /// The end of a pause that the receiver has asked for.
    pub fn not_before(&self, now: Time) -> Option<Time> {
        let SendError::Slack(error) = self else {
            return None;
        };
        Some(now + TimeDelta::seconds(error.retry_after_seconds?.clamp(0, 86_400)))
    }
}

impl Destination {
    /// Those that get the site's alerts.
    pub fn of(site: &Site) -> Vec<Destination> {
        Self::VARIANTS
            .iter()
            .copied()
            .filter(|destination| *destination != Destination::Reports)
            .filter(|destination| destination.credential(site).is_some())
            .collect()
    }

    pub fn credential(self, site: &Site) -> Option<&str> {
        match self {
            Destination::Webhook => site.settings.alerts.webhook.as_deref(),
            Destination::Slack => site
                .settings
                .alerts
                .slack
                .as_ref()
                .map(|slack| slack.credential.as_str()),
            Destination::Reports => Some(&site.settings.publish.slack.as_ref()?.credential),
        }
    }

    /// What its messages are called, and what carries them.
    pub(super) fn words(self) -> (&'static str, &'static str) {
        match self {
            Destination::Webhook | Destination::Slack => ("alert", self.into_str()),
            Destination::Reports => ("publish report", "slack"),
        }
    }

    /// What its problems are kept under.
    pub fn topic(self) -> Topic {
        match self {
            Destination::Webhook => Topic::Webhook,
            Destination::Slack => Topic::Slack,
            Destination::Reports => Topic::Reports,
        }
    }

    /// Notes in `delivery` which parts have arrived.
    pub(super) async fn send(
        self,
        context: &Context,
        site: &Site,
        delivery: &mut Delivery,
        alert: Alert,
    ) -> Result<Result<(), SendError>> {
        let credential = match context
            .credential(self.credential(site).unwrap_or_default())
            .await?
        {
            Ok(credential) => credential,
            Err(fault) => return Ok(Err(fault.into())),
        };
        let clients = &context.clients;
        let channel = site
            .settings
            .alerts
            .slack
            .as_ref()
            .and_then(|slack| slack.channel.as_deref());
        Ok(match (credential, channel) {
            (Credential::Webhook(webhook), _)
                if self == Destination::Webhook && webhook.is_signed() =>
            {
                send_parts(context, &webhook, delivery, alert).await
            }
            (Credential::Webhook(webhook), _) => {
                // `text` is all that a Slack incoming webhook reads.
                let body = json!({"text": alert.slack_text()});
                let sent = webhook
                    .send(
                        &clients.fetcher,
                        &delivery.id,
                        body.to_string(),
                        context.now(),
                    )
                    .await;
                sent.map_err(SendError::from)
            }
            (Credential::Slack(token), Some(channel)) => {
                let posted = clients
                    .slack
                    .post(&token, channel, &alert.slack_text(), None)
                    .await;
                posted.map(drop).map_err(SendError::from)
            }
            _ => Err(SendError::WrongKind),
        })
    }
}

async fn send_parts(
    context: &Context,
    webhook: &Webhook,
    delivery: &mut Delivery,
    alert: Alert,
) -> Result<(), SendError> {
    let mut outcome = Ok(());
    let mut failing = 0;
    for part in alert.into_parts() {
        if delivery.parts_sent.contains(&part.part) {
            continue;
        }
        if context.out_of_time() {
            return Err(SendError::OutOfTime);
        }
        // Receivers drop a repeated id, so each part has its own.
        let id = if part.part == 1 {
            delivery.id.clone()
        } else {
            format!("{}_{}", delivery.id, part.part)
        };
        let body = json!({
            "type": "indexwatch.alert", "id": id, "timestamp": delivery.closed_at, "text": part.text, "data": part,
        });
        match webhook
            .send(
                &context.clients.fetcher,
                &id,
                body.to_string(),
                context.now(),
            )
            .await
        {
            Ok(()) => {
                delivery.parts_sent.insert(part.part);
                failing = 0;
            }
            Err(cause) => {
                outcome = Err(cause.into());
                failing += 1;
            }
        }
        if failing == MAX_PARTS_FAILING {
            break;
        }
    }
    outcome
}
