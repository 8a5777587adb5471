//! A publish run: it first has the sitemaps read, then does its own work.

use anyhow::Result;
use async_trait::async_trait;
use indexwatch_core::time::Time;
use indexwatch_core::work::{Progress, TaskKind};
use indexwatch_store::items::{PublishRun, Site, StepId, TaskState};
use indexwatch_store::keys::timed_id;

use super::model::{self, OpenRun, Position};
use super::pass;
use crate::{Context, lease};

/// Both steps are stored under this index, which marks them as a publish run's. No pass has so many steps.
const STORED_INDEX: usize = 1000;

#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    /// The schedule, a person or a late page asks for it.
    Wanted,
    /// An earlier run has left something to try again.
    Retry,
}

/// When the timer is to come back for what a run has left.
#[derive(Default)]
pub(crate) struct Leftovers {
    /// With another run.
    pub again_at: Option<Time>,
    /// With a look at the pages that are not live.
    pub look_at: Option<Time>,
}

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
        close(context, site, Leftovers::default()).await
    }
}

pub(crate) fn new_run(context: &Context, site: &Site, occasion: Occasion) -> PublishRun {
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
        warnings: Vec::new(),
        stuck: Vec::new(),
        is_retry: occasion == Occasion::Retry,
    }
}

/// Starts a run unless one is under way, and returns the id of whichever it is.
pub async fn start(context: &Context, site: &Site, occasion: Occasion) -> Result<String> {
    let run = new_run(context, site, occasion);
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

/// Once its own step has begun, the timer reads the sitemaps again, however long that step keeps failing.
pub(crate) fn is_reading_sitemaps(site: &Site, publish: &TaskState) -> bool {
    let begun = publish.step.as_ref().map(|step| &step.run);
    site.state.publishing.is_some() && site.state.publishing.as_ref() != begun
}

pub(crate) async fn close(context: &Context, site: &Site, leftovers: Leftovers) -> Result<()> {
    let close = context.update_state(site, |state| {
        state.publishing = None;
        state.publish_again_at = leftovers.again_at;
        state.publish_look_at = leftovers.look_at;
    });
    close.await?;
    Ok(())
}
