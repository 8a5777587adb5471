//! Lists, adds, changes and deletes sites.

pub mod csv_list;
mod difference;
mod import;
mod manage;
pub mod pasted_list;
mod settings;
mod stored;

pub use import::{add_all, import, preview};
pub use manage::{
    check_again, create, delete, get, list, named_segments, names, patch, patch_as_shown, settings,
};
pub(crate) use stored::{bury, check_readable, check_restored, insert, new_site};
