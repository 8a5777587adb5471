//! Credentials: storing them, trying them, and getting one by signing in to Google.

mod moving;
mod properties;
pub mod sign_in;
mod stored;
mod trial;

pub use moving::move_sites;
pub use properties::{offers, properties};
pub use stored::{check_sites_again, delete, in_use, list, put, read_file};
pub use trial::try_out;
