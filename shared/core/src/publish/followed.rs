//! One page's progress from its merge to Google's index. Reports, the dashboard and the changelog are views of it.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use super::page::{Class, Published, Pull, is_buyer_page, tracked};
use crate::audit::{Check, Grade};
use crate::is_default;
use crate::record::{ChangeKind, UrlRecord};
use crate::settings::Settings;
use crate::settings::publish::Schedule;
use crate::status::Status;
use crate::text::count;
use crate::time::{Day, Time};
use crate::url::UrlId;

/// How long Google may take, from a request or else from the page's going live, before the page is called stuck.
pub const PATIENCE: TimeDelta = TimeDelta::days(14);
/// A page stays on record for this long after its end.
pub const KEPT_AFTER_END: TimeDelta = TimeDelta::days(30);
const MAX_EARLIER_ENTRIES: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Stage {
    Merged,
    Live,
    Checked,
    Announced,
    Listed,
    Requested,
    Indexed,
}

/// Which part of the publishing page shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Standing {
    Stuck,
    OnItsWay,
    Indexed,
    Dismissed,
    Removed,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FaultKind {
    NotLive,
    /// Googlebot cannot index it.
    Blocked,
    /// A check failed or could not be made, but Google may well index it.
    Minor,
}

/// What the latest look at the live page found wrong.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    pub kind: FaultKind,
    pub detail: String,
    pub since: Time,
}

impl Fault {
    /// `faults` are an audit's, worst first.
    pub fn of(is_live: bool, indexable: Option<bool>, faults: &[Check], now: Time) -> Option<Self> {
        let worst = faults.first().filter(|fault| fault.result < Grade::Warn)?;
        let kind = match (is_live, indexable) {
            (false, _) => FaultKind::NotLive,
            (true, Some(false)) => FaultKind::Blocked,
            (true, _) => FaultKind::Minor,
        };
        Some(Fault {
            kind,
            detail: worst.detail.clone(),
            since: now,
        })
    }

    pub fn keeps_google_out(&self) -> bool {
        self.kind != FaultKind::Minor
    }
}

/// A page or a file that gets no further without a person, as reports name it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stuck {
    /// The page's address, or the file's name.
    pub subject: String,
    pub pull: Option<u64>,
    pub cause: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Requested {
    pub by: String,
    pub at: Time,
    /// The day of the list that it was on, whose limit it counts against.
    #[serde(default, skip_serializing_if = "is_default")]
    pub list: Option<Day>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum End {
    Indexed(Time),
    /// It was in the index all along, so that is no news.
    StillIndexed(Time),
    Removed(Time),
}

/// How far it has come. The fields after `entry` are newer than format 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FollowedPage {
    pub url: String,
    pub class: Class,
    /// Its tier, if it is tracked; 3 if it names none.
    pub tracked: Option<u8>,
    /// Its latest change or mend. `None` for a tracked page that is followed only because it is not indexed.
    pub changed_at: Option<Time>,
    /// Since when it has waited for its request.
    pub since: Day,
    pub requested: Option<Requested>,
    /// The key of its latest line in the changelog.
    pub entry: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub earlier_entries: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub pull: Option<Pull>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_new: bool,
    /// The change with which it began.
    #[serde(default, skip_serializing_if = "is_default")]
    pub merged_at: Option<Time>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub live_at: Option<Time>,
    /// When it first passed the checks that matter to Google.
    #[serde(default, skip_serializing_if = "is_default")]
    pub checked_at: Option<Time>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub announced_at: Option<Time>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub listed_at: Option<Time>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub fault: Option<Fault>,
    /// Why it is not indexed although we see nothing wrong with it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub holdup: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub end: Option<End>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub dismissed_at: Option<Time>,
    /// The outcome that reports and the changelog last gave.
    #[serde(default, skip_serializing_if = "is_default")]
    pub told: Option<String>,
}

impl FollowedPage {
    pub fn new(settings: &Settings, url: &str, class: Class, since: Day) -> Self {
        Self {
            url: url.to_owned(),
            class,
            tracked: tracked(settings, url).map(|tracked| tracked.tier.unwrap_or(3)),
            changed_at: None,
            since,
            requested: None,
            entry: None,
            earlier_entries: Vec::new(),
            pull: None,
            is_new: false,
            merged_at: None,
            live_at: None,
            checked_at: None,
            announced_at: None,
            listed_at: None,
            fault: None,
            holdup: None,
            end: None,
            dismissed_at: None,
            told: None,
        }
    }

    /// Format 1 kept only pages that were live, and none of their times but the change's.
    pub fn upgraded(mut self) -> Self {
        if self.merged_at.is_none() && self.entry.is_some() {
            self.is_new = self.class == Class::New;
            self.merged_at = self.changed_at;
            self.live_at = self.changed_at;
            self.checked_at = self.changed_at;
        }
        self
    }

