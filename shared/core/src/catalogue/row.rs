//! One record as the catalogue stores it. Rows are packed by position, so any change to their shape,
//! or to an enum in them, needs a new layout number in the store.

use serde::{Deserialize, Serialize};

use crate::record::{Facts, ListStanding, ListTurn, Rank, Stamp, UrlRecord};
use crate::time::{day_number, quota_day};
use crate::url::UrlId;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub url: String,
    /// How often the record has been written. Of two rows for one URL, the higher is right.
    pub version: u32,
    pub sitemap: Option<String>,
    pub facts: Facts,
    /// `None` if it is not inspected any more.
    pub schedule: Option<Schedule>,
    /// The latest date in the record, by which a clock that has gone back is noticed.
    pub latest_date: Stamp,
    pub lists: Vec<ListStanding>,
}

/// What only the plan needs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schedule {
    /// A day number.
    pub due_on: i32,
    pub interval_days: u8,
    pub rank: Rank,
    pub is_urgent: bool,
    pub is_fresh_loss: bool,
    pub freshness: i64,
    pub sitemap_weight: u8,
    pub list_turn: Option<ListTurn>,
}

impl Row {
    pub fn of(record: &UrlRecord, version: u32) -> Row {
        let schedule = record.due_at().map(|due| Schedule {
            due_on: day_number(quota_day(due)),
            interval_days: record.interval_days() as u8,
            rank: record.rank(),
            is_urgent: record.urgent_key().is_some(),
            is_fresh_loss: record.is_fresh_loss(),
            freshness: record.freshness(),
            sitemap_weight: record.sitemap_weight(),
            list_turn: record.list_turn(),
        });
        Row {
            url: record.url.clone(),
            version,
            sitemap: record.sitemap.clone(),
            facts: Facts::of(record),
            schedule,
            latest_date: Stamp::of(record.latest_date()),
            lists: record
                .lists
                .iter()
                .map(|membership| ListStanding::of(record, membership))
                .collect(),
        }
    }

    /// Whether a breakdown, a finding or a list's progress would have the two in different places.
    pub fn is_grouped_apart_from(&self, other: &Row) -> bool {
        self.sitemap != other.sitemap
            || self.facts.is_grouped_apart_from(&other.facts)
            || self
                .lists
                .iter()
                .map(ListStanding::result)
                .ne(other.lists.iter().map(ListStanding::result))
    }

    /// It is not stored: 16 random bytes would take more room than the packed address.
    pub fn id(&self) -> UrlId {
        UrlId::of(&self.url)
    }
}
