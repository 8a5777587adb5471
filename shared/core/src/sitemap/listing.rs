//! What one file listed when last read, and how a new reading differs from it.

use chrono::DateTime;

use crate::time::Time;
use crate::url::UrlId;
use crate::url::identity::{has_tracking, standard_spelling, without_tracking};

const NO_DATE: i64 = i64::MIN;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Row {
    pub page: UrlId,
    pub lastmod: Option<Time>,
    /// Tells spellings of the page apart; 0 for the standard one.
    spelling: u32,
}

impl Row {
    pub fn new(page: UrlId, address: &str, lastmod: Option<Time>) -> Self {
        if standard_spelling(address) == address {
            return Self {
                page,
                lastmod,
                spelling: 0,
            };
        }
        // The values of tracking parameters may change on every fetch, and are not worth a write.
        let [a, b, c, d, ..] = UrlId::of(&format!(
            "{} {}",
            without_tracking(address),
            has_tracking(address)
        ))
        .0;
        Self {
            page,
            lastmod,
            spelling: u32::from_be_bytes([a, b, c, d]),
        }
    }
}

/// Rows in the order of their pages' ids.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Listing(Vec<Row>);

#[derive(Debug, Default, PartialEq)]
pub struct Difference {
    pub joined: Vec<UrlId>,
    pub redated: Vec<UrlId>,
    pub respelt: Vec<UrlId>,
    pub left: Vec<UrlId>,
    /// How many of the pages that stayed have a date, new or not.
    pub dated: usize,
}

/// A listing as it is stored. The parts are kept apart, since dates pack well and change far more often than ids.
#[derive(Default)]
pub struct Packed {
    pub ids: Vec<u8>,
    pub dates: Vec<u8>,
    /// Empty if all are standard.
    pub spellings: Vec<u8>,
}

impl Listing {
    /// The first row of any page wins.
    pub fn new(mut rows: Vec<Row>) -> Self {
        rows.sort_by_key(|row| row.page);
        rows.dedup_by_key(|row| row.page);
        Self(rows)
    }

    fn get(&self, page: UrlId) -> Option<&Row> {
        self.0
            .binary_search_by_key(&page, |row| row.page)
            .ok()
            .map(|index| &self.0[index])
    }

    fn contains(&self, page: UrlId) -> bool {
        self.get(page).is_some()
    }

    pub fn since(&self, before: &Listing) -> Difference {
        let mut difference = Difference::default();
        for row in &self.0 {
            let Some(old) = before.get(row.page) else {
                difference.joined.push(row.page);
                continue;
            };
            difference.dated += usize::from(row.lastmod.is_some());
            if row.lastmod.is_some() && row.lastmod != old.lastmod {
                difference.redated.push(row.page);
            }
            if row.spelling != old.spelling {
                difference.respelt.push(row.page);
            }
        }
        difference.left = before
            .0
            .iter()
            .map(|row| row.page)
            .filter(|page| !self.contains(*page))
            .collect();
        difference
    }

    /// For a file read only in part: what it listed before is taken to be there still.
    pub fn keeping(mut self, before: &Listing) -> Self {
        self.0.extend_from_slice(&before.0);
        Self::new(self.0)
    }

    /// `pages` must be in order.
    pub fn leave_out(&mut self, pages: &[UrlId]) {
        self.0.retain(|row| pages.binary_search(&row.page).is_err());
    }

    pub fn pack(&self) -> Packed {
        let date = |row: &Row| {
            row.lastmod
                .map_or(NO_DATE, |time| time.timestamp())
                .to_be_bytes()
        };
        let mut packed = Packed {
            ids: self.0.iter().flat_map(|row| row.page.0).collect(),
            dates: self.0.iter().flat_map(date).collect(),
            spellings: Vec::new(),
        };
        if self.0.iter().any(|row| row.spelling != 0) {
            packed.spellings = self
                .0
                .iter()
                .flat_map(|row| row.spelling.to_be_bytes())
                .collect();
        }
        packed
    }

    pub fn unpack(packed: &Packed) -> Self {
        let dates = packed.dates.as_chunks().0;
        let spellings = packed.spellings.as_chunks().0;
        let row = |(index, page): (usize, UrlId)| Row {
            page,
            lastmod: dates
                .get(index)
                .and_then(|bytes| DateTime::from_timestamp(i64::from_be_bytes(*bytes), 0)),
            spelling: spellings
                .get(index)
                .map_or(0, |bytes| u32::from_be_bytes(*bytes)),
        };
        Self(
            UrlId::unpack(&packed.ids)
                .into_iter()
                .enumerate()
                .map(row)
                .collect(),
        )
    }
}
