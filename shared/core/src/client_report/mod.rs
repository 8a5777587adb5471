//! The rules of a report to a client: its period, the indexed share, and what was lost and regained.

mod indexed_share;
mod losses;
mod period;

pub use indexed_share::{Change, IndexedShare};
pub use losses::{LossGroup, Losses};
pub use period::{Every, InvalidPeriod, Period};
