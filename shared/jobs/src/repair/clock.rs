//! Notices that the clock has gone back, and takes back the dates that were written while it ran ahead.

use std::collections::HashMap;

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_clients::google::{GoogleError, KeyFault, Scope};
use indexwatch_core::event::Event;
use indexwatch_core::quota::CLOCK_SLACK;
use indexwatch_core::tally::Tally;
use indexwatch_core::time::{Time, quota_day};
use indexwatch_core::work::TaskKind;
use indexwatch_store::items::{PlanHeader, Site, TaskState};
use indexwatch_store::{Partition, Range};
use serde::de::DeserializeOwned;
use strum::VariantArray;

use crate::Context;
use crate::quota::Allowance;

/// Google gives no verdict to a wrong clock, so few events are raised under one.
const EVENTS_REWOUND: usize = 500;

/// Asks for a repair if any of these is dated after now.
pub async fn watch_the_clock(
    context: &Context,
    site: &Site,
    tasks: &HashMap<String, TaskState>,
    tally: &Tally,
    plan: &PlanHeader,
    allowances: &[Allowance],
) -> Result<()> {
    let latest = context.now() + CLOCK_SLACK;
    let went_back = tasks.values().any(|task| task.is_dated_after(latest))
        || plan.made_at > latest
        || tally.is_ahead_of(quota_day(latest))
        || allowances.iter().any(|allowance| allowance.clock_went_back);
    if went_back {
        note_that_clock_went_back(context, site).await?;
    }
    for allowance in allowances {
        allowance.rewind(context).await?;
    }
    Ok(())
}

/// Asks for a repair, unless one is already waiting: asking again would send it back to the first record.
pub async fn note_that_clock_went_back(context: &Context, site: &Site) -> Result<()> {
    let is_noted = site
        .state
        .repair
        .as_ref()
        .is_some_and(|repair| repair.clock_went_back);
    if !is_noted {
        context
            .update_state(site, |state| state.want_repair().clock_went_back = true)
            .await?;
    }
    Ok(())
}

/// It may be the present time that is wrong, and true dates must not be rewritten by it. Google settles that: it gives
/// no token to a clock that is off by more than minutes.
pub(super) async fn is_credible(context: &Context, site: &Site) -> Result<bool> {
    Ok(token_refusal(context, site).await?.is_none())
}

/// For work that may be the first after a jump, before any refresh has asked Google.
pub async fn clock_is_refused(context: &Context, site: &Site) -> Result<bool> {
    Ok(token_refusal(context, site).await? == Some(GoogleError::Key(KeyFault::ClockSkew)))
}

/// Why Google gives the site no token now. A site without a key has nothing to ask with.
async fn token_refusal(context: &Context, site: &Site) -> Result<Option<GoogleError>> {
    let Ok(account) = context.account(site).await? else {
        return Ok(None);
    };
    Ok(context
        .clients
        .google
        .token(&account, Scope::Read, context.now())
        .await
        .err())
}

/// Everything but the URLs' records.
pub(super) async fn rewind_site(context: &Context, site: &Site) -> Result<()> {
    let store = &context.store;
    let keys = site.keys();
    let now = context.now();
    let rewind = |time: &mut Option<Time>| *time = time.map(|time| time.min(now));
    for kind in TaskKind::VARIANTS {
        let key = keys.tasks().key(kind);
        let rewind_task = store.modify(&key, |task| {
            if task.finished_at > Some(now) {
                task.resume_at = None;
            }
            [
                &mut task.started_at,
                &mut task.finished_at,
                &mut task.open_since,
            ]
            .into_iter()
            .for_each(rewind);
        });
        rewind_task.await?;
    }
    for (id, file) in store.list(&keys.files(), Range::all()).await?.items {
        if file.read_at.max(file.changed_at).max(file.resubmitted_at) > Some(now) {
            let key = keys.files().key(id);
            let rewind_file = store.modify(&key, |file| {
                [
                    &mut file.read_at,
                    &mut file.changed_at,
                    &mut file.resubmitted_at,
                ]
                .into_iter()
                .for_each(rewind);
                file.failure
                    .iter_mut()
                    .for_each(|failure| rewind(&mut failure.absent_since));
            });
            rewind_file.await?;
        }
    }
    // A plan of another day is made again.
    store
        .update(&keys.plan(), |plan| {
            drop(plan.take_if(|plan| plan.made_at > now))
        })
        .await?;
    let key = keys.pipeline();
    let rewind_pipeline = store.modify(&key, |pipeline| {
        [&mut pipeline.github_since, &mut pipeline.sitemaps_since]
            .into_iter()
            .for_each(rewind);
    });
    rewind_pipeline.await?;
    rewind_events(context, site).await?;
    delete_later_days(context, keys.snapshots()).await?;
    delete_later_days(context, keys.segment_snapshots()).await?;
    let rewind_state = context.update_state(site, |state| {
        [
            &mut state.last_stamp,
            &mut state.published_for,
            &mut state.publish_again_at,
            &mut state.publish_look_at,
            &mut state.removals_held_since,
        ]
        .into_iter()
        .for_each(rewind);
        state.first_inspected_on = state.first_inspected_on.map(|day| day.min(context.today()));
    });
    rewind_state.await.map(drop)
}

async fn delete_later_days<T: DeserializeOwned>(
    context: &Context,
    days: Partition<T>,
) -> Result<()> {
    let later = context
        .store
        .list(&days, Range::all().after(Some(context.today().to_string())))
        .await?;
    let deletions = later.items.iter().map(|(day, _)| days.key(day).delete());
    Ok(context.store.write_all(deletions.collect()).await?)
}

/// They would otherwise head the log until their day came.
async fn rewind_events(context: &Context, site: &Site) -> Result<()> {
    let keys = site.keys();
    let now = context.now();
    // Just before now, so that what ends them comes after them.
    let at = now - TimeDelta::seconds(1);
    for event in context
        .store
        .values(&keys.events(), Range::last(EVENTS_REWOUND))
        .await?
    {
        if event.at > now + CLOCK_SLACK {
            let rewound = Event {
                at,
                ..event.clone()
            };
            context.store.put(&keys.event(&rewound), &rewound).await?;
            context
                .store
                .write_all(vec![keys.event(&event).delete()])
                .await?;
        }
    }
    Ok(())
}
