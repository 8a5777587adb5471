//! Alerts on their way to a destination, and the samples that tell the size of a drop.

use std::collections::BTreeSet;

use indexwatch_core::event::Event;
use indexwatch_core::finding::News;
use indexwatch_core::is_default;
use indexwatch_core::time::Time;
use indexwatch_core::url::UrlId;
use serde::{Deserialize, Serialize};

/// One thing that a message tells.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum AlertItem {
    Event(Event),
    Finding(Box<News>),
}

impl AlertItem {
    pub fn id(&self) -> &str {
        match self {
            AlertItem::Event(event) => &event.id,
            AlertItem::Finding(news) => &news.id,
        }
    }

    pub fn at(&self) -> Time {
        match self {
            AlertItem::Event(event) => event.at,
            AlertItem::Finding(news) => news.at,
        }
    }

    pub fn event(&self) -> Option<&Event> {
        match self {
            AlertItem::Event(event) => Some(event),
            AlertItem::Finding(_) => None,
        }
    }

    pub fn is_urgent(&self) -> bool {
        matches!(self, AlertItem::Finding(news) if news.is_urgent())
    }
}

/// A segment's events that wait to be told together, because its finding has been told already.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Hold {
    pub drops_since: Option<Time>,
    pub recoveries_since: Option<Time>,
    /// The first recoveries have been told.
    pub is_recovering: bool,
}

/// The messages of one destination.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Outbox {
    /// The id of the message that is gathering events.
    pub filling: Option<String>,
    /// That message is not to wait for the hourly limit.
    #[serde(skip_serializing_if = "is_default")]
    pub is_urgent: bool,
    /// Where format 1 kept its one closed message. It moves to `waiting`.
    pub sending: Option<Delivery>,
    /// Closed messages, oldest first.
    pub waiting: Vec<Delivery>,
    /// A message that had failed has left, and the site's problem has yet to follow.
    #[serde(skip_serializing_if = "is_default")]
    pub is_unsettled: bool,
    pub last_closed_at: Option<Time>,
    pub last_sent_at: Option<Time>,
}

impl Outbox {
    pub fn remove(&mut self, delivery: &Delivery) {
        self.waiting.retain(|other| other.id != delivery.id);
        self.is_unsettled |= delivery.attempts > 0;
    }
}

/// A closed message: its id and its events stay the same on every attempt.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Delivery {
    pub id: String,
    pub closed_at: Time,
    pub attempts: u32,
    pub next_at: Time,
    /// The numbers of the parts that have been acknowledged or, for an e-mail, the hashes of the recipients that have it.
    #[serde(default)]
    pub parts_sent: BTreeSet<usize>,
    /// It failed while another got through, so the fault is with this message and it goes after the rest.
    #[serde(default)]
    pub refused: bool,
}

/// Which site has told one destination that a sign-in has ended, for all the sites that share both.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SharedLoss {
    /// When that sign-in was stored.
    pub signed_in_at: Option<Time>,
    /// A site's uid.
    pub told_by: String,
    /// The uids of the sites that have said nothing of the loss, and so say nothing of its end.
    pub silent: BTreeSet<String>,
}

/// Messages that were given up.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Expired {
    pub last_at: Time,
    pub messages: u64,
}

impl Expired {
    /// A site shows it for a week.
    pub fn is_recent(self, now: Time) -> bool {
        (now - self.last_at).abs() < chrono::TimeDelta::days(7)
    }
}

/// A random sample of a segment, drawn after some of its pages dropped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Incident {
    pub opened_at: Time,
    /// Pages drawn at random, all indexed until then.
    pub neighbours: Vec<UrlId>,
    /// `None` for one of format 1, whose key is a top folder.
    #[serde(default)]
    pub segment: Option<String>,
    /// They were drawn from those without a verdict from this time on.
    #[serde(default)]
    pub since: Option<Time>,
    /// How many pages they were drawn from.
    pub indexed: u64,
    pub closed_at: Option<Time>,
    /// Many had gone, and that was told.
    pub raised: bool,
}
