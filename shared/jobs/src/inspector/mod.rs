//! Asks Google about URLs, inside the quota. The inspect task, manual checks and the pipeline all use it.

mod at_once;
mod call;
mod drop_samples;
mod failures;
mod outage;
mod property_quota;
mod results;
mod verdicts;
mod window;

pub use at_once::{Inspected, inspect_at_once};
pub use drop_samples::inspect_drop_samples;
pub use failures::Risk;
pub use property_quota::{PropertyQuota, Purpose};
pub use results::Results;
pub use window::{Admission, Inspector, PROBE_CALLS};
