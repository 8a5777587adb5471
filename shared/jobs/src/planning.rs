//! Reads a whole site once, runs the plan over it, and stores the day's picks.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::plan::{self, Budget, Candidate, Pick};
use indexwatch_core::problem::{Problem, ProblemCode};
use indexwatch_core::property::{coverage, cycle_days};
use indexwatch_core::quota::Lane;
use indexwatch_core::tally::{Tally, UNPLANNED};
use indexwatch_core::time::day_number;
use indexwatch_core::url::folder;
use indexwatch_store::items::{PlanHeader, Site, Snapshot, Task, TaskKind, Topic};

use crate::quota::{self, Allowance};
use crate::schedule::{Ending, lease};
use crate::{Context, traffic};

pub const PICKS_PER_BLOB: usize = 1000;
const MAIN_FOLDERS: usize = 12;
/// Bounds the memory of a site that has a folder for each page.
const MAX_COUNTED_FOLDERS: usize = 20_000;
/// A cautious pace for reading a site, to tell whether a request has time to plan it.
const URLS_PER_SECOND: u64 = 2000;

pub fn blob_name(plan: &str, index: usize) -> String {
    format!("plan-{plan}-{index}")
}

pub fn is_current(
    context: &Context,
    plan: &PlanHeader,
    tally: &Tally,
    allowances: &[Allowance],
) -> bool {
    plan.day == context.today()
        && plan.unplanned == tally.get(UNPLANNED)
        && plan
            .properties
            .iter()
            .zip(plan.rations.iter().copied())
            .eq(allowances.iter().map(|it| (&it.scope, it.limits.ration())))
}

pub async fn wants_traffic(context: &Context, site: &Site) -> Result<bool> {
    let header = context.store.get_or_default(&site.keys().traffic()).await?;
    Ok(!site.state.properties.is_empty() && header.asked_on != Some(context.today()))
}

pub async fn work(context: &Context, site: &Site, task: &Task) -> Result<Ending> {
    let retry = task.step.is_some()
        && context
            .store
            .get_or_default(&site.keys().traffic())
            .await?
            .error
            .is_some();
    if retry || wants_traffic(context, site).await? {
        traffic::refresh(context, site).await?;
    }
    let sites = context.sites().await?;
    for mut allowance in
        Allowance::of_properties(context, site, &site.property_names(), &sites).await?
    {
        quota::claim(context, &mut allowance, &sites).await?;
    }
    let ending = update(context, site).await?;
    let plan = context.store.get_or_default(&site.keys().plan()).await?;
    let concern = nothing_covered(site, &plan);
    if site.state.concerns.get(&Topic::Coverage) != concern.as_ref() {
        context
            .update_state(site, |state| {
                state.set_concern(Topic::Coverage, concern.clone())
            })
            .await?;
    }
    snapshot(context, site).await?;
    Ok(ending)
}

pub fn nothing_covered(site: &Site, plan: &PlanHeader) -> Option<Problem> {
    let is_planned = !plan.properties.is_empty() && plan.properties == site.property_names();
    if !is_planned || plan.uncovered() == 0 || plan.groups.iter().any(|group| group.0 != 0) {
        return None;
    }
    let message = format!(
        "The key's properties ({}) cover none of the site's URLs: a URL-prefix property covers only its own scheme, host and folder. Give the key a domain property, or one for exactly that address.",
        plan.properties.join(", ")
    );
    Some(Problem::new(ProblemCode::NoProperty, message))
}

