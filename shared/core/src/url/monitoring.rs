//! Whether a URL is watched. It follows from why we know the URL and from what a person chose, which are kept
//! apart, so that the order in which those came about changes nothing.

use serde::{Deserialize, Serialize};

use super::{Cause, Monitoring, Tier, UrlRecord};
use crate::time::Time;

/// Why we know a URL.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// A sitemap lists it or did. That outweighs a check, whichever came first.
    #[default]
    Sitemap,
    /// It has aged out of a feed or news sitemap, and no other file lists it.
    Feed,
    Check,
    Pipeline,
    /// The pipeline saw it deleted while no sitemap listed it.
    Withdrawn,
    /// Format 1 stored it beside another spelling of the same page, which is now watched in its place.
    Twin,
}

/// A person's edit. The outer `None` leaves a field alone; the inner one clears it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Overrides {
    pub priority: Option<Option<u8>>,
    pub tier: Option<Option<Tier>>,
    pub monitoring: Option<Option<Monitoring>>,
}

impl UrlRecord {
    fn automatic_monitoring(&self) -> Monitoring {
        if self.sitemap.is_some() {
            return Monitoring::Active;
        }
        match self.origin {
            Origin::Sitemap | Origin::Withdrawn | Origin::Twin => Monitoring::Removed,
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
        self.monitoring = self.chosen.unwrap_or(self.automatic_monitoring());
        if !self.is_active() {
            self.wake = None;
            self.fall = self.confirmed_fall();
        }
    }

    /// Whether it would add to the site's total if a sitemap listed it.
    pub fn would_rejoin(&self) -> bool {
        !self.is_active()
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

    pub fn overridden(&mut self, overrides: Overrides, now: Time) {
        let was_active = self.is_active();
        let was_due = self.due_at();
        self.priority = overrides.priority.unwrap_or(self.priority);
        self.tier_override = overrides.tier.unwrap_or(self.tier_override);
        self.chosen = overrides.monitoring.unwrap_or(self.chosen);
        if overrides.priority == Some(None) {
            self.wake = self.wake.filter(|wake| wake.cause != Cause::Override);
        }
        self.settle_monitoring();
        if !self.is_active() {
            return;
        }
        if !was_active {
            self.wake(Cause::Revived, now, true);
        } else if matches!(overrides.priority, Some(Some(_))) {
            self.wake(Cause::Override, now, true);
        } else if let Some(due) = self
            .due_at()
            .filter(|due| Some(*due) < was_due && *due <= now)
        {
            self.wake(Cause::Override, due, true);
        }
    }
}
