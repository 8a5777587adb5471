//! How verdicts and failed calls change a URL's record.

use chrono::TimeDelta;

use super::{Cause, Failure, Fall, UrlRecord, Wake};
use crate::event::EventKind;
use crate::text::clip;
use crate::time::Time;
use crate::verdict::{Status, Verdict};

pub(super) const CONFIRM_AFTER: TimeDelta = TimeDelta::minutes(30);
/// Google often says "unknown" of a page that it has discovered, so it takes this many in a row to be believed.
const UNKNOWN_BELIEVED_AFTER: u8 = 3;
/// "Not found" verdicts in a row, after which a page is taken to be gone.
const GONE_AFTER: u8 = 3;
/// For this long, a page that is not found may well come back, and is looked at often.
const FRESH_LOSS: TimeDelta = TimeDelta::days(14);
const FRESH_LOSS_GAP_DAYS: u8 = 2;
const OLD_LOSS_GAP_DAYS: u8 = 7;

/// What a verdict meant.
#[derive(Debug, Default, PartialEq)]
pub struct Outcome {
    /// Google's answer differs from the last one.
    pub changed: bool,
    pub event: Option<EventKind>,
}

impl UrlRecord {
    /// Makes it due from `at`, unless something more pressing already has.
    pub fn wake(&mut self, cause: Cause, at: Time, front: bool) {
        if self
            .wake
            .is_none_or(|wake| cause <= wake.cause && wake.cause != Cause::Confirm)
        {
            self.wake = Some(Wake { cause, at, front });
        }
    }

    /// The day's plan wants it before its tier does.
    pub fn pick(&mut self, now: Time) {
        if self.is_active()
            && self
                .wake
                .is_none_or(|wake| wake.cause == Cause::Submitted && wake.at > now)
        {
            self.wake = Some(Wake {
                cause: Cause::Picked,
                at: now,
                front: false,
            });
        }
    }

    /// Applies Google's answer to a call made at `asked_at`, when the record's wake was `answered`.
    pub fn inspected(
        &mut self,
        verdict: Verdict,
        asked_at: Time,
        answered: Option<Wake>,
        clicks: u32,
    ) -> Outcome {
        let before = self.status();
        let was_overruled = self.canonical_overruled();
        let was_watched = self.is_active();
        let changed = self.take_verdict(verdict, asked_at);
        self.checked_at = Some(asked_at);
        self.verdicts = self.verdicts.saturating_add(1);
        if let Some(failure) = &mut self.failure {
            failure.count = 0;
        }
        // A change noticed while the call was under way still needs its own inspection.
        self.wake = self
            .wake
            .filter(|wake| Some(*wake) != answered || wake.at > asked_at);
        if self
            .change
            .is_none_or(|change| asked_at - change.at > TimeDelta::days(2))
        {
            self.changes_running = 0;
        }
        let event = self.follow_fall(before, asked_at, clicks).or_else(|| {
            let newly = before != Status::Unchecked && !was_overruled && self.canonical_overruled();
            (newly && !self.awaits_confirmation()).then_some(EventKind::CanonicalOverruled)
        });
        self.follow_not_found(asked_at);
        self.follow_up_at = self
            .follow_up_at
            .filter(|time| *time > asked_at && self.is_active());
        self.follow_up_at
            .into_iter()
            .for_each(|time| self.wake(Cause::Submitted, time, false));
        Outcome {
            changed,
            event: event.filter(|_| was_watched),
        }
    }

    /// True if the answer is a change. A flip between "discovered" and "unknown" is none.
    fn take_verdict(&mut self, verdict: Verdict, at: Time) -> bool {
        let doubted = std::mem::take(&mut self.unknown_streak);
        let Some(old) = &self.verdict else {
            self.verdict = Some(verdict);
            self.status_since = Some(at);
            return true;
        };
        if old.is_discovered()
            && verdict.status == Status::Unknown
            && doubted + 1 < UNKNOWN_BELIEVED_AFTER
        {
            self.unknown_streak = doubted + 1;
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

    fn follow_fall(&mut self, before: Status, now: Time, clicks: u32) -> Option<EventKind> {
        if self.status() == Status::Indexed {
            self.wake = self.wake.filter(|wake| wake.cause != Cause::Confirm);
            return match self.fall.take() {
                Some(fall) => fall.confirmed.then_some(EventKind::Recovered),
                None => before.is_out().then_some(EventKind::FirstIndexed),
            };
        }
        if before == Status::Indexed && self.is_active() {
            self.fall = Some(Fall {
                at: now,
                confirmed: false,
                clicks,
            });
            self.wake = Some(Wake {
                cause: Cause::Confirm,
                at: now + CONFIRM_AFTER,
                front: true,
            });
        }
        let fall = self
            .fall
            .as_mut()
            .filter(|fall| !fall.confirmed && now - fall.at >= CONFIRM_AFTER)?;
        fall.confirmed = true;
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
            .confirmed_fall()
            .zip(self.checked_at)
            .is_some_and(|(fall, at)| at - fall.at < FRESH_LOSS);
        self.status() == Status::NotFound && is_fresh
    }

    /// Three verdicts running say that it is not found.
    pub fn is_gone(&self) -> bool {
        self.not_found_streak >= GONE_AFTER
    }

    pub fn failed(&mut self, cause: &str, pass: &str, now: Time) {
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
    }
}
