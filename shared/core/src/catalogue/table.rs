//! A site's rows in memory, each with its segment and its traffic.

use std::collections::HashMap;
use std::collections::hash_map::Entry as Slot;

use super::row::Row;
use crate::cause::Cause;
use crate::record::{Facts, ListStanding};
use crate::segment::{SegmentIndex, Segments};
use crate::traffic::{PageCounts, PageTraffic};
use crate::url::UrlId;

/// What Search Analytics says of a site.
#[derive(Clone, Debug, Default)]
pub struct SiteTraffic {
    /// By page id. `None` while the site has no traffic data, which is not the same as no clicks.
    pub pages: Option<HashMap<UrlId, PageTraffic>>,
    /// The addresses of those pages that had no record when it was read.
    pub unknown_addresses: Vec<String>,
}

impl SiteTraffic {
    pub fn of_page(&self, page: UrlId) -> PageCounts {
        self.with_dates(page).counts()
    }

    pub fn with_dates(&self, page: UrlId) -> PageTraffic {
        let traffic = self.pages.as_ref().and_then(|pages| pages.get(&page));
        traffic.copied().unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub id: UrlId,
    pub facts: Facts,
    pub traffic: PageCounts,
    pub segment: SegmentIndex,
    /// A place in [`Catalogue::files`].
    pub(super) file: u32,
    version: u32,
}

impl Entry {
    /// For a row that goes by in a stream, and is in no catalogue.
    pub fn passing(row: &Row, segments: &Segments, traffic: &SiteTraffic) -> Entry {
        let id = row.id();
        Entry {
            id,
            facts: row.facts,
            traffic: traffic.of_page(id.page(&row.url)),
            segment: segments.index_of(&row.url, row.sitemap.as_deref()),
            file: 0,
            version: row.version,
        }
    }

    /// By its last verdict or, until it has one, by its impressions.
    pub fn is_thought_indexed(&self) -> bool {
        self.facts.cause.is_indexed()
            || (self.facts.cause == Cause::Unchecked && self.traffic.impressions > 0)
    }

    /// What it earned before it dropped or, if it has not, what it earns now.
    pub fn clicks_at_stake(&self) -> u32 {
        self.facts.clicks_before_drop.unwrap_or(self.traffic.clicks)
    }
}

pub struct Catalogue {
    pub(super) entries: Vec<Entry>,
    /// Every entry's address with a line break after it, so that one search covers them all.
    pub(super) addresses: String,
    /// Where each entry's address starts, and where the next one would.
    pub(super) starts: Vec<usize>,
    /// The ids of sitemap files. The first is `None`, for URLs that no file lists.
    pub(super) files: Vec<Option<String>>,
    pub(super) traffic: SiteTraffic,
    /// By place. Most URLs are on no list.
    pub(super) lists: HashMap<u32, Box<[ListStanding]>>,
    places: HashMap<UrlId, u32>,

    places_of_files: HashMap<String, u32>,
    segments: Segments,
}

impl Catalogue {
    pub fn new(segments: Segments, traffic: SiteTraffic) -> Catalogue {
        Catalogue {
            entries: Vec::new(),
            addresses: String::new(),
            starts: vec![0],
            files: vec![None],
            traffic,
            lists: HashMap::new(),
            places: HashMap::new(),

            places_of_files: HashMap::new(),
            segments,
        }
    }

    pub fn segments(&self) -> &Segments {
        &self.segments
    }

    pub fn has_traffic(&self) -> bool {
        self.traffic.pages.is_some()
    }

    /// Rows may come in any order, and more than once: the latest version of each is kept.
    pub fn apply(&mut self, row: &Row) {
        let file = self.place_of_file(row.sitemap.as_deref());
        let entry = Entry {
            file,
            ..Entry::passing(row, &self.segments, &self.traffic)
        };
        let id = entry.id;
        let next_place = self.entries.len() as u32;
        let place = match self.places.entry(id) {
            Slot::Occupied(place) => {
                let known = &mut self.entries[*place.get() as usize];
                if known.version >= entry.version {
                    return;
                }
                *known = entry;
                self.lists.remove(place.get());
                *place.get()
            }
            Slot::Vacant(place) => {
                self.entries.push(entry);
                self.addresses.push_str(&row.url);
                self.addresses.push('\n');
                self.starts.push(self.addresses.len());
                *place.insert(next_place)
            }
        };
        if !row.lists.is_empty() {
            self.lists.insert(place, row.lists.as_slice().into());
        }
    }

    fn place_of_file(&mut self, sitemap: Option<&str>) -> u32 {
        let Some(id) = sitemap else {
            return 0;
        };
        if let Some(place) = self.find_file(id) {
            return place;
        }
        let place = self.files.len() as u32;
        self.files.push(Some(id.to_owned()));
        self.places_of_files.insert(id.to_owned(), place);
        place
    }

    pub(super) fn find_file(&self, id: &str) -> Option<u32> {
        self.places_of_files.get(id).copied()
    }

    pub fn set_segments(&mut self, segments: Segments) {
        self.segments = segments;
        for place in 0..self.entries.len() {
            let sitemap = self.files[self.entries[place].file as usize].as_deref();
            self.entries[place].segment = self.segments.index_of(self.address(place), sitemap);
        }
    }

    pub fn set_traffic(&mut self, traffic: SiteTraffic) {
        self.traffic = traffic;
        for place in 0..self.entries.len() {
            let page = self.entries[place].id.page(self.address(place));
            self.entries[place].traffic = self.traffic.of_page(page);
        }
    }

    pub(super) fn address(&self, place: usize) -> &str {
        &self.addresses[self.starts[place]..self.starts[place + 1] - 1]
    }

    /// Each URL that is on any list, in no useful order.
    pub fn listed(&self) -> impl Iterator<Item = (&str, &Entry, &[ListStanding])> {
        self.lists.iter().map(|(place, standings)| {
            let place = *place as usize;
            (self.address(place), &self.entries[place], &**standings)
        })
    }

    /// Whether or not they are watched.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn traffic(&self) -> &SiteTraffic {
        &self.traffic
    }

    pub(super) fn place_of(&self, id: UrlId) -> Option<usize> {
        self.places.get(&id).map(|place| *place as usize)
    }
}
