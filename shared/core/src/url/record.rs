//! Everything known about one URL. This is a stored shape: add fields with defaults, and never rename one.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Origin, UrlId};
use crate::is_default;
use crate::time::Time;
use crate::verdict::{Status, Verdict};

crate::named_enum! {
    pub enum Tier {
        New = "new",
        Hot = "hot",
        Stable = "stable",
        Archive = "archive",
    }
}

crate::named_enum! {
    #[derive(Default)]
    pub enum Monitoring {
        #[default]
        Active = "active",
        Removed = "removed",
        Retired = "retired",
    }
}

crate::named_enum! {
    pub enum ChangeKind {
        New = "new",
        Changed = "changed",
        Removed = "removed",
    }
}

crate::named_enum! {
    /// Why a URL is due before its tier says so, most pressing first.
    pub enum Cause {
        Confirm = "confirm",
        Override = "override",
        Published = "published",
        Neighbour = "neighbour",
        Changed = "changed",
        Revived = "revived",
        Submitted = "submitted",
        /// The day's plan wants it.
        Picked = "picked",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wake {
    pub cause: Cause,
    pub at: Time,
    /// It joins the front of the queue by itself, instead of waiting for a plan.
    pub front: bool,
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = InspectionFailure)]
pub struct Failure {
    pub at: DateTime<Utc>,
    pub cause: String,
    /// Failed calls since the last verdict.
    pub count: u8,
    /// The pass in which it failed, which will not try it again.
    pub pass: String,
}

/// The page was indexed and no longer is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fall {
    pub at: Time,
    pub confirmed: bool,
    /// Its clicks in the 28 days before.
    pub clicks: u32,
}

/// Attempts in a row that came to nothing.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setback {
    pub count: u8,
    pub at: Time,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct UrlRecord {
    /// The spelling that it was first stored under, from which its id comes.
    pub url: String,
    /// The sitemap's spelling, where that is another.
    #[serde(default, skip_serializing_if = "is_default")]
    pub listed_as: Option<String>,
    pub first_seen: Time,
    /// Follows from `chosen`, `origin` and `sitemap`. It is stored so that counters and indexes can go by it.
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
    #[serde(default, skip_serializing_if = "is_default")]
    pub wake: Option<Wake>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub verdict: Option<Verdict>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub checked_at: Option<Time>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub verdicts: u32,
    /// When the present status was first reported.
    #[serde(default, skip_serializing_if = "is_default")]
    pub status_since: Option<Time>,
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
    #[serde(default, skip_serializing_if = "is_default")]
    pub fall: Option<Fall>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub failure: Option<Failure>,
    /// When it was last sent to the Indexing API, or found unfit to send.
    #[serde(default, skip_serializing_if = "is_default")]
    pub offered_at: Option<Time>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub offer_setback: Option<Setback>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub notified_google: bool,
    /// After a submission it is inspected from then on, even if it is inspected before.
    #[serde(default, skip_serializing_if = "is_default")]
    pub follow_up_at: Option<Time>,
    /// IndexNow's status for the latest change.
    #[serde(default, skip_serializing_if = "is_default")]
    pub indexnow_status: Option<u16>,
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

    pub fn never_crawled(&self) -> bool {
        self.status().is_out() && self.crawled_at().is_none()
    }

    pub fn confirmed_fall(&self) -> Option<Fall> {
        self.fall.filter(|fall| fall.confirmed)
    }

    pub fn awaits_confirmation(&self) -> bool {
        self.is_active() && self.fall.is_some_and(|fall| !fall.confirmed)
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
