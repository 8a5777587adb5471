//! Why the plan gives a URL its place.

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

/// Stored by position: add new reasons at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Reason {
    Own,
    Silent,
    Quiet,
    Valuable,
    ShownAgain,
    Sample,
    OldestFirst,
    Uncovered,
    Lost,
    Busy,
    LikelyOut,
    Watchlist,
    LosingSegment,
}

impl Reason {
    /// The longest waiting must have their turn, and a sample that stops short would be of the urgent pages alone.
    pub fn has_quota_kept(self) -> bool {
        matches!(self, Reason::OldestFirst | Reason::Sample)
    }
}
