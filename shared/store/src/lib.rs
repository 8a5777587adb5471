//! The DynamoDB table: its keys, items, counters and leases. The same code runs on AWS and on one machine.
//!
//! Internal to indexwatch: this API may change in any release. The stored shapes may not.

mod aliases;
mod blob;
mod counters;
mod document;
pub mod items;
mod kept;
pub mod keys;
pub mod schema;
mod sites;
mod table;
mod unreadable;
mod url_edit;
mod url_read;

pub use document::{Key, Partition, Range};
pub use kept::{Kept, UnknownFields};
pub use table::Write;
pub use unreadable::Unreadable;
pub use url_edit::{Effects, Held};
pub use url_read::{FrontEntry, Page, Scan};

/// The format of every item that this release writes.
pub const FORMAT: u32 = 2;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the table could not be read or written: {0}")]
    Service(String),
    #[error("the table is too busy; try again in a moment")]
    Contended,
    #[error("the data has format {0}, written by a newer indexwatch; upgrade this one")]
    Newer(u32),
    #[error("a stored item is damaged ({0}); restore from a backup")]
    Damaged(String),
}

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone)]
pub struct Store {
    client: aws_sdk_dynamodb::Client,
    table: String,
    unreadable: unreadable::Notebook,
}

impl Store {
    pub fn new(client: aws_sdk_dynamodb::Client, table: impl Into<String>) -> Self {
        Self {
            client,
            table: table.into(),
            unreadable: Default::default(),
        }
    }
}
