//! How sitemaps, verdicts, failures and people change a URL's record.

use chrono::TimeDelta;

use super::{Cause, Change, ChangeKind, Failure, Fall, Monitoring, Tier, UrlRecord, Wake};
use crate::event::EventKind;
use crate::text::clip;
use crate::time::Time;
use crate::verdict::{Status, Verdict};

const CONFIRM_AFTER: TimeDelta = TimeDelta::minutes(30);
/// How long after a pull request the sitemap's report of the page is the same change.
const SAME_CHANGE: TimeDelta = TimeDelta::hours(20);
const RETIRE_AFTER: u8 = 3;

/// One sitemap entry that is new to its file, or whose date has moved there.
pub struct Listed<'a> {
    pub file: &'a str,
    pub lastmod: Option<Time>,
    pub priority: Option<u8>,
    /// False for a baseline.
    pub news: bool,
    /// False if the build stamped this file's dates.
    pub dates_count: bool,
    /// The file listed it before, with another date.
    pub moved: bool,
    pub front: bool,
}

/// What a verdict meant.
#[derive(Debug, Default, PartialEq)]
pub struct Outcome {
    /// Google's answer differs from the last one.
    pub changed: bool,
    pub event: Option<EventKind>,
}

/// A person's edit. The outer `None` leaves a field alone; the inner one clears it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Overrides {
    pub priority: Option<Option<u8>>,
    pub tier: Option<Option<Tier>>,
    pub monitoring: Option<Option<Monitoring>>,
}

impl UrlRecord {
    /// Makes it due from `at`, unless something more pressing already has.
    pub fn wake(&mut self, cause: Cause, at: Time, front: bool) {
        if self.wake.is_none_or(|wake| cause <= wake.cause && wake.cause != Cause::Confirm) {
            self.wake = Some(Wake { cause, at, front });
        }
    }

    /// The day's plan wants it before its tier does.
    pub fn pick(&mut self, now: Time) {
        if self.is_active() && self.wake.is_none_or(|wake| wake.cause == Cause::Submitted && wake.at > now) {
            self.wake = Some(Wake { cause: Cause::Picked, at: now, front: false });
        }
    }

    /// Applies a sitemap entry, and returns the news in it. `fresh` is true for a record just made.
    pub fn listed(&mut self, entry: &Listed, fresh: bool, now: Time) -> Option<ChangeKind> {
        let returned = !self.is_active() && !self.by_hand && self.sitemap.is_none();
        // Two files may give one URL two dates, so a file that is new to it counts only if its date is later.
        let later = entry.lastmod > self.lastmod;
        let date_moved = if entry.moved { entry.lastmod != self.lastmod } else { later && self.lastmod.is_some() };
        let added_ahead = self.sitemap.is_none() && self.change.is_some_and(|change| change.ahead_of_sitemap);
        self.sitemap.get_or_insert_with(|| entry.file.to_owned());
        if fresh || returned || entry.moved || later {
            (self.lastmod, self.sitemap_priority) = (entry.lastmod, entry.priority);
        }
        if returned {
            (self.monitoring, self.not_found_streak) = (Monitoring::Active, 0);
            self.change = self.change.filter(|change| change.kind != ChangeKind::Removed);
            self.wake(Cause::Revived, now, entry.front);
        }
        let kind = match () {
            () if !entry.news => return None,
            () if fresh || returned => ChangeKind::New,
            () if added_ahead || (date_moved && entry.dates_count) => ChangeKind::Changed,
            () => return None,
        };
        if self.absorbs_echo(now) || added_ahead {
            return None;
        }
        self.changed(kind, now, entry.front).then_some(kind)
    }

    /// True, once, if a pull request has just reported what the sitemap reports now.
    fn absorbs_echo(&mut self, now: Time) -> bool {
        let change = self.change.as_mut();
        change.is_some_and(|change| std::mem::take(&mut change.ahead_of_sitemap) && now - change.at < SAME_CHANGE)
    }

    /// Records that the page is new or changed. False if a person has stopped its monitoring.
    pub fn changed(&mut self, kind: ChangeKind, now: Time, front: bool) -> bool {
        if self.by_hand && !self.is_active() {
            return false;
        }
        self.monitoring = Monitoring::Active;
        self.not_found_streak = 0;
        self.note_change(kind, now);
        self.wake(Cause::Changed, now, front);
        true
    }

    /// The pipeline has seen a change of time `at` go live. True if IndexNow has yet to hear of it.
    pub fn published(&mut self, kind: ChangeKind, at: Time, now: Time) -> bool {
        let removal = kind == ChangeKind::Removed;
        let seen = self
            .change
            .is_some_and(|change| change.at >= at.min(now) && (change.kind == ChangeKind::Removed) == removal);
        if !seen && removal {
            self.note_change(kind, now);
            if self.sitemap.is_none() && self.is_active() {
                (self.monitoring, self.wake) = (Monitoring::Removed, None);
            }
        } else if !seen && !self.changed(kind, now, true) {
            return false;
        }
        let unlisted_yet = if removal { self.sitemap.is_some() } else { self.lastmod < Some(at) };
        if let Some(change) = &mut self.change {
            change.reported = true;
            if !seen {
                (change.at, change.ahead_of_sitemap) = (at.min(now), unlisted_yet);
            }
        }
        self.indexnow_status.is_none()
    }

    fn note_change(&mut self, kind: ChangeKind, now: Time) {
        self.change = Some(Change { kind, at: now, unsent: true, ahead_of_sitemap: false, reported: false });
        self.indexnow_status = None;
    }

