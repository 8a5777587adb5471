//! Which pages of a site's lists are fetched from the live site next.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use chrono::TimeDelta;

use crate::record::{ListStanding, Stamp};
use crate::time::Time;
use crate::url::UrlId;
use crate::watchlist::ListId;

/// One deploy can take a whole file of redirects with it, so a few sound ones are tried this often.
pub const SPOT_CHECKS_EVERY: TimeDelta = TimeDelta::hours(1);
const COSTLIEST_CHECKED: usize = 3;
const OLDEST_CHECKED: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    SpotCheck,
    NeverFetched,
    Faulty,
    Routine,
}

/// Sorts the most pressing first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct DuePage {
    need: Need,
    due_at: Option<Stamp>,
    clicks: Reverse<u32>,
    pub id: UrlId,
    pub list: ListId,
}

#[derive(Clone, Copy)]
pub struct Occasion {
    pub now: Time,
    /// Faulty pages are fetched again whether or not they are due.
    pub has_reason_to_hope: bool,
    pub wants_spot_checks: bool,
    /// A sound redirect was found broken then, so those that were last fetched before are due.
    pub break_seen_at: Option<Time>,
}

/// The few with the lowest keys.
struct Few<K>(BinaryHeap<(K, DuePage)>);

impl<K: Ord> Default for Few<K> {
    fn default() -> Self {
        Few(BinaryHeap::new())
    }
}

impl<K: Ord> Few<K> {
    /// True if one had to make room.
    fn add(&mut self, key: K, page: DuePage, limit: usize) -> bool {
        self.0.push((key, page));
        self.0.len() > limit && self.0.pop().is_some()
    }

    fn pages(self) -> impl Iterator<Item = DuePage> {
        self.0.into_iter().map(|(_, page)| page)
    }
}

#[derive(Default)]
struct SpotChecks {
    costliest: Few<Reverse<u32>>,
    oldest: Few<Stamp>,
}

/// Chooses as a site's pages go by.
pub struct FetchOrder {
    occasion: Occasion,
    limit: usize,
    due: Few<()>,
    spot_checks: BTreeMap<ListId, SpotChecks>,
    next_at: Option<Time>,
}

impl FetchOrder {
    pub fn new(occasion: Occasion, limit: usize) -> FetchOrder {
        FetchOrder {
            occasion,
            limit,
            due: Few::default(),
            spot_checks: BTreeMap::new(),
            next_at: None,
        }
    }

    pub fn add(&mut self, id: UrlId, standing: &ListStanding, clicks: u32) {
        let Occasion {
            now,
            has_reason_to_hope,
            wants_spot_checks,
            break_seen_at,
        } = self.occasion;
        let Some(due_at) = standing.next_fetch_at else {
            return;
        };
        let need = match (standing.fetched_at, standing.miss) {
            (None, _) => Need::NeverFetched,
            (Some(_), Some(_)) => Need::Faulty,
            (Some(_), None) => Need::Routine,
        };
        let page = DuePage {
            need,
            due_at: standing.fetched_at.and(Some(due_at)),
            clicks: Reverse(clicks),
            id,
            list: standing.list,
        };
        let is_sound_redirect =
            standing.is_sound_live == Some(true) && standing.list != ListId::LEAVERS;
        let is_in_doubt = is_sound_redirect && standing.fetched_at < break_seen_at.map(Stamp::of);
        if is_sound_redirect {
            self.come_back_by(now + SPOT_CHECKS_EVERY);
        }
        if due_at <= Stamp::of(now) || is_in_doubt || (need == Need::Faulty && has_reason_to_hope) {
            if self.due.add((), page, self.limit) {
                self.come_back_by(now);
            }
            return;
        }
        self.come_back_by(due_at.time());
        if is_sound_redirect && wants_spot_checks {
            let page = DuePage {
                need: Need::SpotCheck,
                ..page
            };
            let checks = self.spot_checks.entry(standing.list).or_default();
            checks
                .costliest
                .add(Reverse(clicks), page, COSTLIEST_CHECKED);
            checks.oldest.add(due_at, page, OLDEST_CHECKED);
        }
    }

    pub fn come_back_by(&mut self, time: Time) {
        self.next_at = Some(self.next_at.map_or(time, |known| known.min(time)));
    }

    /// The pages in their order, and when the first of the others is due.
    pub fn finish(self) -> (Vec<DuePage>, Option<Time>) {
        let mut pages: Vec<DuePage> = self.due.pages().collect();
        for checks in self.spot_checks.into_values() {
            pages.extend(checks.costliest.pages().chain(checks.oldest.pages()));
        }
        pages.sort();
        pages.dedup();
        (pages, self.next_at)
    }
}
