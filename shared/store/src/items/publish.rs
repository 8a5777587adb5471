//! How far the publish pipeline has come, and what it has reported.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use indexwatch_core::publish::cadence::{Lowered, Week};
use indexwatch_core::publish::followed::Stuck;
use indexwatch_core::publish::requests::RequestItem;
use indexwatch_core::publish::{Published, Pull};
use indexwatch_core::stored_as_pair;
use indexwatch_core::time::{Day, Time};
use indexwatch_core::work::Progress;
use serde::{Deserialize, Serialize};

/// How far the pipeline has read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pipeline {
    pub github_since: Option<Time>,
    /// Pull requests inside the window that are handled, with their times of merging.
    pub seen_pulls: BTreeMap<u64, Time>,
    pub sitemaps_since: Option<Time>,
    pub lowered: Option<LoweredWeek>,
    /// A pull request whose reading was cut short.
    pub half_read: Option<HalfRead>,
    /// Changed pages that were checked so soon after the merge that the old copy may have answered.
    pub rechecks: BTreeMap<String, Pull>,
    #[serde(rename = "told_error")]
    pub reported_error: Option<ReportedError>,
    /// What a report has said is amiss with the settings or the repository.
    pub standing_warnings: Vec<String>,
    /// Why the last reading suggests that the branch is misnamed.
    pub branch_warning: Option<String>,
    /// Warnings of things that happened once, until a report has given them.
    pub notices: Vec<String>,
    /// The pages of format 1's changelog are being followed.
    pub has_adopted: bool,
}

stored_as_pair! {
    /// Limits that a person has lowered, with the week that they are for.
    #[derive(Copy)]
    pub struct LoweredWeek { monday: Day, limits: Lowered }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct HalfRead {
    pub pull: u64,
    pub files_read: usize,
}

stored_as_pair! {
    /// The service failure that a report has last named, so that it is named once a day.
    pub struct ReportedError { day: Day, message: String }
}

/// What the pipeline remembers of a page.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LastPublished {
    pub pull: Option<Pull>,
}

/// One report, with its Request-indexing list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PublishReport {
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
    /// When it was first sent. From then on a message may have arrived without our knowing.
    #[serde(default)]
    pub first_tried_at: Option<Time>,
}

impl PublishReport {
    /// Slack has the report and its list.
    pub fn is_posted(&self) -> bool {
        self.post_ts.is_some() && (self.thread_reply.is_none() || self.reply_ts.is_some())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
    #[serde(default)]
    pub warnings: Vec<String>,
    /// The first 100.
    #[serde(default)]
    pub stuck: Vec<Stuck>,
    /// The timer started it for what an earlier run had left, so it repeats no old news.
    #[serde(default)]
    pub is_retry: bool,
}
