//! What is wrong with a site's pages now.

use chrono::{DateTime, Utc};
use indexwatch_core::cause::Cause;
use indexwatch_core::finding::{FindingId, FindingKind, FindingState, Report, Severity};
use indexwatch_core::health::Summary;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::names;

pub const MAX_NOTE_CHARACTERS: usize = 2000;

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Finding {
    /// It stays the same when the finding comes again.
    pub id: String,
    #[schema(value_type = names::FindingKind)]
    pub kind: FindingKind,
    /// For one that has resolved, the gravest that it was.
    #[schema(value_type = names::Severity)]
    pub severity: Severity,
    #[schema(value_type = names::FindingState)]
    pub state: FindingState,
    /// Null for one about the whole site.
    pub segment: Option<String>,
    /// The name of the list that it is about.
    pub watchlist: Option<String>,
    /// For a live change, what Google will say once it has come.
    #[schema(value_type = Option<names::Cause>)]
    pub cause: Option<Cause>,
    /// The length of its list.
    pub urls: u64,
    /// With the pages that nobody has looked at yet; null if there are none.
    pub estimated_urls: Option<u64>,
    /// The 95% interval, if a random sample gives one.
    pub estimated_low: Option<u64>,
    pub estimated_high: Option<u64>,
    /// Drops among `urls` that wait for their second inspection.
    pub unconfirmed: u64,
    /// For a live change: on how many of `urls` Google has acted so far.
    pub acted_on: Option<u64>,
    /// What `urls` earned in 28 days, before they fell.
    pub clicks: u64,
    pub estimated_clicks: Option<u64>,
    pub since: DateTime<Utc>,
    pub resolved_at: Option<DateTime<Utc>>,
    pub headline: String,
    /// Further sentences: why, and how sure we are.
    pub details: Vec<String>,
    pub next_step: String,
    /// A query for `urls` that lists exactly its pages. Null for `unlisted`.
    pub filter: Option<String>,
    /// Up to ten.
    pub costliest: Vec<CostlyPage>,
    pub pull_request: Option<u64>,
    pub note: Option<String>,
}

impl Finding {
    /// Whether saying that it is fixed starts anything.
    pub fn can_be_fixed(&self) -> bool {
        FindingId::parse(&self.id).is_some_and(|id| id.trouble.fix().is_some())
            || self.watchlist.is_some()
    }
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct CostlyPage {
    pub url: String,
    pub clicks: u32,
}

impl From<Report> for Finding {
    fn from(report: Report) -> Self {
        let costliest = report.costliest.into_iter();
        Self {
            id: report.id,
            kind: report.kind,
            severity: report.severity,
            state: report.state,
            segment: report.segment,
            watchlist: report.watchlist,
            cause: report.cause,
            urls: report.urls,
            estimated_urls: report.estimated_urls,
            estimated_low: report.estimated_low,
            estimated_high: report.estimated_high,
            unconfirmed: report.unconfirmed,
            acted_on: report.acted_on,
            clicks: report.clicks,
            estimated_clicks: report.estimated_clicks,
            since: report.since,
            resolved_at: report.resolved_at,
            headline: report.headline,
            details: report.details,
            next_step: report.next_step,
            filter: report.filter,
            costliest: costliest
                .map(|page| CostlyPage {
                    url: page.url,
                    clicks: page.clicks,
                })
                .collect(),
            pull_request: report.pull_request,
            note: report.note,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct FindingFilter {
    /// `open` unless given.
    #[serde(default)]
    #[param(inline, value_type = Option<names::FindingState>)]
    pub state: FindingState,
}

#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct FindingPatch {
    /// `accepted` or `open`.
    #[schema(value_type = Option<names::FindingState>)]
    pub state: Option<FindingState>,
    /// Up to 2,000 characters. An empty one clears it.
    pub note: Option<String>,
}

/// The open findings, as of their last review.
#[derive(Clone, Debug, Default, Serialize, ToSchema)]
pub struct FindingTotals {
    pub critical: u64,
    pub warning: u64,
    pub notice: u64,
    /// Of the gravest.
    pub headline: Option<String>,
    pub clicks: u64,
}

impl From<Summary> for FindingTotals {
    fn from(summary: Summary) -> Self {
        Self {
            critical: summary.critical,
            warning: summary.warning,
            notice: summary.notice,
            headline: summary.headline,
            clicks: summary.clicks,
        }
    }
}
