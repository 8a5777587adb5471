//! The publish-to-index pipeline. Every step records that it is done, so a run can stop anywhere and be repeated.

mod announce;
mod gather;
pub mod log;
mod pool;
pub mod requests;
mod run;
mod submit;
mod verify;

use anyhow::Result;
use indexwatch_store::items::{Progress, PublishRun, Site, Step, TaskKind};
use indexwatch_store::keys::timed_id;

use crate::Context;
use crate::manage::{Outcome, Refusal, recent};
use crate::schedule::lease;
pub use run::dry_run;
pub(crate) use run::work;

/// Marks a refresh as the pipeline's own. No pass has so many steps.
const OWN_REFRESH: usize = 1000;

fn new_run(context: &Context, site: &Site, dry_run: bool) -> PublishRun {
    PublishRun {
        id: timed_id(context.now()),
        state: Progress::Running,
        day: site.settings.publish.schedule.day_of(context.now()),
        dry_run,
        report: Vec::new(),
        pages: Vec::new(),
        waiting: Vec::new(),
        queue: Vec::new(),
        carried_over: 0,
        week: None,
        errors: Vec::new(),
    }
}

/// Starts a run, or returns the one that is under way.
pub async fn start(context: &Context, site: &Site) -> Outcome<PublishRun> {
    if site.state.restoring {
        return Err(Refusal::Conflict(
            "the site is being restored; finish the restore first".into(),
        ));
    }
    let run = new_run(context, site, false);
    context
        .store
        .put(&site.keys().publish_run(&run.id, context.now()), &run)
        .await?;
    let site = context
        .update_state(site, |state| {
            state.publishing = state.publishing.take().or(Some(run.id.clone()))
        })
        .await?;
    advance(context, &site).await?;
    get(
        context,
        &site,
        site.state.publishing.as_ref().unwrap_or(&run.id),
    )
    .await
}

pub async fn get(context: &Context, site: &Site, id: &str) -> Outcome<PublishRun> {
    recent(context, site.keys().publish_runs(), id, "publish run").await
}

/// A run first has the sitemaps read, then does its own work.
pub(crate) async fn advance(context: &Context, site: &Site) -> Result<()> {
    let Some(id) = &site.state.publishing else {
        return Ok(());
    };
    let step = Step {
        pass: id.clone(),
        index: OWN_REFRESH,
    };
    let task = async |kind: TaskKind| {
        context
            .store
            .get_or_default(&site.keys().tasks().key(kind))
            .await
    };
    let (refresh, own) = (
        task(TaskKind::Refresh).await?,
        task(TaskKind::Publish).await?,
    );
    let refreshed = own.step.as_ref() == Some(&step)
        || (refresh.step.as_ref() == Some(&step) && refresh.open_since.is_none());
    // A pass that is reading the sitemaps must not have its place taken.
    if !refreshed && crate::schedule::pass::current_step(site) == Some(TaskKind::Refresh) {
        return Ok(());
    }
    lease::offer(
        context,
        site,
        if refreshed {
            TaskKind::Publish
        } else {
            TaskKind::Refresh
        },
        Some(&step),
    )
    .await
}

/// Starts a run if today's scheduled time has come, or if an earlier run left something to try again.
pub(crate) async fn on_tick(context: &Context, site: &Site) -> Result<()> {
    let (publish, now) = (&site.settings.publish, context.now());
    let scheduled = publish
        .schedule
        .run_on(publish.schedule.day_of(now))
        .filter(|time| publish.enabled && *time <= now && Some(*time) > site.state.published_for);
    let retry = site.state.publish_again_at.is_some_and(|time| time <= now);
    if site.state.publishing.is_none() && (scheduled.is_some() || retry) {
        start(context, site).await?;
        context
            .update_state(site, |state| {
                state.published_for = state.published_for.max(scheduled)
            })
            .await?;
    }
    Ok(())
}
