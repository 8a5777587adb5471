//! Segments against causes: the table that a site's overview leads with.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use indexwatch_api::breakdown::Counts;
use indexwatch_api::findings::Finding;
use indexwatch_api::segments::{SegmentSummary, SegmentView};
use indexwatch_core::cause::Cause;
use indexwatch_core::finding::{FindingKind, FindingState};

use super::chart::{History, Split};
use super::frame::Frame;

/// Rarer causes share the last of these columns, so that the table fits a screen.
const TROUBLE_COLUMNS: usize = 5;
const PLACES_TO_START: usize = 3;

pub struct Column {
    pub label: &'static str,
    pub explanation: String,
    causes: Vec<Cause>,
}

/// Some causes within one segment, or within the whole site.
pub struct Cell {
    pub label: &'static str,
    pub is_trouble: bool,
    pub urls: u64,
    pub clicks_at_stake: u64,
    /// It lists exactly these URLs.
    pub link: String,
}

pub struct Row {
    pub segment: SegmentView,
    pub split: Split,
    pub history: History,
    pub link: String,
    pub cells: Vec<Cell>,
}

/// One segment's trouble with one cause.
pub struct Trouble {
    pub segment: String,
    pub cause: Cause,
    pub counts: Counts,
    pub next_step: String,
    pub link: String,
}

pub struct Matrix {
    pub columns: Vec<Column>,
    /// The costliest first.
    pub rows: Vec<Row>,
    pub totals: Vec<Cell>,
    pub worst: Vec<Trouble>,
}

fn is_trouble(cause: Cause) -> bool {
    !matches!(cause, Cause::Indexed | Cause::Unchecked)
}

/// Clicks first, and pages among those that earn the same. A page that is still indexed has lost nothing yet.
fn cost(cause: Cause, counts: &Counts) -> (u64, u64) {
    if cause.is_out() {
        (counts.clicks_at_stake, counts.urls)
    } else {
        (0, 0)
    }
}

fn cost_of_segment(segment: &SegmentView) -> (u64, u64) {
    let costs = segment
        .by_cause
        .iter()
        .map(|(cause, counts)| cost(*cause, counts));
    costs.fold((0, 0), |sum, cost| (sum.0 + cost.0, sum.1 + cost.1))
}

impl Matrix {
    pub fn new(frame: &Frame, mut segments: Vec<SegmentSummary>, findings: &[Finding]) -> Matrix {
        segments.retain(|summary| summary.segment.total > 0);
        segments.sort_by_key(|summary| {
            Reverse((cost_of_segment(&summary.segment), summary.segment.total))
        });
        let mut of_site = BTreeMap::<Cause, Counts>::new();
        for (cause, counts) in segments
            .iter()
            .flat_map(|summary| &summary.segment.by_cause)
        {
            let sum = of_site.entry(*cause).or_default();
            sum.urls += counts.urls;
            sum.clicks_at_stake += counts.clicks_at_stake;
        }
        let columns = columns(&of_site);
        let cells = |segment: &str, by_cause: &BTreeMap<Cause, Counts>| {
            columns
                .iter()
                .map(|column| cell(frame, segment, column, by_cause))
                .collect()
        };
        let worst = worst(frame, &segments, findings);
        let mut rows = Vec::new();
        for SegmentSummary { segment, history } in segments {
            rows.push(Row {
                split: Split::of(&segment.by_status),
                history: History(history),
                link: frame.list(&[("segment", &segment.name)]),
                cells: cells(&segment.name, &segment.by_cause),
                segment,
            });
        }
        Matrix {
            totals: cells("", &of_site),
            columns,
            rows,
            worst,
        }
    }
}

fn columns(of_site: &BTreeMap<Cause, Counts>) -> Vec<Column> {
    let column = |cause: Cause| Column {
        label: cause.label(),
        explanation: cause.explanation().to_owned(),
        causes: vec![cause],
    };
    let mut troubles: Vec<Cause> = of_site
        .keys()
        .copied()
        .filter(|cause| is_trouble(*cause))
        .collect();
    troubles.sort_by_key(|cause| Reverse(cost(*cause, &of_site[cause])));
    let mut rarer = Vec::new();
    if troubles.len() > TROUBLE_COLUMNS {
        rarer = troubles.split_off(TROUBLE_COLUMNS - 1);
    }
    let mut columns: Vec<Column> = troubles.into_iter().map(column).collect();
    if !rarer.is_empty() {
        let labels: Vec<&str> = rarer.iter().map(|cause| cause.label()).collect();
        columns.push(Column {
            label: "Other causes",
            explanation: labels.join("; "),
            causes: rarer,
        });
    }
    columns.push(column(Cause::Indexed));
    if of_site.contains_key(&Cause::Unchecked) {
        columns.push(column(Cause::Unchecked));
    }
    columns
}

fn cell(frame: &Frame, segment: &str, column: &Column, by_cause: &BTreeMap<Cause, Counts>) -> Cell {
    let names: Vec<&str> = column.causes.iter().map(|cause| cause.into_str()).collect();
    let counts = || column.causes.iter().filter_map(|cause| by_cause.get(cause));
    Cell {
        label: column.label,
        is_trouble: column.causes.iter().any(|cause| is_trouble(*cause)),
        urls: counts().map(|counts| counts.urls).sum(),
        clicks_at_stake: counts().map(|counts| counts.clicks_at_stake).sum(),
        link: frame.list(&[("segment", segment), ("cause", &names.join(","))]),
    }
}

/// The costliest cause of each of the costliest segments, and the largest among those: pages that
/// were never indexed have no clicks to lose.
fn worst(frame: &Frame, segments: &[SegmentSummary], findings: &[Finding]) -> Vec<Trouble> {
    let mut troubles = Vec::new();
    for SegmentSummary { segment, .. } in segments {
        for (&cause, &counts) in segment.by_cause.iter().filter(|(cause, _)| cause.is_out()) {
            let is_of_it = |finding: &&Finding| {
                matches!(finding.kind, FindingKind::Dropped | FindingKind::NotIndexed)
                    && finding.segment.as_ref() == Some(&segment.name)
                    && finding.cause == Some(cause)
            };
            let in_state = |state| {
                let of_it = findings.iter().filter(is_of_it);
                of_it.filter(move |finding| finding.state == state)
            };
            let intended: u64 = in_state(FindingState::Accepted).map(|it| it.urls).sum();
            if intended >= counts.urls {
                continue;
            }
            // The finding knows whether the site has been mended already.
            let next_step = in_state(FindingState::Open)
                .max_by_key(|it| (it.clicks, it.urls))
                .map_or(cause.next_step(), |it| &it.next_step);
            let link = frame.list(&[("segment", &segment.name), ("cause", cause.into_str())]);
            troubles.push(Trouble {
                segment: segment.name.clone(),
                cause,
                counts,
                next_step: next_step.to_owned(),
                link,
            });
        }
    }
    troubles.sort_by_key(|trouble| Reverse(cost(trouble.cause, &trouble.counts)));
    let mut segments_named = BTreeSet::new();
    troubles.retain(|trouble| segments_named.insert(trouble.segment.clone()));
    let largest = (0..troubles.len()).min_by_key(|place| Reverse(troubles[*place].counts.urls));
    if let Some(place @ PLACES_TO_START..) = largest {
        troubles.swap(PLACES_TO_START - 1, place);
    }
    troubles.truncate(PLACES_TO_START);
    troubles
}
