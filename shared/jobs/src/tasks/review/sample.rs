//! When pages of a segment drop, inspects a few others at random to learn how many have gone.

use std::collections::BTreeMap;

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::catalogue::Entry;
use indexwatch_core::event::{Event, EventKind};
use indexwatch_core::finding::sampling::{LARGE_SEGMENT, SAMPLE_SIZE, Wanted};
use indexwatch_core::finding::{Findings, Measure, Trouble};
use indexwatch_core::record::{DueReason, Stamp, Urgency};
use indexwatch_core::segment::Segments;
use indexwatch_core::text::thousands;
use indexwatch_core::url::{UrlId, shared_folder};
use indexwatch_core::work::TaskKind;
use indexwatch_store::Range;
use indexwatch_store::items::{Incident, Site};

use crate::inspector::inspect_drop_samples;
use crate::lease;
use crate::task::Turn;
use crate::{Context, catalogue, findings, traffic};

const GIVE_UP_AFTER: TimeDelta = TimeDelta::hours(36);
const SPEAKS_FOR: TimeDelta = TimeDelta::days(14);

struct Draw {
    wanted: Wanted,
    pages: Vec<UrlId>,
    /// How many they were drawn from.
    among: u64,
}

/// Draws the samples that are called for, and has them inspected. True if it has drawn any.
pub async fn take(turn: Turn<'_>, segments: &Segments, findings: &Findings) -> Result<bool> {
    let Turn { context, site, .. } = turn;
    if site.state.properties.is_empty()
        || findings.drops.values().all(|drops| drops.recent.is_empty())
    {
        return Ok(false);
    }
    let evidence = findings::evidence(context, site).await?;
    let mut draws = BTreeMap::new();
    for (segment, drops) in &findings.drops {
        if let Some(wanted) = drops.sample_wanted(evidence.samples.get(segment), context.now()) {
            draws.insert(
                segment.as_str(),
                Draw {
                    wanted,
                    pages: Vec::new(),
                    among: 0,
                },
            );
        }
    }
    if draws.is_empty() || !draw(context, site, segments, &mut draws).await? {
        return Ok(false);
    }
    for (segment, draw) in draws {
        open(context, site, segment, draw).await?;
    }
    if turn.is_requested() {
        inspect_here(turn).await?;
    } else {
        // A review has four times the memory of an inspection, too dear to spend on waiting for Google.
        lease::offer(context, site, TaskKind::Inspect, None).await?;
    }
    Ok(true)
}

/// False if time ran out.
async fn draw(
    context: &Context,
    site: &Site,
    segments: &Segments,
    draws: &mut BTreeMap<&str, Draw>,
) -> Result<bool> {
    let traffic = traffic::of_site(context, site).await?;
    let streamed = catalogue::for_each_row(context, site, |row| {
        let entry = Entry::passing(row, segments, &traffic);
        if !row.facts.is_active() || !entry.is_thought_indexed() {
            return;
        }
        let Some(draw) = draws.get_mut(segments.name(entry.segment)) else {
            return;
        };
        if row.facts.checked_at >= Some(Stamp::of(draw.wanted.since)) {
            return;
        }
        // Reservoir sampling: each page ends up drawn with the same chance.
        draw.among += 1;
        if draw.pages.len() < SAMPLE_SIZE {
            draw.pages.push(row.id());
        } else if let Some(place) = draw.pages.get_mut(fastrand::usize(..draw.among as usize)) {
            *place = row.id();
        }
    });
    Ok(streamed.await?.is_whole)
}

async fn open(context: &Context, site: &Site, segment: &str, draw: Draw) -> Result<()> {
    let keys = site.keys();
    let now = context.now();
    let make_due = context
        .store
        .edit_urls(&keys, &draw.pages, now, |_, record, _| {
            if let Some(record) = record {
                record.make_due(DueReason::Neighbour, now, Urgency::Urgent);
            }
        });
    make_due.await?;
    context
        .update_state(site, |state| state.open_incidents += 1)
        .await?;
    let incident = Incident {
        opened_at: now,
        since: Some(draw.wanted.since),
        neighbours: draw.pages,
        segment: Some(segment.to_owned()),
        indexed: draw.among,
        closed_at: None,
        raised: draw.wanted.is_known,
    };
    Ok(context
        .store
        .put(
            &keys.incidents().key(segment).expiring(now + SPEAKS_FOR),
            &incident,
        )
        .await?)
}

