//! Runs: work that someone waits for. A pass, a publish run and a check are each a list of steps and a position.
//!
//! A run's position is in the table, so any tick can hand out its present step again if a message is lost.

pub mod check;
mod model;
pub mod pass;
pub mod publish;
