//! Watchlists: some URLs, and what is expected of them.

use std::collections::BTreeMap;

use chrono::{DateTime, NaiveDate, TimeDelta, Utc};
use indexwatch_core::cause::Cause;
use indexwatch_core::watchlist::{self, Expectation, Miss, Outcome};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::json::InvalidJson;
use crate::log_query::read_time;
use crate::names;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct WatchlistItem {
    /// A whole address, or a path on the site.
    pub url: String,
    /// Where it should redirect to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
}

/// Give either `items` or `filter`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct WatchlistRequest {
    #[schema(value_type = names::Expectation)]
    pub expect: Expectation,
    /// When the change was made on the site: a day in UTC, or an RFC 3339 time. Now, unless given.
    pub since: Option<String>,
    pub items: Option<Vec<WatchlistItem>>,
    /// A query for `urls`. The list gets the URLs that it gives now.
    pub filter: Option<String>,
    /// Items may redirect anywhere, and so need no `target`.
    #[serde(default)]
    pub any_target: bool,
    /// How many items later requests will add. The list is not complete without them.
    #[serde(default)]
    pub to_follow: u32,
}

impl WatchlistRequest {
    pub fn since(&self) -> Result<Option<DateTime<Utc>>, InvalidJson> {
        let read = |text| read_time("since", text, TimeDelta::zero());
        self.since.as_deref().map(read).transpose()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct MoreItems {
    pub items: Vec<WatchlistItem>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Watchlist {
    pub name: String,
    #[schema(value_type = names::Expectation)]
    pub expect: Expectation,
    pub since: DateTime<Utc>,
    pub created_at: DateTime<Utc>,
    /// Its items need no `target`.
    pub any_target: bool,
    /// How it stands, in a sentence or two.
    pub summary: String,
    pub complete: bool,
    /// When it first was.
    pub completed_at: Option<DateTime<Utc>>,
    /// The length of `urls?watchlist=NAME`.
    pub total: u64,
    /// Every outcome, with its URLs.
    #[schema(value_type = BTreeMap<names::Outcome, u64>)]
    pub by_outcome: BTreeMap<Outcome, u64>,
    /// What has to be mended, whether Google or a live check has seen it.
    #[schema(value_type = BTreeMap<names::Miss, u64>)]
    pub by_miss: BTreeMap<Miss, u64>,
    /// Google's reasons, for the URLs that have a verdict and are not met.
    #[schema(value_type = BTreeMap<names::Cause, u64>)]
    pub remaining: BTreeMap<Cause, u64>,
    /// Null for a list whose pages are not fetched.
    pub live: Option<LiveTotals>,
    /// Items that are not in `total` yet, because they are being added or have yet to be sent.
    pub pending: u64,
    /// Items that `max_urls` left no room for.
    pub left_out: u64,
    /// When the pages that only wait for Google will be met, at the last week's pace.
    pub likely_end: Option<NaiveDate>,
    /// Null without traffic data.
    pub clicks: Option<ListClicks>,
    /// Oldest first, and ending with today. In a list of lists, each has only today.
    pub days: Vec<ListDay>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct LiveTotals {
    pub sound: u64,
    pub faulty: u64,
    /// Not fetched yet, or without an answer that says anything.
    pub unknown: u64,
}

/// Each in 28 days.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct ListClicks {
    /// Of its pages, before they left or fell.
    pub before: u64,
    pub now: u64,
    /// Of their targets, each once.
    pub targets: u64,
}

#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
pub struct ListDay {
    pub day: NaiveDate,
    pub total: u64,
    pub met: u64,
    /// Not met, with a wrong target, or broken on the live site. None of these counts in `met`.
    pub wrong: u64,
    /// In the 28 days up to then.
    pub clicks: u64,
    pub target_clicks: u64,
}

impl From<watchlist::ListDay> for ListDay {
    fn from(stored: watchlist::ListDay) -> Self {
        Self {
            day: stored.day,
            total: stored.total,
            met: stored.met,
            wrong: stored.wrong,
            clicks: stored.clicks,
            target_clicks: stored.target_clicks,
        }
    }
}
