//! The publish pipeline: its runs, its pages, the Request-indexing list and the week's cadence.

mod cadence;
mod lists;
mod pages;
mod runs;

pub use cadence::*;
pub use lists::*;
pub use pages::*;
pub use runs::*;
