//! Spreads a refresh over messages. Each batch of files is counted down, and its last reader sends for the next.

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::sitemap::file::File;
use indexwatch_core::sitemap::tree::{Reached, bundle};
use indexwatch_core::work::TaskKind;
use indexwatch_store::items::{FanOut, Site, TaskState};

use super::removal::{self, Decision};
use super::round::RoundId;
use super::{file, summary};
use crate::lease;
use crate::lease::Ending;
use crate::sitemap_lists::Files;
use crate::snapshot::snapshot;
use crate::{Context, Job, Message};

/// Reads the files of one message. The refresh goes on in other messages unless these were its last.
pub async fn read_files(
    context: &Context,
    site: &Site,
    token: &str,
    batch: u32,
    files: &[Reached],
) -> Result<Ending> {
    let key = site.keys().tasks().key(TaskKind::Refresh);
    let is_awaited = |task: &TaskState| {
        lease::holds(task, token)
            && task
                .fan_out
                .as_ref()
                .is_some_and(|fan_out| fan_out.batch == batch)
    };
    let task = context.store.get_or_default(&key).await?;
    let fan_out = match &task.fan_out {
        Some(fan_out) if is_awaited(&task) => fan_out,
        _ => return Ok(Ending::FannedOut),
    };
    tracing::Span::current().record("run", &fan_out.refresh);

    let mut read = FilesRead::default();
    let outcome = read.read_each(context, site, fan_out, files).await;
    // Counted even after a failure: when the message comes again, these files will be repeats.
    let count_down = context.store.modify(&key, |task| {
        if !is_awaited(task) {
            return None;
        }
        read.count_down(context, task);
        Some(task.clone())
    });
    let counted = count_down.await?;
    if outcome? == Ending::OutOfTime {
        return Ok(Ending::OutOfTime);
    }
    match counted {
        Some(task)
            if task
                .fan_out
                .as_ref()
                .is_some_and(|fan_out| fan_out.pending == 0) =>
        {
            settle(context, site, &task, token).await
        }
        _ => Ok(Ending::FannedOut),
    }
}

/// What one message has added to its batch.
#[derive(Default)]
struct FilesRead {
    reported: u32,
    /// How long its failing files kept the reader waiting.
    seconds_lost: u32,
}

impl FilesRead {
    async fn read_each(
        &mut self,
        context: &Context,
        site: &Site,
        fan_out: &FanOut,
        files: &[Reached],
    ) -> Result<Ending> {
        let round = RoundId::parse(&fan_out.refresh);
        for reached in files {
            let lost_so_far = TimeDelta::seconds((fan_out.seconds_lost + self.seconds_lost).into());
            match file::read(context, site, &round, reached, lost_so_far).await? {
                file::Report::First { lost } => {
                    self.reported += 1;
                    self.seconds_lost += lost.num_seconds() as u32;
                }
                file::Report::Repeated => {}
                file::Report::OutOfTime => return Ok(Ending::OutOfTime),
            }
        }
        Ok(Ending::Done)
    }

    /// A refresh that gets somewhere keeps its lease for longer.
    fn count_down(&self, context: &Context, task: &mut TaskState) {
        if self.reported == 0 {
            return;
        }
        if let Some(lease) = &mut task.lease {
            lease.until = context.deadline.max(context.now() + context.lease_time);
        }
        if let Some(fan_out) = &mut task.fan_out {
            fan_out.pending = fan_out.pending.saturating_sub(self.reported);
            fan_out.seconds_lost += self.seconds_lost;
        }
    }
}

/// Sends for the files that have not reported. When there are none, the refresh is decided.
pub async fn settle(
    context: &Context,
    site: &Site,
    task: &TaskState,
    token: &str,
) -> Result<Ending> {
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
            Decision::OutOfTime => return Ok(Ending::OutOfTime),
            Decision::ReadAgain(next) => {
                round.round = next;
                waiting = unreported(context, &files, site, task, &round);
            }
            Decision::Made => {
                summary::record(context, site, &files, &tree).await?;
                return snapshot(context, site).await.map(|()| Ending::Done);
            }
        }
    }
    let next = FanOut {
        refresh: round.text(),
        batch: last.map_or(1, |it| it.batch + 1),
        pending: waiting.len() as u32,
        seconds_lost: last.map_or(0, |it| it.seconds_lost),
    };
    let key = site.keys().tasks().key(TaskKind::Refresh);
    let won = context.store.modify(&key, |task| {
        let won = lease::holds(task, token)
            && task.fan_out.as_ref().map(|it| it.batch) == last.map(|it| it.batch);
        if won && let Some(lease) = &mut task.lease {
            lease.claimed = true;
            lease.until = context.now() + context.lease_time;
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
                    batch: next.batch,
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
    task: &TaskState,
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