/// If the inspect task is at work, it takes them itself: they are urgent.
async fn inspect_here(turn: Turn<'_>) -> Result<()> {
    let Turn { context, site, .. } = turn;
    let inspection = inspect_drop_samples(context, site, turn.run_id());
    lease::while_holding(context, site, TaskKind::Inspect, inspection).await?;
    Ok(())
}

/// Closes the samples that have been answered, and raises an incident for each that shows many drops.
pub async fn conclude(context: &Context, site: &Site, findings: &Findings) -> Result<()> {
    let keys = site.keys();
    let now = context.now();
    let mut still_open = 0;
    for (place, incident) in context
        .store
        .list(&keys.incidents(), Range::all())
        .await?
        .items
    {
        let key = keys
            .incidents()
            .key(&place)
            .expiring(incident.opened_at + SPEAKS_FOR);
        // Expired items may linger.
        if now - incident.opened_at > SPEAKS_FOR {
            context.store.write_all(vec![key.delete()]).await?;
            continue;
        }
        if incident.closed_at.is_some() {
            continue;
        }
        let drops = findings.drops.get(&place).cloned().unwrap_or_default();
        let is_widespread = |measure: &&Measure| {
            measure.subject.segment.as_ref() == Some(&place)
                && matches!(measure.subject.trouble, Trouble::Dropped(cause) if drops.is_widespread(cause))
        };
        let widespread = findings.measures.iter().find(is_widespread);
        let is_credible = |measure: &Measure| {
            measure
                .credible
                .as_ref()
                .is_some_and(|credible| credible.size == measure.likely())
        };
        let is_settled = drops.answered as usize >= incident.neighbours.len()
            && widespread.is_none_or(is_credible);
        if !is_settled
            && incident.since.is_some()
            && (now - incident.opened_at).abs() < GIVE_UP_AFTER
        {
            still_open += 1;
            continue;
        }
        let mut writes = Vec::new();
        if let Some(measure) = widespread.filter(|measure| is_credible(measure))
            && !incident.raised
            && incident.indexed >= LARGE_SEGMENT
        {
            let dropped = measure
                .subject
                .trouble
                .cause()
                .and_then(|cause| drops.in_sample.get(&cause).copied());
            let event =
                incident_event(context, site, measure, dropped.unwrap_or(0), drops.answered)
                    .await?;
            writes.extend(keys.raise(&event));
        }
        writes.push(key.put(&Incident {
            closed_at: Some(now),
            raised: widespread.is_some(),
            ..incident
        }));
        context.store.commit(&writes).await?;
    }
    context
        .update_state(site, |state| state.open_incidents = still_open)
        .await
        .map(drop)
}

async fn incident_event(
    context: &Context,
    site: &Site,
    measure: &Measure,
    dropped: u32,
    asked: u32,
) -> Result<Event> {
    let cause = measure.subject.trouble.cause();
    let likely = measure.likely();
    let (low, high) = measure
        .estimate
        .map_or((likely, likely), |estimate| (estimate.low, estimate.high));
    let detail = format!(
        "{dropped} of {asked} pages drawn at random have dropped ({}), so likely about {} in all (95%: {} to {}).",
        cause.map_or("", |cause| cause.label()),
        thousands(likely.urls),
        thousands(low.urls),
        thousands(high.urls)
    );
    let mut status = None;
    if let Some(page) = measure.costliest.first() {
        status = context
            .store
            .get(&site.keys().url(UrlId::of(&page.url)))
            .await?
            .map(|record| record.status());
    }
    let folder = shared_folder(measure.costliest.iter().map(|page| page.url.as_str()));
    Ok(Event {
        clicks: u32::try_from(likely.clicks).unwrap_or(u32::MAX),
        status,
        cause,
        segment: measure.subject.segment.clone(),
        ..Event::new(EventKind::Incident, folder, detail, context.now())
    })
}
