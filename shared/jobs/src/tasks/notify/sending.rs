//! One attempt at a message, in the form that its destination takes.

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_clients::credential::{Credential, Webhook};
use indexwatch_clients::mail::{Mail, MailError, MailServer};
use indexwatch_clients::slack::SlackError;
use indexwatch_clients::webhook::WebhookError;
use indexwatch_core::time::Time;
use indexwatch_core::url::digest;
use indexwatch_store::items::{AlertItem, Delivery, Site};
use serde_json::{Value, json};

use super::alert::Alert;
use super::content::Content;
use super::destination::Destination;
use super::mail_text;
use crate::{Context, CredentialFault};

/// A part that is refused does not hold back those after it, but a receiver that is down is not sent them all.
const MAX_PARTS_FAILING: u32 = 2;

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
    #[error(transparent)]
    Mail(#[from] MailError),
    /// The other recipients have it, so it is not tried again.
    #[error("not to {recipients}, since {cause}")]
    SomeRecipients {
        recipients: String,
        cause: MailError,
    },
    #[error("time ran out before all its parts were sent")]
    OutOfTime,
}

impl SendError {
    /// A mail server that is busy, or that makes strangers wait, is no fault of anyone's.
    pub fn is_routine(&self) -> bool {
        matches!(self, SendError::Mail(error) if error.may_pass())
    }

    /// The end of a pause that the receiver has asked for.
    pub fn not_before(&self, now: Time) -> Option<Time> {
        let SendError::Slack(error) = self else {
            return None;
        };
        Some(now + TimeDelta::seconds(error.retry_after_seconds?.clamp(0, 86_400)))
    }
}

impl Destination {
    /// Notes in `delivery` which parts have arrived.
    pub(super) async fn send(
        self,
        context: &Context,
        site: &Site,
        delivery: &mut Delivery,
        content: Content,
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
            (Credential::Smtp(server), _) if self == Destination::Email => {
                let dashboard = clients.public_url.as_deref();
                let sections = content.sections(site);
                let mail = mail_text::compose(
                    &delivery.id,
                    delivery.closed_at,
                    &site.settings,
                    dashboard,
                    sections,
                );
                let to = site
                    .settings
                    .alerts
                    .email
                    .as_ref()
                    .map_or(&[][..], |email| &email.to);
                send_mail(context, &server, &mail, to, delivery).await
            }
            _ if self == Destination::Email => Err(SendError::WrongKind),
            (Credential::Webhook(webhook), _)
                if self == Destination::Webhook && webhook.is_signed() =>
            {
                match content {
                    Content::Alert(alert) => send_parts(context, &webhook, delivery, alert).await,
                    Content::Test { .. } => {
                        let body = json!({
                            "type": "indexwatch.test", "id": delivery.id, "timestamp": delivery.closed_at,
                            "text": content.slack_text(site),
                            "data": {"site": site.id(), "site_url": site.settings.url, "test": true, "findings": [], "groups": []},
                        });
                        post(context, &webhook, &delivery.id, &body).await
                    }
                }
            }
            (Credential::Webhook(webhook), _) => {
                // `text` is all that a Slack incoming webhook reads.
                let body = json!({"text": content.slack_text(site)});
                post(context, &webhook, &delivery.id, &body).await
            }
            (Credential::Slack(token), Some(channel)) => {
                let posted = clients
                    .slack
                    .post(&token, channel, &content.slack_text(site), None)
                    .await;
                posted.map(drop).map_err(SendError::from)
            }
            _ => Err(SendError::WrongKind),
        })
    }
}

async fn post(
    context: &Context,
    webhook: &Webhook,
    id: &str,
    body: &Value,
) -> Result<(), SendError> {
    let fetcher = &context.clients.fetcher;
    Ok(webhook
        .send(fetcher, id, body.to_string(), context.now())
        .await?)
}

fn recipient_hash(address: &str) -> usize {
    usize::from_str_radix(&digest(address.as_bytes())[..7], 16).unwrap_or_default()
}

/// A mail does not go to those who know all that it says.
pub(super) fn spare_those_who_know(delivery: &mut Delivery, items: &[AlertItem]) {
    let first = items.first().and_then(AlertItem::event);
    for address in first.iter().flat_map(|event| &event.known_to) {
        let knows = |item: &AlertItem| {
            item.event()
                .is_some_and(|event| event.known_to.contains(address))
        };
        if items.iter().all(knows) {
            delivery.parts_sent.insert(recipient_hash(address));
        }
    }
}

/// One message goes to all. If that is refused each gets their own, so that one closed mailbox silences no other.
pub(super) async fn send_mail(
    context: &Context,
    server: &MailServer,
    mail: &Mail,
    to: &[String],
    delivery: &mut Delivery,
) -> Result<(), SendError> {
    let mailer = &context.clients.mailer;
    let mut waiting = to.to_vec();
    waiting.retain(|address| !delivery.parts_sent.contains(&recipient_hash(address)));
    if waiting.is_empty() {
        return Ok(());
    }
    match mailer.send(server, mail, &waiting).await {
        Err(MailError::Refused(_) | MailError::Later(_) | MailError::Recipient(_))
            if waiting.len() > 1 || !delivery.parts_sent.is_empty() => {}
        outcome => return Ok(outcome?),
    }
    let mut refused = Vec::new();
    let mut refusal = None;
    let mut delay = None;
    for address in &waiting {
        if context.out_of_time() {
            return Err(SendError::OutOfTime);
        }
        match mailer
            .send(server, mail, std::slice::from_ref(address))
            .await
        {
            Ok(()) => {
                delivery.parts_sent.insert(recipient_hash(address));
            }
            Err(cause @ (MailError::Refused(_) | MailError::Recipient(_))) => {
                refused.push(address.as_str());
                refusal = Some(cause);
            }
            Err(cause) => delay = Some(cause),
        }
    }
    match (delay, refusal) {
        (Some(cause), _) => Err(cause.into()),
        (None, Some(cause)) if delivery.parts_sent.is_empty() => Err(cause.into()),
        (None, Some(cause)) => Err(SendError::SomeRecipients {
            recipients: refused.join(", "),
            cause,
        }),
        (None, None) => Ok(()),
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
        match post(context, webhook, &id, &body).await {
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
