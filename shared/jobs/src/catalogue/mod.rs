//! The catalogue's three users: the plan task builds it, jobs stream through it, and requests query
//! a copy in memory. Only the build writes.

mod build;
mod query;
mod stream;

pub use crate::catalogue_cache::Loaded;
pub(crate) use build::{build_if_due, call_the_plan_task, note_damage, note_lost_record};
pub use query::query;
pub(crate) use stream::{Streamed, for_each_row};
