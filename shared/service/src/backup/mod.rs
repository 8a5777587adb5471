//! Everything but secrets, as records that do not depend on the table or on the engine behind it.

mod file;
mod live;
mod read;
mod record;
mod write;

pub use file::{Contents, InvalidBackup, Writer, records, verify};
pub use read::page;
pub use record::Record;
pub use write::restore;
