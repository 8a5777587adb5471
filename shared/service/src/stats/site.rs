//! One site's totals, now and day by day.

use std::collections::BTreeMap;

use indexwatch_api::paging::{Page, PageRequest};
use indexwatch_api::segments::SnapshotFilter;
use indexwatch_api::stats::{QuotaView, SiteSummary, Snapshot, Stats};
use indexwatch_core::health::{Doubt, Health};
use indexwatch_core::property;
use indexwatch_core::quota::QuotaPart;
use indexwatch_core::record::Monitoring;
use indexwatch_core::record::view::View;
use indexwatch_core::tally::Tally;
use indexwatch_core::time::{day_number, next_reset};
use indexwatch_core::work::TaskKind;
use indexwatch_jobs::Context;
use indexwatch_jobs::quota::Allowance;
use indexwatch_jobs::tasks::refresh::next_refresh;
use indexwatch_store::Range;
use indexwatch_store::items::{self, Site, TaskState};
use strum::VariantArray;

use super::problems::Facts;
use super::{health, sitemaps};
use crate::actor::Scoped;
use crate::paging::{newest_first, page_of};
use crate::{Result, SiteAccess, redact, segments};

pub async fn get(access: &SiteAccess) -> Result<Stats> {
    let Scoped { context, site } = access.as_reader();
    let tally = context.store.tally(&site.keys()).await?;
    let stats = whole_stats(context, site, &context.sites().await?, &tally).await?;
    Ok(redact::stats(access.actor(), stats))
}

/// The site's stats with its last `days` snapshots.
pub async fn summary(access: &SiteAccess, days: usize) -> Result<SiteSummary> {
    let sites = access.as_reader().context.sites().await?;
    summarise(access, &sites, days).await
}

/// Newest first.
pub async fn snapshots(
    access: &SiteAccess,
    filter: &SnapshotFilter,
    request: &PageRequest,
) -> Result<Page<Snapshot>> {
    let Scoped { context, site } = access.as_reader();
    if let Some(name) = &filter.segment {
        return segments::snapshots(context, site, name, request).await;
    }
    let tally = context.store.tally(&site.keys()).await?;
    site_snapshots(context, site, &tally, request).await
}

async fn site_snapshots(
    context: &Context,
    site: &Site,
    tally: &Tally,
    request: &PageRequest,
) -> Result<Page<Snapshot>> {
    let stored = context
        .store
        .list(&site.keys().snapshots(), newest_first(request))
        .await?;
    Ok(page_of(stored, |snapshot: items::Snapshot| Snapshot {
        day: snapshot.day,
        // Today's is stored now and then, and must agree with the totals beside it.
        by_status: if snapshot.day == context.today() {
            tally.by_status()
        } else {
            snapshot.by_status
        },
        estimate: snapshot.estimate.map(Into::into),
    }))
}

pub(super) async fn summarise(
    access: &SiteAccess,
    sites: &[Site],
    days: usize,
) -> Result<SiteSummary> {
    let Scoped { context, site } = access.as_reader();
    let today = context.today();
    let tally = context.store.tally(&site.keys()).await?;
    let stats = redact::stats(
        access.actor(),
        whole_stats(context, site, sites, &tally).await?,
    );
    let mut history = site_snapshots(context, site, &tally, &PageRequest::first(days))
        .await?
        .items;
    history.reverse();
    if history.last().is_none_or(|latest| latest.day < today) && stats.total > 0 {
        history.push(Snapshot {
            day: today,
            by_status: stats.by_status.clone(),
            estimate: stats.estimate,
        });
    }

    Ok(SiteSummary {
        name: access.name(),
        url: access.url().to_owned(),
        stats,
        history,
    })
}

/// What is skipped, and why.
async fn notes(context: &Context, site: &Site, tally: &Tally) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    if site.indexnow_key().is_none() {
        notes.push("IndexNow is skipped: the site has no `indexnow.key`.".to_owned());
    }
    if tally.total() > site.settings.max_urls {
        notes.push(
            "New URLs are skipped: the site already watches more than `max_urls`.".to_owned(),
        );
    }
    if let Some(cause) = context
        .store
        .get_or_default(&site.keys().traffic())
        .await?
        .error
    {
        notes.push(format!(
            "Search Analytics could not be read ({cause}), so the plan does without fresh traffic."
        ));
    }
    Ok(notes)
}

