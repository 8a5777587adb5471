//! The one-machine host: an embedded table, in-process queues, and secrets in files.
//!
//! Internal to indexwatch: this API may change in any release.

mod fair_lane;
mod folder;
mod host;
mod process;
mod queue;
mod secrets;
pub mod stepped;
pub mod table;

pub use folder::Folder;
pub use host::Host;
pub use secrets::FileSecrets;
