//! Looks in Slack for the owner's "done" under the latest lists.

use anyhow::Result;
use chrono::DateTime;
use indexwatch_clients::slack::Message;
use indexwatch_core::publish::reply::{self, Reply};
use indexwatch_core::text::clip;
use indexwatch_core::time::Time;
use indexwatch_core::url::UrlId;
use indexwatch_store::Range;
use indexwatch_store::items::{PublishReport, Site};

use super::{followed, requests};
use crate::Context;
use crate::tasks::notify::reports;

/// An answer to an older list is no longer looked for.
const THREADS_READ: usize = 5;
const REPORTS_SEARCHED: usize = 30;
const MAX_NOTICES: usize = 5;

/// Whether a run has seen the replies to earlier lists.
#[derive(Clone, Copy, PartialEq)]
pub enum Threads {
    Read,
    Unread,
}

/// Returns what failed.
pub async fn read(context: &Context, site: &Site) -> Result<Option<String>> {
    let Some(slack) = &site.settings.publish.slack else {
        return Ok(None);
    };
    let pages = followed::stored(context, site).await?;
    let is_unmarked = |url: &str| {
        pages
            .iter()
            .any(|page| page.url == url && page.end.is_none() && page.requested.is_none())
    };
    let partition = site.keys().publish_reports();
    let mut lists = context
        .store
        .list(&partition, Range::last(REPORTS_SEARCHED))
        .await?
        .items;
    lists.retain(|(_, report)| report.reply_ts.is_some());
    lists.truncate(THREADS_READ);
    lists.retain(|(_, report)| report.queue.iter().any(|item| is_unmarked(&item.url)));
    for (key, report) in lists.into_iter().rev() {
        let (Some(channel), Some(thread)) = (&report.channel, &report.post_ts) else {
            continue;
        };
        let messages = match reports::token(context, slack).await? {
            Ok(token) => {
                let read = context.clients.slack.replies(&token, channel, thread).await;
                read.map_err(|error| error.to_string())
            }
            Err(fault) => Err(fault.to_string()),
        };
        let messages = match messages {
            Ok(messages) => messages,
            Err(cause) => {
                return Ok(Some(format!(
                    "the thread could not be read ({cause}); mark the list done in the dashboard instead"
                )));
            }
        };
        let read_up_to = report.read_ts.as_ref().or(report.reply_ts.as_ref());
        let is_owner = |user: &String| slack.owner_id.as_ref().is_none_or(|owner| owner == user);
        for message in messages {
            if Some(&message.ts) <= read_up_to || !message.user.as_ref().is_some_and(is_owner) {
                continue;
            }
            obey(context, site, &report, &message).await?;
            let note = |stored: &mut Option<PublishReport>| {
                if let Some(stored) = stored {
                    stored.read_ts = Some(message.ts.clone());
                }
            };
            context.store.update(&partition.key(&key), note).await?;
        }
    }
    Ok(None)
}

async fn obey(
    context: &Context,
    site: &Site,
    report: &PublishReport,
    message: &Message,
) -> Result<()> {
    let listed: Vec<String> = report.queue.iter().map(|item| item.url.clone()).collect();
    match reply::read(&message.text, &listed) {
        Reply::Chatter => {}
        Reply::Done(places) => {
            let at = written_at(context, site, report, message).unwrap_or(context.now());
            let request = requests::request(site, None, at, report.day);
            for place in places {
                requests::mark(context, site, &listed[place], &request).await?;
            }
        }
        Reply::Failed(places) => {
            for place in places {
                let id = UrlId::of(&listed[place]);
                requests::undo(context, site, id, requests::owner(site)).await?;
            }
        }
        Reply::Unclear => {
            let notice = format!(
                "The reply \"{}\" marked nothing on the list of {}. Reply just \"done\", or \"done with 1-3\", or \"done except 2\"",
                clip(&message.text, 60),
                report.day
            );
            let key = site.keys().pipeline();
            let note = context.store.modify(&key, |pipeline| {
                if pipeline.notices.len() < MAX_NOTICES && !pipeline.notices.contains(&notice) {
                    pipeline.notices.push(notice.clone());
                }
            });
            note.await?;
        }
    }
    Ok(())
}

/// `None` if Slack's clock and ours disagree too much to go by it.
fn written_at(
    context: &Context,
    site: &Site,
    report: &PublishReport,
    message: &Message,
) -> Option<Time> {
    let seconds = message.ts.split('.').next()?.parse().ok()?;
    let at = DateTime::from_timestamp(seconds, 0)?;
    if site.settings.publish.schedule.day_of(at) < report.day || at > context.now() {
        return None;
    }
    Some(at)
}
