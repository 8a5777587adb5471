use std::collections::BTreeMap;

use chrono::NaiveDate;
use indexwatch_core::estimate::Estimate;
use indexwatch_core::time::{Day, Time};
use indexwatch_core::traffic::Extent;
use indexwatch_core::verdict::Status;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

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
    pub rations: Vec<u32>,
    pub traffic_through: i32,
    pub picks: usize,
    /// Every pick before this one is done.
    pub head: usize,
    /// Oldest-first picks that are still to do.
    pub oldest_left: usize,
    pub sample_below: f64,
    /// Active URLs by the set of properties that cover them.
    pub groups: Vec<(u64, u64)>,
    /// The largest folders, with their active URLs.
    pub folders: Vec<(String, u64)>,
}

impl PlanHeader {
    /// Active URLs that none of the site's properties covers.
    pub fn uncovered(&self) -> u64 {
        self.groups
            .iter()
            .filter(|group| group.0 == 0)
            .map(|group| group.1)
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Snapshot {
    pub day: NaiveDate,
    pub by_status: BTreeMap<Status, u64>,
    pub estimate: Option<Estimate>,
}