async fn whole_stats(
    context: &Context,
    site: &Site,
    sites: &[Site],
    tally: &Tally,
) -> Result<Stats> {
    let store = &context.store;
    let keys = site.keys();
    let now = context.now();
    let today = context.today();

    let plan = store.get_or_default(&keys.plan()).await?;
    let tasks: BTreeMap<String, TaskState> = store
        .list(&keys.tasks(), Range::all())
        .await?
        .items
        .into_iter()
        .collect();
    let usable = site.property_names();
    let mut names = usable.clone();
    for name in site.state.lost.iter().chain(&site.settings.properties) {
        if !names.contains(name) {
            names.push(name.clone());
        }
    }
    let inspection = Allowance::of_properties(context, site, &names, sites).await?;
    let indexing = Allowance::of_indexing(context, site, sites).await?;
    let daily_budgets: Vec<u32> = inspection
        .iter()
        .take(usable.len())
        .map(Allowance::full_share)
        .collect();
    let planned = plan.properties == usable && !usable.is_empty();
    // With one property the live total serves; with several, the plan knows which URLs each covers.
    let uncovered = if planned { plan.uncovered() } else { 0 };
    let cycle_days = match daily_budgets.len() {
        2.. if planned => property::cycle_days(&plan.groups, &daily_budgets),
        _ => property::cycle_days(
            &[property::CoverageGroup {
                properties: 1,
                urls: tally.total().saturating_sub(uncovered),
            }],
            &[daily_budgets
                .first()
                .copied()
                .unwrap_or(site.settings.inspection.limits().daily_budget())],
        ),
    };
    let facts = Facts {
        context,
        site,
        tally,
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
        automatic_left: it.room(QuotaPart::Automatic),
        resets_at: next_reset(now),
    });

    let next_run_at = tasks
        .get(TaskKind::Refresh.into_str())
        .and_then(|task| next_refresh(task, now))
        .unwrap_or(now)
        .max(now);
    let problems = facts.problems().await?;
    let findings = site.state.findings.as_ref();
    let mut doubt = health::doubt(
        site,
        problems.iter(),
        Doubt::of_counters(tally, findings, today),
    );
    // Another site of the same property may have set the limits.
    if !daily_budgets.is_empty() && daily_budgets.iter().all(|budget| *budget == 0) {
        doubt = doubt.or(Some(Doubt::NoBudget));
    }
    Ok(Stats {
        site: site.id().to_owned(),
        health: Health::of(findings, doubt),
        health_doubt: doubt.map(Doubt::reason),
        findings: findings.cloned().map(Into::into).unwrap_or_default(),
        total: tally.total(),
        by_status: tally.by_status(),
        by_tier: tally.by_tier(),
        removed: tally.inactive(Monitoring::Removed),
        retired: tally.inactive(Monitoring::Retired),
        expected_out: tally.inactive(Monitoring::Watchlist),
        due: tally.due(today),
        cycle_days,
        quota: quota.collect(),
        problems: problems.into_iter().map(Into::into).collect(),
        estimate: store
            .get_or_default(&keys.draws())
            .await?
            .estimate(None, day_number(today))
            .map(Into::into),
        views: View::VARIANTS
            .iter()
            .map(|view| (*view, tally.view(*view, today)))
            .collect(),
        pending_confirmations: tally.confirming(),
        still_dropped: tally.still_dropped(today),
        still_dropped_clicks: tally.still_dropped_clicks(today),
        clicks_at_risk: tally.clicks_at_risk(today),
        properties: site
            .state
            .properties
            .iter()
            .cloned()
            .map(Into::into)
            .collect(),
        suggestions: if planned {
            property::suggest(&usable, &daily_budgets, &plan.groups, &plan.folders)
                .into_iter()
                .map(Into::into)
                .collect()
        } else {
            Vec::new()
        },
        folders: sitemaps::folders(context, site, &plan.folders).await?,
        notes: notes(context, site, tally).await?,
        paused: site.settings.paused,
        running: site.state.pass.is_some(),
        last_run_at: [TaskKind::Refresh, TaskKind::Inspect]
            .iter()
            .filter_map(|kind| tasks.get(kind.into_str())?.finished_at)
            .max(),
        next_run_at: if site.settings.paused {
            None
        } else {
            Some(next_run_at)
        },
    })
}
