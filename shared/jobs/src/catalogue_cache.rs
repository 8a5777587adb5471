//! The catalogues that a process holds in memory between requests.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use indexwatch_core::catalogue::{Catalogue, Dimension, Group, Row, Unlisted};
use indexwatch_core::finding::Findings;
use indexwatch_core::finding::{Census, Evidence, Measure};
use indexwatch_core::segment::{AutomaticSegments, NamedSegment};
use indexwatch_store::catalogue::RowPages;
use indexwatch_store::items::{CatalogueHeader, TrafficHeader};

/// What fits the API function's memory. The site that is being asked about is held whatever its size.
const MAX_URLS: u64 = 1_100_000;
const MAX_SITES: usize = 100;

/// Empty until the first reader has made a start.
pub type Slot = Arc<tokio::sync::Mutex<Option<Loaded>>>;

struct Held {
    uid: String,
    urls: u64,
    slot: Slot,
}

/// The most recently used is last.
#[derive(Default)]
pub struct CatalogueCache(Mutex<Vec<Held>>);

impl CatalogueCache {
    /// Makes room for a site of so many URLs, by letting go of those that were used longest ago.
    pub(crate) fn slot(&self, uid: &str, urls: u64) -> Slot {
        let mut held = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = held.extract_if(.., |other| other.uid == uid).next();
        let slot = known.map(|known| known.slot).unwrap_or_default();
        while !held.is_empty()
            && (held.len() >= MAX_SITES
                || held.iter().map(|other| other.urls).sum::<u64>() + urls > MAX_URLS)
        {
            held.remove(0);
        }
        held.push(Held {
            uid: uid.to_owned(),
            urls,
            slot: slot.clone(),
        });
        slot
    }
}

/// What a site's segments are made from.
#[derive(PartialEq)]
pub(crate) struct SegmentSources {
    pub site_url: String,
    pub named: Vec<NamedSegment>,
    pub automatic: AutomaticSegments,
}

/// One site's catalogue, with how far it has been read.
pub struct Loaded {
    pub catalogue: Catalogue,
    pub(crate) header: Option<CatalogueHeader>,
    pub(crate) segment_sources: SegmentSources,
    pub(crate) traffic_header: TrafficHeader,
    pub(crate) pages: RowPages,
    /// The keys of the log's entries that have been applied.
    pub(crate) applied: HashSet<String>,
    /// How many of all the entries ever logged are known to be in here. `None` until the whole log is read.
    pub(crate) accounted_for: Option<u64>,
    pub(crate) answers: Answers,
}

/// What every view of a site's overview asks. It is kept until something changes, so that the
/// overview takes no longer on a large site than on a small one.
#[derive(Default)]
pub(crate) struct Answers {
    cells: OnceLock<Vec<Group>>,
    unlisted: OnceLock<Vec<Unlisted>>,
    /// With what they went by.
    findings: Mutex<Option<(Evidence, Vec<Measure>)>>,
}

impl Loaded {
    pub(crate) fn apply(&mut self, rows: &[Row]) {
        self.answers = Answers::default();
        for row in rows {
            self.catalogue.apply(row);
        }
    }

    /// The active URLs by segment, cause and status.
    pub fn cells(&self) -> &[Group] {
        let by = [Dimension::Segment, Dimension::Cause, Dimension::Status];
        self.answers
            .cells
            .get_or_init(|| self.catalogue.active().breakdown(&by))
    }

    pub fn findings(&self, evidence: Evidence) -> Vec<Measure> {
        let mut kept = self
            .answers
            .findings
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        kept.take_if(|(before, _)| *before != evidence);
        let (_, measures) = kept.get_or_insert_with(|| {
            let mut census = Census::new(self.catalogue.segments(), &evidence);
            for (url, entry) in self.catalogue.active().iter() {
                census.add(url, entry);
            }
            for (url, entry, standings) in self.catalogue.listed() {
                census.add_listed(url, entry, standings);
            }
            for page in self.unlisted() {
                census.add_unlisted(page);
            }
            let measures = Findings::of(census).measures;
            (evidence, measures)
        });
        measures.clone()
    }

    pub fn unlisted(&self) -> &[Unlisted] {
        self.answers
            .unlisted
            .get_or_init(|| self.catalogue.unlisted())
    }
}
