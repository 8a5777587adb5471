//! A new page's way into the index: how closely it is followed, and when it got there.

use chrono::TimeDelta;

use super::fields::{Arrival, ChangeKind, DueReason, DueTrigger, TrialGroup, UrlRecord};
use crate::status::Status;
use crate::time::Time;
use crate::verdict::Verdict;

/// After its first verdict, its second, and so on.
const GAPS_IN_HOURS: [i64; 5] = [1, 2, 4, 8, 16];
pub(super) const LONGEST_GAP: TimeDelta = TimeDelta::hours(GAPS_IN_HOURS[4]);
const FOLLOWED_FOR: TimeDelta = TimeDelta::days(2);
/// The trial is long over by then, and the page should not pay for it for ever.
const HELD_OUT_FOR: TimeDelta = TimeDelta::days(28);
/// A crawl before we saw a page may only mean that Google reads the sitemap more often than we do.
const SURELY_OLDER: TimeDelta = TimeDelta::days(2);
/// No day has this number, so the trial's lot has nothing to do with any day's sample.
const TRIAL_SALT: i32 = i32::MIN;

impl UrlRecord {
    /// How many new pages may be followed at once. Each takes about four inspections a day, so that is
    /// a quarter of the daily budget, or else all that the site would leave unused.
    pub fn most_followed(daily_budget: u64, urls: u64) -> u64 {
        let spare = daily_budget.saturating_sub(urls) / GAPS_IN_HOURS.len() as u64;
        spare.max(daily_budget / 16)
    }

    /// For a record that has just been made. `holdout` is the share of new pages that are not to be submitted.
    pub fn note_arrival(&mut self, holdout: f64) {
        if self.change.map(|change| change.kind) != Some(ChangeKind::New) {
            return;
        }
        let group = if holdout <= 0.0 {
            None
        } else if self.page_id().lot(TRIAL_SALT) < holdout {
            Some(TrialGroup::HeldOut)
        } else {
            Some(TrialGroup::Offered)
        };
        self.arrival = Some(Arrival {
            group,
            was_submitted: false,
        });
    }

    pub(super) fn is_on_its_way(&self) -> bool {
        self.arrival.is_some() && self.first_indexed_at.is_none()
    }

    /// A priority is a person's wish, which goes before the trial.
    pub fn is_held_out(&self) -> bool {
        let is_drawn = self.arrival.and_then(|arrival| arrival.group) == Some(TrialGroup::HeldOut);
        is_drawn
            && self.is_on_its_way()
            && self.is_active()
            && self.priority.is_none()
            && self.checked_at < Some(self.first_seen + HELD_OUT_FOR)
    }

    pub fn notified(&mut self) {
        self.notified_google = true;
        if self.first_indexed_at.is_none()
            && let Some(arrival) = &mut self.arrival
        {
            arrival.was_submitted = true;
        }
    }

    /// For a verdict that is about to be taken.
    pub(super) fn time_first_indexing(&mut self, verdict: &Verdict, now: Time) {
        let before = self.status();
        let is_indexed = verdict.status == Status::Indexed;
        if before == Status::Unchecked {
            let slack = if is_indexed {
                TimeDelta::zero()
            } else {
                SURELY_OLDER
            };
            if verdict
                .crawled_at
                .is_some_and(|at| at < self.first_seen - slack)
            {
                self.arrival = None;
            }
        }
        self.has_left_the_index |= before == Status::Indexed && !is_indexed;
        let was_never_in = !self.has_left_the_index && self.index_drop.is_none();
        let is_first_time = self.is_on_its_way() || (before.is_out() && was_never_in);
        if !is_indexed || !is_first_time {
            return;
        }
        let last_no = self.checked_at.unwrap_or(self.first_seen).min(now);
        let midway = last_no + TimeDelta::seconds((now - last_no).num_seconds() / 2);
        self.first_indexed_at = Some(verdict.crawled_at.unwrap_or(midway).clamp(last_no, now));
        if self.arrival.and_then(|arrival| arrival.group) == Some(TrialGroup::HeldOut)
            && let Some(change) = &mut self.change
        {
            change.unsent = false;
        }
    }

    pub fn is_followed(&self) -> bool {
        self.due_trigger
            .is_some_and(|trigger| trigger.reason == DueReason::NewPage)
    }

    pub fn is_worth_following(&self, now: Time) -> bool {
        self.is_on_its_way() && self.is_active() && now - self.first_seen < FOLLOWED_FOR
    }

    /// After a verdict, makes it due at the next of the growing gaps.
    pub fn follow(&mut self, now: Time) {
        let gap = GAPS_IN_HOURS.get(self.verdicts.saturating_sub(1) as usize);
        let is_free = self
            .due_trigger
            .is_none_or(|trigger| trigger.reason > DueReason::NewPage);
        if let Some(hours) = gap
            && is_free
            && self.is_worth_following(now)
        {
            self.due_trigger = Some(DueTrigger {
                reason: DueReason::NewPage,
                at: now + TimeDelta::hours(*hours),
                urgent: true,
            });
        }
    }
}
