//! Which tasks the timer should start now. It reads a fixed handful of items, whatever the site's size.

use std::collections::HashMap;

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::quota::{CLOCK_SLACK, Lane};
use indexwatch_core::tally::Tally;
use indexwatch_core::time::Time;
use indexwatch_core::url::Rank;
use indexwatch_store::items::{Site, Task, TaskKind, Topic};
use indexwatch_store::{FrontEntry, Range};

use super::{Duty, lease, pass, stall};
use crate::inspect::failures::Risk;
use crate::quota::Allowance;
use crate::{Context, blindness, inspect, notify, planning, repair};

/// A little under an hour, so that a tick which comes a moment early does not put the refresh off.
const REFRESH_EVERY: TimeDelta = TimeDelta::minutes(59);

/// `None` if it is due at once. So is one whose last start lies ahead, since the clock has gone back.
pub fn next_refresh(task: &Task, now: Time) -> Option<Time> {
    task.started_at
        .filter(|started| *started <= now + CLOCK_SLACK)
        .map(|started| started + REFRESH_EVERY)
}

fn is_resting(task: &Task, now: Time) -> bool {
    task.resume_at.is_some_and(|time| now < time) && task.finished_at <= Some(now + CLOCK_SLACK)
}

pub async fn tasks(
    context: &Context,
    site: &Site,
    sites: &[Site],
    duty: Duty,
) -> Result<Vec<TaskKind>> {
    let (store, keys, now) = (&context.store, site.keys(), context.now());
    let stored: HashMap<String, Task> = store
        .list(&keys.tasks(), Range::all())
        .await?
        .items
        .into_iter()
        .collect();
    let task = |kind: TaskKind| stored.get(kind.name()).cloned().unwrap_or_default();
    let busy = |kind| lease::is_live(context, task(kind).lease.as_ref());
    let free = |kind| pass::applies(site, kind) && !busy(kind) && !is_resting(&task(kind), now);
    let in_pass = site.state.pass.is_some();
    if duty == Duty::Ingest {
        let refresh = task(TaskKind::Refresh);
        let wanted = site.state.refresh_wanted
            || refresh.open_since.is_some()
            || next_refresh(&refresh, now).is_none_or(|time| time <= now);
        let own_step =
            pass::current_step(site) == Some(TaskKind::Refresh) || site.state.publishing.is_some();
        return Ok((wanted && free(TaskKind::Refresh) && !own_step)
            .then_some(TaskKind::Refresh)
            .into_iter()
            .collect());
    }
    stall::review(context, site, &stored).await?;
    if !site.state.had_first_pass {
        let must_tell =
            !site.state.concerns.is_empty() && notify::is_due(context, site, false).await?;
        return Ok(if must_tell && free(TaskKind::Notify) {
            vec![TaskKind::Notify]
        } else {
            Vec::new()
        });
    }
    let mut due = Vec::new();
    if !in_pass {
        let (tally, plan) = (
            store.tally(&keys).await?,
            store.get_or_default(&keys.plan()).await?,
        );
        let allowances =
            Allowance::of_properties(context, site, &site.property_names(), sites).await?;
        repair::watch_the_clock(context, site, &stored, &tally, &plan, &allowances).await?;
        let outdated = !planning::is_current(context, &plan, &tally, &allowances)
            || planning::wants_traffic(context, site).await?;
        // An import would outdate the new plan at once, so it waits unless the day has none.
        if outdated
            && free(TaskKind::Plan)
            && (!busy(TaskKind::Refresh) || plan.day != context.today())
        {
            due.push(TaskKind::Plan);
        } else if free(TaskKind::Inspect) && plan.day == context.today() && !busy(TaskKind::Plan) {
            let last = task(TaskKind::Inspect);
            let new_hour = last.started_at.is_none_or(|started| {
                started.timestamp() / 3600 != now.timestamp() / 3600
                    || (started <= plan.made_at && plan.made_at <= now)
            });
            let routine = new_hour || last.open_since.is_some();
            due.extend(
                inspection_is_due(context, site, &tally, &allowances, routine)
                    .await?
                    .then_some(TaskKind::Inspect),
            );
        }
    }
    if free(TaskKind::Indexnow)
        && !store
            .values(&keys.unsent(), Range::first(1))
            .await?
            .is_empty()
    {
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
    entries
        .iter()
        .any(|entry| entry.ready_at <= now.timestamp())
}

async fn inspection_is_due(
    context: &Context,
    site: &Site,
    tally: &Tally,
    allowances: &[Allowance],
    routine: bool,
) -> Result<bool> {
    let now = context.now();
    let failed = site.state.failed_calls.on(context.today());
    let may_retry = Risk::Retry.left(failed, allowances) > 0;
    let may_try_first = Risk::FirstTry.left(failed, allowances) > 0;
    let open: Vec<Allowance> = allowances
        .iter()
        .filter(|it| !it.is_resting(now))
        .map(|it| it.clone().on_timer(now))
        .collect();
    let has_room = |lane| open.iter().any(|allowance| allowance.room(lane) > 0);
    let in_outage = site.state.problems.contains_key(&Topic::Google);
    if in_outage || (routine && blindness::is_suspected(&site.state, now)) {
        return Ok(has_room(Lane::Automatic) || has_room(Lane::Confirmation));
    }
    if tally.due(context.today()) == 0 {
        return Ok(false);
    }
    // Once the retries are spent there may be nothing to ask with, and the probe waits for the hourly turn.
    let probe = may_retry && open.iter().any(|it| it.ledger.refusal.is_some());
    let has_paced_room = |it: &Allowance| {
        it.room_under(Lane::Automatic, inspect::routine::paced(context, site, it)) > 0
    };
    if (routine || probe) && open.iter().any(has_paced_room) {
        return Ok(true);
    }
    let may_confirm = tally.confirming() > 0 && has_room(Lane::Confirmation);
    if !may_confirm && !has_room(Lane::Automatic) {
        return Ok(false);
    }
    let mut front = context.store.front(&site.keys(), None, 1000).await?;
    if front.next.as_deref().is_some_and(Rank::is_retry_key) {
        front.items.extend(
            context
                .store
                .front(&site.keys(), Some(Rank::PAST_RETRIES.into()), 1000)
                .await?
                .items,
        );
    }
    // What the worker would pass over must not start it at every tick.
    front.items.retain(|entry| match entry.key.as_str() {
        key if key.starts_with(&Rank::Confirm.key()) => true,
        _ if !has_room(Lane::Automatic) => false,
        key if Rank::is_retry_key(key) => may_retry,
        _ => may_try_first,
    });
    Ok(any_ready(&front.items, now))
}

async fn offers_are_due(context: &Context, site: &Site, sites: &[Site]) -> Result<bool> {
    let Some(allowance) = Allowance::of_indexing(context, site, sites).await? else {
        return Ok(false);
    };
    allowance.rewind(context).await?;
    let allowance = allowance.on_timer(context.now());
    let has_room = allowance.room(Lane::Automatic) > 0 && !allowance.is_resting(context.now());
    // The URLs that waited may have left the queue meanwhile, and only a run clears the notice about them.
    let failed_in_passing = site
        .state
        .problems
        .get(&Topic::Indexing)
        .is_some_and(|problem| !problem.needs_person);
    Ok(has_room
        && (failed_in_passing
            || any_ready(
                &context.store.offers(&site.keys(), None, 300).await?.items,
                context.now(),
            )))
}
