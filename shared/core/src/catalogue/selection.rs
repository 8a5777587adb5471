//! The entries that a filter picks.

use super::filter::{Filter, InvalidFilter, OnList};
use super::table::{Catalogue, Entry};
use crate::segment::{SegmentIndex, Segments};
use crate::text::clip;
use crate::time::{Day, day_number};
use crate::trouble::Trouble;

pub struct Selection<'a> {
    pub(super) catalogue: &'a Catalogue,
    pub(super) places: Vec<u32>,
}

impl Segments {
    /// Like [`Segments::find`], for a name that a person gave.
    pub fn named(&self, name: &str) -> Result<SegmentIndex, InvalidFilter> {
        self.find(name).ok_or_else(|| {
            let known: Vec<String> = self
                .list()
                .iter()
                .map(|segment| format!("\"{}\"", segment.name))
                .collect();
            InvalidFilter::Segment {
                name: clip(name, 80),
                known: known.join(", "),
            }
        })
    }
}

impl Catalogue {
    pub fn select(&self, filter: &Filter, today: Day) -> Result<Selection<'_>, InvalidFilter> {
        let today = day_number(today);
        let segment = filter
            .segment
            .as_deref()
            .map(|name| self.segments().named(name))
            .transpose()?;
        let file = filter.sitemap.as_deref().map(|id| self.find_file(id));
        let segments = self.segments().list().iter();
        let covers = |name| filter.finding.as_ref().is_some_and(|id| id.covers(name));
        let segments_of_finding: Vec<bool> =
            segments.map(|segment| covers(&segment.name)).collect();
        let is_in_finding = |place: u32, entry: &Entry, wanted: Trouble| {
            segments_of_finding[usize::from(entry.segment)]
                && Trouble::of_page(
                    self.address(place as usize),
                    entry.id,
                    &entry.facts,
                    &filter.live,
                )
                .any(|trouble| trouble == wanted)
        };
        let is_on_list = |place: &u32, wanted: &OnList| {
            self.lists
                .get(place)
                .is_some_and(|standings| standings.iter().any(|it| wanted.admits(it)))
        };
        let is_wanted = |place: &u32| {
            let entry = &self.entries[*place as usize];
            segment.is_none_or(|segment| entry.segment == segment)
                && file.is_none_or(|file| file == Some(entry.file))
                && filter.admits(&entry.facts, today)
                && filter
                    .on_lists
                    .iter()
                    .all(|wanted| is_on_list(place, wanted))
                && filter
                    .finding
                    .as_ref()
                    .is_none_or(|id| is_in_finding(*place, entry, id.trouble))
                && filter
                    .folder
                    .as_ref()
                    .is_none_or(|folder| folder.holds(self.address(*place as usize)))
        };
        let places = match &filter.search {
            Some(text) => self.search(text)?.into_iter().filter(is_wanted).collect(),
            None => (0..self.entries.len() as u32).filter(is_wanted).collect(),
        };
        Ok(Selection {
            catalogue: self,
            places,
        })
    }

    /// The URLs that count in a site's totals.
    pub fn active(&self) -> Selection<'_> {
        let is_active = |place: &u32| self.entries[*place as usize].facts.is_active();
        Selection {
            catalogue: self,
            places: (0..self.entries.len() as u32).filter(is_active).collect(),
        }
    }
}

impl<'a> Selection<'a> {
    pub fn total(&self) -> u64 {
        self.places.len() as u64
    }

    /// Each entry with its address, in no useful order.
    pub fn iter(&self) -> impl Iterator<Item = (&'a str, &'a Entry)> {
        let catalogue = self.catalogue;
        self.places.iter().map(move |place| {
            (
                catalogue.address(*place as usize),
                &catalogue.entries[*place as usize],
            )
        })
    }
}
