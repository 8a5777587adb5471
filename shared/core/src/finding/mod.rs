//! Findings: what is wrong with a site's pages now, by segment and cause.
//!
//! A [`Census`] goes once through the site's pages and gives a [`Measure`] of each [`Subject`] that
//! has any. Sizes are never stored, so they always agree with their lists. A [`Finding`] holds only
//! what cannot be counted: when it began, who has been told, and whether someone has accepted it.
//! A [`Report`] is the two together, as people and programs get them.

mod census;
mod lifecycle;
mod list_words;
mod measure;
mod measuring;
mod members;
mod report;
pub mod sampling;
mod severity;
mod size;
mod standing;
mod words;

pub use crate::trouble::{FindingId, FindingKind, Subject, Trouble, segment_digest};
pub use census::{Census, Evidence};
pub use lifecycle::{Development, Finding, FindingState, Notice};
pub use list_words::next_step as next_step_for;
pub use measure::{Measure, OnSite};
pub use measuring::Findings;
pub use members::CostlyPage;
pub use report::{News, Report};
pub use severity::Severity;
pub use size::{Size, SizeEstimate};
pub use standing::Standing;
