//! What is stored once a day: the plan, the traffic that it goes by, and the totals.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use indexwatch_core::estimate::{Draws, Estimate};
use indexwatch_core::is_default;
use indexwatch_core::property::{CoverageGroup, FolderSize};
use indexwatch_core::status::Status;
use indexwatch_core::time::{Day, Time};
use indexwatch_core::traffic::Extent;
use indexwatch_core::url::UrlId;
use serde::{Deserialize, Serialize};

/// The day's plan. Its picks are in blobs named after `id`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PlanHeader {
    pub id: String,
    pub day: Day,
    pub made_at: Time,
    /// What it was made from; when any of these differs, it is out of date.
    pub unplanned: u64,
    pub properties: Vec<String>,
    #[serde(rename = "rations")]
    pub daily_budgets: Vec<u32>,
    pub traffic_through: i32,
    pub picks: usize,
    /// Every pick before this one is done.
    pub head: usize,
    /// Picks that have quota kept for them, and are still to do.
    #[serde(rename = "oldest_left")]
    pub kept_left: usize,
    /// The site's unchecked URLs when it was made.
    pub unchecked: Option<u64>,
    /// URLs whose lot for the day is below this are the site's random sample.
    pub sample_below: f64,
    /// The same for each segment that needs a larger part of itself drawn.
    #[serde(skip_serializing_if = "is_default")]
    pub segment_sample_below: BTreeMap<String, f64>,
    /// The digest of the named segments at the time.
    #[serde(skip_serializing_if = "is_default")]
    pub named_segments: String,
    /// The layout of the catalogue that it was made from; 0 once that is known to be damaged.
    pub catalogue_layout: u32,
    /// Dead pages that a feed has listed. Each retires once the feed has moved on.
    #[serde(skip_serializing_if = "is_default")]
    pub gone_from_feeds: Vec<UrlId>,
    /// Active URLs by the set of properties that cover them.
    pub groups: Vec<CoverageGroup>,
    /// The largest folders, with their active URLs.
    pub folders: Vec<FolderSize>,
}

impl PlanHeader {
    /// Active URLs that none of the site's properties covers.
    pub fn uncovered(&self) -> u64 {
        self.groups
            .iter()
            .filter(|group| !group.is_covered())
            .map(|group| group.urls)
            .sum()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TrafficHeader {
    pub extent: Extent,
    /// Pages are spread over this many blobs by id; 0 while there is no data.
    pub buckets: usize,
    pub asked_on: Option<Day>,
    pub error: Option<String>,
}

/// A site's totals at the end of one Pacific day's work.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub day: NaiveDate,
    pub by_status: BTreeMap<Status, u64>,
    pub estimate: Option<Estimate>,
    /// Google could not be asked, so the totals only repeat an earlier day's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_blind: bool,
    /// Drops that `by_status` counts as out, but that have no event yet.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unconfirmed: u64,
    /// Pages whose last inspection brought no verdict, so that `by_status` has an earlier one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub failing: u64,
    /// How many pages had their last verdict on this day, the day before, and so on. Empty in format 1.
    #[serde(default, skip_serializing_if = "is_default")]
    pub checked_by_age: Vec<u64>,
    /// Search Analytics had never answered, so the day's drops were stored without their clicks.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lacks_traffic: bool,
    /// Nothing but manual checks ran, so nearly all of the totals repeat an earlier day's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_by_hand: bool,
}

/// Each segment's totals at the end of one Pacific day's work.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SegmentSnapshot {
    pub day: NaiveDate,
    pub segments: BTreeMap<String, SegmentTotals>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SegmentTotals {
    pub by_status: BTreeMap<Status, u64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub estimate: Option<Estimate>,
}

/// The random sample by segment.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SegmentDraws {
    /// The digest of the named segments that they were drawn under.
    pub named_segments: String,
    pub draws: Draws,
}

impl SegmentDraws {
    /// An edit moves pages between segments, so draws from before it would describe other pages.
    pub fn under(self, named_segments: &str) -> Draws {
        if self.named_segments == named_segments {
            self.draws
        } else {
            Draws::default()
        }
    }
}
