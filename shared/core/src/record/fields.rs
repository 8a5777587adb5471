//! Everything known about one URL. This is a stored shape: add fields with defaults, and never rename one.

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use crate::cause::Cause;
use crate::is_default;
use crate::status::Status;
use crate::time::Time;
use crate::url::UrlId;
use crate::verdict::Verdict;
use crate::watchlist::Membership;

/// Those that a person may give a URL.
pub const PRIORITIES: std::ops::RangeInclusive<u8> = 1..=100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Tier {
    New,
    Hot,
    Stable,
    Archive,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "snake_case")]
#[derive(Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Monitoring {
    #[default]
    Active,
    Removed,
    Retired,
    /// A watchlist expects it to be gone or to redirect.
    Watchlist,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum ChangeKind {
    New,
    Changed,
    Removed,
}

/// Why a URL is due before its tier says so, most pressing first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum DueReason {
    Confirm,
    Override,
    Published,
    Neighbour,
    /// A live check has seen the page change, or change back.
    LiveChange,
    Changed,
    /// Other pages with the same trouble have come back.
    Recovering,
    Revived,
    /// A new page is inspected at growing gaps, to time its way into the index.
    NewPage,
    Submitted,
    /// The day's plan wants it.
    Picked,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct DueTrigger {
    #[serde(rename = "cause")]
    pub reason: DueReason,
    pub at: Time,
    /// It joins the queue as urgent, instead of waiting for a plan.
    #[serde(rename = "front")]
    pub urgent: bool,
}

/// The latest news about the page, and what has been done about it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub kind: ChangeKind,
    pub at: Time,
    /// The Indexing API has yet to hear of it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unsent: bool,
    /// It came from a pull request, so the sitemap will soon report the same change.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ahead_of_sitemap: bool,
    /// The publish pipeline has taken it up.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reported: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub at: Time,
    pub cause: String,
    /// Failed calls since the last verdict.
    pub count: u8,
    /// The pass in which it failed, which will not try it again.
    pub pass: String,
}

/// The page was indexed and no longer is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct IndexDrop {
    pub at: Time,
    pub confirmed: bool,
    /// Its clicks in the 28 days before.
    pub clicks: u32,
}

/// Attempts in a row that came to nothing.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FailureStreak {
    pub count: u8,
    pub at: Time,
}

/// The two groups of the trial that asks whether submitting helps.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TrialGroup {
    Offered,
    HeldOut,
}

/// The page came to the site while we were watching. The catalogue packs this by position, so no field is skipped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Arrival {
    pub group: Option<TrialGroup>,
    /// The Indexing API heard of it before it was indexed.
    pub was_submitted: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct UrlRecord {
    /// The spelling that it was first stored under, from which its id comes.
    pub url: String,
    /// The sitemap's spelling, where that is another.
    #[serde(default, skip_serializing_if = "is_default")]
    pub listed_as: Option<String>,
    pub first_seen: Time,
    /// Follows from `chosen`, `origin`, `sitemap` and `lists`. It is stored so that counters and indexes can go by it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub monitoring: Monitoring,
    #[serde(default, skip_serializing_if = "is_default")]
    pub origin: Origin,
    /// What a person set `monitoring` to.
    #[serde(default, skip_serializing_if = "is_default")]
    pub chosen: Option<Monitoring>,
    /// Format 1's one flag for both `origin` and `chosen`. [`UrlRecord::upgrade`] clears it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub by_hand: bool,
    /// The id of a sitemap file that lists it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sitemap: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub lastmod: Option<Time>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub sitemap_priority: Option<u8>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub change: Option<Change>,
    /// How many times running the sitemaps have reported a change soon after the last.
    #[serde(default, skip_serializing_if = "is_default")]
    pub changes_running: u8,
    #[serde(default, skip_serializing_if = "is_default")]
    pub priority: Option<u8>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub tier_override: Option<Tier>,
    #[serde(rename = "wake", default, skip_serializing_if = "is_default")]
    pub due_trigger: Option<DueTrigger>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub verdict: Option<Verdict>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub checked_at: Option<Time>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub verdicts: u32,
    /// When the present status was first reported.
    #[serde(default, skip_serializing_if = "is_default")]
    pub status_since: Option<Time>,
    /// When a verdict last brought another cause or issue than the one before it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cause_changed_at: Option<Time>,
    /// If its first verdict found it out of the index, its clicks in the 28 days before that.
    #[serde(default, skip_serializing_if = "is_default")]
    pub clicks_when_found_out: Option<u32>,
    /// The status has changed at least once.
    #[serde(default, skip_serializing_if = "is_default")]
    pub flipped: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub not_found_streak: u8,
    /// The days between inspections of a page that stays not found.
    #[serde(default, skip_serializing_if = "is_default")]
    pub not_found_gap: u8,
    /// "Unknown" answers in a row that have not been believed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unknown_streak: u8,
    #[serde(rename = "fall", default, skip_serializing_if = "is_default")]
    pub index_drop: Option<IndexDrop>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub failure: Option<Failure>,
    /// When it was last sent to the Indexing API, or found unfit to send.
    #[serde(default, skip_serializing_if = "is_default")]
    pub offered_at: Option<Time>,
    #[serde(rename = "offer_setback", default, skip_serializing_if = "is_default")]
    pub offer_failures: Option<FailureStreak>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub notified_google: bool,
    /// After a submission it is inspected from then on, even if it is inspected before.
    #[serde(default, skip_serializing_if = "is_default")]
    pub follow_up_at: Option<Time>,
    /// IndexNow's status for the latest change.
    #[serde(default, skip_serializing_if = "is_default")]
    pub indexnow_status: Option<u16>,
    /// Oldest first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lists: Vec<Membership>,
    /// Its clicks in the 28 days before a list, or its leaving the sitemaps, took it out of the totals.
    #[serde(default, skip_serializing_if = "is_default")]
    pub clicks_before_leaving: Option<u32>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub arrival: Option<Arrival>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub first_indexed_at: Option<Time>,
    /// It has been in the index and out again, so a return is not its first time.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_left_the_index: bool,
}

