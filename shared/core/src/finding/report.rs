//! A finding as it is shown and told.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::lifecycle::{Development, Finding, FindingState, Notice};
use super::measure::Measure;
use super::members::CostlyPage;
use super::severity::Severity;
use super::size::Size;
use super::words;
use crate::cause::Cause;
use crate::time::Time;
use crate::trouble::{FindingKind, Trouble};
use crate::url::digest;

/// Messages keep it as it was when they were written, so this is a stored shape, and webhooks show it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub id: String,
    pub kind: FindingKind,
    pub severity: Severity,
    pub state: FindingState,
    pub segment: Option<String>,
    #[serde(default)]
    pub watchlist: Option<String>,
    pub cause: Option<Cause>,
    pub urls: u64,
    pub estimated_urls: Option<u64>,
    pub estimated_low: Option<u64>,
    pub estimated_high: Option<u64>,
    pub unconfirmed: u64,
    pub acted_on: Option<u64>,
    pub clicks: u64,
    pub estimated_clicks: Option<u64>,
    pub since: Time,
    pub resolved_at: Option<Time>,
    pub headline: String,
    pub details: Vec<String>,
    pub next_step: String,
    pub filter: Option<String>,
    pub costliest: Vec<CostlyPage>,
    pub pull_request: Option<u64>,
    pub note: Option<String>,
}

impl Report {
    /// `measure` is `None` for a finding that has resolved.
    pub fn new(finding: &Finding, measure: Option<&Measure>) -> Report {
        let trouble = finding.subject.trouble;
        let id = finding.subject.id().to_string();
        let known = measure.map_or(Size::default(), |measure| measure.known);
        let estimate = measure.and_then(|measure| measure.estimate);
        let interval = estimate.filter(|estimate| estimate.low != estimate.high);
        let live_measure = if trouble.kind() == FindingKind::LiveChange {
            measure
        } else {
            None
        };
        let words = match measure {
            Some(measure) => words::while_it_lasts(finding, measure),
            None => words::once_resolved(finding),
        };
        Report {
            kind: trouble.kind(),
            severity: measure.map_or(finding.worst_severity, |measure| measure.severity),
            state: finding.state(),
            segment: finding.subject.segment.clone(),
            watchlist: finding.subject.watchlist.clone(),
            cause: trouble.cause(),
            urls: known.urls,
            estimated_urls: estimate.map(|estimate| estimate.likely.urls),
            estimated_low: interval.map(|interval| interval.low.urls),
            estimated_high: interval.map(|interval| interval.high.urls),
            unconfirmed: measure.map_or(0, |measure| measure.unconfirmed),
            acted_on: live_measure.map(|measure| measure.acted_on),
            clicks: known.clicks,
            estimated_clicks: estimate.map(|estimate| estimate.likely.clicks),
            since: finding.since,
            resolved_at: finding.resolved_at,
            headline: words.headline,
            details: words.details,
            next_step: words.next_step,
            filter: (trouble != Trouble::Unlisted).then(|| format!("finding={id}")),
            costliest: measure
                .map(|measure| measure.costliest.clone())
                .unwrap_or_default(),
            pull_request: finding.pull.as_ref().map(|pull| pull.number),
            note: finding.note.clone(),
            id,
        }
    }

    /// Sorts the costliest first.
    pub fn order(&self) -> impl Ord + use<> {
        (
            std::cmp::Reverse((self.clicks, self.severity, self.urls, self.resolved_at)),
            self.id.clone(),
        )
    }
}

/// A development on its way to destinations. This is a stored shape.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct News {
    pub id: String,
    pub at: Time,
    pub development: Development,
    pub destinations: BTreeSet<String>,
    pub finding: Report,
}

impl News {
    /// `other` is the gravest of its segment's other open findings.
    pub fn new(
        notice: Notice,
        finding: &Finding,
        measure: Option<&Measure>,
        other: Option<&Report>,
        at: Time,
    ) -> News {
        let mut report = Report::new(finding, measure);
        // A page whose drop may be a blip is not named, and does not set the tone.
        if let Some(credible) = measure.and_then(|measure| measure.credible.as_ref()) {
            report.costliest.clone_from(&credible.costliest);
            report.severity = credible.severity;
        }
        if let Some(measure) = measure
            && notice.development == Development::Subsided
        {
            report.headline = words::once_subsided(finding, measure);
        }
        if let Some(other) = other
            && notice.development == Development::Resolved
        {
            report
                .details
                .push(format!("Still open there: {}", other.headline));
        }
        let id = digest(format!("{} {notice:?} {at}", report.id).as_bytes())[..16].to_owned();
        News {
            id,
            at,
            development: notice.development,
            destinations: notice.destinations,
            finding: report,
        }
    }

    /// It does not wait for the hourly limit.
    pub fn is_urgent(&self) -> bool {
        let is_critical =
            self.finding.severity == Severity::Critical && !self.development.is_ending();
        is_critical || self.finding.kind == FindingKind::LiveChange
    }
}
