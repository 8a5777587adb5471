//! The refresh task: reads a site's sitemaps, a level of files at a time, and then decides what has left them.

mod churn;
mod discover;
mod fan_out;
mod file;
mod import;
mod pages;
mod patience;
mod reading;
mod removal;
mod round;
mod summary;

use anyhow::Result;
use async_trait::async_trait;
use chrono::TimeDelta;
use indexwatch_core::quota::CLOCK_SLACK;
use indexwatch_core::time::Time;
use indexwatch_core::work::TaskKind;
use indexwatch_store::items::TaskState;

use crate::lease::Ending;
use crate::runs::{pass, publish};
use crate::task::{Task, Tick, Turn};
use crate::{Lane, access, repair};
pub use discover::{home_redirect, sources};
pub(crate) use fan_out::read_files;

/// A little under an hour, so that a tick which comes a moment early does not put the refresh off.
const REFRESH_EVERY: TimeDelta = TimeDelta::minutes(59);

pub(crate) struct Refresh;

#[async_trait]
impl Task for Refresh {
    fn kind(&self) -> TaskKind {
        TaskKind::Refresh
    }

    fn lane(&self) -> Lane {
        Lane::Ingest
    }

    /// A pass or a publish run reads the sitemaps as a step of its own.
    async fn can_start(&self, tick: &Tick<'_>) -> Result<bool> {
        Ok(pass::current_step(tick.site) != Some(TaskKind::Refresh)
            && !publish::is_reading_sitemaps(tick.site, &tick.state(TaskKind::Publish)))
    }

    async fn has_work(&self, tick: &Tick<'_>) -> Result<bool> {
        let state = tick.state(TaskKind::Refresh);
        let now = tick.context.now();
        let has_waited = next_refresh(&state, now).is_none_or(|time| time <= now);
        Ok(has_waited || tick.site.state.refresh_wanted || state.open_since.is_some())
    }

    fn resumes_itself(&self) -> bool {
        true
    }

    async fn work(&self, turn: Turn<'_>) -> Result<Ending> {
        let Turn {
            context,
            site,
            state,
            token,
        } = turn;
        if state.fan_out.is_some() {
            return fan_out::settle(context, site, state, token).await;
        }
        // Cleared first, so that a change made from here on asks for another refresh.
        let site = context
            .update_state(site, |state| state.refresh_wanted = false)
            .await?;
        if !repair::mend(context, &site).await? {
            return Ok(Ending::OutOfTime);
        }
        let site = access::review(context, &site).await?;
        let sources = sources(context, &site).await?;
        let site = context
            .update_state(&site, |state| state.sources = sources.clone())
            .await?;
        fan_out::settle(context, &site, state, token).await
    }
}

/// `None` if it is due at once. So is one whose last start lies ahead, since the clock has gone back.
pub fn next_refresh(state: &TaskState, now: Time) -> Option<Time> {
    state
        .started_at
        .filter(|started| *started <= now + CLOCK_SLACK)
        .map(|started| started + REFRESH_EVERY)
}
