//! The publish pipeline, as people start it and read its results.

mod cadence;
mod changelog;
mod lists;
mod pages;
mod runs;

pub use cadence::{lower_limits, week};
pub use changelog::changelog;
pub use lists::{mark_requested, request_queue, undo_requested};
pub use pages::{dismiss, pages, status};
pub use runs::{dry_run, get, preview, start};
