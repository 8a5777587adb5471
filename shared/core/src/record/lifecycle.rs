//! How verdicts and failed calls change a URL's record.

use chrono::TimeDelta;

use super::fields::{DueReason, DueTrigger, Failure, IndexDrop, UrlRecord};
use crate::event::{Event, EventKind, NOT_CONFIRMED};
use crate::status::Status;
use crate::text::clip;
use crate::time::{Time, day_number, quota_day};
use crate::traffic::PageTraffic;
use crate::verdict::Verdict;

pub(super) const CONFIRM_AFTER: TimeDelta = TimeDelta::minutes(30);
/// A drop whose second inspection has failed for this long, and this often, is told without one.
const UNCONFIRMED_FOR: TimeDelta = TimeDelta::hours(6);
const FAILED_CONFIRMATIONS: u8 = 3;
/// Google often says "unknown" of a page that it has discovered, so it takes this many in a row to be believed.
const UNKNOWN_BELIEVED_AFTER: u8 = 3;
/// "Not found" verdicts in a row, after which a page is taken to be gone.
const GONE_AFTER: u8 = 3;
/// For this long, a page that is not found may well come back, and is looked at often.
const FRESH_LOSS: TimeDelta = TimeDelta::days(14);
const FRESH_LOSS_GAP_DAYS: u8 = 2;
const OLD_LOSS_GAP_DAYS: u8 = 7;
/// Search Analytics reports a day's impressions up to this many days late.
const REPORTED_WITHIN_DAYS: i32 = 3;
/// A crawl from about the time that we came may as well have been before it.
const CLEARLY_LATER: TimeDelta = TimeDelta::hours(1);

/// How a URL that is made due gets its place in the queue.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Urgency {
    /// At once, ahead of routine work.
    Urgent,
    /// With the next plan.
    Planned,
}

/// What a verdict meant.
#[derive(Debug, Default, PartialEq)]
pub struct Outcome {
    /// Google's answer differs from the last one.
    pub changed: bool,
    pub event: Option<EventKind>,
}

impl UrlRecord {
    /// Makes it due from `at`, unless something more pressing already has.
    pub fn make_due(&mut self, reason: DueReason, at: Time, urgency: Urgency) {
        if self
            .due_trigger
            .is_none_or(|trigger| reason <= trigger.reason && trigger.reason != DueReason::Confirm)
        {
            self.due_trigger = Some(DueTrigger {
                reason,
                at,
                urgent: urgency == Urgency::Urgent,
            });
        }
    }

    /// The day's plan wants it before its tier does.
    pub fn pick(&mut self, now: Time) {
        if self.is_active()
            && self
                .due_trigger
                .is_none_or(|trigger| trigger.reason == DueReason::Submitted && trigger.at > now)
        {
            self.due_trigger = Some(DueTrigger {
                reason: DueReason::Picked,
                at: now,
                urgent: false,
            });
        }
    }

    /// Applies Google's answer to a call made at `asked_at`, when the record's due trigger was `answered`.
    pub fn inspected(
        &mut self,
        verdict: Verdict,
        asked_at: Time,
        answered: Option<DueTrigger>,
        clicks: u32,
    ) -> Outcome {
        let before = self.status();
        let was_overruled = self.canonical_overruled();
        let was_watched = self.is_active();
        let trouble_before = (self.cause(), was_overruled, self.rich_results_fail());
        self.time_first_indexing(&verdict, asked_at);
        self.drop_lapsed_lists(asked_at);
        if !was_watched && before == Status::Indexed {
            self.remember_clicks(clicks);
        }
        let changed = self.take_verdict(verdict, asked_at);
        if before == Status::Unchecked {
            self.clicks_when_found_out = Some(clicks).filter(|clicks| *clicks > 0);
        } else if changed
            && trouble_before
                != (
                    self.cause(),
                    self.canonical_overruled(),
                    self.rich_results_fail(),
                )
        {
            self.cause_changed_at = Some(asked_at);
        }
        if self.status() == Status::Indexed {
            self.clicks_when_found_out = None;
        }
        self.checked_at = Some(asked_at);
        self.verdicts = self.verdicts.saturating_add(1);
        if let Some(failure) = &mut self.failure {
            failure.count = 0;
        }
        // A change noticed while the call was under way still needs its own inspection.
        self.due_trigger = self
            .due_trigger
            .filter(|trigger| Some(*trigger) != answered || trigger.at > asked_at);
        if self
            .change
            .is_none_or(|change| asked_at - change.at > TimeDelta::days(2))
        {
            self.changes_running = 0;
        }
        let mut event = self.follow_drop(before, asked_at, clicks);
        let is_newly_overruled =
            before != Status::Unchecked && !was_overruled && self.canonical_overruled();
        if event.is_none() && is_newly_overruled && !self.awaits_confirmation() {
            event = Some(EventKind::CanonicalOverruled);
        }
        self.follow_not_found(asked_at);
        self.follow_up_at = self
            .follow_up_at
            .filter(|time| *time > asked_at && self.is_active());
        if let Some(time) = self.follow_up_at {
            self.make_due(DueReason::Submitted, time, Urgency::Planned);
        }
        if !was_watched {
            return Outcome {
                changed,
                event: None,
            };
        }
        Outcome { changed, event }
    }

