//! The plan task: finishes changes to watchlists, builds the catalogue, reads the day's traffic, and orders the day's inspections.

use anyhow::Result;
use async_trait::async_trait;
use chrono::TimeDelta;
use indexwatch_core::work::TaskKind;
use indexwatch_store::items::{Site, Topic, TrafficHeader};

use crate::lease::Ending;
use crate::quota::{self, Allowance};
use crate::snapshot::snapshot;
use crate::task::{Task, Tick, Turn, Workload};
use crate::{Context, Lane, planning, survey, traffic_refresh, watchlists};

/// Reading the traffic cannot stop and go on, so after such a build it gets a turn of its own.
const LONG_BUILD: TimeDelta = TimeDelta::minutes(5);

pub struct Plan;

#[async_trait]
impl Task for Plan {
    fn kind(&self) -> TaskKind {
        TaskKind::Plan
    }

    fn lane(&self) -> Lane {
        Lane::Dispatch
    }

    async fn has_work(&self, tick: &Tick<'_>) -> Result<bool> {
        let Some(Workload {
            tally,
            plan,
            allowances,
        }) = &tick.workload
        else {
            return Ok(false);
        };
        if watchlists::has_changes(tick.context, tick.site).await? {
            return Ok(true);
        }
        // An import would outdate the new plan at once, so it waits unless the day has none.
        if tick.is_busy(TaskKind::Refresh) && plan.day == tick.context.today() {
            return Ok(false);
        }
        if !planning::is_current(tick.context, plan, tally, allowances) {
            return Ok(true);
        }
        let header = tick
            .context
            .store
            .get_or_default(&tick.site.keys().traffic())
            .await?;
        Ok(wants_traffic(tick.context, tick.site, &header))
    }

    async fn work(&self, turn: Turn<'_>) -> Result<Ending> {
        let Turn { context, site, .. } = turn;
        let started_at = context.now();
        if !watchlists::apply_changes(context, site).await? {
            return Ok(Ending::OutOfTime);
        }
        let is_surveyed = survey::update(context, site).await?;
        if !is_surveyed || context.now() - started_at > LONG_BUILD {
            return Ok(Ending::OutOfTime);
        }
        let header = context.store.get_or_default(&site.keys().traffic()).await?;
        let retries_traffic = turn.is_requested() && header.error.is_some();
        if retries_traffic || wants_traffic(context, site, &header) {
            traffic_refresh::refresh(context, site).await?;
        }
        let sites = context.sites().await?;
        for mut allowance in
            Allowance::of_properties(context, site, &site.property_names(), &sites).await?
        {
            quota::claim(context, &mut allowance, &sites).await?;
        }
        let ending = planning::update(context, site).await?;
        let plan = context.store.get_or_default(&site.keys().plan()).await?;
        let problem = planning::nothing_covered(site, &plan);
        if site.state.lasting_problems.get(&Topic::Coverage) != problem.as_ref() {
            context
                .update_state(site, |state| {
                    state.set_lasting_problem(Topic::Coverage, problem.clone())
                })
                .await?;
        }
        snapshot(context, site).await?;
        Ok(ending)
    }
}

fn wants_traffic(context: &Context, site: &Site, header: &TrafficHeader) -> bool {
    !site.state.properties.is_empty() && header.asked_on != Some(context.today())
}
