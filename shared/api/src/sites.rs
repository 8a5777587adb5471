//! Sites as they are listed, and the import of many at once.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::settings::{NamedSegment, Settings};

#[derive(Serialize, ToSchema)]
#[serde(untagged)]
pub enum SiteView {
    Whole {
        #[serde(flatten)]
        settings: Box<Settings>,
        created_at: DateTime<Utc>,
        warnings: Vec<String>,
        /// A restore of it has begun and not ended.
        restoring: bool,
        /// Its stored settings are damaged, so those shown are defaults. It can only be removed.
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        #[schema(required = false)]
        unreadable: bool,
    },
    /// What an editor sees.
    Editable {
        id: String,
        url: String,
        name: Option<String>,
        paused: bool,
        segments: Vec<NamedSegment>,
    },
    /// What a viewer sees.
    Named {
        id: String,
        url: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        name: Option<String>,
    },
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ImportDefaults {
    /// For rows that name none.
    pub credential: Option<String>,
}

#[derive(Debug, Default, Serialize, ToSchema)]
pub struct ImportReport {
    pub added: Vec<String>,
    /// Ids of the sites that were there already.
    pub existing: Vec<String>,
    pub errors: Vec<RowError>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct RowError {
    pub line: u64,
    pub error: String,
}

/// What one row of a list of sites would come to.
pub struct PlannedSite {
    pub line: u64,
    pub outcome: PlannedOutcome,
}

pub enum PlannedOutcome {
    New(Box<Settings>),
    /// With the name of the site that has its address.
    Existing(String),
    Refused(String),
}

/// A site among those to choose from.
pub struct SiteName {
    pub id: String,
    pub name: String,
}

impl SiteView {
    pub fn id(&self) -> &str {
        match self {
            SiteView::Whole { settings, .. } => &settings.id,
            SiteView::Editable { id, .. } | SiteView::Named { id, .. } => id,
        }
    }

    pub fn warnings(&self) -> &[String] {
        match self {
            SiteView::Whole { warnings, .. } => warnings,
            SiteView::Editable { .. } | SiteView::Named { .. } => &[],
        }
    }
}
