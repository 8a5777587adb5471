//! A site's segments: their totals, their trends, and the preview of new ones.

mod preview;
mod totals;

pub use preview::preview;
pub(crate) use totals::snapshots;
pub use totals::{list, summaries};
