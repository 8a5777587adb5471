//! A site's findings as they are now: its pages counted, and joined with what is stored of each finding.

mod evidence;
mod standing;

pub(crate) use evidence::{blocked_blob, commit_live_changes};
pub use evidence::{evidence, live_changes};
pub use standing::{ask_for_review, note_summary, standings};
pub(crate) use standing::{count_pages, note_doubt, refresh_summary, take_census};
