//! Posts a publish report in Slack: the report, its list in the thread, and the owner's message.

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_clients::credential::Credential;
use indexwatch_clients::slack::{Posted, SlackError, escape};
use indexwatch_core::settings::publish::Slack;
use indexwatch_core::text::count;
use indexwatch_core::time::{Time, add_days};
use indexwatch_store::items::{Delivery, Outbox, PublishReport, Site};
use indexwatch_store::{Key, Range};
use secrecy::SecretString;

use super::destination::Destination;
use super::sending::SendError;
use crate::{Context, CredentialFault};

/// A report older than this is not handed over any more. One that has been is tried for as long as an alert.
const HANDED_OVER_FOR_DAYS: i64 = 3;
/// Slack's clock is not ours.
const CLOCKS_DIFFER_BY: TimeDelta = TimeDelta::minutes(5);

pub async fn token(
    context: &Context,
    slack: &Slack,
) -> Result<Result<SecretString, CredentialFault>> {
    Ok(match context.credential(&slack.credential).await? {
        Ok(Credential::Slack(token)) => Ok(token),
        Ok(_) => Err(CredentialFault::NotSlack),
        Err(fault) => Err(fault),
    })
}

/// Puts the recent reports that Slack lacks into the outbox, each under its key. All that waits there is due at once.
pub async fn hand_over(context: &Context, site: &Site) -> Result<()> {
    let publish = &site.settings.publish;
    if publish.slack.is_none() {
        return Ok(());
    }
    let keys = site.keys();
    let now = context.now();
    let first_day = add_days(publish.schedule.day_of(now), -HANDED_OVER_FOR_DAYS);
    let recent = Range::all().after(Some(first_day.to_string()));
    let reports = context.store.list(&keys.publish_reports(), recent).await?;
    let add = |outbox: &mut Outbox| {
        for (id, report) in &reports.items {
            if !report.is_posted() && outbox.waiting.iter().all(|other| other.id != *id) {
                outbox.waiting.push(Delivery {
                    id: id.clone(),
                    closed_at: now,
                    ..Delivery::default()
                });
            }
        }
        for delivery in &mut outbox.waiting {
            delivery.next_at = now;
        }
    };
    let key = keys.outboxes().key(Destination::Reports);
    Ok(context.store.modify(&key, add).await?)
}

/// Sends whatever of the report Slack has not acknowledged.
pub(super) async fn send(
    context: &Context,
    site: &Site,
    id: &str,
) -> Result<Result<(), SendError>> {
    let key = site.keys().publish_reports().key(id);
    let (Some(settings), Some(report)) =
        (&site.settings.publish.slack, context.store.get(&key).await?)
    else {
        return Ok(Ok(()));
    };
    let token = match token(context, settings).await? {
        Ok(token) => token,
        Err(fault) => return Ok(Err(fault.into())),
    };
    let mut sending = Sending {
        context,
        site,
        settings,
        token,
        key,
        in_doubt_since: report.first_tried_at,
        report,
    };
    match sending.send(id).await {
        Ok(()) => Ok(Ok(())),
        Err(error) => Ok(Err(error.downcast::<SlackError>()?.into())),
    }
}

struct Sending<'a> {
    context: &'a Context,
    site: &'a Site,
    settings: &'a Slack,
    token: SecretString,
    key: Key<PublishReport>,
    report: PublishReport,
    /// An earlier attempt began then, and may have got further than it knew.
    in_doubt_since: Option<Time>,
}

impl Sending<'_> {
    /// The publish task writes to a report too, so each step changes only its own fields.
    async fn note(&mut self, change: impl Fn(&mut PublishReport)) -> Result<()> {
        change(&mut self.report);
        let edit = |stored: &mut Option<PublishReport>| stored.iter_mut().for_each(&change);
        Ok(self.context.store.update(&self.key, edit).await?)
    }

    async fn post_once(&self, channel: &str, text: &str, thread: Option<&str>) -> Result<Posted> {
        let slack = &self.context.clients.slack;
        if let Some(since) = self.in_doubt_since {
            let earlier =
                slack.find_posted(&self.token, channel, text, thread, since - CLOCKS_DIFFER_BY);
            if let Some(posted) = earlier.await? {
                return Ok(posted);
            }
        }
        Ok(slack.post(&self.token, channel, text, thread).await?)
    }

    /// After an outage, the owner is to work only the latest list.
    async fn is_list_outdated(&self, id: &str) -> Result<bool> {
        let partition = self.site.keys().publish_reports();
        let later = Range::all().after(Some(id.to_owned()));
        let later = self.context.store.values(&partition, later).await?;
        Ok(later
            .iter()
            .any(|report| report.thread_reply.is_some() || report.queue.is_empty()))
    }

    async fn send(&mut self, id: &str) -> Result<()> {
        if self.report.first_tried_at.is_none() {
            let now = self.context.now();
            self.note(|report| report.first_tried_at = Some(now))
                .await?;
        }
        if self.report.post_ts.is_none() {
            let lines: Vec<String> = self.report.lines.iter().map(|line| escape(line)).collect();
            let posted = self
                .post_once(&self.settings.channel, &lines.join("\n"), None)
                .await?;
            self.note(|report| {
                report.channel = Some(posted.channel.clone());
                report.post_ts = Some(posted.ts.clone());
            })
            .await?;
        }
        let (Some(list), Some(channel)) = (
            self.report.thread_reply.clone(),
            self.report.channel.clone(),
        ) else {
            return Ok(());
        };
        if self.is_list_outdated(id).await? {
            return self.note(|report| report.thread_reply = None).await;
        }
        if self.report.reply_ts.is_none() {
            let posted = self
                .post_once(&channel, &list, self.report.post_ts.as_deref())
                .await?;
            self.note(|report| report.reply_ts = Some(posted.ts.clone()))
                .await?;
        }
        self.tell_owner(&channel).await
    }

    async fn tell_owner(&mut self, channel: &str) -> Result<()> {
        let (Some(owner), Some(ts)) = (&self.settings.owner_id, &self.report.reply_ts) else {
            return Ok(());
        };
        if self.report.owner_told {
            return Ok(());
        }
        let slack = &self.context.clients.slack;
        let link = slack.permalink(&self.token, channel, ts).await?;
        let message = format!(
            "{} of {} to push with \"Request indexing\": {}",
            count(self.report.queue.len() as u64, "URL"),
            escape(&self.site.settings.url),
            escape(&link)
        );
        let direct = slack.open(&self.token, owner).await?;
        self.post_once(&direct, &message, None).await?;
        self.note(|report| report.owner_told = true).await
    }
}
