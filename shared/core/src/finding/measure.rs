//! A finding as it stands now: its size, its severity and its costliest pages.

use super::members::CostlyPage;
use super::severity::Severity;
use super::size::{Size, SizeEstimate};
use crate::time::Time;
use crate::trouble::Subject;

/// What may be told of a finding without the risk of a false alarm.
#[derive(Clone, Debug, PartialEq)]
pub struct Credible {
    pub size: Size,
    pub severity: Severity,
    pub costliest: Vec<CostlyPage>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Measure {
    pub subject: Subject,
    /// Of the pages in its list.
    pub known: Size,
    /// `None` if every page has been looked at.
    pub estimate: Option<SizeEstimate>,
    pub severity: Severity,
    pub since: Option<Time>,
    pub costliest: Vec<CostlyPage>,
    pub unconfirmed: u64,
    /// `None` while all that it has are a few drops that may be blips.
    pub credible: Option<Credible>,
    /// Most of its pages were not like this when we came.
    pub is_news: bool,
    pub acted_on: u64,
    /// Further pages that Google has put out for the same live change, and that are not in its list.
    pub acted_on_unfetched: u64,
    /// When the latest page came back, if enough have lately to suggest a mend.
    pub recovering_at: Option<Time>,
    /// What a live check saw.
    pub seen: Option<String>,
    /// New pages that Google has yet to get round to.
    pub waiting: u64,
    /// Not one page of its list redirects, as before a move.
    pub may_be_early: bool,
    /// Pages with the same trouble in all segments.
    pub alike_on_site: u64,
    /// For pages that Google has acted on: what live checks say of the same cause in their segment.
    pub on_site: Option<OnSite>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OnSite {
    StillFaulty { urls: u64 },
    MendedAt(Time),
}

impl Measure {
    /// The most that its estimate allows for.
    pub fn ceiling(&self) -> Size {
        self.estimate.map_or(self.known, |estimate| estimate.high)
    }
    pub fn likely(&self) -> Size {
        self.estimate.map_or(self.known, |estimate| estimate.likely)
    }
}
