//! What the integration tests, the fault simulation and the benchmarks share.

pub mod drops;
pub mod first_week;
pub mod meter;
mod rig;
pub mod seeds;
pub mod simulation;

pub use rig::{Answer, Rig, TOKEN, WEBHOOK, encoded, url};