    /// No sitemap lists it any more. True if that is news.
    pub fn unlisted(&mut self, now: Time) -> bool {
        if self.sitemap.take().is_none() || self.by_hand {
            return false;
        }
        if self.is_active() {
            self.monitoring = Monitoring::Removed;
        }
        self.wake = None;
        self.fall = self.confirmed_fall();
        if self.change.is_some_and(|change| change.kind == ChangeKind::Removed) && self.absorbs_echo(now) {
            return false;
        }
        self.note_change(ChangeKind::Removed, now);
        true
    }

    /// Applies Google's answer to a call made at `asked_at`, when the record's wake was `answered`.
    pub fn inspected(&mut self, verdict: Verdict, asked_at: Time, answered: Option<Wake>, clicks: u32) -> Outcome {
        let (before, was_overruled) = (self.status(), self.canonical_overruled());
        let changed = self.verdict.as_ref().is_none_or(|old| verdict.differs_from(old));
        let status = verdict.status;
        self.verdict = Some(verdict);
        self.checked_at = Some(asked_at);
        self.verdicts = self.verdicts.saturating_add(1);
        if let Some(failure) = &mut self.failure {
            failure.count = 0;
        }
        // A change noticed while the call was under way still needs its own inspection.
        self.wake = self.wake.filter(|wake| Some(*wake) != answered || wake.at > asked_at);
        if status != before {
            self.status_since = Some(asked_at);
            self.flipped = before != Status::Unchecked;
        }
        let was_watched = self.is_active() || self.is_retired_but_listed();
        let event = self.follow_fall(before, asked_at, clicks).or_else(|| {
            let newly = before != Status::Unchecked && !was_overruled && self.canonical_overruled();
            (newly && !self.awaits_confirmation()).then_some(EventKind::CanonicalOverruled)
        });
        self.follow_not_found();
        self.follow_up_at = self.follow_up_at.filter(|time| *time > asked_at && self.is_active());
        self.follow_up_at.into_iter().for_each(|time| self.wake(Cause::Submitted, time, false));
        Outcome { changed, event: event.filter(|_| was_watched) }
    }

    fn follow_fall(&mut self, before: Status, now: Time, clicks: u32) -> Option<EventKind> {
        if self.status() == Status::Indexed {
            self.wake = self.wake.filter(|wake| wake.cause != Cause::Confirm);
            return match self.fall.take() {
                Some(fall) => fall.confirmed.then_some(EventKind::Recovered),
                None => before.is_out().then_some(EventKind::FirstIndexed),
            };
        }
        if before == Status::Indexed && self.is_active() {
            self.fall = Some(Fall { at: now, confirmed: false, clicks });
            self.wake = Some(Wake { cause: Cause::Confirm, at: now + CONFIRM_AFTER, front: true });
        }
        let fall = self.fall.as_mut().filter(|fall| !fall.confirmed && now - fall.at >= CONFIRM_AFTER)?;
        fall.confirmed = true;
        Some(EventKind::Dropped)
    }

    fn follow_not_found(&mut self) {
        let not_found = self.status() == Status::NotFound;
        self.not_found_streak = if not_found { self.not_found_streak.saturating_add(1) } else { 0 };
        let overridden = self.priority.is_some() || self.tier_override.is_some();
        if self.is_active() && self.not_found_streak >= RETIRE_AFTER && !overridden && !self.awaits_confirmation() {
            (self.monitoring, self.by_hand) = (Monitoring::Retired, false);
        } else if self.monitoring == Monitoring::Retired && !self.by_hand && !not_found {
            self.monitoring = Monitoring::Active;
            self.by_hand = self.sitemap.is_none();
        }
    }

    pub fn failed(&mut self, cause: &str, pass: &str, now: Time) {
        let count = self.failure.as_ref().map_or(0, |failure| failure.count).saturating_add(1);
        self.failure = Some(Failure { at: now, cause: clip(cause, 160), count, pass: pass.to_owned() });
    }

    pub fn overridden(&mut self, overrides: Overrides, now: Time) {
        let (was_active, was_due) = (self.is_active(), self.due_at());
        self.priority = overrides.priority.unwrap_or(self.priority);
        self.tier_override = overrides.tier.unwrap_or(self.tier_override);
        let pinned =
            matches!(overrides.priority, Some(Some(_))) || matches!(overrides.tier, Some(Some(Tier::Hot | Tier::New)));
        match overrides.monitoring {
            Some(Some(Monitoring::Active)) => self.revive(),
            Some(Some(monitoring)) => (self.monitoring, self.by_hand) = (monitoring, true),
            Some(None) if self.sitemap.is_some() => self.revive(),
            Some(None) => (self.monitoring, self.by_hand) = (Monitoring::Removed, false),
            None if pinned && self.monitoring == Monitoring::Retired && !self.by_hand => self.revive(),
            None => {}
        }
        if overrides.priority == Some(None) {
            self.wake = self.wake.filter(|wake| wake.cause != Cause::Override);
        }
        if !self.is_active() {
            self.wake = None;
            self.fall = self.confirmed_fall();
        } else if !was_active {
            self.wake(Cause::Revived, now, true);
        } else if matches!(overrides.priority, Some(Some(_))) {
            self.wake(Cause::Override, now, true);
        } else if let Some(due) = self.due_at().filter(|due| Some(*due) < was_due && *due <= now) {
            self.wake(Cause::Override, due, true);
        }
    }

    fn revive(&mut self) {
        (self.monitoring, self.by_hand, self.not_found_streak) = (Monitoring::Active, self.sitemap.is_none(), 0);
    }
}
