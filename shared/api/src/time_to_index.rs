//! How long new pages take to be indexed, and whether submitting them helps.

use chrono::NaiveDate;
use indexwatch_core::holdout::{self, Conclusion};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::names;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum TimingKey {
    #[default]
    Week,
    Segment,
    Submitted,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct TimingQuery {
    /// `week` unless given.
    #[serde(default)]
    #[param(inline)]
    pub by: TimingKey,
}

/// It has the one key that was asked for.
#[derive(Clone, Debug, Default, Serialize, ToSchema)]
pub struct TimeToIndex {
    /// The Monday, in UTC, of the week in which we first saw the pages.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub week: Option<NaiveDate>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub segment: Option<String>,
    /// Whether the Indexing API heard of the pages before they were indexed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub submitted: Option<bool>,
    pub urls: u64,
    pub indexed: u64,
    /// Null until half of `urls` are indexed.
    pub median_hours: Option<f64>,
    /// Null until nine in ten are.
    pub p90_hours: Option<f64>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct TimeToIndexList {
    pub items: Vec<TimeToIndex>,
    /// Pass it as `cursor` to go on.
    pub next_cursor: Option<String>,
    /// With `by=submitted`, on a site that has or has had an `indexing_api.holdout`.
    pub holdout: Option<Holdout>,
}

/// Pages count once they are a week old, each with the hours that it waited in that week.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Holdout {
    #[schema(value_type = names::Conclusion)]
    pub conclusion: Conclusion,
    pub summary: String,
    pub offered: TrialGroup,
    pub held_out: TrialGroup,
    /// How much less an offered page waited, with the 95% interval. Null with too few pages.
    pub hours_saved: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
}

#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
pub struct TrialGroup {
    pub urls: u64,
    /// Within their first week.
    pub indexed: u64,
    pub mean_hours: Option<f64>,
}

/// No estimate is finer than this.
pub fn to_tenths(hours: f64) -> f64 {
    (hours * 10.0).round() / 10.0
}

impl From<holdout::Group> for TrialGroup {
    fn from(group: holdout::Group) -> Self {
        Self {
            urls: group.urls,
            indexed: group.indexed,
            mean_hours: group.mean_hours.map(to_tenths),
        }
    }
}
