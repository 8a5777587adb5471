//! Lists, adds, changes and deletes sites.

pub mod csv_list;
mod import;
mod manage;
mod settings;
mod stored;

pub use import::import;
pub use manage::{create, delete, get, list, patch, settings};
pub(crate) use stored::{bury, check_readable, insert, new_site};
