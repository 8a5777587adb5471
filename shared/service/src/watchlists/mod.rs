//! Makes, reads and removes watchlists.

mod change;
pub mod file;
mod fix;
pub mod items;
mod read;
mod summary;
mod table;

pub use change::{add_file, add_items, put, put_file, remove};
pub use fix::{fetch, fix};
pub use read::{get, list};
