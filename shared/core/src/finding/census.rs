//! Goes once through a site's pages, and counts what the findings are measured by.

use std::collections::BTreeMap;

use chrono::TimeDelta;

use super::members::{LATELY, Members, may_be_waiting};
use super::sampling::{RecentDrop, SAME_LOOK, Sample, SegmentDrops};
use super::size::Size;
use crate::catalogue::{Entry, Unlisted};
use crate::cause::Cause;
use crate::estimate::Draws;
use crate::fetching::is_worth_fetching;
use crate::live::LiveChanges;
use crate::record::{ListStanding, Monitoring, Stamp};
use crate::segment::{SegmentIndex, Segments};
use crate::time::Time;
use crate::trouble::Trouble;
use crate::watchlist::{ListId, Miss};

/// Busy pages are inspected daily, so by then more than one day's attempts have failed.
const UNSEEN_AFTER: TimeDelta = TimeDelta::hours(44);

/// What is known besides the pages' own verdicts and traffic.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Evidence {
    pub live: LiveChanges,
    /// By segment.
    pub samples: BTreeMap<String, Sample>,
    pub draws: Draws,
    /// The lists' names.
    pub watchlists: BTreeMap<ListId, String>,
    /// A list expects redirects, so pages that were there when we came may be new too.
    pub has_a_migration: bool,
    pub now: Time,
}

#[derive(Default)]
pub(super) struct SegmentCount {
    pub pages: u64,
    pub unchecked: u64,
    pub out: u64,
    pub oldest_indexed_verdict: Option<Stamp>,
    /// Pages that Google had, and that we have not asked about since the sampled drop began.
    pub not_asked_since: Size,
    /// Pages that were still indexed just before that drop was seen, and so were not in the draw.
    pub asked_just_before: Size,
    /// Pages that have lately come into the index, or lost an issue.
    pub mended: u64,
    pub last_mended_at: Option<Time>,
    /// Pages that a live check could find changed, and has not looked at.
    pub not_fetched: Size,
    /// Pages that are not fetched because Google has already put them out, by its cause.
    pub fallen_unfetched: BTreeMap<Cause, u64>,
    /// Like those, but put out since a live check saw a change, so they are likely to have it too.
    pub fallen_since_the_change: BTreeMap<Cause, Size>,
    pub fetched_at_random: u32,
    pub drops: SegmentDrops,
}

impl SegmentCount {
    /// The pages that Google has put out for a live change, and that no live check has fetched.
    pub fn fallen_for(&self, trouble: Trouble) -> Size {
        match trouble {
            // Every page is tried against robots.txt, so none is left over.
            Trouble::LiveChange(cause) if cause != Cause::RobotsTxt => self
                .fallen_since_the_change
                .get(&cause)
                .copied()
                .unwrap_or_default(),
            _ => Size::default(),
        }
    }
}

#[derive(Default)]
pub(super) struct ListCount {
    pub pages: u64,
    pub sound_live: u64,
    pub misses: BTreeMap<Miss, Members>,
}

pub struct Census<'a> {
    pub(super) evidence: &'a Evidence,
    pub(super) segments: &'a Segments,
    pub(super) counts: Vec<SegmentCount>,
    pub(super) members: BTreeMap<(Trouble, Option<SegmentIndex>), Members>,
    pub(super) lists: BTreeMap<ListId, ListCount>,
    pub(super) clicks: u64,
    /// Of the pages whose inspections have failed for too long to be chance.
    pub(super) unseen_clicks: u64,
    samples: Vec<Option<&'a Sample>>,
    first_live_change_at: Option<Stamp>,
}

