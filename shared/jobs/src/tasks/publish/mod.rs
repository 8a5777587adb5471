//! The publish task: follows merged pull requests to live, indexed pages, and reports on them.
//!
//! Every step records that it is done, so a run can stop anywhere and be repeated.

mod addresses;
mod adopt;
mod conclude;
pub mod followed;
mod gather;
mod list;
mod log;
pub mod preview;
mod pulls;
mod relook;
mod replies;
mod report;
pub mod requests;
mod run;
mod sightings;
mod submit;
mod verify;
mod visitor;

use anyhow::Result;
use async_trait::async_trait;
use indexwatch_core::time::Time;
use indexwatch_core::work::TaskKind;
use indexwatch_store::items::Site;

use crate::lease::{self, Ending};
use crate::runs::publish::Occasion;
use crate::task::{Task, Tick, Turn};
use crate::{Lane, runs};
pub use log::{lowered, week};
pub use pulls::open as open_repository;
pub use report::{Progress, Report};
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
        let state = &tick.site.state;
        Ok(has_come(state.publish_again_at, now)
            || has_come(state.publish_look_at, now)
            || unserved_time(tick.site, now).is_some())
    }

    fn resumes_itself(&self) -> bool {
        true
    }

    async fn start(&self, tick: &Tick<'_>) -> Result<()> {
        let Tick { context, site, .. } = *tick;
        let scheduled = unserved_time(site, context.now());
        let occasion = if scheduled.is_some() {
            Occasion::Wanted
        } else if has_come(site.state.publish_again_at, context.now()) {
            Occasion::Retry
        } else {
            return lease::offer(context, site, self.kind(), None).await;
        };
        runs::publish::start(context, site, occasion).await?;
        context
            .update_state(site, |state| {
                state.published_for = state.published_for.max(scheduled)
            })
            .await?;
        Ok(())
    }

    /// Outside a run it only watches for late deploys.
    async fn work(&self, turn: Turn<'_>) -> Result<Ending> {
        if turn.is_requested() {
            return run::work(turn.context, turn.site).await;
        }
        relook::watch_deploys(turn.context, turn.site).await?;
        Ok(Ending::Done)
    }
}

fn has_come(time: Option<Time>, now: Time) -> bool {
    time.is_some_and(|time| time <= now)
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
