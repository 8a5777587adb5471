//! Later looks at a page: after its deploy, while it is faulty, and between runs while it is not live.

use std::collections::BTreeMap;

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::publish::Published;
use indexwatch_core::publish::followed::{Fault, FollowedPage};
use indexwatch_core::record::ChangeKind;
use indexwatch_core::time::Time;
use indexwatch_store::items::{Pipeline, Site};

use super::addresses::Unmatched;
use super::followed::{self, Followed};
use super::sightings::Sighting;
use super::visitor::{Visitor, known_page};
use crate::Context;
use crate::runs::{self, publish::Occasion};

/// A second look that is still inconclusive after this long goes into the report.
const RECHECK_FOR: TimeDelta = TimeDelta::days(1);
const MAX_RECHECKS: usize = 100;
const SHORTEST_RECHECK_WAIT: TimeDelta = TimeDelta::minutes(4);
const LONGEST_RECHECK_WAIT: TimeDelta = TimeDelta::hours(1);
/// The rest of a run needs its time too.
const LOOK_FOR: TimeDelta = TimeDelta::minutes(4);
/// After this long, a page that is not live is looked at only in runs.
const WATCH_DEPLOYS_FOR: TimeDelta = TimeDelta::days(3);
const SHORTEST_WATCH_GAP: TimeDelta = TimeDelta::minutes(5);
const LONGEST_WATCH_GAP: TimeDelta = TimeDelta::hours(2);
const PAGES_WATCHED: usize = 10;

/// A changed page answers 200 before its deploy too, so it gets another look afterwards. Returns when the next is due.
pub async fn plan_rechecks(
    context: &Context,
    site: &Site,
    pages: &[Published],
) -> Result<Option<Time>> {
    let publish = &site.settings.publish;
    let now = context.now();
    let passed = pages.iter().filter(|page| {
        matches!(page.change, None | Some(ChangeKind::Changed)) && page.indexable == Some(true)
    });
    let early: Vec<_> = passed
        .filter_map(|page| Some((page.url.clone(), page.pull.clone()?)))
        .filter(|(_, pull)| now < pull.deployed_by(publish))
        .take(MAX_RECHECKS)
        .collect();
    let key = site.keys().pipeline();
    let planned = context.store.modify(&key, |pipeline| {
        pipeline.rechecks.extend(early.clone());
        pipeline
            .rechecks
            .values()
            .map(|pull| pull.deployed_by(publish))
            .min()
    });
    // A look that is overdue waits as long again, so that a site which is down does not start a run on every tick.
    Ok(planned.await?.map(|due| {
        if due > now {
            due
        } else {
            now + (now - due).clamp(SHORTEST_RECHECK_WAIT, LONGEST_RECHECK_WAIT)
        }
    }))
}

/// Looks again at pages whose deploy has now had its time. One that is still indexable is no news.
pub async fn after_deploys(
    context: &Context,
    site: &Site,
    pipeline: &mut Pipeline,
    pending: &BTreeMap<String, Published>,
) -> Result<Vec<Sighting>> {
    let mut visitor = Visitor::new(context, site);
    let mut sightings = Vec::new();
    for (url, pull) in pipeline.rechecks.clone() {
        let overdue = context.now() - pull.deployed_by(&site.settings.publish);
        // A page that still awaits its report is not examined again, so its second look comes after that.
        if overdue < TimeDelta::zero() || pending.contains_key(&url) || context.out_of_time() {
            continue;
        }
        let indexable = visitor.glance(&url).await?.indexable;
        if indexable.is_none() && overdue < RECHECK_FOR {
            continue;
        }
        pipeline.rechecks.remove(&url);
        if indexable != Some(true) {
            sightings.push(Sighting::of_pull(url, None, pull));
        }
    }
    Ok(sightings)
}

/// Returns the pages that have gone live or been mended, for the run to take up.
pub async fn at_faulty_pages(
    context: &Context,
    site: &Site,
    followed: &mut Followed,
) -> Result<Vec<Published>> {
    let mut faulty: Vec<&mut FollowedPage> = followed
        .pages_mut()
        .filter(|page| page.is_open() && page.blocking_fault().is_some())
        .collect();
    // If there are too many for one run, none is left out every time.
    fastrand::shuffle(&mut faulty);
    let limited = context.for_at_most(LOOK_FOR);
    let mut visitor = Visitor::new(context, site);
    let mut taken_up = Vec::new();
    for page in faulty {
        if limited.out_of_time() {
            break;
        }
        let glance = visitor.glance(&page.url).await?;
        let has_arrived = page.live_at.is_none() && glance.is_live;
        if has_arrived || glance.indexable == Some(true) {
            taken_up.push(take_up(context, site, page).await?);
        } else if glance.indexable == Some(false) {
            let now = context.now();
            page.set_fault(Fault::of(glance.is_live, Some(false), &glance.faults, now));
        }
    }
    Ok(taken_up)
}

async fn take_up(context: &Context, site: &Site, page: &FollowedPage) -> Result<Published> {
    let now = context.now();
    let record = known_page(context, site, &page.url).await?;
    let url = record.as_ref().map_or(&page.url, |record| &record.url);
    let mut published = Published::new(&site.settings, url, None, now, page.pull.clone());
    published.class = page.class;
    // It has had its wait for the deploy.
    let wait = TimeDelta::minutes(site.settings.publish.deploy_wait_minutes.into());
    published.first_tried_at = Some(now - wait);
    match page.changed_at {
        Some(changed_at) if page.live_at.is_none() => {
            published.at = changed_at;
            published.first_at = Some(now);
            published.change = Some(if page.is_new {
                ChangeKind::New
            } else {
                ChangeKind::Changed
            });
        }
        _ => published.is_mended = true,
    }
    Ok(published)
}

/// The addresses at which late pages should appear, each with how long it has been late.
async fn watched(context: &Context, site: &Site) -> Result<Vec<(String, TimeDelta)>> {
    let now = context.now();
    let mut watched = Vec::new();
    for page in followed::stored(context, site).await? {
        if page.is_awaiting_deploy()
            && let Some(fault) = page.fault
        {
            watched.push((page.url, now - fault.since));
        }
    }
    for unmatched in Unmatched::load(context, site).await?.open() {
        if let Some(expected) = &unmatched.expected {
            watched.push((expected.clone(), now - unmatched.file.pull.merged_at));
        }
    }
    watched.retain(|(_, waited)| waited.abs() < WATCH_DEPLOYS_FOR);
    Ok(watched)
}

/// When to look whether a late page has gone live. The gaps grow with the wait.
pub async fn next_watch(context: &Context, site: &Site) -> Result<Option<Time>> {
    let now = context.now();
    let watched = watched(context, site).await?;
    let shortest_wait = watched.into_iter().map(|(_, waited)| waited).min();
    Ok(shortest_wait.map(|waited| now + (waited / 2).clamp(SHORTEST_WATCH_GAP, LONGEST_WATCH_GAP)))
}

/// Between runs: starts one if a late page has gone live. A run reads the whole site, and this only a few pages.
pub async fn watch_deploys(context: &Context, site: &Site) -> Result<()> {
    let mut watched = watched(context, site).await?;
    fastrand::shuffle(&mut watched);
    let next = next_watch(context, site).await?;
    context
        .update_state(site, |state| state.publish_look_at = next)
        .await?;
    let mut visitor = Visitor::new(context, site);
    for (url, _) in watched.iter().take(PAGES_WATCHED) {
        if !context.out_of_time() && visitor.glance(url).await?.is_live {
            runs::publish::start(context, site, Occasion::Wanted).await?;
            break;
        }
    }
    Ok(())
}
