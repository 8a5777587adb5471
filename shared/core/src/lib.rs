//! indexwatch's rules. Nothing here does I/O, reads a clock, renders a message or knows a service's replies.
//!
//! Internal to indexwatch: this API may change in any release.

pub mod address;
pub mod audit;
pub mod brand;
pub mod catalogue;
pub mod cause;
pub mod client_report;
pub mod estimate;
pub mod event;
pub mod fetching;
pub mod finding;
pub mod front_matter;
pub mod health;
pub mod holdout;
pub mod live;
pub mod page;
mod pair;
pub mod patterns;
pub mod people;
pub mod plan;
pub mod presets;
pub mod problem;
pub mod property;
pub mod publish;
pub mod quota;
pub mod record;
pub mod robots;
pub mod routes;
pub mod segment;
pub mod settings;
pub mod share;
pub mod sitemap;

pub mod status;
pub mod tally;
pub mod text;
pub mod time;
pub mod time_to_index;
pub mod traffic;
mod trouble;
pub mod url;
pub mod verdict;
pub mod watchlist;
pub mod work;

/// For `skip_serializing_if`: DynamoDB bills by size, so stored shapes leave their defaults out.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
