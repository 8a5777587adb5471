//! What live checks have found changed, for as long as it stays so. This is a stored shape.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::cause::Cause;
use crate::time::Time;
use crate::url::{UrlId, origin};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LiveChanges {
    pub pages: BTreeMap<UrlId, ChangedPage>,
    /// Pages drawn at random from a segment that has a change, and found without it.
    pub unchanged: BTreeSet<UrlId>,
    pub robots_change: Option<RobotsChange>,
    /// By origin.
    pub failing_robots: BTreeMap<String, FailingRobots>,
    /// The pages that robots.txt has come to block, in order. There may be a million, so they are stored apart.
    #[serde(skip)]
    pub blocked: Vec<UrlId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChangedPage {
    pub cause: Cause,
    pub detail: String,
    pub at: Time,
    pub is_drawn: bool,
    /// We or Google had seen it sound. Any other may have been like this all along.
    pub was_sound: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RobotsChange {
    pub since: Time,
    /// Each with `+` or `-` before it.
    pub lines: Vec<String>,
    /// The digest of `blocked`, which names its blob.
    pub list: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FailingRobots {
    pub since: Time,
    pub status: u16,
}

impl LiveChanges {
    pub fn blocks(&self, id: UrlId) -> bool {
        self.blocked.binary_search(&id).is_ok()
    }

    pub fn has_failing_robots(&self, url: &str) -> bool {
        !self.failing_robots.is_empty() && self.failing_robots.contains_key(origin(url))
    }

    /// Every page that is changed or blocked.
    pub fn affected(&self) -> BTreeSet<UrlId> {
        self.pages.keys().chain(&self.blocked).copied().collect()
    }
}
