//! Where a site's live checks have come to.

use std::collections::BTreeMap;

use indexwatch_core::cause::Cause;
use indexwatch_core::is_default;
use indexwatch_core::live::Allowance;
use indexwatch_core::time::{Day, Time};
use indexwatch_core::url::UrlId;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LiveState {
    /// By origin.
    pub hosts: BTreeMap<String, HostState>,
    pub allowance: Allowance,
    pub panel: PanelHeader,
    pub last_round_at: Option<Time>,
    pub rounds: usize,
    /// Pages that have shown a fault once, and have yet to be fetched again.
    #[serde(skip_serializing_if = "is_default")]
    pub suspects: BTreeMap<UrlId, Suspect>,
    #[serde(skip_serializing_if = "is_default")]
    pub refused: Option<RefusedRounds>,
    #[serde(skip_serializing_if = "is_default")]
    pub lists: ListFetches,
}

/// Fetches of the pages on watchlists.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ListFetches {
    pub allowance: Allowance,
    /// When the next page is due.
    pub next_at: Option<Time>,
    /// The site's `list_fetches_asked` when the pages were last gone through.
    pub answered: u64,
    /// The last turn saw a mend, so the other faulty pages should not wait for their turn.
    pub saw_a_mend: bool,
    pub spot_checked_at: Option<Time>,
    /// When a sound redirect was last found broken, which has all the others fetched again.
    pub break_seen_at: Option<Time>,
    /// How we were turned away, if the last turn got no answer at all.
    pub refusal: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct HostState {
    /// The digest of its robots.txt's rules, which are in a blob.
    pub rules: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub failing_since: Option<Time>,
    /// It has asked us to stay away until then.
    #[serde(skip_serializing_if = "is_default")]
    pub retry_at: Option<Time>,
}

/// What the panel, which is in a blob, was drawn from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PanelHeader {
    pub day: Option<Day>,
    pub urls: u64,
    pub named_segments: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Suspect {
    pub cause: Cause,
    pub at: Time,
}

/// Rounds running in which we were turned away.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct RefusedRounds {
    pub since: Time,
    pub count: u32,
}