    /// A page on its way becomes worth a request once the settings say so.
    pub fn follow_settings(&mut self, settings: &Settings) {
        if !self.is_open() {
            return;
        }
        if self.class == Class::LongTail
            && self.changed_at.is_some()
            && is_buyer_page(settings, &self.url)
        {
            self.class = if self.is_new {
                Class::New
            } else {
                Class::Refresh
            };
        }
    }

    pub fn id(&self) -> UrlId {
        UrlId::of(&self.url)
    }

    pub fn is_open(&self) -> bool {
        self.end.is_none() && self.dismissed_at.is_none()
    }

    /// Only such pages go on the Request-indexing list.
    pub fn is_worth_a_request(&self) -> bool {
        self.class != Class::LongTail || self.tracked.is_some()
    }

    pub fn blocking_fault(&self) -> Option<&Fault> {
        self.fault.as_ref().filter(|fault| fault.keeps_google_out())
    }

    pub fn is_awaiting_deploy(&self) -> bool {
        let kind = self.fault.as_ref().map(|fault| fault.kind);
        self.is_open() && kind == Some(FaultKind::NotLive)
    }

    /// Why it gets no further without a person.
    pub fn stuck_cause(&self) -> Option<&str> {
        if !self.is_open() {
            return None;
        }
        let fault = self.blocking_fault().map(|fault| fault.detail.as_str());
        fault.or(self.holdup.as_deref())
    }

    pub fn standing(&self) -> Standing {
        match self.end {
            Some(End::Indexed(_) | End::StillIndexed(_)) => Standing::Indexed,
            Some(End::Removed(_)) => Standing::Removed,
            None if self.dismissed_at.is_some() => Standing::Dismissed,
            None if self.stuck_cause().is_some() => Standing::Stuck,
            None => Standing::OnItsWay,
        }
    }

    pub fn stage(&self) -> Stage {
        if self.standing() == Standing::Indexed {
            return Stage::Indexed;
        }
        match self.blocking_fault().map(|fault| fault.kind) {
            Some(FaultKind::NotLive) => Stage::Merged,
            Some(_) => Stage::Live,
            None if self.requested.is_some() => Stage::Requested,
            None if self.listed_at.is_some() => Stage::Listed,
            None if self.announced_at.is_some() => Stage::Announced,
            None if self.checked_at.is_some() || self.changed_at.is_none() => Stage::Checked,
            None if self.live_at.is_some() => Stage::Live,
            None => Stage::Merged,
        }
    }

    pub fn indexed_at(&self) -> Option<Time> {
        match self.end {
            Some(End::Indexed(at)) => Some(at),
            _ => None,
        }
    }

    pub fn ended_at(&self) -> Option<Time> {
        match self.end {
            Some(End::Indexed(at) | End::StillIndexed(at) | End::Removed(at)) => Some(at),
            None => self.dismissed_at,
        }
    }

    /// In days of the site's calendar.
    pub fn days_to_index(&self, schedule: &Schedule) -> Option<u64> {
        let first_day = self.merged_at.map_or(self.since, |at| schedule.day_of(at));
        let days = (schedule.day_of(self.indexed_at()?) - first_day).num_days();
        Some(days.max(0).unsigned_abs())
    }

    /// What has become of it, in the changelog's words. `None` while it is on its way.
    pub fn outcome(&self, schedule: &Schedule) -> Option<String> {
        match (self.end, self.dismissed_at) {
            (Some(End::Indexed(at)), _) => Some(format!(
                "indexed {} after {}",
                schedule.day_of(at),
                count(self.days_to_index(schedule)?, "day")
            )),
            (Some(End::StillIndexed(_)), _) => None,
            (Some(End::Removed(at)), _) => Some(format!("removed {}", schedule.day_of(at))),
            (None, Some(at)) => Some(format!("dismissed {}", schedule.day_of(at))),
            (None, None) => Some(format!("stuck ({})", self.stuck_cause()?)),
        }
    }

    /// Takes a look's finding. A fault that goes on keeps its date.
    pub fn set_fault(&mut self, mut fault: Option<Fault>) {
        if let (Some(earlier), Some(later)) = (&self.fault, &mut fault)
            && earlier.kind == later.kind
        {
            later.since = earlier.since;
        }
        self.fault = fault;
    }

    /// Takes in what a run has found. `entry` is that finding's line in the changelog.
    pub fn take_in(&mut self, page: &Published, entry: &str, day: Day, now: Time) {
        let is_repeat = self.entry.as_deref() == Some(entry);
        if page.change.is_some() && !is_repeat {
            self.note_change(page, entry, day, now);
        }
        self.merged_at.get_or_insert(page.at.min(now));
        if page.pull.is_some() && (page.change.is_some() || self.pull.is_none()) {
            self.pull.clone_from(&page.pull);
        }
        let is_live = page.live == Some(true);
        let was_blocked = self.blocking_fault().is_some();
        self.set_fault(Fault::of(is_live, page.indexable, &page.faults, now));
        if is_live {
            self.live_at.get_or_insert(now);
        }
        if !is_live || self.blocking_fault().is_some() {
            return;
        }
        self.checked_at.get_or_insert(now);
        if was_blocked {
            // Whatever Google said until now, it said of the faulty page.
            self.changed_at = Some(now);
            self.since = day;
        }
    }