/// Brings the plan up to date for a reader, if that is quick. Otherwise the next tick does.
pub async fn ensure(context: &Context, site: &Site) -> Result<PlanHeader> {
    let (store, keys) = (&context.store, site.keys());
    for _ in 0..50 {
        let (plan, tally) = (
            store.get_or_default(&keys.plan()).await?,
            store.tally(&keys).await?,
        );
        if is_current(
            context,
            &plan,
            &tally,
            &Allowance::of_site(context, site).await?,
        ) || tally.total() > URLS_PER_SECOND * context.time_limit(Duration::MAX).as_secs()
            || site.state.restoring
        {
            return Ok(plan);
        }
        if let Some(token) = lease::acquire_here(context, site, TaskKind::Plan).await? {
            let planned = update(context, site).await;
            lease::release(
                context,
                site,
                TaskKind::Plan,
                &token,
                *planned.as_ref().unwrap_or(&Ending::More),
            )
            .await?;
            planned?;
            break;
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    Ok(store.get_or_default(&keys.plan()).await?)
}

async fn update(context: &Context, site: &Site) -> Result<Ending> {
    let (store, keys, now, today) = (&context.store, site.keys(), context.now(), context.today());
    // Read before the URLs, so that whatever is written during the scan outdates this plan.
    let (before, tally) = (
        store.get_or_default(&keys.plan()).await?,
        store.tally(&keys).await?,
    );
    let allowances = Allowance::of_site(context, site).await?;
    let through = store.get_or_default(&keys.traffic()).await?.extent.through;
    if is_current(context, &before, &tally, &allowances) && before.traffic_through == through {
        return Ok(Ending::Done);
    }
    let mut header = PlanHeader {
        id: format!("{:08x}", fastrand::u32(..)),
        day: today,
        made_at: now,
        unplanned: tally.get(UNPLANNED),
        properties: site.property_names(),
        rations: allowances.iter().map(|it| it.limits.ration()).collect(),
        traffic_through: through,
        ..PlanHeader::default()
    };
    let Some(candidates) = read_site(context, site, &mut header, tally.total()).await? else {
        return Ok(Ending::More);
    };
    let shares: Vec<u32> = allowances.iter().map(Allowance::share).collect();
    let ration = daily_pace(&header, &shares);
    let room = ration.min(
        allowances
            .iter()
            .map(|it| it.room(Lane::Automatic) as usize)
            .sum(),
    );
    let mut plan = plan::plan(
        &candidates,
        Budget {
            today,
            ration,
            room,
            traffic_through: through,
        },
    );
    drop(candidates);
    plan.early.sort();
    store
        .edit_urls(&keys, &plan.early, today, |_, record, _| {
            record.iter_mut().for_each(|record| record.pick(now))
        })
        .await?;
    for (index, picks) in plan.picks.chunks(PICKS_PER_BLOB).enumerate() {
        store
            .put_blob(
                &keys,
                &blob_name(&header.id, index),
                &Pick::pack(picks),
                Some(now + TimeDelta::days(3)),
            )
            .await?;
    }
    (header.picks, header.oldest_left, header.sample_below) =
        (plan.picks.len(), plan.oldest_first, plan.sample_below);
    store.put(&keys.plan(), &header).await?;
    if before.day != today {
        store.fold_totals(&keys, today).await?;
    }
    Ok(Ending::Done)
}

/// Inspections a day that the site as a whole can have: a property helps only with the URLs that it covers.
fn daily_pace(header: &PlanHeader, shares: &[u32]) -> usize {
    const PRECISION: u64 = 1_000_000;
    let covered: u64 = header
        .groups
        .iter()
        .filter(|group| group.0 != 0)
        .map(|group| group.1)
        .sum();
    let scaled: Vec<_> = header
        .groups
        .iter()
        .map(|(mask, urls)| (*mask, urls * PRECISION))
        .collect();
    let cycle = cycle_days(&scaled, shares).filter(|cycle| *cycle > 0);
    cycle.map_or(0, |cycle| {
        ((covered * PRECISION) as f64 / cycle as f64).round() as usize
    })
}

/// Compact records of every URL, with the header's groups and folders. `None` if time ran out.
async fn read_site(
    context: &Context,
    site: &Site,
    header: &mut PlanHeader,
    expected: u64,
) -> Result<Option<Vec<Candidate>>> {
    let traffic = traffic::load(context, site).await?;
    let (mut groups, mut folders) = (BTreeMap::<u64, u64>::new(), HashMap::<String, u64>::new());
    let (mut candidates, mut scan) = (
        Vec::with_capacity(expected as usize + 1000),
        context.store.every_url(site.keys()),
    );
    while let Some(records) = scan.next_page().await? {
        if !candidates.is_empty() && context.out_of_time() {
            return Ok(None);
        }
        for record in &records {
            let mask = coverage(&header.properties, &record.url);
            // Without any property the queue still shows the order that the work will have.
            let usable = if header.properties.is_empty() {
                1
            } else {
                mask
            };
            candidates.extend(Candidate::of(
                record,
                usable,
                traffic
                    .pages
                    .get(&record.page_id())
                    .copied()
                    .unwrap_or_default(),
            ));
            if record.is_active() {
                *groups.entry(mask).or_default() += 1;
                if folders.len() < MAX_COUNTED_FOLDERS || folders.contains_key(folder(&record.url))
                {
                    *folders.entry(folder(&record.url).to_owned()).or_default() += 1;
                }
            }
        }
    }
    header.groups = groups.into_iter().collect();
    header.folders = folders.into_iter().collect();
    header
        .folders
        .sort_by(|one, other| other.1.cmp(&one.1).then(one.0.cmp(&other.0)));
    header.folders.truncate(MAIN_FOLDERS);
    Ok(Some(candidates))
}

/// Keeps today's totals for the charts. The day's last call wins.
pub async fn snapshot(context: &Context, site: &Site) -> Result<()> {
    let (store, keys, day) = (&context.store, site.keys(), context.today());
    let estimate = store
        .get_or_default(&keys.draws())
        .await?
        .estimate(None, day_number(day));
    let snapshot = Snapshot {
        day,
        by_status: store.tally(&keys).await?.by_status(),
        estimate,
    };
    Ok(store
        .update(&keys.snapshots().key(day), |stored| {
            *stored = Some(snapshot.clone())
        })
        .await?)
}
