//! A watched URL's record, and the rules that move it along. Each file adds one kind of rule to [`UrlRecord`].

mod arrival;
mod facts;
mod fields;
pub mod history;
mod lifecycle;
mod listing;
mod lists;
mod mend;
mod monitoring;
mod schedule;
mod standing;
pub mod submission;
pub mod view;

pub use facts::{Facts, Stamp};
pub use fields::*;
pub use lifecycle::{Outcome, Urgency};
pub use listing::Listed;
pub use lists::ListTurn;
pub use monitoring::Overrides;
pub use schedule::Rank;
pub use standing::ListStanding;
