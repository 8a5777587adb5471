//! Refreshes a site's sitemaps: one level of files at a time, spread over messages, and then the removals.

mod discover;
pub mod download;
mod file;
mod import;
pub(crate) mod lists;
mod removal;
mod summary;

use anyhow::Result;
use indexwatch_core::sitemap::Kind;
use indexwatch_core::sitemap::file::{File, Reached, bundle};
use indexwatch_store::items::{FanOut, Site, Task, TaskKind};

use crate::schedule::{self, Ending, lease};
use crate::{Context, Job, Message, access, planning};
pub(crate) use discover::{home_redirect, sources};
use lists::Files;
use removal::Decision;

/// Ends the id of a refresh while it reads its lists again before removing URLs.
const SECOND_READING: &str = "-again";

pub(crate) async fn start(context: &Context, site: &Site, task: &Task, token: &str) -> Result<Ending> {
    if task.fan_out.is_some() {
        return settle(context, site, token, task.fan_out.as_ref()).await;
    }
    // Cleared first, so that a change made from here on asks for another refresh.
    let site = context.update_state(site, |state| state.refresh_wanted = false).await?;
    let site = access::review(context, &site).await?;
    let sources = discover::sources(context, &site).await?;
    let site = context.update_state(&site, |state| state.sources = sources.clone()).await?;
    settle(context, &site, token, None).await
}

pub(crate) async fn report_files(
    context: &Context,
    site: &Site,
    token: &str,
    wave: u32,
    files: &[Reached],
) -> Result<()> {
    let key = site.keys().tasks().key(TaskKind::Refresh);
    let current =
        |task: &Task| task.fan_out.clone().filter(|fan_out| fan_out.wave == wave && lease::holds(task, token));
    let Some(fan_out) = current(&context.store.get_or_default(&key).await?) else { return Ok(()) };
    tracing::Span::current().record("run", &fan_out.refresh);
    let (mut reported, mut in_time) = (0, Ok(true));
    for reached in files {
        match file::read(context, site, &fan_out.refresh, reached).await {
            Ok(file::Report::First) => reported += 1,
            Ok(file::Report::Repeated) => {}
            stopped => {
                in_time = stopped.map(|_| false);
                break;
            }
        }
    }
    // Counted even after a failure: when the message comes again, these files will be repeats.
    let count_down = context.store.modify(&key, |task| {
        let fan_out = current(task)?;
        if let Some(lease) = task.lease.as_mut().filter(|_| reported > 0) {
            lease.until = context.deadline.max(context.now() + context.lease_time);
            task.fan_out = Some(FanOut { pending: fan_out.pending.saturating_sub(reported), ..fan_out });
        }
        task.fan_out.clone()
    });
    let counted = count_down.await?;
    if !in_time? {
        return schedule::finish(context, site, TaskKind::Refresh, token, Ending::More).await;
    }
    match counted.filter(|fan_out| fan_out.pending == 0) {
        Some(last) => {
            schedule::finish(context, site, TaskKind::Refresh, token, settle(context, site, token, Some(&last)).await?)
                .await
        }
        None => Ok(()),
    }
}

/// Sends for the files that have not reported. When there are none, the refresh is decided.
async fn settle(context: &Context, site: &Site, token: &str, last: Option<&FanOut>) -> Result<Ending> {
    // The settings changed under this refresh, and have asked for another.
    if site.state.sources.is_empty() {
        return Ok(Ending::Done);
    }
    let mut refresh = last.map_or(token, |fan_out| &fan_out.refresh).to_owned();
    let files = Files::load(context, site).await?;
    let mut waiting = unreported(&files, site, &refresh);
    if waiting.is_empty() {
        let tree = files.walk(&site.state.sources);
        match removal::decide(context, site, &files, &tree, refresh.ends_with(SECOND_READING).then_some(&refresh))
            .await?
        {
            Decision::OutOfTime => return Ok(Ending::More),
            Decision::ReadAgain => {
                refresh.push_str(SECOND_READING);
                waiting = unreported(&files, site, &refresh);
            }
            Decision::Made => {
                summary::record(context, site, &files, &tree).await?;
                return planning::snapshot(context, site).await.map(|()| Ending::Done);
            }
        }
    }
    let next = FanOut { refresh, wave: last.map_or(1, |it| it.wave + 1), pending: waiting.len() as u32 };
    let key = site.keys().tasks().key(TaskKind::Refresh);
    let won = context.store.modify(&key, |task| {
        let won = lease::holds(task, token) && task.fan_out.as_ref().map(|it| it.wave) == last.map(|it| it.wave);
        if let Some(lease) = task.lease.as_mut().filter(|_| won) {
            (lease.claimed, lease.until) = (true, context.now() + context.lease_time);
            task.fan_out = Some(next.clone());
        }
        won
    });
    if won.await? {
        let message =
            |(file, more)| Message::new(site.id(), Job::File { token: token.to_owned(), wave: next.wave, file, more });
        context.queue.send(bundle(waiting, |url| files.get(url)).into_iter().map(message).collect()).await?;
    }
    Ok(Ending::FannedOut)
}

fn unreported(files: &Files, site: &Site, refresh: &str) -> Vec<Reached> {
    let first_reading = refresh.trim_end_matches(SECOND_READING);
    let reported =
        |file: &File| file.refresh == refresh || (file.kind == Some(Kind::Index) && file.refresh == first_reading);
    // An index may have dropped a child since the last refresh, so only those that have reported are followed.
    let mut known = files.walk_where(&site.state.sources, reported).files;
    known.retain(|file| !files.get(&file.url).is_some_and(reported));
    known
}
