//! A day's plan as it is read: its header, and where its picks are.

use std::sync::Arc;

use indexwatch_core::plan::Pick;
use indexwatch_store::items::PlanHeader;

pub const PICKS_PER_BLOB: usize = 1000;

#[derive(Clone)]
pub struct DayPlan {
    pub header: PlanHeader,
    /// Those of a plan that was only worked out for a reader. A stored plan's are in blobs.
    pub unstored_picks: Option<Arc<[Pick]>>,
}

impl DayPlan {
    pub fn stored(header: PlanHeader) -> Self {
        Self {
            header,
            unstored_picks: None,
        }
    }
}

pub fn blob_name(plan: &str, index: usize) -> String {
    format!("plan-{plan}-{index}")
}
