//! The inspect task: works a site's queue for as long as its quota, the timer's pace and the deadline allow.

mod due;
mod pace;
mod queue_work;
mod sample;

use anyhow::Result;
use async_trait::async_trait;
use chrono::TimeDelta;
use indexwatch_core::work::{TaskKind, Trigger};
use indexwatch_store::items::{Run, Site, Topic};

use crate::day_plan::DayPlan;
use crate::inspector::{Inspector, PROBE_CALLS, PropertyQuota, Results, inspect_drop_samples};
use crate::lease::{self, Ending};
use crate::quota::{self, Allowance};
use crate::runs::pass;
use crate::task::{Task, Tick, Turn};
use crate::{Lane, access, findings, planning};
use queue_work::QueueWork;

const REST_AFTER_OUTAGE: TimeDelta = TimeDelta::minutes(30);
/// The timer asks twice an hour for as long as an outage lasts, so it asks less each time.
const PROBE_CALLS_ON_TIMER: usize = 2;

pub struct Inspect;

#[async_trait]
impl Task for Inspect {
    fn kind(&self) -> TaskKind {
        TaskKind::Inspect
    }

    fn lane(&self) -> Lane {
        Lane::Inspect
    }

    fn applies(&self, site: &Site) -> bool {
        !site.state.properties.is_empty()
    }

    fn topic(&self) -> Option<Topic> {
        Some(Topic::Google)
    }

    async fn can_start(&self, tick: &Tick<'_>) -> Result<bool> {
        Ok(due::can_start(tick))
    }

    async fn has_work(&self, tick: &Tick<'_>) -> Result<bool> {
        due::has_work(tick).await
    }

    async fn work(&self, turn: Turn<'_>) -> Result<Ending> {
        inspect_queue(turn).await
    }
}

async fn inspect_queue(turn: Turn<'_>) -> Result<Ending> {
    let Turn { context, site, .. } = turn;
    let Ok(account) = context.account(site).await? else {
        access::review(context, site).await?;
        return Ok(Ending::Done);
    };
    let timer_run = pass::new_run(context, Trigger::Timer);
    let header = if turn.is_requested() {
        planning::ensure(context, site).await?
    } else {
        context.store.get_or_default(&site.keys().plan()).await?
    };
    let plan = DayPlan::stored(header);
    if site.state.open_incidents > 0 && !turn.is_requested() {
        answer_drop_samples(turn).await?;
    }
    let sites = context.sites().await?;
    let mut allowances =
        Allowance::of_properties(context, site, &site.property_names(), &sites).await?;
    for allowance in &mut allowances {
        quota::claim(context, allowance, &sites).await?;
    }

    let property_quotas = allowances
        .iter()
        .map(|allowance| property_quota(turn, allowance.clone()))
        .collect();
    let mut inspector = Inspector::new(context, site, account, property_quotas, turn.run_id());
    let mut queue_work = QueueWork::new(turn, &plan, &allowances);
    let probe_calls = if turn.is_requested() {
        PROBE_CALLS
    } else {
        PROBE_CALLS_ON_TIMER
    };
    let outcome = queue_work.work(&mut inspector, probe_calls).await;
    let (ending, results) = inspector.finish(outcome).await?;
    queue_work.save(&results).await?;

    // What it no longer needs is free for the other sites.
    for allowance in &mut allowances {
        quota::claim(context, allowance, &sites).await?;
    }
    log_run(turn, timer_run, &results).await?;
    let outage_stands =
        site.state.problems.contains_key(&Topic::Google) && results.verdicts.is_empty();
    if results.halted.is_some() || outage_stands {
        return Ok(Ending::Rest(context.now() + REST_AFTER_OUTAGE));
    }
    Ok(ending)
}

/// They go before the queue and its pace, since an alert waits for the size that they show.
async fn answer_drop_samples(turn: Turn<'_>) -> Result<()> {
    let Turn { context, site, .. } = turn;
    if inspect_drop_samples(context, site, turn.run_id()).await? > 0 {
        findings::ask_for_review(context, site).await?;
        lease::offer(context, site, TaskKind::Review, None).await?;
    }
    Ok(())
}

/// Someone who asks for a pass gets the whole daily budget, and a probe at once; the timer waits its turn.
fn property_quota(turn: Turn<'_>, allowance: Allowance) -> PropertyQuota {
    if turn.is_requested() {
        return PropertyQuota::unpaced(allowance);
    }
    let now = turn.context.now();
    let allowance = allowance.on_timer(now);
    PropertyQuota::on_timer(
        pace::paced(turn.context, turn.site, &allowance),
        allowance,
        now,
    )
}

/// Counts the calls towards the runs that wait for them, or else logs them as a run of the timer's.
async fn log_run(turn: Turn<'_>, mut timer_run: Run, results: &Results) -> Result<()> {
    let Turn { context, site, .. } = turn;
    let count = |run: &mut Run| {
        run.inspected += results.verdicts.len() as u64;
        run.failed += results.failed;
    };
    if turn.is_requested() {
        pass::update_runs(context, site, count).await?;
    } else if !results.verdicts.is_empty() || results.failed > 0 {
        count(&mut timer_run);
        timer_run.finish(context.now());
        context
            .store
            .put(&site.keys().run(&timer_run.id, context.now()), &timer_run)
            .await?;
    }
    tracing::info!(
        metric.Inspections = results.verdicts.len(),
        failed = results.failed,
        "inspected"
    );
    Ok(())
}
