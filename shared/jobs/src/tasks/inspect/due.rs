//! Whether the timer has anything to inspect.

use anyhow::Result;
use indexwatch_core::quota::QuotaPart;
use indexwatch_core::record::Rank;
use indexwatch_core::work::TaskKind;
use indexwatch_store::QueueEntry;
use indexwatch_store::items::{PlanHeader, Site};

use super::pace::paced;
use crate::inspector::Risk;
use crate::quota::Allowance;
use crate::task::{Tick, Workload};
use crate::{Context, blindness};

/// Enough to find a ready one among the urgent URLs, in one query.
const URGENT_LOOKED_AT: usize = 1000;

/// The site's allowances that Google is not refusing.
fn open_allowances(tick: &Tick<'_>, workload: &Workload) -> Vec<Allowance> {
    let now = tick.context.now();
    let open = workload
        .allowances
        .iter()
        .filter(|allowance| !allowance.is_resting(now));
    open.map(|allowance| allowance.clone().on_timer(now))
        .collect()
}

fn has_room(allowances: &[Allowance], part: QuotaPart) -> bool {
    allowances.iter().any(|allowance| allowance.room(part) > 0)
}

/// It needs today's plan, and quota.
pub fn can_start(tick: &Tick<'_>) -> bool {
    let Some(workload) = &tick.workload else {
        return false;
    };
    if tick.is_at_work(TaskKind::Plan) || workload.plan.day != tick.context.today() {
        return false;
    }
    let open = open_allowances(tick, workload);
    has_room(&open, QuotaPart::Automatic) || has_room(&open, QuotaPart::Confirmation)
}

pub async fn has_work(tick: &Tick<'_>) -> Result<bool> {
    let Some(workload) = &tick.workload else {
        return Ok(false);
    };
    let Tick { context, site, .. } = *tick;
    let is_routine_turn = is_routine_turn(tick, &workload.plan);
    if is_routine_turn && blindness::is_suspected(&site.state, context.now()) {
        return Ok(true);
    }
    if workload.tally.due(context.today()) == 0 {
        return Ok(false);
    }
    let failed = site.state.failed_calls.on(context.today());
    let may_retry = Risk::Retry.left(failed, &workload.allowances) > 0;
    let may_try_first = Risk::FirstTry.left(failed, &workload.allowances) > 0;
    let open = open_allowances(tick, workload);
    // Once the retries are spent there may be nothing to ask with, and the probe waits for the hourly turn.
    let should_probe = may_retry
        && open
            .iter()
            .any(|allowance| allowance.ledger.refusal.is_some());
    let has_paced_room = |allowance: &Allowance| {
        allowance.room_under(QuotaPart::Automatic, paced(context, site, allowance)) > 0
    };
    if (is_routine_turn || should_probe) && open.iter().any(has_paced_room) {
        return Ok(true);
    }
    let has_automatic_room = has_room(&open, QuotaPart::Automatic);
    let may_confirm = workload.tally.confirming() > 0 && has_room(&open, QuotaPart::Confirmation);
    if !may_confirm && !has_automatic_room {
        return Ok(false);
    }
    // What the worker would pass over must not start it at every tick.
    let would_be_taken = |entry: &QueueEntry| match entry.key.as_str() {
        key if key.starts_with(&Rank::Confirm.key()) => true,
        _ if !has_automatic_room => false,
        key if Rank::is_retry_key(key) => may_retry,
        _ => may_try_first,
    };
    let urgent = urgent_urls(context, site).await?;
    Ok(urgent
        .iter()
        .any(|entry| entry.is_ready(context.now()) && would_be_taken(entry)))
}

/// Routine work has one turn in each hour, one after each new plan, and another if the last was cut short.
fn is_routine_turn(tick: &Tick<'_>, plan: &PlanHeader) -> bool {
    let now = tick.context.now();
    let last = tick.state(TaskKind::Inspect);
    let Some(started) = last.started_at else {
        return true;
    };
    let is_new_hour = started.timestamp() / 3600 != now.timestamp() / 3600;
    let is_new_plan = started <= plan.made_at && plan.made_at <= now;
    is_new_hour || is_new_plan || last.open_since.is_some()
}

async fn urgent_urls(context: &Context, site: &Site) -> Result<Vec<QueueEntry>> {
    let keys = site.keys();
    let mut page = context
        .store
        .urgent_urls(&keys, None, URGENT_LOOKED_AT)
        .await?;
    // Many retries would otherwise hide whatever ranks after them.
    if page.next.as_deref().is_some_and(Rank::is_retry_key) {
        let past_retries = Some(Rank::PAST_RETRIES.into());
        page.items.extend(
            context
                .store
                .urgent_urls(&keys, past_retries, URGENT_LOOKED_AT)
                .await?
                .items,
        );
    }
    Ok(page.items)
}
