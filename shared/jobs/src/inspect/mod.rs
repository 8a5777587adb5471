//! Asks Google about URLs, inside the quota.

mod call;
pub mod check;
mod desk;
pub mod failures;
mod inspector;
mod outage;
pub mod routine;

pub use desk::Purpose;
