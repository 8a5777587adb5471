//! Stored shapes. They last for ever: add fields with defaults, and never rename or reuse one.

mod access;
mod alerts;
mod catalogue;
mod client_report;
mod live;
mod plan;
mod publish;
mod review;
mod site;
mod unreadable;
mod watchlist;
mod work;

pub use access::*;
pub use alerts::*;
pub use catalogue::*;
pub use client_report::*;
pub use live::*;
pub use plan::*;
pub use publish::*;
pub use review::*;
pub use site::*;
pub use unreadable::*;
pub use watchlist::*;
pub use work::*;
