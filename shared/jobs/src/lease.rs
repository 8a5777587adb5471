//! Leases: a site runs one task of each kind at a time, and only the message that carries the token may run it.

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::quota::CLOCK_SLACK;
use indexwatch_core::time::Time;
use indexwatch_core::work::TaskKind;
use indexwatch_store::items::{Lease, Site, StepId, TaskState, UnfinishedAttempts};

use crate::{Context, Job, Message};

const LONGEST_JOB: TimeDelta = TimeDelta::minutes(30);
const LONGEST_REST: TimeDelta = TimeDelta::hours(1);

/// How a task's turn ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Done,
    /// Done for now: the timer is to leave it alone until then, which is at most an hour away.
    Rest(Time),
    /// Its place is saved, and the next tick goes on.
    OutOfTime,
    /// Other messages carry the work on, under the same lease.
    FannedOut,
}

pub fn is_live(context: &Context, lease: Option<&Lease>) -> bool {
    let Some(lease) = lease else { return false };
    // No lease is given for longer, so one that has more left was given under a clock that ran ahead.
    let longest = context.lease_time.max(LONGEST_JOB) + CLOCK_SLACK;
    let left = lease.until - context.now();
    left > TimeDelta::zero() && left <= longest && !context.process.has_ended(&lease.holder)
}

/// When the task's rest ends. One with more left than any is given was set under a clock that ran ahead.
pub fn resting_until(context: &Context, task: &TaskState) -> Option<Time> {
    let now = context.now();
    task.resume_at
        .filter(|until| now < *until && *until <= now + LONGEST_REST + CLOCK_SLACK)
}

pub fn fresh(context: &Context) -> Lease {
    let token = format!("{:016x}", fastrand::u64(..));
    Lease {
        token,
        holder: context.process.id().to_owned(),
        until: context.now() + context.lease_time,
        claimed: false,
    }
}

/// Marks the lease as taken by this worker. False for a repeated or outdated message.
pub fn take(context: &Context, lease: &mut Option<Lease>, token: &str) -> bool {
    let Some(lease) = lease
        .as_mut()
        .filter(|lease| lease.token == token && !lease.claimed)
    else {
        return false;
    };
    *lease = Lease {
        token: token.to_owned(),
        holder: context.process.id().to_owned(),
        until: context.deadline,
        claimed: true,
    };
    true
}

pub fn holds(task: &TaskState, token: &str) -> bool {
    task.lease
        .as_ref()
        .is_some_and(|lease| lease.token == token)
}

/// Takes the lease unless someone holds it, and returns its token.
async fn acquire(
    context: &Context,
    site: &Site,
    kind: TaskKind,
    step: Option<&StepId>,
    lease: Lease,
) -> Result<Option<String>> {
    let key = site.keys().tasks().key(kind);
    let acquired = context.store.modify(&key, |task| {
        if is_live(context, task.lease.as_ref()) {
            return None;
        }
        // A pass reads every sitemap itself, so it does not take over another refresh.
        if task.step.as_ref() != step {
            task.fan_out = None;
        }
        task.lease = Some(lease.clone());
        task.step = step.cloned();
        if task.open_since.is_some() {
            let earlier = task.unfinished.unwrap_or(UnfinishedAttempts {
                since: context.now(),
                attempts: 0,
            });
            task.unfinished = Some(UnfinishedAttempts {
                since: earlier.since.min(context.now()),
                attempts: earlier.attempts + 1,
            });
        }
        task.open_since = Some(
            task.open_since
                .map_or(context.now(), |since| since.min(context.now())),
        );
        task.started_at = Some(context.now());
        Some(lease.token.clone())
    });
    Ok(acquired.await?)
}

/// For work that the caller does itself, before its own deadline.
pub async fn acquire_here(
    context: &Context,
    site: &Site,
    kind: TaskKind,
) -> Result<Option<String>> {
    acquire(
        context,
        site,
        kind,
        None,
        Lease {
            until: context.deadline,
            ..fresh(context)
        },
    )
    .await
}

pub async fn offer(
    context: &Context,
    site: &Site,
    kind: TaskKind,
    step: Option<&StepId>,
) -> Result<()> {
    if context.process.is_stopping() {
        return Ok(());
    }
    match acquire(context, site, kind, step, fresh(context)).await? {
        Some(token) => {
            context
                .queue
                .send(vec![Message::new(site.id(), Job::Task { kind, token })])
                .await
        }
        None => Ok(()),
    }
}

pub async fn claim(
    context: &Context,
    site: &Site,
    kind: TaskKind,
    token: &str,
) -> Result<Option<TaskState>> {
    let key = site.keys().tasks().key(kind);
    let claim = |task: &mut TaskState| {
        if !take(context, &mut task.lease, token) {
            return None;
        }
        Some(task.clone())
    };
    if kind == TaskKind::Refresh {
        // Its first steps are safe to repeat, so it stores its claim as it fans out and saves an hourly write.
        return Ok(claim(&mut context.store.get_or_default(&key).await?));
    }
    Ok(context.store.modify(&key, claim).await?)
}

/// Lets the same message try again after a failure.
pub async fn unclaim(context: &Context, site: &Site, kind: TaskKind, token: &str) -> Result<()> {
    let reopen = |task: &mut TaskState| {
        if let Some(lease) = &mut task.lease
            && lease.token == token
        {
            lease.claimed = false;
        }
    };
    Ok(context
        .store
        .modify(&site.keys().tasks().key(kind), reopen)
        .await?)
}

/// Ends the turn, unless other messages carry it on. Returns the step of a run that it has finished.
pub async fn release(
    context: &Context,
    site: &Site,
    kind: TaskKind,
    token: &str,
    ending: Ending,
) -> Result<Option<StepId>> {
    if ending == Ending::FannedOut {
        return Ok(None);
    }
    let key = site.keys().tasks().key(kind);
    let release = context.store.modify(&key, |task| {
        task.lease.take_if(|lease| lease.token == token)?;
        task.resume_at = match ending {
            Ending::Rest(until) => Some(until),
            _ => None,
        };
        if ending == Ending::OutOfTime {
            task.open_since = Some(context.now());
            // The plan saves its place only while it builds the catalogue, so it may have got nowhere.
            if kind != TaskKind::Plan {
                task.unfinished = None;
            }
            return None;
        }
        task.open_since = None;
        task.unfinished = None;
        task.finished_at = Some(context.now());
        task.fan_out = None;
        task.step.clone()
    });
    let finished_step = release.await?;
    tracing::info!(task = kind.into_str(), ?ending, "task ended");
    Ok(finished_step)
}

/// Does another task's work here, under its lease. `None` if that task is at work.
pub async fn while_holding<T>(
    context: &Context,
    site: &Site,
    kind: TaskKind,
    work: impl Future<Output = Result<T>>,
) -> Result<Option<T>> {
    let Some(token) = acquire_here(context, site, kind).await? else {
        return Ok(None);
    };
    let outcome = work.await;
    release(context, site, kind, &token, Ending::Done).await?;
    outcome.map(Some)
}
