//! A site's totals, quota and problems, and its totals by sitemap, folder and day.

use std::collections::BTreeMap;

use chrono::{DateTime, NaiveDate, Utc};
use indexwatch_core::cause::Cause;
use indexwatch_core::health::Health;
use indexwatch_core::problem::{self, ProblemCode};
use indexwatch_core::quota::QuotaKind;
use indexwatch_core::record::Tier;
use indexwatch_core::record::view::View;
use indexwatch_core::sitemap::Kind;
use indexwatch_core::sitemap::file::FileState;
use indexwatch_core::status::Status;
use indexwatch_core::{estimate, property};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::access::Property;
use crate::findings::FindingTotals;
use crate::names;

#[derive(Debug, Serialize, ToSchema)]
pub struct Stats {
    pub site: String,
    #[schema(value_type = names::Health)]
    pub health: Health,
    /// Why we cannot say that all is well, whatever the findings.
    pub health_doubt: Option<&'static str>,
    pub findings: FindingTotals,
    /// Active URLs: the sum of `by_status`.
    pub total: u64,
    #[schema(value_type = BTreeMap<names::Status, u64>)]
    pub by_status: BTreeMap<Status, u64>,
    #[schema(value_type = BTreeMap<names::Tier, u64>)]
    pub by_tier: BTreeMap<Tier, u64>,
    pub removed: u64,
    pub retired: u64,
    /// URLs that a watchlist expects to be gone or to redirect. Like those two, they are not in `total`.
    pub expected_out: u64,
    /// URLs in the inspection queue.
    pub due: u64,
    pub cycle_days: Option<u64>,
    pub quota: Vec<QuotaView>,
    pub problems: Vec<Problem>,
    /// From the random sample, while the site is too large to keep every verdict fresh.
    pub estimate: Option<Estimate>,
    /// The length of each `urls?view=` list.
    #[schema(value_type = BTreeMap<names::View, u64>)]
    pub views: BTreeMap<View, u64>,
    /// Drops that wait for their second inspection.
    pub pending_confirmations: u64,
    /// Confirmed drops, of any age, that have not recovered.
    pub still_dropped: u64,
    /// What all of those earned in the 28 days before they dropped.
    pub still_dropped_clicks: u64,
    /// What the recently dropped pages earned in the 28 days before they fell.
    pub clicks_at_risk: u64,
    pub properties: Vec<Property>,
    pub suggestions: Vec<Suggestion>,
    pub folders: Vec<FolderView>,
    /// Things that are skipped, and why.
    pub notes: Vec<String>,
    pub paused: bool,
    pub running: bool,
    pub last_run_at: Option<DateTime<Utc>>,
    /// When a timer, if one is running, next reads the sitemaps.
    pub next_run_at: Option<DateTime<Utc>>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct QuotaView {
    #[schema(value_type = names::QuotaKind)]
    pub kind: QuotaKind,
    /// The property, or for the Indexing API the Cloud project.
    pub scope: String,
    pub day: NaiveDate,
    pub used: u32,
    pub limit: u32,
    /// What automatic work may still use today.
    pub automatic_left: u32,
    pub resets_at: DateTime<Utc>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct FolderView {
    pub folder: String,
    pub total: u64,
    #[schema(value_type = BTreeMap<names::Status, u64>)]
    pub by_status: BTreeMap<Status, u64>,
    pub estimate: Option<Estimate>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct SitemapView {
    pub id: String,
    pub url: String,
    #[schema(value_type = Option<names::SitemapKind>)]
    pub kind: Option<Kind>,
    #[schema(value_type = names::SitemapState)]
    pub state: FileState,
    /// What the file listed when it was last read.
    pub entries: u64,
    /// Those of them that are outside the site's hosts, and never inspected.
    pub foreign: u64,
    pub error: Option<String>,
    pub warnings: Vec<String>,
    pub read_at: Option<DateTime<Utc>>,
    pub changed_at: Option<DateTime<Utc>>,
    /// Active URLs. One that several files list counts for one of them.
    #[schema(value_type = BTreeMap<names::Status, u64>)]
    pub by_status: BTreeMap<Status, u64>,
    #[schema(value_type = BTreeMap<names::Cause, u64>)]
    pub by_cause: BTreeMap<Cause, u64>,
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct SitemapOptions {
    /// `false` leaves `by_status` and `by_cause` empty, which is quicker on a large site.
    #[serde(default)]
    #[param(value_type = Option<bool>)]
    pub counts: WithCounts,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
pub enum WithCounts {
    #[default]
    #[serde(rename = "true")]
    Yes,
    #[serde(rename = "false")]
    No,
}

/// The totals of a site, or of one segment, at the end of one Pacific day's work. Today's are those of now.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Snapshot {
    pub day: NaiveDate,
    #[schema(value_type = BTreeMap<names::Status, u64>)]
    pub by_status: BTreeMap<Status, u64>,
    pub estimate: Option<Estimate>,
}

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Problem {
    #[schema(value_type = names::ProblemCode)]
    pub code: ProblemCode,
    /// The cause and the next step.
    pub message: String,
    pub needs_person: bool,
}

impl From<problem::Problem> for Problem {
    fn from(stored: problem::Problem) -> Self {
        Self {
            code: stored.code,
            message: stored.message,
            needs_person: stored.needs_person,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, ToSchema)]
pub struct Estimate {
    pub indexed_share: f64,
    pub low: f64,
    pub high: f64,
    pub sample: u32,
}

impl From<estimate::Estimate> for Estimate {
    fn from(stored: estimate::Estimate) -> Self {
        Self {
            indexed_share: stored.indexed_share,
            low: stored.low,
            high: stored.high,
            sample: stored.sample,
        }
    }
}

impl From<Estimate> for estimate::Estimate {
    fn from(shown: Estimate) -> Self {
        Self {
            indexed_share: shown.indexed_share,
            low: shown.low,
            high: shown.high,
            sample: shown.sample,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Suggestion {
    /// A folder to add in Search Console as a URL-prefix property.
    pub property: String,
    pub urls: u64,
    /// The full cycle with this property and those listed before it.
    pub cycle_days: u64,
}

impl From<property::Suggestion> for Suggestion {
    fn from(stored: property::Suggestion) -> Self {
        Self {
            property: stored.property,
            urls: stored.urls,
            cycle_days: stored.cycle_days,
        }
    }
}

/// A site's stats with its recent days.
#[derive(Debug)]
pub struct SiteSummary {
    pub name: String,
    pub url: String,
    pub stats: Stats,

    /// Oldest first.
    pub history: Vec<Snapshot>,
}

/// One page of the sites that someone may see, those that need attention first.
#[derive(Debug)]
pub struct Portfolio {
    pub sites: Vec<SiteSummary>,
    /// Of all pages.
    pub total: usize,
    pub needing_attention: usize,
    pub skipped: usize,
}

impl Stats {
    pub fn needs_person(&self) -> bool {
        self.problems.iter().any(|problem| problem.needs_person)
    }
}
