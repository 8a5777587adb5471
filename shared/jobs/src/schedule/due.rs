//! Starts the tasks that are due, by the rules that each declares. It reads a fixed handful of items for each site.

use std::collections::HashMap;

use anyhow::Result;
use indexwatch_core::quota::CLOCK_SLACK;
use indexwatch_core::work::TaskKind;
use indexwatch_store::Range;
use indexwatch_store::items::{Site, TaskState};
use strum::VariantArray;

use super::stall;
use crate::findings::note_doubt;
use crate::quota::Allowance;
use crate::task::{Task, Tick, Workload};
use crate::{Context, lease, repair, tasks};

pub async fn task_states(context: &Context, site: &Site) -> Result<HashMap<String, TaskState>> {
    let stored = context
        .store
        .list(&site.keys().tasks(), Range::all())
        .await?;
    Ok(stored.items.into_iter().collect())
}

pub async fn workload(context: &Context, site: &Site, sites: &[Site]) -> Result<Workload> {
    Ok(Workload {
        tally: context.store.tally(&site.keys()).await?,
        plan: context.store.get_or_default(&site.keys().plan()).await?,
        allowances: Allowance::of_properties(context, site, &site.property_names(), sites).await?,
    })
}

/// Refreshes have a timer of their own.
pub async fn start_refresh(context: &Context, site: &Site, sites: &[Site]) -> Result<()> {
    let states = task_states(context, site).await?;
    let tick = Tick {
        context,
        site,
        sites,
        states,
        workload: None,
        starting: Vec::new(),
    };
    // The next refresh overwrites these dates, which may be the only sign of a jump.
    if tick
        .state(TaskKind::Refresh)
        .is_dated_after(context.now() + CLOCK_SLACK)
    {
        repair::note_that_clock_went_back(context, site).await?;
    }
    let refresh = tasks::of_kind(TaskKind::Refresh);
    if is_due(refresh, &tick).await? {
        refresh.start(&tick).await?;
    }
    Ok(())
}

/// Every task but the refresh.
pub async fn start_tasks(context: &Context, site: &Site, sites: &[Site]) -> Result<()> {
    let states = task_states(context, site).await?;
    stall::review(context, site, &states).await?;
    let mut tick = Tick {
        context,
        site,
        sites,
        states,
        workload: None,
        starting: Vec::new(),
    };
    if is_between_passes(site) {
        let workload = workload(context, site, sites).await?;
        repair::watch_the_clock(
            context,
            site,
            &tick.states,
            &workload.tally,
            &workload.plan,
            &workload.allowances,
        )
        .await?;
        note_doubt(context, site, &workload.tally).await?;
        tick.workload = Some(workload);
    }
    for &kind in TaskKind::VARIANTS {
        if kind == TaskKind::Refresh {
            continue;
        }
        let task = tasks::of_kind(kind);
        if is_due(task, &tick).await? || is_abandoned(task, &tick) {
            task.start(&tick).await?;
            tick.starting.push(kind);
        }
    }
    Ok(())
}

fn is_between_passes(site: &Site) -> bool {
    site.state.had_first_pass && site.state.pass.is_none()
}

async fn is_due(task: &dyn Task, tick: &Tick<'_>) -> Result<bool> {
    if !task.applies(tick.site) || tick.is_busy(task.kind()) || is_resting(task, tick) {
        return Ok(false);
    }
    if !task.can_start(tick).await? {
        return Ok(false);
    }
    // The work that failed may have left the queue meanwhile, and only a turn of the task clears its problem.
    let problem = task
        .topic()
        .and_then(|topic| tick.site.state.problems.get(&topic));
    if problem.is_some_and(|problem| problem.is_temporary()) {
        return Ok(true);
    }
    task.has_work(tick).await
}

fn is_resting(task: &dyn Task, tick: &Tick<'_>) -> bool {
    lease::resting_until(tick.context, &tick.state(task.kind())).is_some()
}

/// A task that died with nothing left to do would otherwise look stalled for ever.
fn is_abandoned(task: &dyn Task, tick: &Tick<'_>) -> bool {
    let is_left_open = tick.state(task.kind()).open_since.is_some() && !tick.is_busy(task.kind());
    is_left_open && !task.resumes_itself() && is_between_passes(tick.site)
}
