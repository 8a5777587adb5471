//! Decides what each site does next, and hands that out under leases.

mod due;
pub(crate) mod lease;
pub(crate) mod pass;
mod stall;

use anyhow::Result;
use chrono::TimeDelta;
use futures::StreamExt;
use indexwatch_core::time::Time;
use indexwatch_store::items::{Site, Task, TaskKind, Trigger};
use tracing::Instrument;

use crate::{Context, inspect, manage, notify, planning, publish, refresh, repair, submit};
pub(crate) use due::next_refresh;

/// On one machine the next tick waits for this one, so a large site's deletion is spread over several.
const PURGE_FOR: TimeDelta = TimeDelta::minutes(1);

#[derive(Clone, Copy, Debug, Default)]
pub struct Ticked {
    /// The data of a deleted site has just gone, so its space can be reclaimed.
    pub purged: bool,
}

/// Which part of the work a tick looks after.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Duty {
    /// Hourly refreshes, and each new site's first pass.
    Ingest,
    /// All other timed work, and what was requested.
    Dispatch,
    /// Only passes and checks that someone asked for.
    Requested,
}

/// How a task ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Ending {
    Done,
    /// Done for now: the timer is to leave it alone until then.
    Rest(Time),
    /// Time ran out. Its place is saved, and the next tick goes on.
    More,
    /// Other messages carry the work on, under the same lease.
    FannedOut,
}

/// One site's failure does not keep the others waiting; the first is returned at the end.
pub async fn tick(context: &Context, duty: Duty) -> Result<Ticked> {
    let sites = context.sites().await?;
    let ticks: Vec<_> = sites
        .iter()
        .map(|site| {
            tick_site(context, site, &sites, duty)
                .instrument(tracing::info_span!("tick", site = site.id()))
        })
        .collect();
    let results: Vec<Result<()>> = futures::stream::iter(ticks)
        .buffer_unordered(8)
        .collect()
        .await;
    let purged =
        duty != Duty::Ingest && manage::sites::purge(&context.for_at_most(PURGE_FOR)).await?;
    repair::set_aside_unreadable(context).await?;
    results.into_iter().collect::<Result<()>>()?;
    Ok(Ticked { purged })
}

async fn tick_site(context: &Context, site: &Site, sites: &[Site], duty: Duty) -> Result<()> {
    if site.state.restoring {
        return Ok(());
    }
    if duty != Duty::Ingest {
        follow_up(context, site).await?;
    }
    if site.settings.paused || duty == Duty::Requested {
        return Ok(());
    }
    if duty == Duty::Ingest && !site.state.had_first_pass && site.state.pass.is_none() {
        return pass::start(context, site, Trigger::First).await.map(drop);
    }
    if duty == Duty::Dispatch {
        publish::on_tick(context, site).await?;
    }
    for kind in due::tasks(context, site, sites, duty).await? {
        lease::offer(context, site, kind, None).await?;
    }
    Ok(())
}

/// Keeps a site's requested pass and checks moving, whatever became of their messages.
pub async fn follow_up(context: &Context, site: &Site) -> Result<()> {
    for id in &site.state.open_checks {
        inspect::check::offer(context, site, id).await?;
    }
    publish::advance(context, site).await?;
    pass::advance(context, site).await
}

pub(crate) async fn work(
    context: &Context,
    site: &Site,
    kind: TaskKind,
    token: &str,
) -> Result<()> {
    let Some(task) = lease::claim(context, site, kind, token).await? else {
        return Ok(());
    };
    tracing::Span::current().record("run", task.step.as_ref().map_or(token, |step| &step.pass));
    match perform(context, site, kind, &task, token).await {
        Ok(ending) => finish(context, site, kind, token, ending).await,
        Err(error) => {
            // If this fails too, the lease runs out instead.
            lease::unclaim(context, site, kind, token).await.ok();
            Err(error)
        }
    }
}

/// Runs a task inside another job, under its own lease. If someone else holds that, the work is left to them.
pub(crate) async fn perform_here(context: &Context, site: &Site, kind: TaskKind) -> Result<()> {
    match lease::acquire_here(context, site, kind).await? {
        Some(token) => Box::pin(work(context, site, kind, &token)).await,
        None => Ok(()),
    }
}

async fn perform(
    context: &Context,
    site: &Site,
    kind: TaskKind,
    task: &Task,
    token: &str,
) -> Result<Ending> {
    match kind {
        TaskKind::Refresh => Box::pin(refresh::start(context, site, task, token)).await,
        TaskKind::Plan => Box::pin(planning::work(context, site, task)).await,
        TaskKind::Inspect => Box::pin(inspect::routine::work(context, site, task, token)).await,
        TaskKind::Indexnow => Box::pin(submit::indexnow::work(context, site, task)).await,
        TaskKind::Indexing => Box::pin(submit::indexing::work(context, site, task)).await,
        TaskKind::Resubmit => Box::pin(submit::sitemaps::work(context, site)).await,
        TaskKind::Publish => Box::pin(publish::work(context, site)).await,
        TaskKind::Notify => Box::pin(notify::work(context, site, task)).await,
    }
}

/// Ends the lease, and moves a pass on to its next step. Steps only go forward, so the chain of messages is short.
pub(crate) async fn finish(
    context: &Context,
    site: &Site,
    kind: TaskKind,
    token: &str,
    ending: Ending,
) -> Result<()> {
    if ending == Ending::FannedOut {
        return Ok(());
    }
    let step = lease::release(context, site, kind, token, ending).await?;
    tracing::info!(task = kind.name(), ?ending, "task ended");
    match step {
        Some(step) if ending != Ending::More => pass::step_done(context, site, &step).await,
        _ => Ok(()),
    }
}
