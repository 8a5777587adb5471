use std::collections::BTreeMap;

use chrono::NaiveDate;
use indexwatch_core::publish::cadence::{Lowered, Week};
use indexwatch_core::publish::requests::RequestItem;
use indexwatch_core::publish::{Published, Pull};
use indexwatch_core::time::{Day, Time};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Progress;

/// How far the pipeline has read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pipeline {
    pub github_since: Option<Time>,
    /// Pull requests inside the window that are handled, with their times of merging.
    pub seen_pulls: BTreeMap<u64, Time>,
    pub sitemaps_since: Option<Time>,
    /// With the Monday of the week that they are for.
    pub lowered: Option<(Day, Lowered)>,
    /// How many URLs were requested on the latest day with any.
    pub requested: Option<(Day, usize)>,
    /// Changed pages that were checked so soon after the merge that the old copy may have answered.
    pub rechecks: BTreeMap<String, Pull>,
    /// The service failure that was last reported, and on which day.
    pub told_error: Option<(Day, String)>,
}

/// What the pipeline remembers of a page.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Touch {
    pub pull: Option<Pull>,
}

/// One report, with its Request-indexing list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evening {
    pub day: Day,
    pub lines: Vec<String>,
    pub queue: Vec<RequestItem>,
    pub carried_over: usize,
    pub thread_reply: Option<String>,
    /// Its pages have left the pending list, so it cannot be composed twice.
    pub sealed: bool,
    /// Slack's acknowledgements, each stored before the next message is sent.
    pub channel: Option<String>,
    pub post_ts: Option<String>,
    pub reply_ts: Option<String>,
    pub owner_told: bool,
    /// The last reply in the thread that has been read.
    pub read_ts: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PublishRun {
    pub id: String,
    pub state: Progress,
    pub day: NaiveDate,
    pub dry_run: bool,
    /// The report's lines. Empty if there was nothing new to say, or while pages are awaited.
    pub report: Vec<String>,
    /// The first 100, failures first.
    pub pages: Vec<Published>,
    /// Pages that are not live yet. Later ticks try them again, and the report waits for them.
    pub waiting: Vec<String>,
    pub queue: Vec<RequestItem>,
    pub carried_over: usize,
    pub week: Option<Week>,
    /// Services that failed. The other steps went on.
    pub errors: Vec<String>,
}
