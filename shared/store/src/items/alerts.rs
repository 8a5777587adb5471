use std::collections::BTreeSet;

use indexwatch_core::time::Time;
use indexwatch_core::url::UrlId;
use serde::{Deserialize, Serialize};

/// The messages of one destination.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Outbox {
    /// The id of the message that is gathering events.
    pub filling: Option<String>,
    /// Where format 1 kept its one closed message. It moves to `waiting`.
    pub sending: Option<Delivery>,
    /// Closed messages, oldest first.
    pub waiting: Vec<Delivery>,
    pub last_closed_at: Option<Time>,
    pub last_sent_at: Option<Time>,
}

/// A closed message: its id and its events stay the same on every attempt.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Delivery {
    pub id: String,
    pub closed_at: Time,
    pub attempts: u32,
    pub next_at: Time,
    /// The numbers of the parts that have been acknowledged.
    #[serde(default)]
    pub parts_sent: BTreeSet<usize>,
    /// It failed while another got through, so the fault is with this message and it goes after the rest.
    #[serde(default)]
    pub refused: bool,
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

/// A look at a folder after one of its pages dropped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Incident {
    pub opened_at: Time,
    /// Pages drawn at random, all indexed until then.
    pub neighbours: Vec<UrlId>,
    /// Indexed pages in the folder at that time.
    pub indexed: u64,
    pub closed_at: Option<Time>,
    /// Many had gone, and that was told.
    pub raised: bool,
}
