//! What people ask for. REST and the dashboard only call this, so they cannot differ in what they allow or show.
//!
//! Each call takes an [`Actor`], or the [`SiteAccess`] that an actor has been given. It checks what that actor may do,
//! and leaves out what they may not see. Calls that read take no lease and write nothing.
//!
//! Internal to indexwatch: this API may change in any release.

pub mod activity;
mod actor;
pub mod alerts;
pub mod backup;
pub mod breakdown;
mod catalogue;
pub mod checks;
pub mod credentials;
pub mod doctor;
mod error;
pub mod findings;
mod ids;
mod log;
pub mod notes;
mod paging;
pub mod publish;
pub mod queue;
mod redact;
pub mod reports;
pub mod segments;
pub mod shares;
mod sign_in;
mod signer;
pub mod sites;
mod spreadsheet;
pub mod stats;
pub mod time_to_index;
pub mod tokens;
pub mod unlisted;
pub mod urls;
pub mod watchlists;

pub use actor::{Actor, SiteAccess};
pub use error::{Error, Result};
pub use sign_in::Service;
pub use signer::{Signer, same_secret};
