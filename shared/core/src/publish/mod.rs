//! Rules of the publish-to-index pipeline.

pub mod cadence;
pub mod followed;
pub mod matching;
mod page;
pub mod reply;
pub mod requests;

pub use page::*;