    /// For after its first verdict. A large site's first pass takes weeks, so a page may drop before
    /// that. It is a drop like any other if Google was still showing it when we came, and has crawled it since.
    pub fn follow_unseen_drop(&mut self, traffic: PageTraffic, now: Time) {
        let came_on = day_number(quota_day(self.first_seen));
        let was_shown = traffic.last_seen + REPORTED_WITHIN_DAYS >= came_on;
        let was_crawled_since = self
            .crawled_at()
            .is_some_and(|at| at - self.first_seen >= CLEARLY_LATER);
        if self.status().is_out() && was_shown && was_crawled_since {
            self.follow_drop(Status::Indexed, now, traffic.clicks);
        }
    }

    /// What to tell of its latest verdict. A dropped page counts with the clicks that it had before.
    pub fn event(&self, kind: EventKind, clicks: u32, at: Time) -> Event {
        let mut detail = self.coverage().unwrap_or(self.status().label()).to_owned();
        if self.canonical_overruled()
            && let Some(canonical) = self.google_canonical()
        {
            detail = format!("{detail}; Google's canonical is {canonical}");
        }
        Event {
            status: Some(self.status()),
            cause: Some(self.cause()),
            clicks: self
                .index_drop
                .map_or(clicks, |index_drop| index_drop.clicks),
            priority: self.priority,
            ..Event::new(kind, Some(&self.url), detail, at)
        }
    }

    /// True if the answer is a change. A flip between "discovered" and "unknown" is none.
    fn take_verdict(&mut self, verdict: Verdict, at: Time) -> bool {
        let marked = std::mem::take(&mut self.unknown_streak);
        let Some(old) = &self.verdict else {
            self.verdict = Some(verdict);
            self.status_since = Some(at);
            return true;
        };
        if old.is_discovered()
            && verdict.status == Status::Unknown
            && marked + 1 < UNKNOWN_BELIEVED_AFTER
        {
            self.unknown_streak = marked + 1;
            return false;
        }
        let is_flip = old.status != verdict.status && old.awaits_crawl() && verdict.awaits_crawl();
        let changed = !is_flip && verdict.differs_from(old);
        if changed && old.status != verdict.status {
            self.status_since = Some(at);
            self.flipped = true;
        }
        self.verdict = Some(verdict);
        changed
    }

    fn follow_drop(&mut self, before: Status, now: Time, clicks: u32) -> Option<EventKind> {
        if self.status() == Status::Indexed {
            self.due_trigger = self
                .due_trigger
                .filter(|trigger| trigger.reason != DueReason::Confirm);
            return match self.index_drop.take() {
                Some(index_drop) if index_drop.confirmed => Some(EventKind::Recovered),
                None if before.is_out() && !self.has_left_the_index => {
                    Some(EventKind::FirstIndexed)
                }
                _ => None,
            };
        }
        if before == Status::Indexed && self.is_active() {
            self.index_drop = Some(IndexDrop {
                at: now,
                confirmed: false,
                clicks,
            });
            self.due_trigger = Some(DueTrigger {
                reason: DueReason::Confirm,
                at: now + CONFIRM_AFTER,
                urgent: true,
            });
        }
        let index_drop = self
            .index_drop
            .as_mut()
            .filter(|index_drop| !index_drop.confirmed && now - index_drop.at >= CONFIRM_AFTER)?;
        index_drop.confirmed = true;
        Some(EventKind::Dropped)
    }

    fn follow_not_found(&mut self, now: Time) {
        let not_found = self.status() == Status::NotFound;
        self.not_found_streak = if not_found {
            self.not_found_streak.saturating_add(1)
        } else {
            0
        };
        self.not_found_gap = match self.status_since {
            _ if !self.is_gone() => 0,
            Some(since) if now - since < FRESH_LOSS => FRESH_LOSS_GAP_DAYS,
            _ => OLD_LOSS_GAP_DAYS,
        };
        self.settle_monitoring();
    }

    /// It was indexed until lately, and is now not found.
    pub fn is_fresh_loss(&self) -> bool {
        let is_fresh = self
            .confirmed_drop()
            .zip(self.checked_at)
            .is_some_and(|(index_drop, at)| at - index_drop.at < FRESH_LOSS);
        self.status() == Status::NotFound && is_fresh
    }

    /// Three verdicts running say that it is not found.
    pub fn is_gone(&self) -> bool {
        self.not_found_streak >= GONE_AFTER
    }

    /// Notes a call that brought no verdict. Returns the event of a drop that can wait for one no longer.
    pub fn failed(&mut self, cause: &str, pass: &str, now: Time) -> Option<Event> {
        let count = self
            .failure
            .as_ref()
            .map_or(0, |failure| failure.count)
            .saturating_add(1);
        self.failure = Some(Failure {
            at: now,
            cause: clip(cause, 160),
            count,
            pass: pass.to_owned(),
        });
        if !self.awaits_confirmation() || count < FAILED_CONFIRMATIONS {
            return None;
        }
        let index_drop = self
            .index_drop
            .as_mut()
            .filter(|index_drop| now - index_drop.at >= UNCONFIRMED_FOR)?;
        index_drop.confirmed = true;
        self.due_trigger = None;
        let mut event = self.event(EventKind::Dropped, 0, now);
        event.detail += &format!("; {NOT_CONFIRMED}");
        Some(event)
    }
}
