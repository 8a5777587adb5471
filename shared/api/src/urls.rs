//! URLs as they are listed, shown and changed.

use chrono::{DateTime, Utc};
use indexwatch_core::cause::Cause;
use indexwatch_core::record::history::{self, HistoryKind};
use indexwatch_core::record::{self, ListStanding, Monitoring, Tier, UrlRecord};
use indexwatch_core::status::Status;
use indexwatch_core::traffic::PageCounts;
use indexwatch_core::watchlist::{Expectation, ListId, Membership, Miss, Outcome};
use serde::{Deserialize, Deserializer, Serialize};
use utoipa::ToSchema;

use crate::names;

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct UrlView {
    pub id: String,
    pub url: String,
    #[schema(value_type = names::Status)]
    pub status: Status,
    #[schema(value_type = names::Tier)]
    pub tier: Tier,
    #[schema(value_type = names::Monitoring)]
    pub monitoring: Monitoring,
    pub priority: Option<u8>,
    pub lastmod: Option<DateTime<Utc>>,
    pub checked_at: Option<DateTime<Utc>>,
    pub due_at: Option<DateTime<Utc>>,
    /// Google's own words.
    pub coverage_state: Option<String>,
    pub last_crawled_at: Option<DateTime<Utc>>,
    pub google_canonical: Option<String>,
    pub inspection_link: Option<String>,
    /// In the last 28 days; null without traffic data.
    pub clicks: Option<u32>,
    pub user_canonical: Option<String>,
    /// Google's own `verdict`.
    pub verdict: Option<String>,
    pub rich_results_verdict: Option<String>,
    pub first_seen_at: DateTime<Utc>,
    pub changed_at: Option<DateTime<Utc>>,
    pub dropped_at: Option<DateTime<Utc>>,
    #[schema(value_type = Option<names::Tier>)]
    pub tier_override: Option<Tier>,
    /// The id of a sitemap file that lists it.
    pub sitemap: Option<String>,
    /// What the last verdict says about the page's latest change.
    pub since_change: Option<&'static str>,
    pub last_failure: Option<InspectionFailure>,
    #[schema(value_type = names::Cause)]
    pub cause: Cause,
    pub segment: String,
    /// In the last 28 days; null without traffic data.
    pub impressions: Option<u32>,
    /// For a page that has fallen out of the index, its clicks in the 28 days before we saw that. Otherwise `clicks`.
    pub clicks_at_stake: Option<u32>,
    /// Our best estimate. Null if it was indexed before we saw it, or is not yet.
    pub first_indexed_at: Option<DateTime<Utc>>,
    #[schema(value_type = names::Expectation)]
    pub expected: Expectation,
    /// This and the next three are of the list that was asked for, or else of the last that it joined.
    #[schema(value_type = Option<names::Outcome>)]
    pub outcome: Option<Outcome>,
    /// What has to be mended.
    #[schema(value_type = Option<names::Miss>)]
    pub miss: Option<Miss>,
    /// Where it should redirect to.
    pub target: Option<String>,
    /// What the live site last answered, in words.
    pub live_answer: Option<String>,
}

impl UrlView {
    pub fn new(
        record: &UrlRecord,
        segment: &str,
        traffic: Option<PageCounts>,
        list: Option<ListId>,
    ) -> Self {
        let membership = match list {
            Some(list) => record.membership(list),
            None => record.latest_list(),
        };
        let standing = membership.map(|membership| ListStanding::of(record, membership));
        let clicks = traffic.map(|counts| counts.clicks);
        let verdict = record.verdict.as_ref();
        Self {
            id: record.id().to_string(),
            url: record.url.clone(),
            status: record.status(),
            tier: record.tier(),
            monitoring: record.monitoring,
            priority: record.priority,
            lastmod: record.lastmod,
            checked_at: record.checked_at,
            due_at: record.due_at(),
            coverage_state: record.coverage().map(str::to_owned),
            last_crawled_at: record.crawled_at(),
            google_canonical: record.google_canonical().map(str::to_owned),
            inspection_link: verdict.and_then(|it| it.link.clone()),
            clicks,
            user_canonical: verdict.and_then(|it| {
                Some(
                    it.user_canonical
                        .as_ref()?
                        .address(record.address())
                        .to_owned(),
                )
            }),
            verdict: verdict.map(|it| it.verdict.clone()),
            rich_results_verdict: verdict.and_then(|it| it.rich_results.clone()),
            first_seen_at: record.first_seen,
            changed_at: record.change.map(|change| change.at),
            dropped_at: record.confirmed_drop().map(|index_drop| index_drop.at),
            tier_override: record.tier_override,
            sitemap: record.sitemap.clone(),
            since_change: record.progress(),
            last_failure: record.failure.clone().map(Into::into),
            cause: record.cause(),
            segment: segment.to_owned(),
            impressions: traffic.map(|counts| counts.impressions),
            clicks_at_stake: record.clicks_before_drop().or(clicks),
            first_indexed_at: record.first_indexed_at,
            expected: record.expected(),
            outcome: standing
                .filter(|it| it.list != ListId::LEAVERS)
                .map(|it| it.outcome),
            miss: standing.and_then(|it| it.miss),
            target: membership.and_then(|it| it.target.clone()),
            live_answer: membership
                .and_then(Membership::live_detail)
                .map(str::to_owned),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct InspectionFailure {
    pub at: DateTime<Utc>,
    pub cause: String,
    /// Failed calls since the last verdict.
    pub count: u8,
    /// The pass in which it failed, which will not try it again.
    pub pass: String,
}

impl From<record::Failure> for InspectionFailure {
    fn from(stored: record::Failure) -> Self {
        Self {
            at: stored.at,
            cause: stored.cause,
            count: stored.count,
            pass: stored.pass,
        }
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct UrlDetail {
    #[serde(flatten)]
    pub url: UrlView,
    pub meaning: &'static str,
    pub next_step: &'static str,
    /// The names of the lists that it is on.
    pub watchlists: Vec<String>,
    /// Oldest first; the latest 500 entries.
    pub history: Vec<HistoryEntry>,
}

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct HistoryEntry {
    pub at: DateTime<Utc>,
    #[schema(value_type = names::HistoryKind)]
    pub kind: HistoryKind,
    pub detail: String,
    /// For a verdict, its number among the URL's verdicts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub order: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<names::Status>)]
    pub status: Option<Status>,
    /// Google's whole reply, for a verdict.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reply: Option<serde_json::Value>,
    /// The name of the token, if a person did it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
}

impl From<history::HistoryEntry> for HistoryEntry {
    fn from(stored: history::HistoryEntry) -> Self {
        Self {
            at: stored.at,
            kind: stored.kind,
            detail: stored.detail,
            order: stored.order,
            status: stored.status,
            reply: stored.reply,
            by: stored.by,
        }
    }
}

/// `null` clears an override.
#[derive(Clone, Copy, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UrlPatch {
    #[serde(default, deserialize_with = "given")]
    pub priority: Option<Option<u8>>,
    #[serde(default, deserialize_with = "given")]
    #[schema(value_type = Option<Option<names::Tier>>)]
    pub tier: Option<Option<Tier>>,
    #[serde(default, deserialize_with = "given")]
    #[schema(value_type = Option<Option<names::Monitoring>>)]
    pub monitoring: Option<Option<Monitoring>>,
}

/// Tells a field that is `null` from one that is absent.
fn given<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

/// What the Indexing API remembers of a URL.
#[derive(Debug, Serialize)]
pub struct UrlMetadata {
    pub url: String,
    pub metadata: Option<serde_json::Value>,
}
