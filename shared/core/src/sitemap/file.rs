//! One sitemap file's state.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

use super::Kind;
use super::habits::Habits;
use crate::is_default;
use crate::time::Time;
use crate::url::digest;

const GONE_AFTER: TimeDelta = TimeDelta::days(7);
/// A failure has lasted once it has been seen this often, over this long.
const LASTING_FAILURES: u8 = 3;
const LASTING_AFTER: TimeDelta = TimeDelta::hours(24);
const LONGEST_REST_HOURS: i64 = 12;

/// A sitemap that a refresh starts from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub url: String,
    /// Nobody vouched for it today, so it may well not exist.
    pub guess: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub cause: String,
    /// Since when the file has been empty, 404 or 410 without a break.
    pub absent_since: Option<Time>,
    pub empty: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Display, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum FileState {
    Ok,
    /// Always empty, or a guess that never worked.
    Warning,
    Failed,
    Gone,
}

/// Names of the blobs that hold a file's long lists.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Lists {
    pub ids: Option<String>,
    pub dates: Option<String>,
    pub children: Option<String>,
    /// URLs that this file may have stopped listing, until a refresh decides their fate.
    #[serde(rename = "doubts")]
    pub removal_candidates: Option<String>,
    /// Those of the removal candidates that arose in a second reading, which no other reading has followed yet.
    #[serde(rename = "late_doubts", skip_serializing_if = "is_default")]
    pub late_removal_candidates: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub spellings: Option<String>,
    /// URLs that were new to it at the last reading that changed anything.
    #[serde(skip_serializing_if = "is_default")]
    pub newcomers: Option<String>,
    /// URLs that came with its last swap of addresses.
    #[serde(skip_serializing_if = "is_default")]
    pub swapped_in: Option<String>,
}

impl Lists {
    pub fn names(&self) -> impl Iterator<Item = &String> {
        [
            &self.ids,
            &self.dates,
            &self.children,
            &self.removal_candidates,
            &self.late_removal_candidates,
            &self.spellings,
            &self.newcomers,
            &self.swapped_in,
        ]
        .into_iter()
        .flatten()
    }

    pub fn forget(&mut self, name: &str) {
        let Lists {
            ids,
            dates,
            children,
            removal_candidates,
            late_removal_candidates,
            spellings,
            newcomers,
            swapped_in,
        } = self;
        for list in [
            ids,
            dates,
            children,
            removal_candidates,
            late_removal_candidates,
            spellings,
            newcomers,
            swapped_in,
        ] {
            list.take_if(|known| known == name);
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct File {
    pub url: String,
    pub guess: bool,
    pub kind: Option<Kind>,
    /// What it lists from now on is news.
    pub has_baseline: bool,
    /// Whether the files that this index names for the first time bring news.
    pub children_are_news: bool,
    /// A feed or news sitemap, which URLs leave as they age.
    pub rolling: bool,
    pub entries: u64,
    pub foreign: u64,
    pub foreign_example: Option<String>,
    pub lists: Lists,
    pub etag: Option<String>,
    pub last_modified: Option<String>,
    /// The settings under which it was read; others make the cache validators void.
    pub read_under: String,
    /// The refresh to which it last reported.
    pub refresh: String,

    pub read_at: Option<Time>,
    pub changed_at: Option<Time>,
    pub resubmit: bool,
    pub resubmitted_at: Option<Time>,
    pub failure: Option<Failure>,
    #[serde(skip_serializing_if = "is_default")]
    pub failing: Option<Failing>,
    pub warnings: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub habits: Habits,
    /// Its new URLs fit `max_urls` only once those that have left the site are removed.
    #[serde(skip_serializing_if = "is_default")]
    pub awaits_room: bool,
    /// Some of its entries were lost at the last reading.
    #[serde(skip_serializing_if = "is_default")]
    pub read_in_part: bool,
    /// How many entries it had when it was taken to be gone.
    #[serde(skip_serializing_if = "is_default")]
    pub entries_given_up: u64,
}

/// Failed readings in a row.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failing {
    pub since: Time,
    pub count: u8,
    /// The last one kept a reader waiting.
    pub slow: bool,
}

pub fn file_id(url: &str) -> String {
    digest(url.as_bytes())[..12].to_owned()
}

/// How a reading failed. Only a file that stays missing or empty is ever taken to be gone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Unreadable,
    /// 404 or 410.
    Missing,
    Empty,
}

impl File {
    pub fn fail(&mut self, cause: String, fault: Fault, now: Time) {
        let since = self
            .failure
            .as_ref()
            .and_then(|failure| failure.absent_since)
            .unwrap_or(now);
        let absent_since = match fault {
            Fault::Unreadable => None,
            Fault::Missing | Fault::Empty => Some(since),
        };
        self.failure = Some(Failure {
            cause,
            absent_since,
            empty: fault == Fault::Empty,
        });
        let earlier = self.failing.unwrap_or(Failing {
            since: now,
            count: 0,
            slow: false,
        });
        self.failing = Some(Failing {
            since: earlier.since.min(now),
            count: earlier.count.saturating_add(1),
            ..earlier
        });
        self.forget_validators();
    }

    /// If it fails again, that counts as the first time.
    pub fn forget_age_of_failure(&mut self) {
        self.failing = None;
        if let Some(failure) = &mut self.failure {
            failure.absent_since = None;
        }
    }

    /// The next reading then gets the whole file, changed or not.
    pub fn forget_validators(&mut self) {
        self.etag = None;
        self.last_modified = None;
    }

    /// It may be back in a moment, listing URLs that seem to have left the site.
    pub fn is_failing_for_now(&self, now: Time) -> bool {
        let has_lasted = self.failing.is_some_and(|failing| {
            failing.count >= LASTING_FAILURES && now - failing.since >= LASTING_AFTER
        });
        self.state() == FileState::Failed && !has_lasted
    }

    /// Whether we have seen all that it lists, so that a URL missing from its list has really left it.
    pub fn is_known_whole(&self) -> bool {
        match self.state() {
            FileState::Ok => !self.read_in_part,
            FileState::Warning | FileState::Gone => true,
            FileState::Failed => false,
        }
    }

    /// The timer leaves a file alone that keeps failing slowly, for a time that doubles from two hours.
    pub fn is_resting(&self, now: Time) -> bool {
        let (Some(failing), Some(read_at)) = (self.failing, self.read_at) else {
            return false;
        };
        let Some(excess) = failing.count.checked_sub(LASTING_FAILURES) else {
            return false;
        };
        let rest = TimeDelta::hours((2_i64 << excess.min(8)).min(LONGEST_REST_HOURS));
        failing.slow && (read_at..read_at + rest).contains(&now)
    }

    pub fn state(&self) -> FileState {
        let Some(failure) = &self.failure else {
            return FileState::Ok;
        };
        let ever_listed = self.changed_at.is_some();
        match failure.absent_since.zip(self.read_at) {
            _ if !ever_listed && (failure.empty || self.guess) => FileState::Warning,
            Some((since, read_at)) if read_at - since >= GONE_AFTER => FileState::Gone,
            _ => FileState::Failed,
        }
    }
}

/// None of a site's files lists pages, or might once it is back. That is likelier a mistake than an empty site.
pub fn nothing_is_listed(files: &[&File]) -> bool {
    files.iter().all(|file| match file.state() {
        FileState::Warning | FileState::Gone => true,
        FileState::Ok => file.kind == Some(Kind::Index),
        FileState::Failed => false,
    })
}
