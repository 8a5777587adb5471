//! The pages that a person should push with Search Console's "Request indexing" button.

use serde::{Deserialize, Serialize};

use super::followed::{FollowedPage, Requested};
use super::page::Class;
use crate::record::UrlRecord;
use crate::settings::publish::Schedule;
use crate::status::Status;
use crate::time::Day;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RequestItem {
    pub url: String,
    pub reason: String,
    /// Opens the page's result in Search Console, where the button is.
    pub link: String,
    pub requested: Option<Requested>,
}

/// Why a page is on the list, the most pressing first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    CarriedOver,
    New,
    Refreshed,
    Tracked,
    Changed,
}

/// A page that needs a request today. The fields sort the list.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Need {
    rank: Rank,
    since: Day,
    /// A page that is not tracked comes last.
    tracked_tier: u8,
    pub url: String,
    pub reason: String,
}

impl FollowedPage {
    /// Nothing but Google's answer, or the day's limit, keeps it off the list.
    pub fn awaits_request(&self) -> bool {
        self.is_open()
            && self.is_worth_a_request()
            && self.requested.is_none()
            && self.blocking_fault().is_none()
    }

    /// The day whose limit its request counts against. Format 1 charged the day of the request.
    pub fn list_day(&self, schedule: &Schedule) -> Option<Day> {
        let requested = self.requested.as_ref()?;
        Some(requested.list.unwrap_or(schedule.day_of(requested.at)))
    }

    /// `None` also while there is no inspection to go by.
    pub fn need(&self, record: &UrlRecord, today: Day) -> Option<Need> {
        let is_inspected = record.checked_at.is_some() && record.checked_at >= self.changed_at;
        if !self.awaits_request() || !record.is_active() || !is_inspected {
            return None;
        }
        let is_unindexed = record.status() != Status::Indexed;
        let is_outdated = self.changed_at.is_some() && record.crawled_at() < self.changed_at;
        let state = if is_unindexed {
            record.coverage().unwrap_or("not indexed")
        } else {
            "last crawled before the change"
        };
        let (rank, why) = match (self.class, self.tracked) {
            _ if self.since < today => (Rank::CarriedOver, "carried over"),
            (Class::New, _) if is_unindexed => (Rank::New, "new"),
            (Class::Refresh, _) if is_outdated => (Rank::Refreshed, "refreshed"),
            (_, Some(_)) if is_outdated => (Rank::Refreshed, "tracked and changed"),
            (_, Some(..=2)) if is_unindexed => (Rank::Tracked, "tracked"),
            _ => (Rank::Changed, "changed"),
        };
        Some(Need {
            rank,
            since: self.since,
            tracked_tier: self.tracked.unwrap_or(u8::MAX),
            url: self.url.clone(),
            reason: format!("{why}: {state}"),
        })
    }
}
