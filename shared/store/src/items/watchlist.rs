//! Changes to watchlists that have yet to reach the URLs' records.

use indexwatch_core::watchlist::{Item, ListId};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ListChange {
    Join {
        name: String,
        list: ListId,
        items: Vec<Item>,
    },
    /// The list has been removed or replaced.
    Leave { list: ListId },
}
