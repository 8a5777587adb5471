use indexwatch_core::time::Time;
use indexwatch_core::url::UrlId;
use serde::{Deserialize, Serialize};

/// The messages of one destination.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Outbox {
    /// The id of the message that is gathering events.
    pub filling: Option<String>,
    pub sending: Option<Delivery>,
    pub last_sent_at: Option<Time>,
}

/// A closed message: its id and its events stay the same on every attempt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Delivery {
    pub id: String,
    pub closed_at: Time,
    pub attempts: u32,
    pub next_at: Time,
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
