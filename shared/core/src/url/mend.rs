//! Mends a record that an older format, or a wrong clock, has written.

use super::{Cause, ChangeKind, Monitoring, Origin, UrlRecord};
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
        let is_unexplained = is_unlisted && self.origin == Origin::Sitemap && self.chosen.is_none();
        if is_unexplained && self.monitoring != Monitoring::Removed {
            self.origin = Origin::Pipeline;
        }
        if self.is_retired_but_listed() {
            self.settle_monitoring();
        }
        if let Some(verdict) = &mut self.verdict {
            verdict.unify_canonicals(&self.url);
        }
    }

    /// Takes whatever is dated after `now` to have happened now.
    pub fn rewind_to(&mut self, now: Time) {
        let past = [
            Some(&mut self.first_seen),
            self.checked_at.as_mut(),
            self.status_since.as_mut(),
            self.offered_at.as_mut(),
            self.change.as_mut().map(|change| &mut change.at),
            self.fall.as_mut().map(|fall| &mut fall.at),
            self.failure.as_mut().map(|failure| &mut failure.at),
            self.offer_setback.as_mut().map(|setback| &mut setback.at),
        ];
        for time in past.into_iter().flatten() {
            *time = now.min(*time);
        }
        self.follow_up_at = self.follow_up_at.map(|time| time.min(next_reset(now)));
        if let Some(wake) = &mut self.wake {
            let latest = match wake.cause {
                Cause::Confirm => now + super::lifecycle::CONFIRM_AFTER,
                Cause::Submitted => next_reset(now),
                _ => now,
            };
            wake.at = wake.at.min(latest);
        }
    }
}
