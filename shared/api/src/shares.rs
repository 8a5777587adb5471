//! Links that serve one report, or one list as CSV, to whoever has them.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::reports::ReportFile;

/// Give either `report` or `filter`.
#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewShare {
    pub name: String,
    /// A stored report's id.
    pub report: Option<String>,
    /// A query for `urls`, which may be empty. The link serves the URLs that it gives at that moment.
    pub filter: Option<String>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Share {
    pub name: String,
    pub report: Option<String>,
    pub filter: Option<String>,
    pub created_at: DateTime<Utc>,
    /// The name of the token that made it.
    pub by: String,
    /// Only in the reply that makes it. It needs no token.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// What a link serves.
pub enum SharedContent {
    Report(ReportFile),
    Csv(String),
    /// The list has outgrown a link, as this sentence says.
    TooLarge(String),
}
