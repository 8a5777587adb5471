//! One action on many URLs: those that were ticked, or all that a filter lists.

use indexwatch_core::record::{Monitoring, Tier};
use indexwatch_core::url::UrlId;

use crate::url_query::UrlQuery;
use crate::urls::UrlPatch;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BulkAction {
    /// Inspect each once, ahead of routine work and from the daily budget.
    Recheck,
    Prioritise(u8),
    ClearPriority,
    Archive,
    Retire,
    Revive,
    Reset,
}

impl BulkAction {
    /// For the record of changes, before what it was done to.
    pub fn in_the_past(self) -> String {
        match self {
            BulkAction::Recheck => "Asked for a check of".into(),
            BulkAction::Prioritise(priority) => format!("Gave priority {priority} to"),
            BulkAction::ClearPriority => "Cleared the priority of".into(),
            BulkAction::Archive => "Archived".into(),
            BulkAction::Retire => "Retired".into(),
            BulkAction::Revive => "Revived".into(),
            BulkAction::Reset => "Set back to automatic".into(),
        }
    }

    /// `None` for an action that sets no override.
    pub fn patch(self) -> Option<UrlPatch> {
        let none = UrlPatch::default();
        Some(match self {
            BulkAction::Recheck => return None,
            BulkAction::Prioritise(priority) => UrlPatch {
                priority: Some(Some(priority)),
                ..none
            },
            BulkAction::ClearPriority => UrlPatch {
                priority: Some(None),
                ..none
            },
            BulkAction::Archive => UrlPatch {
                tier: Some(Some(Tier::Archive)),
                ..none
            },
            BulkAction::Retire => UrlPatch {
                monitoring: Some(Some(Monitoring::Retired)),
                ..none
            },
            BulkAction::Revive => UrlPatch {
                monitoring: Some(Some(Monitoring::Active)),
                ..none
            },
            BulkAction::Reset => UrlPatch {
                priority: Some(None),
                tier: Some(None),
                monitoring: Some(None),
            },
        })
    }
}

#[derive(Clone, Debug)]
pub enum BulkTarget {
    Ids(Vec<UrlId>),
    Filter {
        query: Box<UrlQuery>,
        /// Where an earlier request ran out of time.
        after: Option<UrlId>,
    },
}

/// What an action would take on, and what there is to pay for it.
#[derive(Clone, Copy, Debug)]
pub struct BulkCost {
    pub urls: u64,
    /// What is left of today's quota, the reserve included.
    pub quota_left: u64,
    pub daily_budget: u64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct BulkOutcome {
    pub changed: u64,
    /// They were as the action would have made them.
    pub unchanged: u64,
    /// They are not watched, so the action would have done nothing for them.
    pub unwatched: u64,
    /// Time ran out after this URL.
    pub stopped_after: Option<UrlId>,
}
