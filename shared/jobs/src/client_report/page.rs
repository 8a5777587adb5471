//! A report's page and its tables. Each table is cut at a length that keeps the file within one stored item.

use askama::Template;
use indexwatch_core::catalogue::Sums;
use indexwatch_core::cause::Cause;
use indexwatch_core::client_report::{Change, IndexedShare, LossGroup};
use indexwatch_core::finding::{Finding, FindingState};
use indexwatch_core::text::{clip, count, thousands};
use indexwatch_core::time::quota_day;
use indexwatch_core::url::readable;
use indexwatch_core::watchlist::{Expectation, ListDay, Watchlist};
use indexwatch_store::items::{ReportFigures, Site};

use super::chart::Chart;
use super::facts::{Facts, SegmentShares};
use super::gaps::{self, gaps};
use super::words::{date, interval, percent, points};
use super::{steps, summary};

const GROUPS_SHOWN: usize = 10;
const SEGMENTS_SHOWN: usize = 25;
const STEPS_SHOWN: usize = 5;
const NOTES_SHOWN: usize = 30;
const LISTS_SHOWN: usize = 20;
const LONGEST_NAME: usize = 120;

#[derive(Template)]
#[template(path = "client_report.html")]
pub struct Page<'a> {
    name: String,
    url: &'a str,
    facts: &'a Facts,
    chart: Option<Chart>,
    gaps: Vec<String>,
}

/// A watchlist as it stood at the period's end.
struct ListRow<'a> {
    list: &'a Watchlist,
    day: ListDay,
}

/// The first few and then one row for the others, so that the rows add up to the total.
fn with_the_rest(groups: &[LossGroup]) -> Vec<LossGroup> {
    let (shown, rest) = groups.split_at(groups.len().min(GROUPS_SHOWN));
    let mut rows = shown.to_vec();
    if !rest.is_empty() {
        rows.push(LossGroup {
            segment: "All others".into(),
            ..LossGroup::total(rest)
        });
    }
    rows
}

fn segment_change(segment: &SegmentShares) -> String {
    match segment
        .start
        .and_then(|start| segment.end.change_since(start))
    {
        Some(Change::Clear(change)) => points(change),
        Some(Change::WithinMargin(_)) => "no clear change".into(),
        None => "–".into(),
    }
}

fn number(number: &u64) -> String {
    thousands(*number)
}

fn short(text: &str) -> String {
    clip(&readable(text), LONGEST_NAME)
}

fn waiting_time(hours: &f64) -> String {
    if *hours < 48.0 {
        return count(hours.ceil().max(1.0) as u64, "hour");
    }
    format!("{:.1} days", hours / 24.0)
}

fn aim(list: &Watchlist) -> &'static str {
    match list.expect {
        Expectation::Indexed => "To be indexed",
        Expectation::Gone => "To leave the index",
        Expectation::Redirect => "To redirect",
    }
}

impl<'a> Page<'a> {
    pub fn new(site: &'a Site, facts: &'a Facts) -> Self {
        Page {
            name: site.settings.display_name(),
            url: &site.settings.url,
            facts,
            chart: Chart::of(facts, NOTES_SHOWN),
            gaps: gaps(site, facts),
        }
    }

    pub fn figures(&self) -> ReportFigures {
        let end = self.facts.days.last().map(|it| it.share);
        let regained = LossGroup::total(&self.facts.regained);
        ReportFigures {
            summary: summary::sentences(self.facts),
            total: end.map_or(0, |end| end.total),
            unchecked: end.map_or(0, |end| end.total - end.checked),
            indexed_share: end.and_then(IndexedShare::value),
            estimate: end.and_then(|end| end.estimate),
            earlier_share: self.facts.start.and_then(|start| start.share.value()),
            dropped: LossGroup::total(&self.facts.dropped).pages,
            recovered: regained.pages,
            clicks_regained: regained.clicks,
        }
    }

    fn causes(&self) -> Vec<(Cause, Sums)> {
        let mut causes = Vec::from_iter(self.facts.present.out_by_cause.clone());
        causes.sort_by_key(|(_, sums)| std::cmp::Reverse((sums.clicks_at_stake, sums.urls)));
        causes
    }

    /// The parts are counted less often than the whole, so the day's last verdicts may be missing from them.
    fn parts_disagree(&self) -> Option<String> {
        let whole = self.facts.days.last()?.share;
        let parts = self.facts.segments.iter().map(|segment| segment.end);
        let indexed: u64 = parts.clone().map(|part| part.indexed).sum();
        let total: u64 = parts.map(|part| part.total).sum();
        if (indexed, total) == (whole.indexed, whole.total) {
            return None;
        }
        Some(format!(
            "The parts were counted before that day’s last checks, when {} of {} were known to be indexed.",
            thousands(indexed),
            count(total, "page")
        ))
    }

    fn intended(&self) -> u64 {
        steps::findings_in(self.facts, FindingState::Accepted).len() as u64
    }

    fn end_of(&self, change: &Finding) -> String {
        match change.resolved_at {
            Some(at) => format!("Ended {}", date(quota_day(at))),
            None if change.accepted.is_some() => "Intended".into(),
            None => "Not yet mended".into(),
        }
    }

    /// Those that were under way in the period.
    fn lists(&self) -> Vec<ListRow<'_>> {
        let period = self.facts.period;
        let mut rows = Vec::new();
        for list in &self.facts.watchlists {
            if list.completed_at.is_none_or(|at| at >= period.start())
                && let Some(day) = list.days.iter().rfind(|it| it.day <= period.to)
            {
                rows.push(ListRow { list, day: *day });
            }
        }
        rows
    }
}
