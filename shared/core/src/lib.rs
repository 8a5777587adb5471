//! indexwatch's rules. Nothing here does I/O or reads a clock.
//!
//! Internal to indexwatch: this API may change in any release.

pub mod address;
pub mod alert;
pub mod audit;
pub mod estimate;
pub mod event;
mod named;
pub mod page;
pub mod plan;
pub mod problem;
pub mod property;
pub mod publish;
pub mod quota;
pub mod robots;
pub mod settings;
pub mod share;
pub mod site_list;
pub mod sitemap;
pub mod tally;
pub mod text;
pub mod time;
pub mod traffic;
pub mod url;
pub mod verdict;

/// For `skip_serializing_if`: DynamoDB bills by size, so stored shapes leave their defaults out.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
