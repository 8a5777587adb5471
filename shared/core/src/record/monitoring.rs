//! Whether a URL is watched. It follows from why we know the URL and from what a person chose, which are kept
//! apart, so that the order in which those came about changes nothing.

use super::fields::{DueReason, Monitoring, Origin, Tier, UrlRecord};
use super::lifecycle::Urgency;
use crate::time::Time;
use crate::watchlist::Expectation;

/// A person's edit. The outer `None` leaves a field alone; the inner one clears it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Overrides {
    pub priority: Option<Option<u8>>,
    pub tier: Option<Option<Tier>>,
    pub monitoring: Option<Option<Monitoring>>,
}

impl UrlRecord {
    fn automatic_monitoring(&self) -> Monitoring {
        // A fix is followed for as long as its pages are watched, and keeps none watched.
        let is_kept_by_a_list = self
            .lists
            .iter()
            .any(|it| !it.is_leaver() && it.fix.is_none());
        if self.sitemap.is_some() || is_kept_by_a_list {
            return Monitoring::Active;
        }
        match self.origin {
            Origin::Sitemap | Origin::Withdrawn | Origin::Twin | Origin::Watchlist => {
                Monitoring::Removed
            }
            Origin::Feed | Origin::Check | Origin::Pipeline => {
                let is_pinned = self.priority.is_some() || self.tier_override.is_some();
                if self.is_gone() && !is_pinned && !self.awaits_confirmation() {
                    return Monitoring::Retired;
                }
                Monitoring::Active
            }
        }
    }

    /// Brings `monitoring` into line, after a change to anything that it follows from.
    pub(super) fn settle_monitoring(&mut self) {
        self.monitoring = match self.expected() {
            Expectation::Indexed => self.chosen.unwrap_or(self.automatic_monitoring()),
            Expectation::Gone | Expectation::Redirect => Monitoring::Watchlist,
        };
        if self.monitoring == Monitoring::Removed {
            self.lists.retain(|membership| membership.fix.is_none());
        } else {
            self.lists.retain(|membership| !membership.is_leaver());
        }
        if !self.is_active() {
            self.due_trigger = None;
            self.index_drop = self.confirmed_drop();
        }
    }

    /// Whether it counts towards the site's `max_urls`.
    pub fn takes_room(&self) -> bool {
        matches!(self.monitoring, Monitoring::Active | Monitoring::Watchlist)
    }

    /// Whether it would take room if a sitemap listed it, and takes none now.
    pub fn would_rejoin(&self) -> bool {
        !self.takes_room()
            && self.chosen.is_none()
            && !(self.by_hand || self.is_retired_but_listed())
    }

    /// The feed that listed it has moved on, and no other file lists it.
    pub fn aged_out(&mut self) {
        self.sitemap = None;
        self.origin = Origin::Feed;
        self.settle_monitoring();
    }

    /// Another record of the same page is watched in its place.
    pub fn yield_to_twin(&mut self) {
        self.sitemap = None;
        self.origin = Origin::Twin;
        self.settle_monitoring();
    }

    /// It has left the sitemaps, and is watched again like a URL that was checked by hand: until it is gone.
    pub fn watch_without_sitemap(&mut self) {
        self.origin = Origin::Check;
        self.chosen = None;
        self.not_found_streak = 0;
        self.settle_monitoring();
    }

    pub fn overridden(&mut self, overrides: Overrides, now: Time) {
        let was_active = self.is_active();
        let was_due = self.due_at();
        self.priority = overrides.priority.unwrap_or(self.priority);
        self.tier_override = overrides.tier.unwrap_or(self.tier_override);
        self.chosen = overrides.monitoring.unwrap_or(self.chosen);
        if overrides.priority == Some(None) {
            self.due_trigger = self
                .due_trigger
                .filter(|trigger| trigger.reason != DueReason::Override);
        }
        self.settle_monitoring();
        if !self.is_active() {
            return;
        }
        if !was_active {
            self.make_due(DueReason::Revived, now, Urgency::Urgent);
        } else if matches!(overrides.priority, Some(Some(_))) {
            self.make_due(DueReason::Override, now, Urgency::Urgent);
        } else if let Some(due) = self
            .due_at()
            .filter(|due| Some(*due) < was_due && *due <= now)
        {
            self.make_due(DueReason::Override, due, Urgency::Urgent);
        }
    }
}
