//! Google's allowances: their ledgers in the table, each site's share of them, and the units that a worker holds.

mod allowance;
mod claims;
mod permits;
mod sharing;

pub use allowance::Allowance;
pub use claims::claim;
pub use permits::{GRANT_LIFE, Permits};
