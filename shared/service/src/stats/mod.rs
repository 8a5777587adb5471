//! Sites at a glance. Stats and the portfolio read counters and a few headers, never the URLs.

mod health;
mod portfolio;
mod problems;
mod site;
mod sitemaps;

pub use portfolio::portfolio;
pub use site::{get, snapshots, summary};
pub use sitemaps::sitemaps;
