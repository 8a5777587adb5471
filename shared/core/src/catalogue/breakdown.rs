//! Counts a selection by segment, cause, status or sitemap.

use std::cmp::Reverse;

use serde::Deserialize;
use strum::{Display, VariantArray};

use super::selection::Selection;
use super::table::{Catalogue, Entry};
use crate::cause::Cause;
use crate::segment::SegmentIndex;
use crate::status::Status;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Display, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Dimension {
    Segment,
    Cause,
    Status,
    Sitemap,
}

impl Dimension {
    fn size(self, catalogue: &Catalogue) -> usize {
        match self {
            Dimension::Segment => catalogue.segments().list().len(),
            Dimension::Cause => Cause::VARIANTS.len(),
            Dimension::Status => Status::VARIANTS.len(),
            Dimension::Sitemap => catalogue.files.len(),
        }
    }

    fn place_of(self, entry: &Entry) -> usize {
        match self {
            Dimension::Segment => entry.segment.into(),
            Dimension::Cause => entry.facts.cause as usize,
            Dimension::Status => entry.facts.status as usize,
            Dimension::Sitemap => entry.file as usize,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sums {
    pub urls: u64,
    pub clicks: u64,
    pub impressions: u64,
    pub clicks_at_stake: u64,
}

impl Sums {
    pub fn of(entry: &Entry) -> Sums {
        Sums {
            urls: 1,
            clicks: entry.traffic.clicks.into(),
            impressions: entry.traffic.impressions.into(),
            clicks_at_stake: entry.clicks_at_stake().into(),
        }
    }
}

impl std::ops::AddAssign for Sums {
    fn add_assign(&mut self, other: Sums) {
        self.urls += other.urls;
        self.clicks += other.clicks;
        self.impressions += other.impressions;
        self.clicks_at_stake += other.clicks_at_stake;
    }
}

/// The URLs that agree in the dimensions asked for. The other keys are those of any one of them.
#[derive(Clone, Debug, PartialEq)]
pub struct Group {
    pub segment: SegmentIndex,
    pub cause: Cause,
    pub status: Status,
    pub sitemap: Option<String>,
    pub sums: Sums,
}

impl Selection<'_> {
    /// Largest first. Every combination gets a slot, so `by` must not repeat a dimension.
    pub fn breakdown(&self, by: &[Dimension]) -> Vec<Group> {
        let catalogue = self.catalogue;
        let sizes: Vec<usize> = by
            .iter()
            .map(|dimension| dimension.size(catalogue))
            .collect();
        let mut slots: Vec<Option<(&Entry, Sums)>> = vec![None; sizes.iter().product()];
        for place in &self.places {
            let entry = &catalogue.entries[*place as usize];
            let mut slot = 0;
            for (dimension, size) in by.iter().zip(&sizes) {
                slot = slot * size + dimension.place_of(entry);
            }
            let (_, sums) = slots[slot].get_or_insert((entry, Sums::default()));
            *sums += Sums::of(entry);
        }
        let group = |(entry, sums): (&Entry, Sums)| Group {
            segment: entry.segment,
            cause: entry.facts.cause,
            status: entry.facts.status,
            sitemap: catalogue.files[entry.file as usize].clone(),
            sums,
        };
        let mut groups: Vec<Group> = slots.into_iter().flatten().map(group).collect();
        // Files have their places by chance, and every process must give the same order.
        if by.contains(&Dimension::Sitemap) {
            groups.sort_by(|one, other| one.sitemap.cmp(&other.sitemap));
        }
        groups.sort_by_key(|group| Reverse(group.sums.urls));
        groups
    }
}
