//! Asks Google about URLs, inside the quota.

mod call;
pub mod check;
mod desk;
mod inspector;
pub mod routine;

pub use desk::Purpose;
