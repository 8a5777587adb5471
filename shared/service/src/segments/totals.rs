//! Each segment's totals, now and day by day.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use indexwatch_api::paging::{Page, PageRequest};
use indexwatch_api::segments::{SegmentSummary, SegmentView};
use indexwatch_api::stats::Snapshot;
use indexwatch_core::catalogue::{Group, Sums};
use indexwatch_core::cause::Cause;
use indexwatch_core::segment::Segment;
use indexwatch_core::time::{Day, day_number};
use indexwatch_jobs::{Context, segments};
use indexwatch_store::Range;
use indexwatch_store::items::{SegmentSnapshot, Site};

use crate::actor::Scoped;
use crate::paging::{newest_first, page_by_number};
use crate::{Error, Result, SiteAccess, catalogue};

/// The owner's own in their order, then the automatic ones that have URLs, largest first.
pub async fn list(access: &SiteAccess, request: &PageRequest) -> Result<Page<SegmentView>> {
    let Scoped { context, site } = access.as_reader();
    Ok(page_by_number(views(context, site).await?, request))
}

pub async fn views(context: &Context, site: &Site) -> Result<Vec<SegmentView>> {
    let mut views = catalogue::ask(context, site, |loaded| {
        let mut views = Vec::new();
        for (index, segment) in loaded.catalogue.segments().list().iter().enumerate() {
            let cells = loaded
                .cells()
                .iter()
                .filter(|cell| usize::from(cell.segment) == index);
            views.push(view(segment, cells));
        }
        views
    })
    .await?;
    views.retain(|view| !view.automatic || view.total > 0);
    views.sort_by_key(|view| {
        (
            view.automatic,
            Reverse(if view.automatic { view.total } else { 0 }),
        )
    });
    let draws = segments::draws(context, site).await?;
    for view in &mut views {
        view.estimate = draws
            .estimate(Some(&view.name), day_number(context.today()))
            .map(Into::into);
    }
    Ok(views)
}

fn view<'a>(segment: &Segment, cells: impl Iterator<Item = &'a Group>) -> SegmentView {
    let mut by_status = BTreeMap::new();
    let mut by_cause = BTreeMap::<Cause, Sums>::new();
    for cell in cells {
        *by_status.entry(cell.status).or_default() += cell.sums.urls;
        *by_cause.entry(cell.cause).or_default() += cell.sums;
    }
    SegmentView {
        name: segment.name.clone(),
        paths: segment.paths.clone(),
        automatic: segment.automatic,
        total: by_status.values().sum(),
        by_status,
        by_cause: by_cause
            .into_iter()
            .map(|(cause, sums)| (cause, sums.into()))
            .collect(),
        estimate: None,
    }
}

fn snapshot_now(view: &SegmentView, today: Day) -> Snapshot {
    Snapshot {
        day: today,
        by_status: view.by_status.clone(),
        estimate: view.estimate,
    }
}

/// `None` if the segment had no URL on that day, or did not exist yet.
fn snapshot_in(stored: &SegmentSnapshot, name: &str) -> Option<Snapshot> {
    let totals = stored.segments.get(name)?;
    Some(Snapshot {
        day: stored.day,
        by_status: totals.by_status.clone(),
        estimate: totals.estimate.map(Into::into),
    })
}

/// Each segment with up to `days` of its history, and today's totals last.
pub async fn summaries(access: &SiteAccess, days: usize) -> Result<Vec<SegmentSummary>> {
    let Scoped { context, site } = access.as_reader();
    let today = context.today();
    let before_today = Range::last(days).after(Some(today.to_string()));
    let stored = context
        .store
        .values(&site.keys().segment_snapshots(), before_today)
        .await?;
    let mut summaries = Vec::new();
    for segment in views(context, site).await? {
        let mut history: Vec<Snapshot> = stored
            .iter()
            .rev()
            .filter_map(|day| snapshot_in(day, &segment.name))
            .collect();
        history.push(snapshot_now(&segment, today));
        summaries.push(SegmentSummary { segment, history });
    }
    Ok(summaries)
}

/// Newest first.
pub async fn snapshots(
    context: &Context,
    site: &Site,
    name: &str,
    request: &PageRequest,
) -> Result<Page<Snapshot>> {
    let known = segments::load(context, site).await?.named(name);
    let today = context.today();
    let mut items = Vec::new();
    let mut range = newest_first(request);
    if request.after.is_none() {
        let views = views(context, site).await?;
        items.extend(
            views
                .iter()
                .find(|view| view.name == name)
                .map(|view| snapshot_now(view, today)),
        );
        range.after = Some(today.to_string());
    }
    // The segment may be missing from some days, so this reads on until the page is full.
    loop {
        let stored = context
            .store
            .list(&site.keys().segment_snapshots(), range.clone())
            .await?;
        items.extend(
            stored
                .items
                .iter()
                .filter_map(|(_, day)| snapshot_in(day, name)),
        );
        if items.len() > request.limit {
            items.truncate(request.limit);
            let next = items.last().map(|last| last.day.to_string());
            return Ok(Page { items, next });
        }
        if stored.next.is_none() {
            // A segment that has been renamed or removed keeps its days.
            if items.is_empty() && request.after.is_none() {
                known.map_err(Error::invalid)?;
            }
            return Ok(Page { items, next: None });
        }
        range.after = stored.next;
    }
}
