//! When a site's findings were last reviewed, and on what.

use indexwatch_core::health::Counted;
use indexwatch_core::time::Time;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reviewed {
    pub at: Time,
    pub counted: Counted,
    /// The id of the plan, which is made again for a new day, new traffic and new segments.
    pub plan: String,
    /// The digest of the settings that findings go by.
    pub settings: String,
    /// The digest of the segments' names and patterns.
    pub segments: String,
    /// How often a review has been asked for by something that no counter shows, and how many of those have had one.
    pub asked: u64,
    pub answered: u64,
}
