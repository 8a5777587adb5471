//! The inspection and submission queues.

use chrono::{DateTime, Utc};
use indexwatch_core::record::Tier;
use indexwatch_core::status::Status;
use indexwatch_core::url::UrlId;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::names;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum QueueKind {
    #[default]
    Inspect,
    Submit,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct QueueFilter {
    #[serde(default)]
    #[param(inline, required = false)]
    pub kind: QueueKind,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct QueueItem {
    #[schema(value_type = String)]
    pub id: UrlId,
    pub url: String,
    pub reason: String,
    #[schema(value_type = names::Status)]
    pub status: Status,
    #[schema(value_type = names::Tier)]
    pub tier: Tier,
    pub priority: Option<u8>,
    pub due_at: Option<DateTime<Utc>>,
}
