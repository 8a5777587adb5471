//! How sitemaps and the pipeline change a URL's record.

use chrono::TimeDelta;

use super::fields::{Change, ChangeKind, DueReason, Origin, UrlRecord};
use super::lifecycle::Urgency;
use crate::time::{Time, quota_day};
use crate::url::identity::has_tracking;

/// How long after a pull request the sitemap's report of the page is the same change.
const SAME_CHANGE: TimeDelta = TimeDelta::hours(20);
/// A URL that changes more often than this running, each time within `SOON`, is restless.
const MAX_CHANGES_RUNNING: u8 = 3;
const SOON: TimeDelta = TimeDelta::days(2);

/// One sitemap entry that is new to its file, or whose date or spelling has changed there.
pub struct Listed<'a> {
    pub file: &'a str,
    pub address: &'a str,
    pub lastmod: Option<Time>,
    pub priority: Option<u8>,
    /// False for a baseline.
    pub news: bool,
    /// False if the build stamped this file's dates.
    pub dates_count: bool,
    /// The file listed it before, with another date.
    pub moved: bool,
    pub urgency: Urgency,
}

impl UrlRecord {
    /// It changes so often that a change says little. It gets one notice a day, and no place ahead of other pages.
    pub fn is_restless(&self) -> bool {
        self.changes_running > MAX_CHANGES_RUNNING
    }

    /// Applies a sitemap entry. True if search engines should hear of it. `fresh` is true for a record just made.
    pub fn listed(&mut self, entry: &Listed, fresh: bool, now: Time) -> bool {
        let was_active = self.is_active();
        let arrives = self.sitemap.is_none();
        // Two files may give one URL two dates, so a file that is new to it counts only if its date is later.
        let later = entry.lastmod > self.lastmod;
        let date_moved = if entry.moved {
            entry.lastmod != self.lastmod
        } else {
            later && self.lastmod.is_some()
        };
        let added_ahead =
            arrives && was_active && self.change.is_some_and(|change| change.ahead_of_sitemap);
        self.spell_as(entry.address, entry.file);
        self.list_in(self.sitemap.clone().unwrap_or(entry.file.to_owned()));
        if arrives || entry.moved || later {
            self.lastmod = entry.lastmod;
            self.sitemap_priority = entry.priority;
        }
        if !self.is_active() {
            return false;
        }
        let is_change = arrives || (date_moved && entry.dates_count);
        let is_news = entry.news && is_change && !self.absorbs_echo(now) && !added_ahead;
        let kind = if arrives {
            ChangeKind::New
        } else {
            ChangeKind::Changed
        };
        if is_news && self.note_sitemap_change(kind, now) {
            let urgency = if self.is_restless() {
                Urgency::Planned
            } else {
                entry.urgency
            };
            self.make_due(DueReason::Changed, now, urgency);
            return true;
        }
        if !was_active && !fresh && !is_news {
            self.change = self
                .change
                .filter(|change| change.kind != ChangeKind::Removed);
            self.make_due(DueReason::Revived, now, entry.urgency);
        }
        false
    }

    pub fn list_in(&mut self, file: String) {
        self.sitemap = Some(file);
        self.origin = Origin::Sitemap;
        self.settle_monitoring();
    }

    /// Follows its own file's spelling. Another file's wins only if it does without tracking parameters.
    pub fn spell_as(&mut self, address: &str, file: &str) {
        let is_own_file = self.sitemap.as_deref().is_none_or(|own| own == file);
        let takes_over = match (has_tracking(self.address()), has_tracking(address)) {
            (true, false) => true,
            (false, true) => self.sitemap.is_none(),
            _ => is_own_file,
        };
        if takes_over {
            self.listed_as = Some(address.to_owned()).filter(|address| *address != self.url);
        }
    }

    /// No sitemap lists it any more. True if search engines should hear of it.
    pub fn unlisted(&mut self, now: Time) -> bool {
        if self.sitemap.take().is_none() {
            return false;
        }
        self.settle_monitoring();
        if self.chosen.is_some() {
            return false;
        }
        if self
            .change
            .is_some_and(|change| change.kind == ChangeKind::Removed)
            && self.absorbs_echo(now)
        {
            return false;
        }
        self.note_sitemap_change(ChangeKind::Removed, now)
    }

    /// True, once, if a pull request has just reported what the sitemap reports now.
    fn absorbs_echo(&mut self, now: Time) -> bool {
        let change = self.change.as_mut();
        change.is_some_and(|change| {
            std::mem::take(&mut change.ahead_of_sitemap) && now - change.at < SAME_CHANGE
        })
    }

    /// False if the URL is restless, and has had today's notice.
    fn note_sitemap_change(&mut self, kind: ChangeKind, now: Time) -> bool {
        let recent = self.change.filter(|change| now - change.at < SOON);
        self.changes_running = if recent.is_some() {
            self.changes_running.saturating_add(1)
        } else {
            1
        };
        match recent.filter(|change| quota_day(change.at) == quota_day(now)) {
            Some(today) if self.is_restless() => {
                self.change = Some(Change { kind, ..today });
                false
            }
            _ => {
                self.note_change(kind, now);
                true
            }
        }
    }

    fn note_change(&mut self, kind: ChangeKind, now: Time) {
        self.change = Some(Change {
            kind,
            at: now,
            unsent: true,
            ahead_of_sitemap: false,
            reported: false,
        });
        self.indexnow_status = None;
        if kind != ChangeKind::Removed {
            self.not_found_streak = 0;
        }
    }

    /// The pipeline has seen a change of time `at` go live. True if IndexNow has yet to hear of it.
    pub fn published(&mut self, kind: ChangeKind, at: Time, now: Time) -> bool {
        let removal = kind == ChangeKind::Removed;
        let seen = self.change.is_some_and(|change| {
            change.at >= at.min(now) && (change.kind == ChangeKind::Removed) == removal
        });
        if !seen {
            if !removal && self.chosen.is_some() && !self.is_active() {
                return false;
            }
            self.note_change(kind, now);
            self.changes_running = 0;
            if self.sitemap.is_none() {
                self.origin = if removal {
                    Origin::Withdrawn
                } else {
                    Origin::Pipeline
                };
            }
            self.settle_monitoring();
            if !removal {
                self.make_due(DueReason::Changed, now, Urgency::Urgent);
            }
        }
        let unlisted_yet = if removal {
            self.sitemap.is_some()
        } else {
            self.lastmod < Some(at)
        };
        if let Some(change) = &mut self.change {
            change.reported = true;
            if !seen {
                change.at = at.min(now);
                change.ahead_of_sitemap = unlisted_yet;
            }
        }
        self.indexnow_status.is_none()
    }
}
