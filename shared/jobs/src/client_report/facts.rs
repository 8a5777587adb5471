//! What a report is made from.

use std::collections::BTreeMap;

use indexwatch_core::catalogue::Sums;
use indexwatch_core::cause::Cause;
use indexwatch_core::client_report::{IndexedShare, LossGroup, Period};
use indexwatch_core::finding::{Finding, Report};
use indexwatch_core::people::Note;
use indexwatch_core::time::Day;
use indexwatch_core::time_to_index::Timing;
use indexwatch_core::watchlist::Watchlist;

#[derive(Clone, Copy)]
pub struct DayShare {
    pub day: Day,
    pub share: IndexedShare,
    pub is_blind: bool,
    pub unconfirmed: u64,
    pub failing: u64,
    /// The pages that had had a verdict since the period began, if that is known.
    pub checked_in_period: Option<u64>,
    pub lacks_traffic: bool,
}

pub struct SegmentShares {
    pub name: String,
    pub start: Option<IndexedShare>,
    pub end: IndexedShare,
}

pub struct Facts {
    pub period: Period,
    /// The days of the period on which Google could be asked, oldest first.
    pub days: Vec<DayShare>,
    pub blind_days: Vec<Day>,
    /// Since the site was added: the blind days, and those on which nothing ran.
    pub unseen_days: u64,
    /// What the last of `days` is compared with.
    pub start: Option<DayShare>,
    /// Largest first.
    pub segments: Vec<SegmentShares>,
    pub dropped: Vec<LossGroup>,
    pub regained: Vec<LossGroup>,
    /// Harmful changes that live checks saw on the site in the period.
    pub live_changes: Vec<Finding>,
    /// The days on which Google stopped answering. Totals of format 1 do not say when it was blind.
    pub outages: Vec<Day>,
    pub watchlists: Vec<Watchlist>,
    pub notes: Vec<Note>,
    pub present: Present,
}

impl Facts {
    pub fn was_watched(&self) -> bool {
        self.days.iter().any(|it| it.share.checked > 0)
    }
}

/// What is known only as it is on the day that the report is made.
pub struct Present {
    pub day: Day,
    pub out_by_cause: BTreeMap<Cause, Sums>,
    /// Of the pages that appeared in the period.
    pub timing: Timing,
    /// Open or accepted, gravest first.
    pub findings: Vec<Report>,
    /// The ids of those that have only new pages, which Google has yet to get round to.
    pub of_new_pages: Vec<String>,
    /// New pages that Google has yet to get round to.
    pub waiting: u64,
    pub stale: u64,
    pub has_traffic: bool,
    pub is_traffic_failing: bool,
    /// Why the checks have stopped, as a sentence.
    pub stoppage: Option<String>,
}
