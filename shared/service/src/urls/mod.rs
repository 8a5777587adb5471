//! A site's URLs: lists, details, the export, and what a person may set for each.

mod address;
pub mod bulk;
mod export;
mod filter;
mod metadata;
mod overrides;
mod read;
mod room;

pub(crate) use address::own_url;
pub use export::{export, export_ids};
pub(crate) use filter::read_filter;
pub(crate) use metadata::ask_metadata;
pub use metadata::metadata;
pub use overrides::change;
pub(crate) use read::views;
pub use read::{detail, list};
pub(crate) use room::{busy_importing, check_room};
