//! The review task: counts a site's pages into findings, samples the segments that are losing
//! pages, and says what its destinations must hear.

mod due;
mod lists;
mod news;
mod recovery;
mod sample;

use anyhow::Result;
use async_trait::async_trait;
use indexwatch_core::catalogue::Progress;
use indexwatch_core::finding::Findings;
use indexwatch_core::health::Counted;
use indexwatch_core::segment::Segments;
use indexwatch_core::tally::Tally;
use indexwatch_core::url::digest;
use indexwatch_core::watchlist::Watchlist;
use indexwatch_core::work::TaskKind;
use indexwatch_store::Range;
use indexwatch_store::items::{Reviewed, Site};

use crate::findings::{self, count_pages};
use crate::lease::{self, Ending};
use crate::snapshot::{SegmentCounts, snapshot};
use crate::task::{Task, Tick, Turn};
use crate::{Context, Lane, segments, watchlists};

pub struct Review;

#[async_trait]
impl Task for Review {
    fn kind(&self) -> TaskKind {
        TaskKind::Review
    }

    fn lane(&self) -> Lane {
        Lane::Dispatch
    }

    /// It needs the day's catalogue.
    async fn can_start(&self, tick: &Tick<'_>) -> Result<bool> {
        let is_planned = tick
            .workload
            .as_ref()
            .is_some_and(|workload| workload.plan.day == tick.context.today());
        Ok(is_planned && !tick.is_at_work(TaskKind::Plan))
    }

    async fn has_work(&self, tick: &Tick<'_>) -> Result<bool> {
        due::has_work(tick).await
    }

    async fn work(&self, turn: Turn<'_>) -> Result<Ending> {
        let Turn { context, site, .. } = turn;
        let sizes = review(turn).await?;
        if !turn.is_requested() {
            call_notify(context, site, sizes).await?;
        }
        Ok(Ending::Done)
    }
}

/// One reading of the whole site.
struct Counting {
    tally: Tally,
    findings: Findings,
    by_segment: SegmentCounts,
    /// As they were before their pages were counted.
    lists: Vec<Watchlist>,
    progress: Progress,
}

/// Whether a review knows how large the drops are.
#[derive(Clone, Copy, PartialEq)]
enum Sizes {
    Known,
    /// It has drawn a sample, whose answers bring another review.
    Awaited,
}

async fn review(turn: Turn<'_>) -> Result<Sizes> {
    let Turn { context, site, .. } = turn;
    let keys = site.keys();
    let last = context.store.get_or_default(&keys.reviewed()).await?;
    let plan = context.store.get_or_default(&keys.plan()).await?;
    let tally = context.store.tally(&keys).await?;
    if !due::is_outdated(context, site, &last, &plan, &tally) {
        return Ok(Sizes::Known);
    }
    let segments = segments::load(context, site).await?;
    let mut counting = count(context, site, &segments).await?;
    let mut sizes = Sizes::Known;
    if let Some(Counting { findings, .. }) = &counting
        && sample::take(turn, &segments, findings).await?
    {
        sizes = Sizes::Awaited;
        counting = count(context, site, &segments).await?;
    }
    // In a pass the alerts come next, and must not wait for it. The timer tries again.
    let Some(Counting {
        tally,
        findings,
        by_segment,
        lists,
        progress,
    }) = counting
    else {
        tracing::warn!("time ran out before the findings were counted");
        return Ok(sizes);
    };
    let segments_digest = digest(format!("{:?}", segments.list()).as_bytes());
    let mut standings = findings::standings(context, site, findings.measures.clone()).await?;
    recovery::put_forward(context, site, &segments, &mut standings).await?;
    news::tell(
        context,
        site,
        &mut standings,
        segments_digest != last.segments,
    )
    .await?;
    lists::note_progress(context, site, &lists, progress).await?;
    sample::conclude(context, site, &findings).await?;
    findings::note_summary(
        context,
        site,
        &standings,
        &tally,
        findings.are_busiest_failing,
    )
    .await?;
    snapshot(context, site).await?;
    by_segment.store(context, site, &segments).await?;
    let reviewed = Reviewed {
        at: context.now(),
        counted: Counted::of(&tally, context.today()),
        plan: plan.id,
        settings: due::settings_digest(site),
        segments: segments_digest,
        asked: last.asked,
        answered: last.asked,
    };
    let key = keys.reviewed();
    let note = context.store.modify(&key, |stored| {
        *stored = Reviewed {
            asked: stored.asked,
            ..reviewed.clone()
        }
    });
    note.await?;
    Ok(sizes)
}

/// `None` if time ran out.
async fn count(context: &Context, site: &Site, segments: &Segments) -> Result<Option<Counting>> {
    let tally = context.store.tally(&site.keys()).await?;
    let lists = watchlists::all(context, site).await?;
    let mut progress = Progress::default();
    let evidence = findings::evidence(context, site).await?;
    let mut by_segment = SegmentCounts::new(segments);
    let findings = count_pages(context, site, segments, &evidence, |row, entry| {
        by_segment.add(entry);
        progress.add(entry, &row.lists);
    })
    .await?;
    Ok(findings.map(|findings| Counting {
        tally,
        findings,
        by_segment,
        lists,
        progress,
    }))
}

/// Alerts have waited for the review, so they do not wait for the next tick too, unless more are on their way.
async fn call_notify(context: &Context, site: &Site, sizes: Sizes) -> Result<()> {
    let keys = site.keys();
    let pending = context
        .store
        .values(&keys.pending_alerts(), Range::first(1))
        .await?;
    let Some(first) = pending.first() else {
        return Ok(());
    };
    let inspect = context
        .store
        .get_or_default(&keys.tasks().key(TaskKind::Inspect))
        .await?;
    let more_may_come = sizes == Sizes::Awaited || lease::is_live(context, inspect.lease.as_ref());
    if first.is_urgent() || !more_may_come {
        lease::offer(context, site, TaskKind::Notify, None).await?;
    }
    Ok(())
}
