//! Finds the templates among the URLs that no automatic segment holds yet.

mod choice;
mod counts;

pub use choice::Survey;
