//! When some pages of a finding have come back, has the others inspected soon.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::catalogue::Entry;
use indexwatch_core::finding::Standing;
use indexwatch_core::finding::{FindingState, Severity, Trouble};
use indexwatch_core::live::LiveChanges;
use indexwatch_core::record::{DueReason, Stamp, Urgency};
use indexwatch_core::segment::{SegmentIndex, Segments};
use indexwatch_core::url::UrlId;
use indexwatch_store::items::Site;

use crate::{Context, catalogue, traffic};

/// Pages that have been out for longer are not part of the same story.
const SAME_STORY: TimeDelta = TimeDelta::days(30);

/// Once a day for each finding. The day's first batch gets up to half of the daily budget.
pub async fn put_forward(
    context: &Context,
    site: &Site,
    segments: &Segments,
    standings: &mut [Standing],
) -> Result<()> {
    let today = Some(context.today());
    let mut recovering = BTreeMap::<(Trouble, SegmentIndex), Stamp>::new();
    let already = standings
        .iter()
        .filter(|standing| standing.finding.rechecked_on == today)
        .count();
    for Standing {
        finding, measure, ..
    } in standings
    {
        let segment = finding
            .subject
            .segment
            .as_deref()
            .and_then(|name| segments.find(name));
        let at = measure.as_ref().and_then(|measure| measure.recovering_at);
        let has_mattered =
            finding.state() == FindingState::Open && finding.worst_severity > Severity::Notice;
        // Most sites have pages that were never indexed, and a few of those get in every day.
        let is_a_story =
            finding.told.is_some() || !matches!(finding.subject.trouble, Trouble::NotIndexed(_));
        if let (Some(segment), Some(at)) = (segment, at)
            && has_mattered
            && is_a_story
            && finding.rechecked_on != today
        {
            finding.rechecked_on = today;
            recovering.insert((finding.subject.trouble, segment), Stamp::of(at));
        }
    }
    if recovering.is_empty() {
        return Ok(());
    }
    // Each further batch of the day gets half of what the last could, so they never add up to more than the budget.
    let limit = (site.settings.inspection.limits().daily_budget() as usize / 2) >> already.min(20);
    let ids = longest_unseen(context, site, segments, &recovering, limit.max(1)).await?;
    let now = context.now();
    let keys = site.keys();
    let edit = context.store.edit_urls(&keys, &ids, now, |_, record, _| {
        if let Some(record) = record.as_mut().filter(|record| record.is_active()) {
            record.make_due(DueReason::Recovering, now, Urgency::Planned);
        }
    });
    edit.await?;
    Ok(())
}

/// Pages of those findings that we have not asked about since the latest came back.
async fn longest_unseen(
    context: &Context,
    site: &Site,
    segments: &Segments,
    recovering: &BTreeMap<(Trouble, SegmentIndex), Stamp>,
    limit: usize,
) -> Result<Vec<UrlId>> {
    let traffic = traffic::of_site(context, site).await?;
    let no_changes = LiveChanges::default();
    let oldest = Some(Stamp::of(context.now() - SAME_STORY));
    let mut chosen = BinaryHeap::new();
    catalogue::for_each_row(context, site, |row| {
        let entry = Entry::passing(row, segments, &traffic);
        let facts = &entry.facts;
        let is_unseen =
            |trouble| facts.checked_at < recovering.get(&(trouble, entry.segment)).copied();
        if facts.like_this_since >= oldest
            && Trouble::of_page(&row.url, entry.id, facts, &no_changes).any(is_unseen)
        {
            chosen.push((facts.known_on, Reverse(entry.clicks_at_stake()), entry.id));
            if chosen.len() > limit {
                chosen.pop();
            }
        }
    })
    .await?;
    Ok(chosen.into_iter().map(|(_, _, id)| id).collect())
}
