//! A site's segments: their totals, their trends, and the preview of new ones.

mod preview;
mod totals;

pub use preview::preview;
pub use totals::{list, summaries};
pub(crate) use totals::{snapshots, views};
