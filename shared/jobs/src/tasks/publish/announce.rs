//! The pipeline's side of Slack: the report, its thread, the owner's message, and the owner's answer.

use anyhow::Result;
use chrono::DateTime;
use indexwatch_clients::credential::Credential;
use indexwatch_clients::slack::escape;
use indexwatch_core::publish::requests::read_reply;
use indexwatch_core::settings::publish::Slack;
use indexwatch_core::text::count;
use indexwatch_core::time::{Day, add_days};
use indexwatch_store::items::{PublishReport, Site};
use indexwatch_store::{Key, Range};
use secrecy::SecretString;

use super::requests;
use crate::{Context, CredentialFault};

/// An answer to a list older than this many reports is no longer looked for.
const THREADS_READ: usize = 3;

async fn token(context: &Context, slack: &Slack) -> Result<Result<SecretString, CredentialFault>> {
    Ok(context.credential(&slack.credential).await?.and_then(|it| {
        if let Credential::Slack(token) = it {
            Ok(token)
        } else {
            Err(CredentialFault::NotSlack)
        }
    }))
}

/// A report that Slack has not taken is tried until it is this old.
const POSTED_FOR_DAYS: i64 = 3;

pub fn is_overdue(site: &Site, report: &PublishReport, today: Day) -> bool {
    site.settings.publish.slack.is_some()
        && report.post_ts.is_none()
        && report.day >= add_days(today, -POSTED_FOR_DAYS)
}

/// Sends whatever of the recent reports Slack has not acknowledged. Returns what failed.
pub async fn post(context: &Context, site: &Site) -> Result<Option<String>> {
    let publish = &site.settings.publish;
    let keys = site.keys();
    let Some(slack) = &publish.slack else {
        return Ok(None);
    };
    let today = publish.schedule.day_of(context.now());
    for (key, report) in context
        .store
        .list(
            &keys.publish_reports(),
            Range::all().after(Some(add_days(today, -POSTED_FOR_DAYS).to_string())),
        )
        .await?
        .items
    {
        let sent = match token(context, slack).await? {
            Ok(token) => {
                send(
                    context,
                    site,
                    slack,
                    &token,
                    &keys.publish_reports().key(key),
                    report,
                )
                .await
            }
            Err(fault) => return Ok(Some(fault.to_string())),
        };
        if let Err(error) = sent {
            return error
                .downcast::<indexwatch_clients::slack::SlackError>()
                .map(|error| Some(error.to_string()));
        }
    }
    Ok(None)
}

async fn send(
    context: &Context,
    site: &Site,
    settings: &Slack,
    token: &SecretString,
    key: &Key<PublishReport>,
    mut report: PublishReport,
) -> Result<()> {
    let slack = &context.clients.slack;
    let store = &context.store;
    if report.post_ts.is_none() {
        let message: Vec<String> = report.lines.iter().map(|line| escape(line)).collect();
        let posted = slack
            .post(token, &settings.channel, &message.join("\n"), None)
            .await?;
        report.channel = Some(posted.channel);
        report.post_ts = Some(posted.ts);
        store.put(key, &report).await?;
    }
    let (Some(reply), Some(channel)) = (report.thread_reply.clone(), report.channel.clone()) else {
        return Ok(());
    };
    if report.reply_ts.is_none() {
        report.reply_ts = Some(
            slack
                .post(token, &channel, &reply, report.post_ts.as_deref())
                .await?
                .ts,
        );
        store.put(key, &report).await?;
    }
    if !report.owner_told
        && let Some(owner) = &settings.owner_id
        && let Some(ts) = &report.reply_ts
    {
        let link = slack.permalink(token, &channel, ts).await?;
        let message = format!(
            "{} of {} to push with \"Request indexing\": {}",
            count(report.queue.len() as u64, "URL"),
            escape(&site.settings.url),
            escape(&link)
        );
        slack
            .post(token, &slack.open(token, owner).await?, &message, None)
            .await?;
        report.owner_told = true;
        store.put(key, &report).await?;
    }
    Ok(())
}

/// Looks for the owner's "done" under the latest lists. Returns what failed.
pub async fn read_replies(context: &Context, site: &Site) -> Result<Option<String>> {
    let store = &context.store;
    let keys = site.keys();
    let Some(slack) = &site.settings.publish.slack else {
        return Ok(None);
    };
    if store
        .values(&keys.requests(), Range::all())
        .await?
        .iter()
        .all(|candidate| candidate.requested.is_some())
    {
        return Ok(None);
    }
    for (key, report) in store
        .list(&keys.publish_reports(), Range::last(THREADS_READ))
        .await?
        .items
    {
        let (Some(channel), Some(thread), Some(listed_at)) =
            (&report.channel, &report.post_ts, &report.reply_ts)
        else {
            continue;
        };
        let replies = match token(context, slack).await? {
            Ok(token) => context
                .clients
                .slack
                .replies(&token, channel, thread)
                .await
                .map_err(|error| error.to_string()),
            Err(fault) => Err(fault.to_string()),
        };
        let replies = match replies {
            Ok(replies) => replies,
            Err(cause) => {
                return Ok(Some(format!(
                    "the thread could not be read ({cause}); mark the list done in the dashboard instead"
                )));
            }
        };
        let listed: Vec<String> = report.queue.iter().map(|item| item.url.clone()).collect();
        let from_owner = |user: &String| slack.owner_id.as_ref().is_none_or(|owner| owner == user);
        let unread = replies.iter().filter(|reply| {
            reply.ts > *report.read_ts.as_ref().unwrap_or(listed_at)
                && reply.user.as_ref().is_some_and(from_owner)
        });
        for reply in unread.collect::<Vec<_>>() {
            let Some(failed) = read_reply(&reply.text, &listed) else {
                continue;
            };
            let at = reply
                .ts
                .split('.')
                .next()
                .and_then(|seconds| DateTime::from_timestamp(seconds.parse().ok()?, 0));
            let done: Vec<&String> = listed.iter().filter(|url| !failed.contains(url)).collect();
            let plausible = |at: &_| {
                site.settings.publish.schedule.day_of(*at) >= report.day && *at <= context.now()
            };
            requests::mark(
                context,
                site,
                &done,
                None,
                at.filter(plausible).unwrap_or(context.now()),
            )
            .await?;
            store
                .put(
                    &keys.publish_reports().key(&key),
                    &PublishReport {
                        read_ts: Some(reply.ts.clone()),
                        ..report.clone()
                    },
                )
                .await?;
        }
    }
    Ok(None)
}
