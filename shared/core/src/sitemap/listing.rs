//! What one file listed when last read, and how a new reading differs from it.

use chrono::DateTime;

use crate::time::Time;
use crate::url::UrlId;

/// A file this long, over half of whose dates move at once, was stamped by its build.
const STAMP_MIN_ENTRIES: usize = 100;
const NO_DATE: i64 = i64::MIN;

/// Ids in order, each with its `lastmod`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Listing(Vec<(UrlId, Option<Time>)>);

#[derive(Debug, Default, PartialEq)]
pub struct Difference {
    pub joined: Vec<UrlId>,
    pub moved: Vec<UrlId>,
    pub left: Vec<UrlId>,
}

pub fn is_stamped(moved: usize, entries: usize) -> bool {
    entries >= STAMP_MIN_ENTRIES && moved * 2 > entries
}

impl Listing {
    /// The first entry of any id wins.
    pub fn new(mut entries: Vec<(UrlId, Option<Time>)>) -> Self {
        entries.sort_by_key(|entry| entry.0);
        entries.dedup_by_key(|entry| entry.0);
        Self(entries)
    }

    pub fn ids(&self) -> Vec<UrlId> {
        self.0.iter().map(|entry| entry.0).collect()
    }

    fn get(&self, id: UrlId) -> Option<Option<Time>> {
        self.0.binary_search_by_key(&id, |entry| entry.0).ok().map(|index| self.0[index].1)
    }

    pub fn since(&self, before: &Listing) -> Difference {
        let mut difference = Difference::default();
        for &(id, lastmod) in &self.0 {
            match before.get(id) {
                None => difference.joined.push(id),
                Some(old) if lastmod.is_some() && lastmod != old => difference.moved.push(id),
                Some(_) => {}
            }
        }
        difference.left = before.0.iter().map(|entry| entry.0).filter(|&id| self.get(id).is_none()).collect();
        difference
    }

    /// For a file read only in part: what it listed before is taken to be there still.
    pub fn keeping(mut self, before: &Listing) -> Self {
        self.0.extend_from_slice(&before.0);
        Self::new(self.0)
    }

    /// Dates are stored apart from ids: they pack well, and change far more often.
    pub fn encode_dates(&self) -> Vec<u8> {
        self.0.iter().flat_map(|entry| entry.1.map_or(NO_DATE, |time| time.timestamp()).to_be_bytes()).collect()
    }

    pub fn decode(ids: Vec<UrlId>, dates: &[u8]) -> Self {
        let dates = dates.as_chunks().0.iter().map(|bytes| DateTime::from_timestamp(i64::from_be_bytes(*bytes), 0));
        Self(ids.into_iter().zip(dates).collect())
    }
}
