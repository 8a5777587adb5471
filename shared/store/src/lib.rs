//! The DynamoDB table: its keys, items, counters and leases. The same code runs on AWS and on one machine.
//!
//! Internal to indexwatch: this API may change in any release. The stored shapes may not.

mod aliases;
mod blob;
pub mod catalogue;
mod counters;
mod document;
mod error;
mod item;
pub mod items;
mod kept;
mod key;
pub mod keys;
mod notebook;
mod range;
mod retries;
mod revision;
pub mod schema;
mod sites;
mod table;
mod unreadable;
mod url_edit;
mod url_read;

pub use error::{Error, Result};
pub use item::Write;
pub use items::Unreadable;
pub use kept::{Kept, UnknownFields};
pub use key::{Key, Partition};
pub use range::{Page, Range};
pub use schema::FORMAT;
pub use table::Store;
pub use url_edit::{Effects, Held};
pub use url_read::{QueueEntry, Scan};
