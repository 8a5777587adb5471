//! The timer: decides what each site does next, and hands that out under leases.

mod due;

mod recheck;
mod stall;

use anyhow::Result;
use chrono::TimeDelta;
use futures::StreamExt;

use indexwatch_core::work::Trigger;
use indexwatch_store::items::{Run, Site};
use tracing::Instrument;

use crate::purge::purge;
use crate::quota::Allowance;
use crate::task::Workload;
use crate::{Context, repair, runs, tasks};
pub use recheck::recheck;

/// On one machine the next tick waits for this one, so a large site's deletion is spread over several.
const PURGE_FOR: TimeDelta = TimeDelta::minutes(1);
const IDLE_SITES_A_ROUND: usize = 8;
/// At five seconds a round, no site waits longer than on AWS.
const MAX_ROUNDS_BETWEEN_TURNS: usize = 60;

#[derive(Clone, Copy, Debug, Default)]
pub struct Ticked {
    /// The data of a deleted site has just gone, so its space can be reclaimed.
    pub purged: bool,
}

/// Which part of the work a tick looks after.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Duty {
    /// Hourly refreshes, and each new site's first pass.
    Ingest,
    /// All other timed work, and what was requested.
    Dispatch,
    /// Only passes and checks that someone asked for.
    Requested,
}

/// One site's failure does not keep the others waiting; the first is returned at the end.
pub async fn tick(context: &Context, duty: Duty) -> Result<Ticked> {
    let sites = context.sites().await?;
    tick_sites(context, &[duty], sites.iter().collect(), &sites).await
}

/// For a host that ticks every few seconds. Sites with work that someone waits for are seen to in
/// every round, and the others take turns, so that many idle sites cost little.
pub async fn tick_in_turns(context: &Context, duties: &[Duty], round: usize) -> Result<Ticked> {
    let sites = context.sites().await?;
    let turns = sites
        .len()
        .div_ceil(IDLE_SITES_A_ROUND)
        .clamp(1, MAX_ROUNDS_BETWEEN_TURNS);
    let mut chosen = Vec::new();
    for (place, site) in sites.iter().enumerate() {
        if place % turns == round % turns || is_awaited(site) {
            chosen.push(site);
        }
    }
    tick_sites(context, duties, chosen, &sites).await
}

fn is_awaited(site: &Site) -> bool {
    let state = &site.state;
    let has_open_run =
        state.pass.is_some() || state.publishing.is_some() || !state.open_checks.is_empty();
    has_open_run || (!site.settings.paused && (state.refresh_wanted || !state.had_first_pass))
}

async fn tick_sites(
    context: &Context,
    duties: &[Duty],
    chosen: Vec<&Site>,
    sites: &[Site],
) -> Result<Ticked> {
    let mut results: Vec<Result<()>> = Vec::new();
    for &duty in duties {
        let mut ticks = Vec::new();
        for site in &chosen {
            ticks.push(
                tick_site(context, site, sites, duty)
                    .instrument(tracing::info_span!("tick", site = site.id())),
            );
        }
        results.extend(
            futures::stream::iter(ticks)
                .buffer_unordered(8)
                .collect::<Vec<_>>()
                .await,
        );
    }
    let purged = duties != [Duty::Ingest] && purge(&context.for_at_most(PURGE_FOR)).await?;
    repair::set_aside_unreadable(context).await?;
    results.into_iter().collect::<Result<()>>()?;
    Ok(Ticked { purged })
}

async fn tick_site(context: &Context, site: &Site, sites: &[Site], duty: Duty) -> Result<()> {
    if site.state.restoring {
        return Ok(());
    }
    if duty != Duty::Ingest {
        follow_up(context, site).await?;
    }
    if site.settings.paused || duty == Duty::Requested {
        return Ok(());
    }
    if duty == Duty::Dispatch {
        return due::start_tasks(context, site, sites).await;
    }
    if !site.state.had_first_pass && site.state.pass.is_none() {
        start_pass(context, site, Trigger::First).await?;
        return Ok(());
    }
    due::start_refresh(context, site, sites).await
}

/// Keeps a site's open runs moving, whatever became of their messages.
pub async fn follow_up(context: &Context, site: &Site) -> Result<()> {
    for id in &site.state.open_checks {
        runs::check::advance(context, site, id).await?;
    }
    runs::publish::advance(context, site).await?;
    runs::pass::advance(context, site, tasks::applies).await
}

pub async fn start_pass(context: &Context, site: &Site, trigger: Trigger) -> Result<Run> {
    look_over(context, site).await?;
    runs::pass::start(context, site, trigger, tasks::applies).await
}

/// Does what the timer's ticks would, for a site that only passes ever work on.
async fn look_over(context: &Context, site: &Site) -> Result<()> {
    let states = due::task_states(context, site).await?;
    let sites = context.sites().await?;
    let Workload {
        tally,
        plan,
        mut allowances,
    } = due::workload(context, site, &sites).await?;
    allowances.extend(Allowance::of_indexing(context, site, &sites).await?);
    repair::watch_the_clock(context, site, &states, &tally, &plan, &allowances).await?;
    repair::set_aside_unreadable(context).await?;
    stall::review(context, site, &states).await
}
