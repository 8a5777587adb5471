//! Counts a site's pages into findings, and keeps their summary with the site.

use anyhow::Result;
use indexwatch_core::catalogue::{Entry, Row, UnlistedSearch};
use indexwatch_core::finding::{Census, Evidence, Findings, Measure, Report, Standing};
use indexwatch_core::health::{Counted, Doubt, Summary};
use indexwatch_core::segment::Segments;
use indexwatch_core::tally::Tally;
use indexwatch_store::Range;
use indexwatch_store::items::Site;

use super::evidence::evidence;
use crate::snapshot::SegmentCounts;
use crate::{Context, catalogue, segments, traffic};

/// Someone is waiting for the check that brings the summary up to date. A larger site's waits for its review.
const MAX_URLS_TO_COUNT_AT_ONCE: u64 = 100_000;

/// Every finding that has pages or has had any. It writes nothing.
pub async fn standings(
    context: &Context,
    site: &Site,
    measures: Vec<Measure>,
) -> Result<Vec<Standing>> {
    let stored = context
        .store
        .values(&site.keys().findings(), Range::all())
        .await?;
    Ok(Standing::all(
        stored,
        measures,
        site.settings.live_checks.enabled,
        context.now(),
    ))
}

/// Like [`take_census`], for a job: it also asks for the repair of a catalogue that could not be read.
pub(crate) async fn count_pages(
    context: &Context,
    site: &Site,
    segments: &Segments,
    evidence: &Evidence,
    also: impl FnMut(&Row, &Entry),
) -> Result<Option<Findings>> {
    let (findings, streamed) = take_census(context, site, segments, evidence, also).await?;
    if streamed.met_damage {
        catalogue::note_damage(context, site).await?;
    } else if streamed.met_long_log {
        catalogue::call_the_plan_task(context, site).await?;
    }
    Ok(findings)
}

/// No findings if time ran out. `also` is shown each page too. It writes nothing.
pub(crate) async fn take_census(
    context: &Context,
    site: &Site,
    segments: &Segments,
    evidence: &Evidence,
    mut also: impl FnMut(&Row, &Entry),
) -> Result<(Option<Findings>, catalogue::Streamed)> {
    let traffic = traffic::of_site(context, site).await?;
    let mut census = Census::new(segments, evidence);
    let mut unlisted = UnlistedSearch::new(&traffic);
    let streamed = catalogue::for_each_row(context, site, |row| {
        let entry = Entry::passing(row, segments, &traffic);
        census.add(&row.url, &entry);
        unlisted.add(&row.url, &entry);
        census.add_listed(&row.url, &entry, &row.lists);
        also(row, &entry);
    })
    .await?;
    if !streamed.is_whole {
        return Ok((None, streamed));
    }
    for page in unlisted.finish() {
        census.add_unlisted(&page);
    }
    Ok((Some(Findings::of(census)), streamed))
}

/// `tally` must have been read before the pages were counted.
pub async fn note_summary(
    context: &Context,
    site: &Site,
    standings: &[Standing],
    tally: &Tally,
    are_busiest_failing: bool,
) -> Result<()> {
    let reports: Vec<Report> = standings.iter().map(Standing::report).collect();
    let counted = Counted::of(tally, context.today());
    let summary = Summary::of(&reports, counted, are_busiest_failing);
    let doubt = Doubt::of_counters(tally, Some(&summary), context.today());
    let note = context.update_state(site, |state| {
        let is_overtaken = state
            .findings
            .as_ref()
            .is_some_and(|stored| stored.counted.regrouped > summary.counted.regrouped);
        if !is_overtaken {
            state.findings = Some(summary.clone());
            state.doubt = doubt;
        }
    });
    note.await.map(drop)
}

/// Copies what the counters say of how well we see into the site's own item, if that has changed.
pub async fn note_doubt(context: &Context, site: &Site, tally: &Tally) -> Result<()> {
    let doubt = Doubt::of_counters(tally, site.state.findings.as_ref(), context.today());
    if doubt != site.state.doubt {
        context
            .update_state(site, |state| state.doubt = doubt)
            .await?;
    }
    Ok(())
}

/// For verdicts that come outside a pass, where no timer may be running. The segments' totals follow too.
pub(crate) async fn refresh_summary(context: &Context, site: &Site) -> Result<()> {
    let tally = context.store.tally(&site.keys()).await?;
    let counted = Counted::of(&tally, context.today());
    let is_outdated = site
        .state
        .findings
        .as_ref()
        .is_some_and(|summary| summary.counted != counted);
    if !is_outdated || tally.records() > MAX_URLS_TO_COUNT_AT_ONCE {
        return Ok(());
    }
    let segments = segments::load(context, site).await?;
    let evidence = evidence(context, site).await?;
    let mut by_segment = SegmentCounts::new(&segments);
    let counting = count_pages(context, site, &segments, &evidence, |_, entry| {
        by_segment.add(entry)
    });
    let Some(findings) = counting.await? else {
        return Ok(());
    };
    let standings = standings(context, site, findings.measures).await?;
    note_summary(
        context,
        site,
        &standings,
        &tally,
        findings.are_busiest_failing,
    )
    .await?;
    by_segment.store(context, site, &segments).await
}

/// The next tick or pass then reviews the findings, whatever the counters say.
pub async fn ask_for_review(context: &Context, site: &Site) -> Result<()> {
    Ok(context
        .store
        .modify(&site.keys().reviewed(), |reviewed| reviewed.asked += 1)
        .await?)
}
