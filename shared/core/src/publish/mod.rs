//! Rules of the publish-to-index pipeline.

pub mod cadence;
mod page;
pub mod requests;

pub use page::*;
