//! The publish task: follows merged pull requests to live, indexed pages, and reports on them.
//!
//! Every step records that it is done, so a run can stop anywhere and be repeated.

mod announce;
mod gather;
mod log;
mod pool;
mod report;
pub mod requests;
mod run;
mod sightings;
mod submit;
mod verify;

use anyhow::Result;
use async_trait::async_trait;
use indexwatch_core::time::Time;
use indexwatch_core::work::TaskKind;
use indexwatch_store::items::Site;

use crate::lease::Ending;
use crate::task::{Task, Tick, Turn};
use crate::{Lane, runs};
pub use log::week;
pub use report::Report;
pub use run::rehearse;

pub(crate) struct Publish;

#[async_trait]
impl Task for Publish {
    fn kind(&self) -> TaskKind {
        TaskKind::Publish
    }

    fn lane(&self) -> Lane {
        Lane::Publish
    }

    async fn can_start(&self, tick: &Tick<'_>) -> Result<bool> {
        Ok(tick.site.state.publishing.is_none())
    }

    /// Today's scheduled time has come, or an earlier run left something to try again.
    async fn has_work(&self, tick: &Tick<'_>) -> Result<bool> {
        let now = tick.context.now();
        let is_retry_due = tick
            .site
            .state
            .publish_again_at
            .is_some_and(|time| time <= now);
        Ok(is_retry_due || unserved_time(tick.site, now).is_some())
    }

    fn resumes_itself(&self) -> bool {
        true
    }

    /// It works only as a step of a publish run.
    async fn start(&self, tick: &Tick<'_>) -> Result<()> {
        let Tick { context, site, .. } = *tick;
        let scheduled = unserved_time(site, context.now());
        runs::publish::start(context, site).await?;
        context
            .update_state(site, |state| {
                state.published_for = state.published_for.max(scheduled)
            })
            .await?;
        Ok(())
    }

    async fn work(&self, turn: Turn<'_>) -> Result<Ending> {
        run::work(turn.context, turn.site).await
    }
}

/// Today's scheduled time, if it has come and no run has been started for it.
fn unserved_time(site: &Site, now: Time) -> Option<Time> {
    let publish = &site.settings.publish;
    if !publish.enabled {
        return None;
    }
    let today = publish.schedule.run_on(publish.schedule.day_of(now));
    today.filter(|time| *time <= now && Some(*time) > site.state.published_for)
}