impl UrlRecord {
    pub fn new(url: &str, origin: Origin, now: Time) -> Self {
        Self {
            url: url.to_owned(),
            origin,
            first_seen: now,
            ..Self::default()
        }
    }

    pub fn id(&self) -> UrlId {
        UrlId::of(&self.url)
    }

    pub fn page_id(&self) -> UrlId {
        UrlId::of_page(&self.url)
    }

    /// The spelling to fetch, inspect and submit.
    pub fn address(&self) -> &str {
        self.listed_as.as_deref().unwrap_or(&self.url)
    }

    /// Its last call brought no verdict.
    pub fn is_failing(&self) -> bool {
        self.failure
            .as_ref()
            .is_some_and(|failure| failure.count > 0)
    }

    pub fn status(&self) -> Status {
        self.verdict
            .as_ref()
            .map_or(Status::Unchecked, |verdict| verdict.status)
    }

    pub fn cause(&self) -> Cause {
        self.verdict
            .as_ref()
            .map_or(Cause::Unchecked, Verdict::cause)
    }

    pub fn is_active(&self) -> bool {
        self.monitoring == Monitoring::Active
    }

    pub fn crawled_at(&self) -> Option<Time> {
        self.verdict.as_ref()?.crawled_at
    }

    pub fn coverage(&self) -> Option<&str> {
        self.verdict.as_ref()?.coverage.as_deref()
    }

    pub fn google_canonical(&self) -> Option<&str> {
        Some(
            self.verdict
                .as_ref()?
                .google_canonical
                .as_ref()?
                .address(self.address()),
        )
    }

    pub fn canonical_overruled(&self) -> bool {
        self.verdict
            .as_ref()
            .is_some_and(Verdict::canonical_overruled)
    }

    pub fn rich_results_fail(&self) -> bool {
        self.verdict
            .as_ref()
            .is_some_and(|verdict| verdict.rich_results_fail)
    }

    pub fn confirmed_drop(&self) -> Option<IndexDrop> {
        self.index_drop.filter(|index_drop| index_drop.confirmed)
    }

    /// What it earned in the 28 days before it fell out of the index, or before we found it out.
    pub fn clicks_before_drop(&self) -> Option<u32> {
        let before_leaving = if self.is_active() {
            None
        } else {
            self.clicks_before_leaving
        };
        self.index_drop
            .map(|index_drop| index_drop.clicks)
            .or(self.clicks_when_found_out)
            .max(before_leaving)
    }

    pub fn awaits_confirmation(&self) -> bool {
        self.is_active()
            && self
                .index_drop
                .is_some_and(|index_drop| !index_drop.confirmed)
    }

    /// What the last verdict says about the page's latest change, if it had one.
    pub fn progress(&self) -> Option<&'static str> {
        let changed_at = self
            .change
            .filter(|change| change.kind != ChangeKind::Removed)?
            .at;
        Some(match (self.status(), self.crawled_at()) {
            (Status::Unchecked, _) => return None,
            (_, None) => "Not crawled yet.",
            (_, Some(crawled)) if crawled < changed_at => "Not crawled again since your change.",
            (Status::Indexed, _) => "Crawled since your change, and indexed.",
            _ => "Crawled again since your change, and still out of the index.",
        })
    }
}

/// Why we know a URL.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// A sitemap lists it or did. That outweighs a check, whichever came first.
    #[default]
    Sitemap,
    /// It has aged out of a feed or news sitemap, and no other file lists it.
    Feed,
    Check,
    Pipeline,
    /// The pipeline saw it deleted while no sitemap listed it.
    Withdrawn,
    /// Format 1 stored it beside another spelling of the same page, which is now watched in its place.
    Twin,
    /// It is watched only while it is on a list.
    Watchlist,
}
