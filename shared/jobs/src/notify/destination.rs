//! Where alerts go, and the form that each place takes.

use anyhow::Result;
use indexwatch_clients::credential::{Credential, Webhook};
use indexwatch_core::alert::Alert;
use indexwatch_core::time::Time;
use indexwatch_store::items::{Delivery, Site, Topic};
use serde_json::json;

use crate::Context;

/// A part that is refused does not hold back those after it, but a receiver that is down is not sent them all.
const MAX_PARTS_FAILING: u32 = 2;

indexwatch_core::named_enum! {
    pub enum Destination {
        Webhook = "webhook",
        Slack = "slack",
    }
}

pub struct Failure {
    pub cause: String,
    pub not_before: Option<Time>,
}

impl Destination {
    pub fn of(site: &Site) -> Vec<Destination> {
        Self::ALL
            .iter()
            .copied()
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
        }
    }

    pub(super) fn topic(self) -> Topic {
        match self {
            Destination::Webhook => Topic::Webhook,
            Destination::Slack => Topic::Slack,
        }
    }

    /// Notes in `delivery` which parts have arrived.
    pub(super) async fn send(
        self,
        context: &Context,
        site: &Site,
        delivery: &mut Delivery,
        alert: Alert,
    ) -> Result<Result<(), Failure>> {
        let (clients, now) = (&context.clients, context.now());
        let failure = |cause| Failure {
            cause,
            not_before: None,
        };
        let channel = site
            .settings
            .alerts
            .slack
            .as_ref()
            .and_then(|slack| slack.channel.as_deref());
        Ok(
            match (
                context
                    .credential(self.credential(site).unwrap_or_default())
                    .await?,
                channel,
            ) {
                (Ok(Credential::Webhook(webhook)), _)
                    if self == Destination::Webhook && webhook.is_signed() =>
                {
                    send_parts(context, &webhook, delivery, alert)
                        .await
                        .map_err(failure)
                }
                (Ok(Credential::Webhook(webhook)), _) => {
                    // `text` is all that a Slack incoming webhook reads.
                    let body = json!({"text": alert.slack_text()});
                    webhook
                        .send(&clients.fetcher, &delivery.id, body.to_string(), now)
                        .await
                        .map_err(failure)
                }
                (Ok(Credential::Slack(token)), Some(channel)) => clients
                    .slack
                    .post(&token, channel, &alert.slack_text(), None)
                    .await
                    .map(drop)
                    .map_err(|error| {
                        let not_before = error.retry_after_seconds.map(|seconds| {
                            now + chrono::TimeDelta::seconds(seconds.clamp(0, 86_400))
                        });
                        Failure {
                            cause: error.to_string(),
                            not_before,
                        }
                    }),
                (Ok(_), _) => Err(failure(
                    "its credential is of the wrong kind, or it names no channel".into(),
                )),
                (Err(cause), _) => Err(failure(cause)),
            },
        )
    }
}

async fn send_parts(
    context: &Context,
    webhook: &Webhook,
    delivery: &mut Delivery,
    alert: Alert,
) -> Result<(), String> {
    let mut outcome = Ok(());
    let mut failing = 0;
    for part in alert.into_parts() {
        if delivery.parts_sent.contains(&part.part) {
            continue;
        }
        if context.out_of_time() {
            return Err("time ran out before all its parts were sent".into());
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
                outcome = Err(cause);
                failing += 1;
            }
        }
        if failing == MAX_PARTS_FAILING {
            break;
        }
    }
    outcome
}
