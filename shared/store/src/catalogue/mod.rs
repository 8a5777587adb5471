//! The catalogue as it is stored: chunks of rows in the order of their ids, and a log of the rows
//! that have changed since.
//!
//! A log entry is written in the same transaction as its records, and each row has its record's
//! version. So the chunks and the log together are exact, in whatever order they are read.

mod chunks;
mod log;
mod packing;

pub use chunks::RowPages;
pub use log::LogEntry;
pub(crate) use log::log_entry;
