//! How much has been published this week.

use chrono::NaiveDate;
use indexwatch_core::publish::cadence;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Limits that a person has lowered for one week.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Lowered {
    pub new_per_week: Option<u32>,
    pub refresh_per_week: Option<u32>,
    pub long_tail_batches_per_week: Option<u32>,
}

impl From<cadence::Lowered> for Lowered {
    fn from(stored: cadence::Lowered) -> Self {
        Self {
            new_per_week: stored.new_per_week,
            refresh_per_week: stored.refresh_per_week,
            long_tail_batches_per_week: stored.long_tail_batches_per_week,
        }
    }
}

impl From<Lowered> for cadence::Lowered {
    fn from(request: Lowered) -> Self {
        Self {
            new_per_week: request.new_per_week,
            refresh_per_week: request.refresh_per_week,
            long_tail_batches_per_week: request.long_tail_batches_per_week,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, ToSchema)]
pub struct Week {
    pub monday: NaiveDate,
    pub new: Usage,
    pub refresh: Usage,
    pub long_tail_batches: Usage,
}

impl From<cadence::Week> for Week {
    fn from(stored: cadence::Week) -> Self {
        Self {
            monday: stored.monday,
            new: stored.new.into(),
            refresh: stored.refresh.into(),
            long_tail_batches: stored.long_tail_batches.into(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, ToSchema)]
pub struct Usage {
    pub used: u32,
    pub limit: u32,
}

impl From<cadence::Usage> for Usage {
    fn from(stored: cadence::Usage) -> Self {
        Self {
            used: stored.used,
            limit: stored.limit,
        }
    }
}
