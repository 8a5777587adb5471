//! Reports to clients.

use chrono::{DateTime, NaiveDate, Utc};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::json::InvalidJson;
use crate::stats::Estimate;

/// With neither day, the last whole month. Days are Pacific, as in Search Console.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema, IntoParams, clap::Args)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ReportPeriod {
    /// The first day, such as 2026-03-01; by default the first of the last day's month.
    #[arg(long, value_name = "DATE")]
    pub from: Option<String>,
    /// The last day; by default, and at the latest, today.
    #[arg(long, value_name = "DATE")]
    pub to: Option<String>,
}

impl ReportPeriod {
    pub fn first_day(&self) -> Result<Option<NaiveDate>, InvalidJson> {
        read_day("from", &self.from)
    }

    pub fn last_day(&self) -> Result<Option<NaiveDate>, InvalidJson> {
        read_day("to", &self.to)
    }
}

fn read_day(field: &str, text: &Option<String>) -> Result<Option<NaiveDate>, InvalidJson> {
    let day = text.as_deref().map(|text| text.trim().parse()).transpose();
    day.map_err(|_| {
        InvalidJson::field(
            field,
            "give a date as year, month and day, such as 2026-03-01",
        )
    })
}

/// A stored report, which never changes. The figures are of the period's last day that has any.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct ClientReport {
    pub id: String,
    pub from: NaiveDate,
    pub to: NaiveDate,
    pub created_at: DateTime<Utc>,
    /// The name of the token that asked for it; null for one that was made to be mailed.
    pub by: Option<String>,
    /// When the mail server took it.
    pub mailed_at: Option<DateTime<Utc>>,
    /// Its opening sentences.
    pub summary: Vec<String>,
    pub total: u64,
    pub unchecked: u64,
    /// Of the checked pages, or the estimate's. Null if none was checked.
    pub indexed_share: Option<f64>,
    pub estimate: Option<Estimate>,
    /// The share with which the report compares it.
    pub earlier_share: Option<f64>,
    /// Pages, each counted once.
    pub dropped: u64,
    pub recovered: u64,
    /// What the recovered pages earned in the 28 days before they dropped.
    pub clicks_regained: u64,
}

/// A report as a file.
pub struct ReportFile {
    pub name: String,
    pub html: String,
}
