//! Credentials: storing them, trying them, and getting one by signing in to Google.

mod properties;
pub mod sign_in;
mod stored;
mod trial;

pub use properties::{offers, properties};
pub use stored::{check_sites_again, delete, in_use, list, move_sites, put, read_file};
pub use trial::try_out;
