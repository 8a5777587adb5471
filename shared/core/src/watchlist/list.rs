//! A list's own facts, and its progress from day to day. These are stored shapes.

use serde::{Deserialize, Serialize};

use super::membership::Membership;
use super::names::{Expectation, Fix, ListId};
use crate::is_default;
use crate::time::{Day, Time, add_days};

pub const MAX_ITEMS: u64 = 200_000;
pub const MAX_LISTS: usize = 100;
const DAYS_KEPT: usize = 180;
/// The pace is taken over this many days, since it slows as the quiet pages are left.
const PACE_DAYS: i64 = 7;
const FARTHEST_FORECAST_DAYS: i64 = 365;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub url: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub target: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Watchlist {
    pub name: String,
    pub id: ListId,
    pub expect: Expectation,
    pub since: Time,
    pub created_at: Time,
    #[serde(default, skip_serializing_if = "is_default")]
    pub fix: Option<Fix>,
    /// The list of the same name whose place it took.
    #[serde(default, skip_serializing_if = "is_default")]
    pub replaces: Option<ListId>,
    /// Its items need no target.
    #[serde(default, skip_serializing_if = "is_default")]
    pub any_target: bool,
    /// Items: announced and yet to come; received; of those, not yet in their records; and turned away by `max_urls`.
    pub to_follow: u64,
    pub received: u64,
    pub queued: u64,
    pub left_out: u64,
    /// When it first became complete, which is when that was told.
    #[serde(default, skip_serializing_if = "is_default")]
    pub completed_at: Option<Time>,
    /// Oldest first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub days: Vec<ListDay>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListDay {
    pub day: Day,
    pub total: u64,
    pub met: u64,
    /// By Google's verdict or by the live site. None of these counts as met.
    pub wrong: u64,
    /// In 28 days.
    pub clicks: u64,
    pub target_clicks: u64,
}

impl Watchlist {
    pub fn membership(&self, target: Option<String>, now: Time) -> Membership {
        Membership {
            list: self.id,
            expect: self.expect,
            since: self.since,
            joined_at: now,
            target,
            fix: self.fix,
            fetch: None,
        }
    }

    pub fn has_all_its_items(&self) -> bool {
        self.to_follow + self.queued + self.left_out == 0
    }

    /// Only a day's last count lasts. A later day is from a clock that ran ahead.
    pub fn note_day(&mut self, today: ListDay) {
        self.days.retain(|day| day.day < today.day);
        self.days.push(today);
        let surplus = self.days.len().saturating_sub(DAYS_KEPT);
        self.days.drain(..surplus);
    }

    /// When the pages that only wait for Google will all be met, at the last week's pace.
    pub fn likely_end(&self, today: ListDay) -> Option<Day> {
        let waiting = today.total - today.met - today.wrong;
        // Pages that were added later would pass for progress.
        let start = self.days.iter().find(|day| {
            day.total == today.total && (1..=PACE_DAYS).contains(&(today.day - day.day).num_days())
        })?;
        let gained = today.met.saturating_sub(start.met);
        if waiting == 0 || gained == 0 {
            return None;
        }
        let days = (waiting * (today.day - start.day).num_days() as u64).div_ceil(gained) as i64;
        if days > FARTHEST_FORECAST_DAYS {
            return None;
        }
        Some(add_days(today.day, days))
    }
}
