//! Addresses: their one normal form, their ids, and when two spellings are one page.

mod address;
mod id;
pub mod identity;

pub use address::{MAX_LOC_BYTES, folder, normalise, origin, path, readable, shared_folder};
pub use id::{SHARDS, UrlId, digest};
pub use identity::same_page;
