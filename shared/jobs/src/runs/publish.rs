//! A publish run: it first has the sitemaps read, then does its own work.

use anyhow::Result;
use async_trait::async_trait;
use indexwatch_core::time::Time;
use indexwatch_core::work::{Progress, TaskKind};
use indexwatch_store::items::{PublishRun, Site, StepId};
use indexwatch_store::keys::timed_id;

use super::model::{self, OpenRun, Position};
use super::pass;
use crate::{Context, lease};

/// Both steps are stored under this index, which marks them as a publish run's. No pass has so many steps.
const STORED_INDEX: usize = 1000;

struct OpenPublishRun {
    step: StepId,
}

#[async_trait]
impl OpenRun for OpenPublishRun {
    type Step = TaskKind;

    const STEPS: &'static [TaskKind] = &[TaskKind::Refresh, TaskKind::Publish];

    /// The position is not stored with the run, but follows from what the two tasks last worked on.
    async fn position(&self, context: &Context, site: &Site) -> Result<Position> {
        let tasks = site.keys().tasks();
        let refresh = context
            .store
            .get_or_default(&tasks.key(TaskKind::Refresh))
            .await?;
        let publish = context
            .store
            .get_or_default(&tasks.key(TaskKind::Publish))
            .await?;
        if publish.step.as_ref() == Some(&self.step) || refresh.has_finished(&self.step) {
            return Ok(Position::At(1));
        }
        // A pass that is reading the sitemaps must not have its place taken.
        if pass::current_step(site) == Some(TaskKind::Refresh) {
            return Ok(Position::Waiting);
        }
        Ok(Position::At(0))
    }

    async fn offer(&self, context: &Context, site: &Site, kind: TaskKind) -> Result<()> {
        lease::offer(context, site, kind, Some(&self.step)).await
    }

    async fn close(&self, context: &Context, site: &Site) -> Result<()> {
        close(context, site, None).await
    }
}

pub(crate) fn new_run(context: &Context, site: &Site) -> PublishRun {
    PublishRun {
        id: timed_id(context.now()),
        state: Progress::Running,
        day: site.settings.publish.schedule.day_of(context.now()),
        dry_run: false,
        report: Vec::new(),
        pages: Vec::new(),
        waiting: Vec::new(),
        queue: Vec::new(),
        carried_over: 0,
        week: None,
        errors: Vec::new(),
    }
}

/// Starts a run unless one is under way, and returns the id of whichever it is.
pub async fn start(context: &Context, site: &Site) -> Result<String> {
    let run = new_run(context, site);
    context
        .store
        .put(&site.keys().publish_run(&run.id, context.now()), &run)
        .await?;
    let open = context.update_state(site, |state| {
        state.publishing.get_or_insert_with(|| run.id.clone());
    });
    let site = open.await?;
    advance(context, &site).await?;
    Ok(site.state.publishing.unwrap_or(run.id))
}

pub(crate) async fn advance(context: &Context, site: &Site) -> Result<()> {
    let Some(id) = &site.state.publishing else {
        return Ok(());
    };
    let step = StepId {
        run: id.clone(),
        index: STORED_INDEX,
    };
    model::advance(context, site, OpenPublishRun { step }).await
}

/// `again_at` is when the timer is to start another, for what this one has left.
pub(crate) async fn close(context: &Context, site: &Site, again_at: Option<Time>) -> Result<()> {
    let close = context.update_state(site, |state| {
        state.publishing = None;
        state.publish_again_at = again_at;
    });
    close.await?;
    Ok(())
}
