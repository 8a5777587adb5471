//! A pass: each task of a site once, in order and unpaced.

use anyhow::Result;
use indexwatch_core::settings::IndexingMode;
use indexwatch_store::Range;
use indexwatch_store::items::{Pass, Progress, Run, Site, Step, TaskKind, Topic, Trigger};
use indexwatch_store::keys::timed_id;

use super::{lease, stall};
use crate::quota::Allowance;
use crate::{Context, repair};

/// The Indexing API comes twice: news should not wait for inspections, which then find the unindexed.
const STEPS: [TaskKind; 8] = [
    TaskKind::Refresh,
    TaskKind::Plan,
    TaskKind::Indexnow,
    TaskKind::Resubmit,
    TaskKind::Indexing,
    TaskKind::Inspect,
    TaskKind::Indexing,
    TaskKind::Notify,
];

pub fn new_run(context: &Context, trigger: Trigger) -> Run {
    let (started_at, step) = (context.now(), Some(STEPS[0]));
    Run {
        id: timed_id(started_at),
        trigger,
        state: Progress::Running,
        step,
        started_at,
        finished_at: None,
        inspected: 0,
        failed: 0,
        submitted: 0,
    }
}

/// Does what the timer's ticks would, for a site that only passes ever work on.
async fn look_over(context: &Context, site: &Site) -> Result<()> {
    let keys = site.keys();
    let tasks = context
        .store
        .list(&keys.tasks(), Range::all())
        .await?
        .items
        .into_iter()
        .collect();
    let tally = context.store.tally(&keys).await?;
    let plan = context.store.get_or_default(&keys.plan()).await?;
    let sites = context.sites().await?;
    let mut allowances =
        Allowance::of_properties(context, site, &site.property_names(), &sites).await?;
    allowances.extend(Allowance::of_indexing(context, site, &sites).await?);
    repair::watch_the_clock(context, site, &tasks, &tally, &plan, &allowances).await?;
    repair::set_aside_unreadable(context).await?;
    stall::review(context, site, &tasks).await
}

pub async fn start(context: &Context, site: &Site, trigger: Trigger) -> Result<Run> {
    look_over(context, site).await?;
    let run = new_run(context, trigger);
    context
        .store
        .put(&site.keys().run(&run.id, context.now()), &run)
        .await?;
    let site = context.update_state(site, |state| {
        let mut runs = state.pass.take().map_or_else(Vec::new, |pass| pass.runs);
        runs.push(run.id.clone());
        state.pass = Some(Pass {
            step: Step {
                pass: run.id.clone(),
                index: 0,
            },
            runs,
        });
    });
    advance(context, &site.await?).await?;
    Ok(run)
}

pub fn current_step(site: &Site) -> Option<TaskKind> {
    STEPS.get(site.state.pass.as_ref()?.step.index).copied()
}

pub fn is_second_turn(step: &Step) -> bool {
    STEPS
        .get(step.index)
        .is_some_and(|kind| STEPS[..step.index].contains(kind))
}

/// Whether the site's settings leave the task anything to do.
pub fn applies(site: &Site, kind: TaskKind) -> bool {
    match kind {
        TaskKind::Indexnow => site.indexnow_key().is_some(),
        TaskKind::Resubmit => {
            let failed = site.state.problems.contains_key(&Topic::Resubmit);
            site.settings.resubmit_sitemaps && (site.state.resubmit_wanted || failed)
        }
        TaskKind::Indexing => site.settings.indexing_api.mode != IndexingMode::Off,
        TaskKind::Inspect => !site.state.properties.is_empty(),
        _ => true,
    }
}

/// Hands out the pass's present step unless it is under way, or ends the pass.
pub async fn advance(context: &Context, site: &Site) -> Result<()> {
    let Some(pass) = &site.state.pass else {
        return Ok(());
    };
    if let Some(kind) = current_step(site).filter(|_| !site.settings.paused) {
        let task = context
            .store
            .get_or_default(&site.keys().tasks().key(kind))
            .await?;
        // The step's worker has finished, and has yet to say so or died before it could.
        if task.step.as_ref() == Some(&pass.step) && task.open_since.is_none() {
            return Box::pin(step_done(context, site, &pass.step)).await;
        }
        return lease::offer(context, site, kind, Some(&pass.step)).await;
    }
    let now = context.now();
    update_runs(context, site, |run| {
        (run.state, run.step, run.finished_at) =
            (Progress::Done, None, run.finished_at.or(Some(now)))
    })
    .await?;
    let end = context.update_state(site, |state| {
        state.had_first_pass |= state
            .pass
            .take_if(|stored| stored.step == pass.step)
            .is_some()
            && !site.settings.paused;
    });
    end.await.map(drop)
}

pub async fn step_done(context: &Context, site: &Site, step: &Step) -> Result<()> {
    let Some(site) = context.reload(site).await? else {
        return Ok(());
    };
    let next = (step.index + 1..STEPS.len())
        .find(|&index| applies(&site, STEPS[index]))
        .unwrap_or(STEPS.len());
    let moved = context.update_state(&site, |state| {
        state
            .pass
            .iter_mut()
            .filter(|pass| pass.step == *step)
            .for_each(|pass| pass.step.index = next);
    });
    let moved = moved.await?;
    // A site deleted meanwhile comes back unchanged.
    if moved
        .state
        .pass
        .as_ref()
        .is_some_and(|pass| pass.step == *step)
    {
        return Ok(());
    }
    advance(context, &moved).await
}

/// Changes every run that is waiting for the site's pass.
pub async fn update_runs(context: &Context, site: &Site, change: impl Fn(&mut Run)) -> Result<()> {
    for id in site.state.pass.iter().flat_map(|pass| &pass.runs) {
        context
            .store
            .update(&site.keys().run(id, context.now()), |run| {
                run.iter_mut().for_each(&change)
            })
            .await?;
    }
    Ok(())
}
