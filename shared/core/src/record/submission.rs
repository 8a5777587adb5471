//! Which URLs the Indexing API should hear of, in what order, and the record of each submission.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use super::fields::{ChangeKind, DueReason, FailureStreak, UrlRecord};
use super::lifecycle::Urgency;
use crate::status::Status;
use crate::time::{Time, next_reset};

const REPEAT_AFTER: TimeDelta = TimeDelta::days(14);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Channel {
    IndexingApi,
    Indexnow,
    Sitemap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum SubmissionOutcome {
    /// The service took the notice. That says nothing about indexing.
    Notified,
    Refused,
    /// No answer came, so it may or may not have arrived.
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Submission {
    pub at: Time,
    pub channel: Channel,
    pub url: String,
    pub reason: String,
    pub outcome: SubmissionOutcome,
    /// The HTTP status, if a reply came.
    pub status: Option<u16>,
    pub reply: String,
}

/// Why a URL is to be sent, and from when.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Offer {
    pub change: Option<ChangeKind>,
    pub from: Time,
    /// Later than `from` while it backs off.
    pub ready_at: Time,
}

impl Channel {
    pub fn label(self) -> &'static str {
        match self {
            Channel::IndexingApi => "Google's Indexing API",
            Channel::Indexnow => "IndexNow",
            Channel::Sitemap => "Search Console's sitemaps",
        }
    }
}

impl ChangeKind {
    pub fn reason(self) -> &'static str {
        match self {
            ChangeKind::New => "new since the first import",
            ChangeKind::Changed => "changed since the first import",
            ChangeKind::Removed => "removed from the site",
        }
    }
}

impl Offer {
    pub fn reason(&self, record: &UrlRecord) -> String {
        let why = self.change.map_or_else(
            || format!("Google reports it as {}", record.status()),
            |kind| kind.reason().into(),
        );
        record.priority.map_or(why.clone(), |priority| {
            format!("priority {priority}; {why}")
        })
    }
}

impl UrlRecord {
    pub fn offer(&self) -> Option<Offer> {
        if self.is_held_out() {
            return None;
        }
        let offer = |change, from: Time| {
            let ready_at = self
                .offer_failures
                .map_or(from, |streak| streak.retry_at().max(from));
            Offer {
                change,
                from,
                ready_at,
            }
        };
        if let Some(change) = self.change.filter(|change| change.unsent)
            && (self.is_active() || change.kind == ChangeKind::Removed)
        {
            return Some(offer(Some(change.kind), change.at));
        }
        let waiting = matches!(self.status(), Status::NotIndexed | Status::Unknown);
        let from = self
            .offered_at
            .map_or(self.first_seen, |at| at + REPEAT_AFTER);
        if !waiting || !self.is_active() {
            return None;
        }
        Some(offer(None, from))
    }

    /// Sorts overrides first, then news (newest first), then the unindexed and those that keep failing, by
    /// how long they have been ready.
    pub fn offer_key(&self) -> Option<String> {
        let offer = self.offer()?;
        let (class, order) = match (self.priority, offer.change) {
            _ if self.offer_failures.is_some_and(|streak| streak.count > 1) => {
                (2, offer.ready_at.timestamp())
            }
            (Some(priority), _) => (0, 100 - i64::from(priority)),
            (None, Some(_)) => (1, 999_999_999_999 - offer.from.timestamp()),
            (None, None) => (2, offer.from.timestamp()),
        };
        Some(format!("{class}{order:012}{}", self.id()))
    }

    /// The offer was sent, or found unfit. A later change than the one `offered` stays unsent.
    pub fn offer_settled(&mut self, offered: Offer, now: Time) {
        self.offered_at = Some(now);
        self.offer_failures = None;
        if let Some(change) = self
            .change
            .as_mut()
            .filter(|it| Some(it.kind) == offered.change && it.at == offered.from)
        {
            change.unsent = false;
        }
    }

    /// Its page could not be looked at, or Google failed on it.
    pub fn offer_failed(&mut self, now: Time) {
        let count = self
            .offer_failures
            .map_or(0, |streak| streak.count)
            .saturating_add(1);
        self.offer_failures = Some(FailureStreak { count, at: now });
    }

    /// A search engine was told, so look tomorrow whether Google came.
    pub fn submitted(&mut self, now: Time) {
        if self.is_active() {
            self.follow_up_at = Some(next_reset(now));
            self.make_due(DueReason::Submitted, next_reset(now), Urgency::Planned);
        }
    }
}