impl<'a> Census<'a> {
    pub fn new(segments: &'a Segments, evidence: &'a Evidence) -> Census<'a> {
        let list = segments.list();
        Census {
            evidence,
            segments,
            counts: list.iter().map(|_| SegmentCount::default()).collect(),
            members: BTreeMap::new(),
            lists: BTreeMap::new(),
            clicks: 0,
            unseen_clicks: 0,
            first_live_change_at: evidence
                .live
                .pages
                .values()
                .map(|page| Stamp::of(page.at))
                .min(),
            samples: list
                .iter()
                .map(|segment| evidence.samples.get(&segment.name))
                .collect(),
        }
    }

    pub fn add(&mut self, url: &str, entry: &Entry) {
        if !entry.facts.is_active() {
            return;
        }
        self.clicks += u64::from(entry.clicks_at_stake());
        let last_known = entry.facts.checked_at.unwrap_or(entry.facts.first_seen_at);
        if entry.facts.is_failing && self.evidence.now - last_known.time() > UNSEEN_AFTER {
            self.unseen_clicks += u64::from(entry.clicks_at_stake());
        }
        self.count_verdict(entry);
        self.count_for_sample(entry);
        self.count_for_live_checks(entry);
        let evidence = self.evidence;
        for trouble in Trouble::of_page(url, entry.id, &entry.facts, &evidence.live) {
            self.add_member(trouble, url, entry);
        }
    }

    fn count_verdict(&mut self, entry: &Entry) {
        let facts = &entry.facts;
        let count = &mut self.counts[usize::from(entry.segment)];
        count.pages += 1;
        count.unchecked += u64::from(facts.cause == Cause::Unchecked);
        count.out += u64::from(facts.cause.is_out());
        count.drops.indexed += u64::from(entry.is_thought_indexed());
        if !facts.cause.is_indexed() {
            return;
        }
        count.oldest_indexed_verdict = count
            .oldest_indexed_verdict
            .into_iter()
            .chain(facts.checked_at)
            .min();
        if let Some(at) = facts.changed_at()
            && self.evidence.now - at < LATELY
            && facts.cause == Cause::Indexed
            && !(facts.canonical_overruled || facts.rich_results_fail)
        {
            count.mended += 1;
            count.last_mended_at = count.last_mended_at.max(Some(at));
        }
    }

    fn count_for_sample(&mut self, entry: &Entry) {
        let facts = &entry.facts;
        let Some(sample) = self.samples[usize::from(entry.segment)] else {
            return;
        };
        let count = &mut self.counts[usize::from(entry.segment)];
        let is_asked_since = |time| facts.checked_at >= Some(Stamp::of(time));
        if is_asked_since(sample.since) {
            count.drops.answered += u32::from(sample.pages.contains(&entry.id));
        }
        if !entry.is_thought_indexed() {
            return;
        }
        if !is_asked_since(sample.since) {
            count.not_asked_since.add_page(entry.clicks_at_stake());
        } else if facts.checked_at <= Some(Stamp::of(sample.since + SAME_LOOK)) {
            count.asked_just_before.add_page(entry.clicks_at_stake());
        }
    }

    fn count_for_live_checks(&mut self, entry: &Entry) {
        let live = &self.evidence.live;
        if live.pages.is_empty() {
            return;
        }
        let count = &mut self.counts[usize::from(entry.segment)];
        match live.pages.get(&entry.id) {
            Some(page) => count.fetched_at_random += u32::from(page.is_drawn),
            None if live.unchanged.contains(&entry.id) => count.fetched_at_random += 1,
            None if is_worth_fetching(entry.facts.cause) => {
                count.not_fetched.add_page(entry.clicks_at_stake())
            }
            None if entry.facts.has_changed
                && entry.facts.like_this_since >= self.first_live_change_at =>
            {
                let fallen = count.fallen_since_the_change.entry(entry.facts.cause);
                fallen.or_default().add_page(entry.clicks_at_stake());
            }
            None if entry.facts.has_changed => {
                *count.fallen_unfetched.entry(entry.facts.cause).or_default() += 1
            }
            None => {}
        }
    }

    fn add_member(&mut self, trouble: Trouble, url: &str, entry: &Entry) {
        let Evidence { live, now, .. } = self.evidence;
        let facts = &entry.facts;
        let segment = if trouble.is_of_whole_site() {
            None
        } else {
            Some(entry.segment)
        };
        let members = self.members.entry((trouble, segment)).or_default();
        let mut since = facts.like_this_since.map(Stamp::time);
        match trouble {
            Trouble::Dropped(cause) => {
                let at = since.unwrap_or(*now);
                members.add_drop(url, entry, at, *now);
                let drops = &mut self.counts[usize::from(entry.segment)].drops;
                let sample = self.samples[usize::from(entry.segment)];
                if sample.is_some_and(|sample| sample.pages.contains(&entry.id)) {
                    members.drawn += 1;
                    *drops.in_sample.entry(cause).or_default() += 1;
                } else if *now - at < LATELY {
                    drops.recent.push(RecentDrop {
                        at,
                        cause,
                        is_confirmed: !facts.awaits_confirmation,
                    });
                }
            }
            Trouble::LiveChange(Cause::RobotsTxt) => {
                since = live.robots_change.as_ref().map(|change| change.since);
                members.acted_on += u64::from(matches!(
                    facts.cause,
                    Cause::RobotsTxt | Cause::IndexedBlockedByRobots
                ));
            }
            Trouble::LiveChange(cause) => {
                let page = live.pages.get(&entry.id);
                since = page.map(|page| page.at);
                members.drawn += u32::from(page.is_some_and(|page| page.is_drawn));
                let has_dropped_since = facts.cause.is_out() && facts.changed_at() >= since;
                members.acted_on += u64::from(facts.cause == cause || has_dropped_since);
            }
            Trouble::NotIndexed(_) => {
                let is_new = facts.arrival.is_some() || self.evidence.has_a_migration;
                if is_new && may_be_waiting(facts, *now) {
                    members.waiting.add_page(entry.clicks_at_stake());
                }
            }
            Trouble::RobotsFailing => {
                since = live.failing_robots.values().map(|file| file.since).min();
                members.acted_on += u64::from(facts.cause.is_out() && facts.changed_at() >= since);
            }
            _ => {}
        }
        members.add(url, entry, since, *now);
    }

    pub fn add_listed(&mut self, url: &str, entry: &Entry, standings: &[ListStanding]) {
        // A site in the middle of a migration earns most of its clicks on these.
        if entry.facts.monitoring == Monitoring::Watchlist {
            self.clicks += u64::from(entry.clicks_at_stake());
        }
        for standing in standings {
            let count = self.lists.entry(standing.list).or_default();
            count.pages += 1;
            count.sound_live += u64::from(standing.is_sound_live == Some(true));
            if let Some(miss) = standing.miss {
                let members = count.misses.entry(miss).or_default();
                members.add(url, entry, None, self.evidence.now);
            }
        }
    }

    pub fn add_unlisted(&mut self, page: &Unlisted) {
        let members = self.members.entry((Trouble::Unlisted, None)).or_default();
        members.all.add_page(page.traffic.clicks);
        members.costliest.add(&page.url, page.traffic.clicks);
        if !page.has_left_the_sitemaps {
            members.never_listed.add_page(page.traffic.clicks);
        }
    }
}
