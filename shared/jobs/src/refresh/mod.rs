//! Refreshes a site's sitemaps: one level of files at a time, spread over messages, and then the removals.

mod churn;
mod discover;
pub mod download;
mod file;
mod import;
pub(crate) mod lists;
mod pages;
mod patience;
mod removal;
mod round;
mod summary;

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::sitemap::file::{File, Reached, bundle};
use indexwatch_store::items::{FanOut, Site, Task, TaskKind};

use crate::schedule::{self, Ending, lease};
use crate::{Context, Job, Message, access, planning, repair};
pub(crate) use discover::{home_redirect, sources};
use lists::Files;
use removal::Decision;
use round::RoundId;

pub(crate) async fn start(
    context: &Context,
    site: &Site,
    task: &Task,
    token: &str,
) -> Result<Ending> {
    if task.fan_out.is_some() {
        return settle(context, site, task, token).await;
    }
    // Cleared first, so that a change made from here on asks for another refresh.
    let site = context
        .update_state(site, |state| state.refresh_wanted = false)
        .await?;
    if !repair::mend(context, &site).await? {
        return Ok(Ending::More);
    }
    let site = access::review(context, &site).await?;
    let sources = discover::sources(context, &site).await?;
    let site = context
        .update_state(&site, |state| state.sources = sources.clone())
        .await?;
    settle(context, &site, task, token).await
}

pub(crate) async fn report_files(
    context: &Context,
    site: &Site,
    token: &str,
    wave: u32,
    files: &[Reached],
) -> Result<()> {
    let key = site.keys().tasks().key(TaskKind::Refresh);
    let current = |task: &Task| {
        task.fan_out
            .clone()
            .filter(|fan_out| fan_out.wave == wave && lease::holds(task, token))
    };
    let Some(fan_out) = current(&context.store.get_or_default(&key).await?) else {
        return Ok(());
    };
    tracing::Span::current().record("run", &fan_out.refresh);
    let (mut reported, mut in_time) = (0, Ok(true));
    let round = RoundId::parse(&fan_out.refresh);
    let mut seconds_lost = 0;
    for reached in files {
        let lost_so_far = TimeDelta::seconds((fan_out.seconds_lost + seconds_lost).into());
        match file::read(context, site, &round, reached, lost_so_far).await {
            Ok(file::Report::First { lost }) => {
                reported += 1;
                seconds_lost += lost.num_seconds() as u32;
            }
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
            let pending = fan_out.pending.saturating_sub(reported);
            task.fan_out = Some(FanOut {
                pending,
                seconds_lost: fan_out.seconds_lost + seconds_lost,
                ..fan_out
            });
        }
        Some(task.clone())
    });
    let counted = count_down.await?;
    if !in_time? {
        return schedule::finish(context, site, TaskKind::Refresh, token, Ending::More).await;
    }
    match counted.filter(|task| {
        task.fan_out
            .as_ref()
            .is_some_and(|fan_out| fan_out.pending == 0)
    }) {
        Some(task) => {
            let ending = settle(context, site, &task, token).await?;
            schedule::finish(context, site, TaskKind::Refresh, token, ending).await
        }
        None => Ok(()),
    }
}

/// Sends for the files that have not reported. When there are none, the refresh is decided.
async fn settle(context: &Context, site: &Site, task: &Task, token: &str) -> Result<Ending> {
    // The settings changed under this refresh, and have asked for another.
    if site.state.sources.is_empty() {
        return Ok(Ending::Done);
    }
    let last = task.fan_out.as_ref();
    let mut round = RoundId::parse(last.map_or(token, |fan_out| &fan_out.refresh));
    let files = Files::load(context, site).await?;
    let mut waiting = unreported(context, &files, site, task, &round);
    while waiting.is_empty() {
        let tree = files.walk(&site.state.sources);
        match removal::decide(context, site, &files, &tree, round.round).await? {
            Decision::OutOfTime => return Ok(Ending::More),
            Decision::Read(next) => {
                round.round = next;
                waiting = unreported(context, &files, site, task, &round);
            }
            Decision::Made => {
                summary::record(context, site, &files, &tree).await?;
                return planning::snapshot(context, site)
                    .await
                    .map(|()| Ending::Done);
            }
        }
    }
    let next = FanOut {
        refresh: round.text(),
        wave: last.map_or(1, |it| it.wave + 1),
        pending: waiting.len() as u32,
        seconds_lost: last.map_or(0, |it| it.seconds_lost),
    };
    let key = site.keys().tasks().key(TaskKind::Refresh);
    let won = context.store.modify(&key, |task| {
        let won = lease::holds(task, token)
            && task.fan_out.as_ref().map(|it| it.wave) == last.map(|it| it.wave);
        if let Some(lease) = task.lease.as_mut().filter(|_| won) {
            (lease.claimed, lease.until) = (true, context.now() + context.lease_time);
            task.fan_out = Some(next.clone());
        }
        won
    });
    if won.await? {
        let message = |(file, more)| {
            Message::new(
                site.id(),
                Job::File {
                    token: token.to_owned(),
                    wave: next.wave,
                    file,
                    more,
                },
            )
        };
        context
            .queue
            .send(
                bundle(waiting, |url| files.get(url))
                    .into_iter()
                    .map(message)
                    .collect(),
            )
            .await?;
    }
    Ok(Ending::FannedOut)
}

fn unreported(
    context: &Context,
    files: &Files,
    site: &Site,
    task: &Task,
    round: &RoundId,
) -> Vec<Reached> {
    // Someone who asks for a pass has every file tried.
    let on_timer = task.step.is_none();
    let reported =
        |file: &File| round.has_heard(file) || (on_timer && file.is_resting(context.now()));
    // An index may have dropped a child since the last refresh, so only those that have reported are followed.
    let mut known = files.walk_where(&site.state.sources, reported).files;
    known.retain(|file| !files.get(&file.url).is_some_and(reported));
    // Only the first few failing files are waited for in full, so they take turns at being first.
    let (mut failing, sound): (Vec<Reached>, _) = known.into_iter().partition(|file| {
        files
            .get(&file.url)
            .is_some_and(|file| file.failure.is_some())
    });
    fastrand::shuffle(&mut failing);
    [sound, failing].concat()
}
