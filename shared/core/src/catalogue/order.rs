//! Sorts a selection across the whole site, and cuts one page from it.
//!
//! A page is bounded by the entry before or after it, and not by a number, so that URLs which come
//! or go meanwhile make no other appear twice or not at all.

use std::cmp::Ordering;
use std::fmt;

use strum::{Display, EnumString, VariantArray};

use super::selection::Selection;
use super::table::{Catalogue, Entry};
use crate::record::Stamp;
use crate::url::UrlId;

#[derive(Clone, Copy, Debug, PartialEq, Display, EnumString, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum SortKey {
    Clicks,
    ClicksAtStake,
    Impressions,
    Url,
    CheckedAt,
    LastCrawledAt,
    DroppedAt,
    FirstSeenAt,
}

/// Ties go by address, and a list without a key by id.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sort {
    pub key: Option<SortKey>,
    pub descending: bool,
}

impl Sort {
    /// Lower comes first. An entry without a value comes last, either way.
    fn rank(self, entry: &Entry) -> i64 {
        let value = match self.key {
            None | Some(SortKey::Url) => Some(0),
            Some(SortKey::Clicks) => Some(entry.traffic.clicks),
            Some(SortKey::ClicksAtStake) => Some(entry.clicks_at_stake()),
            Some(SortKey::Impressions) => Some(entry.traffic.impressions),
            Some(SortKey::CheckedAt) => entry.facts.checked_at.map(Stamp::seconds),
            Some(SortKey::LastCrawledAt) => entry.facts.crawled_at.map(Stamp::seconds),
            Some(SortKey::DroppedAt) => entry.facts.dropped_at.map(Stamp::seconds),
            Some(SortKey::FirstSeenAt) => Some(entry.facts.first_seen_at.seconds()),
        };
        match value {
            None => i64::MAX,
            Some(value) if self.descending => -i64::from(value),
            Some(value) => i64::from(value),
        }
    }
}

/// The edge of a page that has been shown, and on which side of it the next one lies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bookmark {
    id: UrlId,
    rank: i64,
    backwards: bool,
}

impl fmt::Display for Bookmark {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let side = if self.backwards { "before" } else { "after" };
        write!(formatter, "{}.{}.{side}", self.id, self.rank)
    }
}

impl Bookmark {
    /// An id alone is the place after it in a list that has no sort key.
    pub fn parse(text: &str) -> Option<Bookmark> {
        let mut parts = text.split('.');
        Some(Bookmark {
            id: parts.next()?.parse().ok()?,
            rank: parts.next().unwrap_or("0").parse().ok()?,
            backwards: parts.next() == Some("before"),
        })
    }
}

/// One page of a sorted selection.
#[derive(Debug)]
pub struct Stretch {
    pub entries: Vec<Entry>,
    /// How many of the selection come before it.
    pub skipped: u64,
    pub previous: Option<Bookmark>,
    pub next: Option<Bookmark>,
}

#[derive(Clone, Copy)]
struct Position<'a> {
    rank: i64,
    /// Empty if the list has no key.
    address: &'a str,
    id: &'a UrlId,
    place: u32,
}

impl Sort {
    fn position(self, catalogue: &Catalogue, place: u32) -> Position<'_> {
        let entry = &catalogue.entries[place as usize];
        Position {
            rank: self.rank(entry),
            address: self.address(catalogue, place as usize),
            id: &entry.id,
            place,
        }
    }

    fn address(self, catalogue: &Catalogue, place: usize) -> &str {
        match self.key {
            Some(_) => catalogue.address(place),
            None => "",
        }
    }

    fn compare(self, one: &Position, other: &Position) -> Ordering {
        if self.key.is_none() {
            return one.id.cmp(other.id);
        }
        let by_address = || match self.descending && self.key == Some(SortKey::Url) {
            true => other.address.cmp(one.address),
            false => one.address.cmp(other.address),
        };
        one.rank
            .cmp(&other.rank)
            .then_with(by_address)
            .then_with(|| one.id.cmp(other.id))
    }
}

impl Selection<'_> {
    pub fn page(&self, sort: Sort, from: Option<Bookmark>, limit: usize) -> Stretch {
        let catalogue = self.catalogue;
        let backwards = from.is_some_and(|bookmark| bookmark.backwards);
        let outwards = |one: &Position, other: &Position| match backwards {
            true => sort.compare(other, one),
            false => sort.compare(one, other),
        };
        let edge = from.as_ref().map(|bookmark| Position {
            rank: bookmark.rank,
            address: catalogue
                .place_of(bookmark.id)
                .map_or("", |place| sort.address(catalogue, place)),
            id: &bookmark.id,
            place: 0,
        });
        let positions = self
            .places
            .iter()
            .map(|place| sort.position(catalogue, *place));
        let mut beyond_edge = 0;
        let beyond =
            positions.filter(|position| edge.is_none_or(|edge| outwards(position, &edge).is_gt()));
        let mut page = least(beyond.inspect(|_| beyond_edge += 1), limit, outwards);
        // The first page is always full, however it is reached.
        if backwards && page.len() < limit {
            return self.page(sort, None, limit);
        }
        let mut skipped = self.places.len() - beyond_edge;
        if backwards {
            page.reverse();
            skipped = beyond_edge - page.len();
        }
        let bookmark = |position: &Position, backwards| Bookmark {
            id: *position.id,
            rank: position.rank,
            backwards,
        };
        let mut stretch = Stretch {
            entries: page
                .iter()
                .map(|position| catalogue.entries[position.place as usize])
                .collect(),
            skipped: skipped as u64,
            previous: None,
            next: None,
        };
        if skipped > 0 {
            stretch.previous = page
                .first()
                .or(edge.as_ref())
                .map(|first| bookmark(first, true));
        }
        if skipped + page.len() < self.places.len() {
            stretch.next = page.last().map(|last| bookmark(last, false));
        }
        stretch
    }
}

/// The `limit` least items, in order, without holding or sorting the others.
fn least<T: Copy>(
    items: impl Iterator<Item = T>,
    limit: usize,
    compare: impl Fn(&T, &T) -> Ordering,
) -> Vec<T> {
    let mut kept = Vec::new();
    let mut bar: Option<T> = None;
    for item in items {
        if bar.is_some_and(|bar| compare(&item, &bar).is_gt()) {
            continue;
        }
        kept.push(item);
        if kept.len() > limit.saturating_mul(2) {
            bar = Some(*kept.select_nth_unstable_by(limit, &compare).1);
            kept.truncate(limit);
        }
    }
    kept.sort_unstable_by(&compare);
    kept.truncate(limit);
    kept
}
