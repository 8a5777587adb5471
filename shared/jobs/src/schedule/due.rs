//! Which tasks the timer should start now. It reads a fixed handful of items, whatever the site's size.

use std::collections::HashMap;

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::quota::Lane;
use indexwatch_core::tally::Tally;
use indexwatch_core::time::Time;
use indexwatch_store::items::{Site, Task, TaskKind, Topic};
use indexwatch_store::{FrontEntry, Range};

use super::{Duty, lease, pass};
use crate::quota::Allowance;
use crate::{Context, inspect, notify, planning};

/// A little under an hour, so that a tick which comes a moment early does not put the refresh off.
const REFRESH_EVERY: TimeDelta = TimeDelta::minutes(59);

pub fn next_refresh(task: &Task) -> Option<Time> {
    task.started_at.map(|started| started + REFRESH_EVERY)
}

pub async fn tasks(context: &Context, site: &Site, sites: &[Site], duty: Duty) -> Result<Vec<TaskKind>> {
    let (store, keys, now) = (&context.store, site.keys(), context.now());
    let stored: HashMap<String, Task> = store.list(&keys.tasks(), Range::all()).await?.items.into_iter().collect();
    let task = |kind: TaskKind| stored.get(kind.name()).cloned().unwrap_or_default();
    let busy = |kind| lease::is_live(context, task(kind).lease.as_ref());
    let free = |kind| pass::applies(site, kind) && !busy(kind) && task(kind).resume_at.is_none_or(|time| time <= now);
    let in_pass = site.state.pass.is_some();
    if duty == Duty::Ingest {
        let refresh = task(TaskKind::Refresh);
        let wanted = site.state.refresh_wanted
            || refresh.open_since.is_some()
            || next_refresh(&refresh).is_none_or(|time| time <= now);
        let own_step = pass::current_step(site) == Some(TaskKind::Refresh) || site.state.publishing.is_some();
        return Ok((wanted && free(TaskKind::Refresh) && !own_step).then_some(TaskKind::Refresh).into_iter().collect());
    }
    if !site.state.had_first_pass {
        return Ok(Vec::new());
    }
    let mut due = Vec::new();
    if !in_pass {
        let (tally, plan) = (store.tally(&keys).await?, store.get_or_default(&keys.plan()).await?);
        let allowances = Allowance::of_properties(context, site, &site.property_names(), sites).await?;
        let outdated = !planning::is_current(context, &plan, &tally, &allowances)
            || planning::wants_traffic(context, site).await?;
        // An import would outdate the new plan at once, so it waits unless the day has none.
        if outdated && free(TaskKind::Plan) && (!busy(TaskKind::Refresh) || plan.day != context.today()) {
            due.push(TaskKind::Plan);
        } else if free(TaskKind::Inspect) && plan.day == context.today() && !busy(TaskKind::Plan) {
            let last = task(TaskKind::Inspect);
            let new_hour = last
                .started_at
                .is_none_or(|started| started.timestamp() / 3600 < now.timestamp() / 3600 || started <= plan.made_at);
            let routine = new_hour || last.open_since.is_some();
            due.extend(
                inspection_is_due(context, site, &tally, &allowances, routine).await?.then_some(TaskKind::Inspect),
            );
        }
    }
    if free(TaskKind::Indexnow) && !store.values(&keys.unsent(), Range::first(1)).await?.is_empty() {
        due.push(TaskKind::Indexnow);
    }
    if free(TaskKind::Resubmit) {
        due.push(TaskKind::Resubmit);
    }
    if free(TaskKind::Indexing) && offers_are_due(context, site, sites).await? {
        due.push(TaskKind::Indexing);
    }
    if free(TaskKind::Notify) && notify::is_due(context, site, busy(TaskKind::Inspect)).await? {
        due.push(TaskKind::Notify);
    }
    // A task that died with nothing left to do would otherwise look stalled for ever.
    let abandoned = |kind: &TaskKind| {
        !matches!(kind, TaskKind::Refresh | TaskKind::Publish)
            && !in_pass
            && !busy(*kind)
            && task(*kind).open_since.is_some()
    };
    due.extend(TaskKind::ALL.iter().copied().filter(abandoned));
    due.sort();
    due.dedup();
    Ok(due)
}

fn any_ready(entries: &[FrontEntry], now: Time) -> bool {
    entries.iter().any(|entry| entry.ready_at <= now.timestamp())
}

async fn inspection_is_due(
    context: &Context,
    site: &Site,
    tally: &Tally,
    allowances: &[Allowance],
    routine: bool,
) -> Result<bool> {
    let now = context.now();
    let open = || allowances.iter().filter(|allowance| !allowance.is_resting(now));
    if tally.due(context.today()) == 0 {
        return Ok(false);
    }
    let probe = open().any(|it| it.ledger.refusal.is_some());
    if (routine || probe)
        && open().any(|it| it.ledger.room(Lane::Automatic, inspect::routine::paced(context, site, it)) > 0)
    {
        return Ok(true);
    }
    let confirming = tally.confirming() > 0 && open().any(|it| it.room(Lane::Confirmation) > 0);
    let has_room = confirming || open().any(|it| it.room(Lane::Automatic) > 0);
    Ok(has_room && any_ready(&context.store.front(&site.keys(), None, 1000).await?.items, now))
}

async fn offers_are_due(context: &Context, site: &Site, sites: &[Site]) -> Result<bool> {
    let Some(allowance) = Allowance::of_indexing(context, site, sites).await? else {
        return Ok(false);
    };
    let has_room = allowance.room(Lane::Automatic) > 0 && !allowance.is_resting(context.now());
    // The URLs that waited may have left the queue meanwhile, and only a run clears the notice about them.
    let failed_in_passing = site.state.problems.get(&Topic::Indexing).is_some_and(|problem| !problem.needs_person);
    Ok(has_room
        && (failed_in_passing || any_ready(&context.store.offers(&site.keys(), None, 300).await?.items, context.now())))
}
