//! A site at a glance. It reads counters and a few headers, never the URLs.

use std::collections::BTreeMap;

use anyhow::Result;
use chrono::{DateTime, NaiveDate, Utc};
use indexwatch_core::estimate::Estimate;
use indexwatch_core::problem::Problem;
use indexwatch_core::property::{self, Property, Suggestion};
use indexwatch_core::quota::Lane;
use indexwatch_core::time::{day_number, next_reset};
use indexwatch_core::url::filter::View;
use indexwatch_core::url::{Monitoring, Tier};
use indexwatch_core::verdict::Status;
use indexwatch_store::Range;
use indexwatch_store::items::{QuotaKind, Site, Task, TaskKind};
use serde::Serialize;
use utoipa::ToSchema;

use super::problems::Facts;
use super::{FolderView, sitemaps};
use crate::quota::Allowance;
use crate::{Context, schedule};

#[derive(Debug, Serialize, ToSchema)]
pub struct QuotaView {
    pub kind: QuotaKind,
    /// The property, or for the Indexing API the Cloud project.
    pub scope: String,
    pub day: NaiveDate,
    pub used: u32,
    pub limit: u32,
    /// What automatic work may still use today.
    pub automatic_left: u32,
    pub resets_at: DateTime<Utc>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Stats {
    pub site: String,
    /// Active URLs: the sum of `by_status`.
    pub total: u64,
    pub by_status: BTreeMap<Status, u64>,
    pub by_tier: BTreeMap<Tier, u64>,
    pub removed: u64,
    pub retired: u64,
    /// URLs in the inspection queue.
    pub due: u64,
    pub cycle_days: Option<u64>,
    pub quota: Vec<QuotaView>,
    pub problems: Vec<Problem>,
    /// From the random sample, while the site is too large to keep every verdict fresh.
    pub estimate: Option<Estimate>,
    /// The length of each `urls?view=` list.
    pub views: BTreeMap<View, u64>,
    /// Drops that wait for their second inspection.
    pub pending_confirmations: u64,
    /// Confirmed drops, of any age, that have not recovered.
    pub still_dropped: u64,
    /// What the recently dropped pages earned in the 28 days before they fell.
    pub clicks_at_risk: u64,
    pub properties: Vec<Property>,
    pub suggestions: Vec<Suggestion>,
    pub folders: Vec<FolderView>,
    /// Things that are skipped, and why.
    pub notes: Vec<String>,
    pub paused: bool,
    pub running: bool,
    pub last_run_at: Option<DateTime<Utc>>,
    /// When a timer, if one is running, next reads the sitemaps.
    pub next_run_at: Option<DateTime<Utc>>,
}

pub async fn stats(context: &Context, site: &Site, sites: &[Site]) -> Result<Stats> {
    let (store, keys, now, today) = (&context.store, site.keys(), context.now(), context.today());
    let (tally, plan) = (
        store.tally(&keys).await?,
        store.get_or_default(&keys.plan()).await?,
    );
    let tasks: BTreeMap<String, Task> = store
        .list(&keys.tasks(), Range::all())
        .await?
        .items
        .into_iter()
        .collect();
    let usable = site.property_names();
    let mut names = usable.clone();
    for name in site.state.lost.iter().chain(&site.settings.properties) {
        names.extend((!names.contains(name)).then(|| name.clone()));
    }
    let inspection = Allowance::of_properties(context, site, &names, sites).await?;
    let indexing = Allowance::of_indexing(context, site, sites).await?;
    let rations: Vec<u32> = inspection
        .iter()
        .take(usable.len())
        .map(Allowance::full_share)
        .collect();
    let planned = plan.properties == usable && !usable.is_empty();
    // With one property the live total serves; with several, the plan knows which URLs each covers.
    let uncovered = if planned { plan.uncovered() } else { 0 };
    let cycle_days = match rations.len() {
        2.. if planned => property::cycle_days(&plan.groups, &rations),
        _ => property::cycle_days(
            &[(1, tally.total().saturating_sub(uncovered))],
            &[rations
                .first()
                .copied()
                .unwrap_or(site.settings.inspection.limits().ration())],
        ),
    };
    let facts = Facts {
        context,
        site,
        tally: &tally,
        tasks: &tasks,
        plan: &plan,
        inspection: &inspection[..usable.len()],
        indexing: indexing.as_ref(),
        uncovered,
        cycle_days,
    };
    let quota = inspection.iter().chain(&indexing).map(|it| QuotaView {
        kind: it.kind,
        scope: it.scope.clone(),
        day: today,
        used: it.ledger.spent(it.limits),
        limit: it.limits.daily,
        automatic_left: it.room(Lane::Automatic),
        resets_at: next_reset(now),
    });
    let traffic_error = store.get_or_default(&keys.traffic()).await?.error;
    let notes = [
        site.indexnow_key().is_none().then(|| "IndexNow is skipped: the site has no `indexnow.key`.".to_owned()),
        (tally.total() > site.settings.max_urls)
            .then(|| "New URLs are skipped: the site already watches more than `max_urls`.".to_owned()),
        traffic_error.map(|cause| {
            format!("Search Analytics could not be read ({cause}), so the plan does without fresh traffic.")
        }),
    ];
    let next_run_at = tasks
        .get(TaskKind::Refresh.name())
        .and_then(|task| schedule::next_refresh(task, now))
        .unwrap_or(now)
        .max(now);
    Ok(Stats {
        site: site.id().to_owned(),
        total: tally.total(),
        by_status: tally.by_status(),
        by_tier: tally.by_tier(),
        removed: tally.inactive(Monitoring::Removed),
        retired: tally.inactive(Monitoring::Retired),
        due: tally.due(today),
        cycle_days,
        quota: quota.collect(),
        problems: facts.problems().await?,
        estimate: store
            .get_or_default(&keys.draws())
            .await?
            .estimate(None, day_number(today)),
        views: View::ALL
            .iter()
            .map(|view| (*view, tally.view(*view, today)))
            .collect(),
        pending_confirmations: tally.confirming(),
        still_dropped: tally.still_dropped(today),
        clicks_at_risk: tally.clicks_at_risk(today),
        properties: site.state.properties.clone(),
        suggestions: if planned {
            property::suggest(&usable, &rations, &plan.groups, &plan.folders)
        } else {
            Vec::new()
        },
        folders: sitemaps::folders(context, site, &plan.folders).await?,
        notes: notes.into_iter().flatten().collect(),
        paused: site.settings.paused,
        running: site.state.pass.is_some(),
        last_run_at: [TaskKind::Refresh, TaskKind::Inspect]
            .iter()
            .filter_map(|kind| tasks.get(kind.name())?.finished_at)
            .max(),
        next_run_at: (!site.settings.paused).then_some(next_run_at),
    })
}
