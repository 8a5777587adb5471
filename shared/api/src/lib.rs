//! The public requests and replies. REST, the dashboard and the command all go by these types.
//!
//! None of them is stored, so a stored item can gain a field without the API showing it. Requests refuse unknown fields.
//!
//! Internal to indexwatch: these Rust names may change in any release. The JSON that they stand for may not.

pub mod access;
pub mod activity;
pub mod alerts;
pub mod backup;
pub mod breakdown;
pub mod bulk;
pub mod doctor;
pub mod error;
pub mod findings;
pub mod json;
pub mod log_query;
mod names;
pub mod notes;
pub mod paging;
pub mod publish;
pub mod queue;
pub mod reports;
pub mod segments;
pub mod settings;
pub mod shares;
pub mod sign_in;
pub mod sites;
pub mod stats;
pub mod time_to_index;
pub mod unlisted;
pub mod url_query;
pub mod urls;
pub mod watchlists;
