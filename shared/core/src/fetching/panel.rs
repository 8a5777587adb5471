//! The panel: the few pages of each segment that live checks fetch, and how each was last seen.
//!
//! A change can be told only of a page that has been seen before, so the same pages are drawn from
//! one day to the next.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use crate::catalogue::Entry;
use crate::cause::Cause;
use crate::live::LiveChanges;
use crate::url::{UrlId, origin};

const BUSIEST: usize = 2;
const DRAWN: usize = 40;
/// A site with no more pages than these has them all fetched in each round.
const SMALL_SITE: usize = 20;
const LONGEST_ADDRESS: usize = 2048;
pub const MAX_ORIGINS: usize = 20;
const LOT_SALT: i32 = 0;

/// A page that Google already knows to be blocked, gone or moved has nothing left to lose.
pub fn is_worth_fetching(cause: Cause) -> bool {
    cause.is_indexed()
        || matches!(
            cause,
            Cause::Unchecked
                | Cause::CrawledNotIndexed
                | Cause::DiscoveredNotIndexed
                | Cause::UnknownToGoogle
        )
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Baseline {
    #[default]
    Unseen,
    Sound,
    /// It had a fault when we first saw it, which is no change.
    Faulty,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PanelPage {
    pub url: String,
    pub baseline: Baseline,
    pub is_indexed: bool,
    /// It is here by lot, and so can speak for the rest of its segment.
    pub is_drawn: bool,
}

impl PanelPage {
    pub fn id(&self) -> UrlId {
        UrlId::of(&self.url)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub segment: usize,
    pub page: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Panel {
    /// Each segment's busiest pages, and then those that were drawn.
    pub segments: Vec<Vec<PanelPage>>,
}

impl Panel {
    pub fn page(&self, place: Place) -> &PanelPage {
        &self.segments[place.segment][place.page]
    }

    pub fn places_in(&self, segment: usize) -> impl Iterator<Item = Place> + use<> {
        (0..self.segments[segment].len()).map(move |page| Place { segment, page })
    }

    pub fn places(&self) -> Vec<Place> {
        (0..self.segments.len())
            .flat_map(|segment| self.places_in(segment))
            .collect()
    }

    /// The pages of one round, at most `limit`. Each segment gets one before any gets a second.
    pub fn routine(&self, round: usize, limit: usize, changes: &LiveChanges) -> Vec<Place> {
        let all = self.places();
        if all.len() <= limit.min(SMALL_SITE) {
            return all;
        }
        let count = self.segments.len();
        // If the limit does not reach every segment, the next round goes on where this one ends.
        let first = if count > limit {
            round.wrapping_mul(limit)
        } else {
            round
        };
        let mut places = Vec::new();
        for turn in 0..count {
            let segment = first.wrapping_add(turn) % count;
            let pages = self.turn_of(segment, round, changes);
            places.extend(
                pages
                    .into_iter()
                    .enumerate()
                    .map(|(rank, page)| (rank, Place { segment, page })),
            );
        }
        places.sort_by_key(|(rank, _)| *rank);
        places
            .into_iter()
            .take(limit)
            .map(|(_, place)| place)
            .collect()
    }

    fn turn_of(&self, segment: usize, round: usize, changes: &LiveChanges) -> Vec<usize> {
        let pages = &self.segments[segment];
        let changed: Vec<usize> = (0..pages.len())
            .filter(|page| changes.pages.contains_key(&pages[*page].id()))
            .collect();
        let others = pages.len().saturating_sub(BUSIEST);
        let in_rotation =
            |offset: usize| Some(BUSIEST + round.wrapping_add(offset).checked_rem(others)?);
        let wanted = [
            Some(0),
            // So that a mend is seen.
            round.checked_rem(changed.len()).map(|place| changed[place]),
            in_rotation(0),
            Some(1),
            in_rotation(others / 2),
        ];
        let mut turn = Vec::new();
        for page in wanted.into_iter().flatten() {
            if page < pages.len() && !turn.contains(&page) {
                turn.push(page);
            }
        }
        turn
    }
}

/// The first few of some pages, by a key.
#[derive(Default)]
struct Foremost(Vec<(i64, PanelPage)>);

impl Foremost {
    fn add(&mut self, key: i64, limit: usize, url: &str, entry: &Entry) {
        let place = self
            .0
            .partition_point(|(other, page)| (*other, page.url.as_str()) < (key, url));
        if place < limit {
            let page = PanelPage {
                url: url.to_owned(),
                baseline: Baseline::Unseen,
                is_indexed: entry.facts.cause.is_indexed(),
                is_drawn: false,
            };
            self.0.insert(place, (key, page));
            self.0.truncate(limit);
        }
    }
}

#[derive(Default)]
struct SegmentDraw {
    busiest: Foremost,
    drawn: Foremost,
    changed: Foremost,
}

/// Chooses the panel as a site's pages go by.
pub struct PanelDraw<'a> {
    changes: &'a LiveChanges,
    segments: BTreeMap<u16, SegmentDraw>,
    origins: HashMap<String, u64>,
}

impl<'a> PanelDraw<'a> {
    pub fn new(changes: &'a LiveChanges) -> Self {
        Self {
            changes,
            segments: BTreeMap::new(),
            origins: HashMap::new(),
        }
    }

    pub fn add(&mut self, url: &str, entry: &Entry) {
        if !entry.facts.is_active() {
            return;
        }
        match self.origins.get_mut(origin(url)) {
            Some(pages) => *pages += 1,
            None => drop(self.origins.insert(origin(url).to_owned(), 1)),
        }
        let is_changed = self.changes.pages.contains_key(&entry.id);
        if url.len() > LONGEST_ADDRESS || !(is_changed || is_worth_fetching(entry.facts.cause)) {
            return;
        }
        let draw = self.segments.entry(entry.segment).or_default();
        let busyness =
            2 * i64::from(entry.clicks_at_stake()) + i64::from(entry.facts.cause.is_indexed());
        draw.busiest.add(-busyness, BUSIEST, url, entry);
        draw.drawn
            .add((entry.id.lot(LOT_SALT) * 1e15) as i64, DRAWN, url, entry);
        if is_changed {
            draw.changed.add(0, usize::MAX, url, entry);
        }
    }

    /// The origins that have the most pages.
    pub fn origins(&self) -> Vec<String> {
        let mut origins = Vec::from_iter(&self.origins);
        origins.sort_by_key(|(origin, pages)| (std::cmp::Reverse(**pages), *origin));
        origins
            .into_iter()
            .take(MAX_ORIGINS)
            .map(|(origin, _)| origin.clone())
            .collect()
    }

    /// Pages that were in the last panel keep their baseline.
    pub fn finish(self, last: &Panel) -> Panel {
        let baselines: HashMap<&str, Baseline> = last
            .segments
            .iter()
            .flatten()
            .map(|page| (page.url.as_str(), page.baseline))
            .collect();
        let mut panel = Panel::default();
        for draw in self.segments.into_values() {
            let mut pages: Vec<PanelPage> = Vec::new();
            for (_, page) in draw
                .busiest
                .0
                .iter()
                .chain(&draw.drawn.0)
                .chain(&draw.changed.0)
            {
                if pages.iter().all(|known| known.url != page.url) {
                    pages.push(PanelPage {
                        baseline: baselines
                            .get(page.url.as_str())
                            .copied()
                            .unwrap_or_default(),
                        is_drawn: draw.drawn.0.iter().any(|(_, drawn)| drawn.url == page.url),
                        ..page.clone()
                    });
                }
            }
            panel.segments.push(pages);
        }
        panel
    }
}
