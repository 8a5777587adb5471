//! Leases: a site runs one task of each kind at a time, and only the message that carries the token may run it.

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::quota::CLOCK_SLACK;
use indexwatch_store::items::{Fruitless, Lease, Site, Step, Task, TaskKind};

use super::Ending;
use crate::{Context, Job, Message};

const LONGEST_JOB: TimeDelta = TimeDelta::minutes(30);

pub fn is_live(context: &Context, lease: Option<&Lease>) -> bool {
    let Some(lease) = lease else { return false };
    // No lease is given for longer, so one that has more left was given under a clock that ran ahead.
    let longest = context.lease_time.max(LONGEST_JOB) + CLOCK_SLACK;
    let left = lease.until - context.now();
    left > TimeDelta::zero() && left <= longest && !context.process.has_ended(&lease.holder)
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

pub fn holds(task: &Task, token: &str) -> bool {
    task.lease
        .as_ref()
        .is_some_and(|lease| lease.token == token)
}

/// Takes the lease unless someone holds it, and returns its token.
async fn acquire(
    context: &Context,
    site: &Site,
    kind: TaskKind,
    step: Option<&Step>,
    lease: Lease,
) -> Result<Option<String>> {
    let key = site.keys().tasks().key(kind);
    let acquired = context.store.modify(&key, |task| {
        if is_live(context, task.lease.as_ref()) {
            return None;
        }
        // A pass reads every sitemap itself, so it does not take over another refresh.
        task.fan_out = task.fan_out.take().filter(|_| task.step.as_ref() == step);
        (task.lease, task.step) = (Some(lease.clone()), step.cloned());
        if task.open_since.is_some() {
            let earlier = task.fruitless.unwrap_or(Fruitless {
                since: context.now(),
                attempts: 0,
            });
            task.fruitless = Some(Fruitless {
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
    step: Option<&Step>,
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
) -> Result<Option<Task>> {
    let key = site.keys().tasks().key(kind);
    if kind == TaskKind::Refresh {
        // Its first steps are safe to repeat, so it claims as it fans out and saves an hourly write.
        let mut task = context.store.get_or_default(&key).await?;
        return Ok(take(context, &mut task.lease, token).then_some(task));
    }
    Ok(context
        .store
        .modify(&key, |task| {
            take(context, &mut task.lease, token).then(|| task.clone())
        })
        .await?)
}

/// Lets the same message try again after a failure.
pub async fn unclaim(context: &Context, site: &Site, kind: TaskKind, token: &str) -> Result<()> {
    let reopen = |task: &mut Task| {
        task.lease
            .iter_mut()
            .filter(|lease| lease.token == token)
            .for_each(|lease| lease.claimed = false)
    };
    Ok(context
        .store
        .modify(&site.keys().tasks().key(kind), reopen)
        .await?)
}

/// Returns the step of a pass that the lease was for.
pub async fn release(
    context: &Context,
    site: &Site,
    kind: TaskKind,
    token: &str,
    ending: Ending,
) -> Result<Option<Step>> {
    let key = site.keys().tasks().key(kind);
    let released = context.store.modify(&key, |task| {
        task.lease.take_if(|lease| lease.token == token)?;
        task.resume_at = if let Ending::Rest(until) = ending {
            Some(until)
        } else {
            None
        };
        task.open_since = (ending == Ending::More).then(|| context.now());
        // Every task but the plan saves its place, and so has got somewhere even if time ran out.
        if ending != Ending::More || kind != TaskKind::Plan {
            task.fruitless = None;
        }
        if ending != Ending::More {
            (task.finished_at, task.fan_out) = (Some(context.now()), None);
        }
        task.step.clone()
    });
    Ok(released.await?)
}
