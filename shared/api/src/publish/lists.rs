//! The Request-indexing list, and marking it done.

use chrono::{DateTime, NaiveDate, Utc};
use indexwatch_core::publish::{followed, requests};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Debug, Default, Serialize, ToSchema)]
pub struct RequestQueue {
    /// The day on which the list was drawn up.
    pub day: Option<NaiveDate>,
    pub items: Vec<RequestItem>,
    pub carried_over: usize,
    /// Always null: the list is short.
    pub next_cursor: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct RequestItem {
    pub url: String,
    pub reason: String,
    /// Opens the page's result in Search Console, where the button is.
    pub link: String,
    pub requested: Option<Requested>,
}

impl From<requests::RequestItem> for RequestItem {
    fn from(stored: requests::RequestItem) -> Self {
        Self {
            url: stored.url,
            reason: stored.reason,
            link: stored.link,
            requested: stored.requested.map(Into::into),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Requested {
    pub by: String,
    pub at: DateTime<Utc>,
}

impl From<followed::Requested> for Requested {
    fn from(stored: followed::Requested) -> Self {
        Self {
            by: stored.by,
            at: stored.at,
        }
    }
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Done {
    /// The day of the list that was worked, whose limit the requests count against. The latest list, unless given.
    pub day: Option<NaiveDate>,
    /// The whole list, unless given.
    pub urls: Vec<String>,
    /// These stay on the list.
    pub failed: Vec<String>,
    /// For the changelog; the owner's name by default.
    pub by: Option<String>,
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Undo {
    /// The day of the list whose marks are taken back. Without it and `urls`, the latest list.
    pub day: Option<NaiveDate>,
    /// Only these pages, whichever list they were on.
    pub urls: Vec<String>,
}
