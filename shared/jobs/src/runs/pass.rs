//! A pass: each task of a site once, in order and unpaced. Its position is stored with the site.

use anyhow::Result;
use async_trait::async_trait;
use indexwatch_core::work::{Progress, TaskKind, Trigger};
use indexwatch_store::items::{Pass, Run, Site, StepId};
use indexwatch_store::keys::timed_id;

use super::model::{self, OpenRun, Position};
use crate::{Context, lease};

/// The Indexing API comes twice: news should not wait for inspections, which then find the unindexed.
const STEPS: &[TaskKind] = &[
    TaskKind::Refresh,
    TaskKind::Plan,
    TaskKind::Indexnow,
    TaskKind::Resubmit,
    TaskKind::Indexing,
    TaskKind::Live,
    TaskKind::Inspect,
    TaskKind::Indexing,
    TaskKind::Review,
    TaskKind::Report,
    TaskKind::Notify,
];

/// Says which steps the site's settings leave anything to do. It is handed in, since the tasks are a layer above.
pub(crate) type Applies = fn(&Site, TaskKind) -> bool;

struct OpenPass<'a> {
    step: &'a StepId,
}

#[async_trait]
impl OpenRun for OpenPass<'_> {
    type Step = TaskKind;

    const STEPS: &'static [TaskKind] = STEPS;

    async fn position(&self, _: &Context, site: &Site) -> Result<Position> {
        if site.settings.paused {
            return Ok(Position::End);
        }
        Ok(Position::At(self.step.index))
    }

    async fn offer(&self, context: &Context, site: &Site, kind: TaskKind) -> Result<()> {
        lease::offer(context, site, kind, Some(self.step)).await
    }

    async fn close(&self, context: &Context, site: &Site) -> Result<()> {
        let now = context.now();
        update_runs(context, site, |run| run.finish(now)).await?;
        let close = context.update_state(site, |state| {
            let closed = state.pass.take_if(|stored| stored.step == *self.step);
            state.had_first_pass |= closed.is_some() && !site.settings.paused;
        });
        close.await?;
        Ok(())
    }
}

pub(crate) fn new_run(context: &Context, trigger: Trigger) -> Run {
    Run {
        id: timed_id(context.now()),
        trigger,
        state: Progress::Running,
        step: Some(STEPS[0]),
        started_at: context.now(),
        finished_at: None,
        inspected: 0,
        failed: 0,
        submitted: 0,
    }
}

/// A request during a pass starts that again from its first step, and both runs end with it.
pub(crate) async fn start(
    context: &Context,
    site: &Site,
    trigger: Trigger,
    applies: Applies,
) -> Result<Run> {
    let run = new_run(context, trigger);
    context
        .store
        .put(&site.keys().run(&run.id, context.now()), &run)
        .await?;
    let open = context.update_state(site, |state| {
        let mut runs = state.pass.take().map_or_else(Vec::new, |pass| pass.runs);
        runs.push(run.id.clone());
        state.pass = Some(Pass {
            step: StepId {
                run: run.id.clone(),
                index: 0,
            },
            runs,
        });
    });
    advance(context, &open.await?, applies).await?;
    Ok(run)
}

pub fn current_step(site: &Site) -> Option<TaskKind> {
    STEPS.get(site.state.pass.as_ref()?.step.index).copied()
}

pub(crate) fn is_second_turn(step: &StepId) -> bool {
    STEPS
        .get(step.index)
        .is_some_and(|kind| STEPS[..step.index].contains(kind))
}

pub(crate) async fn advance(context: &Context, site: &Site, applies: Applies) -> Result<()> {
    let Some(Pass { step, .. }) = &site.state.pass else {
        return Ok(());
    };
    if !site.settings.paused
        && let Some(kind) = current_step(site)
    {
        let task = context
            .store
            .get_or_default(&site.keys().tasks().key(kind))
            .await?;
        // The step's worker has finished, and has yet to say so or died before it could.
        if task.has_finished(step) {
            return Box::pin(step_done(context, site, step, applies)).await;
        }
    }
    model::advance(context, site, OpenPass { step }).await
}

/// Moves the pass on to the next step that applies, if `step` is still its present one.
pub(crate) async fn step_done(
    context: &Context,
    site: &Site,
    step: &StepId,
    applies: Applies,
) -> Result<()> {
    let Some(site) = context.reload(site).await? else {
        return Ok(());
    };
    let next = (step.index + 1..STEPS.len())
        .find(|&index| applies(&site, STEPS[index]))
        .unwrap_or(STEPS.len());
    let move_on = context.update_state(&site, |state| {
        if let Some(pass) = &mut state.pass
            && pass.step == *step
        {
            pass.step.index = next;
        }
    });
    let moved = move_on.await?;
    // A site deleted meanwhile comes back unchanged.
    if moved
        .state
        .pass
        .as_ref()
        .is_some_and(|pass| pass.step == *step)
    {
        return Ok(());
    }
    advance(context, &moved, applies).await
}

/// Changes every run that is waiting for the site's pass.
pub(crate) async fn update_runs(
    context: &Context,
    site: &Site,
    change: impl Fn(&mut Run),
) -> Result<()> {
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
