//! Live checks: how many pages may be fetched, what a reply means, and what has changed.

mod allowance;
mod changes;
mod look;

pub use allowance::Allowance;
pub use changes::{ChangedPage, FailingRobots, LiveChanges, RobotsChange};
pub use look::{Fault, Look, Redirect};