    fn note_change(&mut self, page: &Published, entry: &str, day: Day, now: Time) {
        let at = page.at.min(now);
        self.is_new |= page.change == Some(ChangeKind::New);
        self.class = self.class.min(page.class);
        self.changed_at = Some(at);
        self.holdup = None;
        // A page that still waits for its request keeps its place in the line.
        if self.requested.take().is_some() {
            self.since = day;
            self.listed_at = None;
        }
        self.earlier_entries
            .extend(self.entry.replace(entry.to_owned()));
        if self.earlier_entries.len() > MAX_EARLIER_ENTRIES {
            self.earlier_entries.remove(1);
        }
    }

    /// Moves it along by what its record says now.
    pub fn observe(&mut self, record: Option<&UrlRecord>, now: Time) {
        // A change dated by a clock that ran ahead would outdate every verdict.
        self.changed_at = self.changed_at.min(Some(now));
        if self.end.is_some() || self.blocking_fault().is_some() {
            return;
        }
        self.holdup = None;
        let Some(record) = record.filter(|record| record.is_active()) else {
            self.note_unwatched(record, now);
            return;
        };
        if record.indexnow_status.is_some_and(|status| status < 300) && self.changed_at.is_some() {
            self.announced_at.get_or_insert(now);
        }
        if self.is_request_wasted(record) {
            self.requested = None;
        }
        self.end = self.end_in_index(record, now);
        if self.end.is_none() {
            self.holdup = self.holdup_at_google(record, now);
        }
    }

    /// Google answered the request while the page was faulty, so the mended page needs another.
    fn is_request_wasted(&self, record: &UrlRecord) -> bool {
        let crawled_at = record.crawled_at();
        let requested_at = self.requested.as_ref().map(|requested| requested.at);
        crawled_at > requested_at && crawled_at < self.changed_at
    }

    fn note_unwatched(&mut self, record: Option<&UrlRecord>, now: Time) {
        match record {
            None => self.holdup = Some("is not watched; raise the site's `max_urls`".into()),
            Some(record) if self.pull.is_some() && record.chosen.is_none() => {
                self.holdup = Some("has left the sitemaps, and no pull request removed it".into());
            }
            Some(_) => self.end = Some(End::Removed(now)),
        }
    }

    fn end_in_index(&self, record: &UrlRecord, now: Time) -> Option<End> {
        if record.status() != Status::Indexed {
            return None;
        }
        let waiting_since = self.merged_at.or(self.listed_at);
        let entered_at = record.status_since.unwrap_or(now);
        let has_entered = waiting_since.is_some_and(|since| entered_at >= since);
        let is_first_verdict_of_old_page = !self.is_new && !record.flipped;
        if has_entered && !is_first_verdict_of_old_page {
            return Some(End::Indexed(entered_at));
        }
        // Only for a page that is worth a request do we wait until Google has seen the change.
        if self.is_new || self.changed_at.is_none() || !self.is_worth_a_request() {
            return Some(End::StillIndexed(now));
        }
        let crawled_at = record.crawled_at()?;
        if Some(crawled_at) < self.changed_at {
            return None;
        }
        Some(End::Indexed(crawled_at.min(now)))
    }

    fn holdup_at_google(&self, record: &UrlRecord, now: Time) -> Option<String> {
        let waiting_since = match &self.requested {
            Some(requested) => Some(requested.at).max(self.changed_at),
            // Its next step is the list.
            None if self.is_worth_a_request() && record.checked_at >= self.changed_at => {
                return None;
            }
            None => self.changed_at,
        }?;
        let status = record.status();
        let says = record.coverage().unwrap_or(status.label());
        let is_refused = status.is_out() && !matches!(status, Status::NotIndexed | Status::Unknown);
        if is_refused && record.crawled_at() > Some(waiting_since) {
            return Some(format!("was crawled, and Google says: {says}"));
        }
        if now - waiting_since <= PATIENCE {
            return None;
        }
        let days = PATIENCE.num_days();
        Some(match status {
            _ if record.checked_at < self.changed_at => {
                format!(
                    "has had no inspection in over {days} days; long-tail pages get theirs from `run` or the timer, so see that one of them works"
                )
            }
            Status::Indexed => format!("is indexed, but not crawled again in over {days} days"),
            _ => format!("is not indexed after over {days} days, and Google says: {says}"),
        })
    }
}
