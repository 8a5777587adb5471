//! Each page's progress from its merge to the index.

use chrono::{DateTime, Utc};
use indexwatch_core::publish::Class;
use indexwatch_core::publish::followed::{Stage, Standing};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::cadence::{Lowered, Week};
use super::lists::{RequestQueue, Requested};
use super::runs::Pull;
use crate::names;

/// A page that the pipeline follows, or a changed file whose page has not been found.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct FollowedPage {
    pub id: String,
    /// Null for a file without a page.
    pub url: Option<String>,
    pub file: Option<String>,
    #[schema(value_type = names::PublishStanding)]
    pub state: Standing,
    /// The last step that it has passed.
    #[schema(value_type = names::PublishStage)]
    pub stage: Stage,
    #[schema(value_type = Option<names::Class>)]
    pub class: Option<Class>,
    /// Its latest. Only an admin is given its title and its link.
    pub pull: Option<Pull>,
    /// Without a pull request, when a sitemap showed the change.
    pub merged_at: Option<DateTime<Utc>>,
    pub live_at: Option<DateTime<Utc>>,
    pub checked_at: Option<DateTime<Utc>>,
    /// When IndexNow had taken it.
    pub announced_at: Option<DateTime<Utc>>,
    pub listed_at: Option<DateTime<Utc>>,
    pub requested: Option<Requested>,
    /// Null also for a page that was in the index all along.
    pub indexed_at: Option<DateTime<Utc>>,
    pub days_to_index: Option<u64>,
    /// What is wrong with it now.
    pub fault: Option<String>,
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct FollowedFilter {
    #[param(value_type = Option<names::PublishStanding>)]
    pub state: Option<Standing>,
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Dismissal {
    /// At most 200.
    pub ids: Vec<String>,
    /// Brings them back into view instead.
    pub undo: bool,
}

/// Where the pipeline stands.
#[derive(Debug)]
pub struct PipelineStatus {
    pub running: bool,
    pub has_been_set_up: bool,
    /// The latest report. Empty except for an admin: it names failures of the operator's services.
    pub report: Vec<String>,
    /// What keeps it from working, for the operator alone.
    pub troubles: Vec<String>,
    pub queue: RequestQueue,
    /// The list is from an earlier day.
    pub is_queue_old: bool,
    pub pages: Vec<FollowedPage>,
    pub indexed_this_week: Vec<FollowedPage>,
    pub week: Week,
    pub lowered: Lowered,
}
