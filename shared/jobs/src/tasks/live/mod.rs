//! The live task: reads robots.txt every ten minutes and a few pages of each segment every hour, to
//! see a self-inflicted loss before Google does. It spends no quota and changes no status.

mod guest;
mod lists;
pub mod memory;
mod panel;
mod refusal;
mod robots;
mod round;
mod sooner;
mod walker;

use anyhow::Result;
use async_trait::async_trait;
use chrono::TimeDelta;
use indexwatch_core::live::LiveChanges;
use indexwatch_core::url::{UrlId, digest};
use indexwatch_core::work::TaskKind;
use indexwatch_store::items::{LiveState, Site};

use crate::findings::{self, blocked_blob};
use crate::lease::{self, Ending};
use crate::task::{Task, Tick, Turn};
use crate::{Context, Lane};
use guest::Guest;
pub use lists::fetch_list_now;
use round::Round;

/// A little under ten minutes and an hour, so that a tick which comes a moment early still counts.
const ROBOTS_EVERY: TimeDelta = TimeDelta::seconds(570);
const ROUND_EVERY: TimeDelta = TimeDelta::minutes(56);
/// A site that hangs must not hold a worker for long.
const FETCH_FOR: TimeDelta = TimeDelta::minutes(3);

pub struct Live;

#[async_trait]
impl Task for Live {
    fn kind(&self) -> TaskKind {
        TaskKind::Live
    }

    fn lane(&self) -> Lane {
        Lane::Inspect
    }

    fn applies(&self, site: &Site) -> bool {
        site.settings.live_checks.enabled
    }

    /// A pass looks for itself.
    async fn can_start(&self, tick: &Tick<'_>) -> Result<bool> {
        Ok(tick.workload.is_some())
    }

    async fn has_work(&self, _: &Tick<'_>) -> Result<bool> {
        Ok(true)
    }

    async fn work(&self, turn: Turn<'_>) -> Result<Ending> {
        let started_at = turn.state.started_at.unwrap_or(turn.context.now());
        look(turn).await?;
        lists::fetch_due(turn).await?;
        Ok(Ending::Rest(started_at + ROBOTS_EVERY))
    }
}

async fn look(turn: Turn<'_>) -> Result<()> {
    let Turn { context, site, .. } = turn;
    let key = site.keys().live_state();
    let stored = context.store.get_or_default(&key).await?;
    let mut state = stored.clone();
    let before = findings::live_changes(context, site).await?;
    let mut changes = before.clone();
    let is_round = turn.is_requested()
        || state
            .last_round_at
            .is_none_or(|at| (context.now() - at).abs() >= ROUND_EVERY);
    let is_new_day = is_round && state.panel.day != Some(context.today());
    let mut panel = None;
    if is_round || !state.suspects.is_empty() {
        panel = Some(panel::load(turn, &mut state, &mut changes, is_round).await?);
    }
    let allowed = if panel.is_some() {
        reserve(context, site).await?
    } else {
        0
    };
    let mut guest = Guest::new(context.for_at_most(FETCH_FOR), allowed);
    let new_rules = robots::read_all(context, site, &mut guest, &mut state, &mut changes).await?;
    if let Some(loaded) = &mut panel {
        let mut round = Round::new(
            turn,
            &mut guest,
            &mut loaded.panel,
            &mut state,
            &mut changes,
        );
        round.run(is_round).await?;
    }
    guest.pay(&mut state.allowance);
    guest.leave(&mut state);
    if is_round {
        refusal::note(context, site, &mut state, guest.refusal()).await?;
    }
    // What has changed is stored before the baselines that it was seen against, or a crash could lose it.
    if changes != before {
        store_changes(context, site, &before, &mut changes).await?;
    }
    sooner::inspect(context, site, &before, &changes, is_new_day).await?;
    robots::store(context, site, new_rules).await?;
    if let Some(loaded) = panel {
        loaded.store(context, site).await?;
    }
    if state != stored || allowed > 0 {
        context.store.replace(&key, &state).await?;
    }
    if changes != before && !turn.is_requested() {
        lease::offer(context, site, TaskKind::Review, None).await?;
    }
    Ok(())
}

/// Takes all that is left of the hour's fetches, so that a crash cannot lead to more than the limit.
/// What is not used comes back when the turn's state is stored.
async fn reserve(context: &Context, site: &Site) -> Result<u32> {
    let key = site.keys().live_state();
    let reserve = context.store.modify(&key, |state: &mut LiveState| {
        let left = state
            .allowance
            .left(site.settings.live_checks.pages_per_hour, context.now());
        state.allowance.spend(left, context.now());
        left
    });
    Ok(reserve.await?)
}

async fn store_changes(
    context: &Context,
    site: &Site,
    before: &LiveChanges,
    changes: &mut LiveChanges,
) -> Result<()> {
    let keys = site.keys();
    if let Some(change) = &mut changes.robots_change
        && changes.blocked != before.blocked
    {
        let bytes = UrlId::pack(&changes.blocked);
        change.list = digest(&bytes);
        context
            .store
            .put_blob(&keys, &blocked_blob(&change.list), &bytes, None)
            .await?;
    }
    findings::commit_live_changes(context, site, changes).await?;
    if let Some(change) = &before.robots_change
        && changes.blocked != before.blocked
    {
        context
            .store
            .delete_blobs(&keys, &blocked_blob(&change.list))
            .await?;
    }
    Ok(())
}
