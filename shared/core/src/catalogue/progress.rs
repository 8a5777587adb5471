//! How far each watchlist has come, counted from the same rows as its lists.

use std::collections::{BTreeMap, HashSet};

use super::table::{Entry, SiteTraffic};
use crate::cause::Cause;
use crate::record::ListStanding;
use crate::time::Day;
use crate::url::UrlId;
use crate::watchlist::{ListDay, ListId, Miss, Outcome, Watchlist};

#[derive(Clone, Debug, Default)]
pub struct ListProgress {
    pub total: u64,
    pub by_outcome: BTreeMap<Outcome, u64>,
    pub by_miss: BTreeMap<Miss, u64>,
    /// Google's reasons, for the pages that are not met.
    pub remaining: BTreeMap<Cause, u64>,
    pub sound_live: u64,
    pub faulty_live: u64,
    pub unfetched: u64,
    /// By Google's verdict or by the live site; and met, with nothing wrong.
    wrong: u64,
    settled: u64,
    pub clicks_before: u64,
    pub clicks: u64,
    /// Many pages may share a target, whose clicks count once.
    targets: HashSet<UrlId>,
}

#[derive(Default)]
pub struct Progress(BTreeMap<ListId, ListProgress>);

impl Progress {
    pub fn add(&mut self, entry: &Entry, standings: &[ListStanding]) {
        for standing in standings {
            self.0
                .entry(standing.list)
                .or_default()
                .add(entry, standing);
        }
    }

    pub fn take(&mut self, list: ListId) -> ListProgress {
        self.0.remove(&list).unwrap_or_default()
    }
}

impl ListProgress {
    fn add(&mut self, entry: &Entry, standing: &ListStanding) {
        self.total += 1;
        *self.by_outcome.entry(standing.outcome).or_default() += 1;
        if let Some(miss) = standing.miss {
            *self.by_miss.entry(miss).or_default() += 1;
        }
        if standing.outcome != Outcome::Met && entry.facts.cause != Cause::Unchecked {
            *self.remaining.entry(entry.facts.cause).or_default() += 1;
        }
        self.sound_live += u64::from(standing.is_sound_live == Some(true));
        self.faulty_live += u64::from(standing.is_sound_live == Some(false));
        self.unfetched +=
            u64::from(standing.next_fetch_at.is_some() && standing.fetched_at.is_none());
        let is_wrong = standing.miss.is_some_and(Miss::is_grave)
            || matches!(standing.outcome, Outcome::NotMet | Outcome::WrongTarget);
        self.wrong += u64::from(is_wrong);
        self.settled += u64::from(!is_wrong && standing.outcome == Outcome::Met);
        self.clicks_before += u64::from(entry.clicks_at_stake());
        self.clicks += u64::from(entry.traffic.clicks);
        self.targets.extend(standing.target());
    }

    pub fn with(&self, outcome: Outcome) -> u64 {
        self.by_outcome.get(&outcome).copied().unwrap_or(0)
    }

    pub fn on(&self, day: Day, traffic: &SiteTraffic) -> ListDay {
        let clicks_of = |page: &UrlId| u64::from(traffic.of_page(*page).clicks);
        ListDay {
            day,
            total: self.total,
            met: self.settled,
            wrong: self.wrong,
            clicks: self.clicks,
            target_clicks: self.targets.iter().map(clicks_of).sum(),
        }
    }

    /// While we `can_fetch`, the live site must agree with Google on every page.
    pub fn is_complete(&self, list: &Watchlist, can_fetch: bool) -> bool {
        list.has_all_its_items()
            && self.total > 0
            && self.settled == self.total
            && (self.unfetched == 0 || !can_fetch)
    }
}
