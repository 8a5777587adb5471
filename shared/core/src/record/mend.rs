//! Mends a record that an older format, or a wrong clock, has written.

use super::fields::{ChangeKind, DueReason, Monitoring, Origin, UrlRecord};
use crate::time::{Time, next_reset};

impl UrlRecord {
    /// Brings a record of format 1 up to date, and changes no other.
    pub fn upgrade(&mut self) {
        let has_left = self
            .change
            .is_some_and(|change| change.kind == ChangeKind::Removed);
        let is_unlisted = self.sitemap.is_none();
        if std::mem::take(&mut self.by_hand) {
            // An active one was either added by a check, or kept by a person after it left the sitemaps.
            if !self.is_active() || (is_unlisted && has_left) {
                self.chosen = Some(self.monitoring);
            }
            if is_unlisted && !has_left && (self.is_active() || self.lastmod.is_none()) {
                self.origin = Origin::Check;
            }
        }
        let is_unexplained = is_unlisted
            && self.origin == Origin::Sitemap
            && self.chosen.is_none()
            && self.lists.is_empty();
        if is_unexplained && self.monitoring != Monitoring::Removed {
            self.origin = Origin::Pipeline;
        }
        if self.is_retired_but_listed() {
            self.settle_monitoring();
        }
        if let Some(verdict) = &mut self.verdict {
            verdict.unify_canonicals(&self.url);
            verdict.note_failing_rich_results();
        }
    }

    /// The latest time at which it says that something has happened.
    pub fn latest_date(&self) -> Time {
        let dates = [
            self.checked_at,
            self.offered_at,
            self.change.map(|change| change.at),
            self.failure.as_ref().map(|failure| failure.at),
        ];
        let on_lists = self.lists.iter().map(|membership| {
            membership
                .fetch
                .as_ref()
                .map_or(membership.joined_at, |fetch| fetch.at)
        });
        dates
            .into_iter()
            .flatten()
            .chain(on_lists)
            .fold(self.first_seen, Time::max)
    }

    /// Takes whatever is dated after `now` to have happened now.
    pub fn rewind_to(&mut self, now: Time) {
        let past = [
            Some(&mut self.first_seen),
            self.checked_at.as_mut(),
            self.status_since.as_mut(),
            self.cause_changed_at.as_mut(),
            self.offered_at.as_mut(),
            self.first_indexed_at.as_mut(),
            self.change.as_mut().map(|change| &mut change.at),
            self.index_drop
                .as_mut()
                .map(|index_drop| &mut index_drop.at),
            self.failure.as_mut().map(|failure| &mut failure.at),
            self.offer_failures.as_mut().map(|streak| &mut streak.at),
        ];
        for time in past.into_iter().flatten() {
            *time = now.min(*time);
        }
        for membership in &mut self.lists {
            membership.rewind_to(now);
        }
        self.follow_up_at = self.follow_up_at.map(|time| time.min(next_reset(now)));
        if let Some(trigger) = &mut self.due_trigger {
            let latest = match trigger.reason {
                DueReason::Confirm => now + super::lifecycle::CONFIRM_AFTER,
                DueReason::Submitted => next_reset(now),
                DueReason::NewPage => now + super::arrival::LONGEST_GAP,
                _ => now,
            };
            trigger.at = trigger.at.min(latest);
        }
    }
}
