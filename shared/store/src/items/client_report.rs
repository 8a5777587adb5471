//! Reports to clients, and the links by which a report or a list is shared.

use indexwatch_core::client_report::Period;
use indexwatch_core::estimate::Estimate;
use indexwatch_core::time::Time;
use serde::{Deserialize, Serialize};

/// Only `mailed_at` ever changes. Its page is stored apart, so that a list of reports is cheap to read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClientReport {
    /// It starts with the period's last day.
    pub id: String,
    pub period: Period,
    pub created_at: Time,
    /// The name of a token; `None` for one that was made to be mailed.
    pub by: Option<String>,
    #[serde(default)]
    pub mailed_at: Option<Time>,
    pub figures: ReportFigures,
}

/// The headline figures, as of the period's end.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ReportFigures {
    /// The report's opening sentences.
    pub summary: Vec<String>,
    pub total: u64,
    pub unchecked: u64,
    pub indexed_share: Option<f64>,
    pub estimate: Option<Estimate>,
    pub earlier_share: Option<f64>,
    pub dropped: u64,
    pub recovered: u64,
    pub clicks_regained: u64,
}

/// The finished file, so that no later release lays it out otherwise.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReportPage {
    pub html: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ShareLink {
    pub name: String,
    /// Of the link's secret, which is not stored.
    pub hash: String,
    pub subject: Shared,
    pub created_at: Time,
    pub by: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shared {
    /// A report's id.
    Report(String),
    /// A query for URLs.
    Filter(String),
}
