//! Watchlists: some URLs, and what their owner expects of them.
//!
//! A [`Watchlist`] holds no URLs. Each record has a [`Membership`] of every list that it is on, and
//! its [`Outcome`] follows from that and its verdict alone. Pages that have left the sitemaps are
//! followed in the same way, as members of a list that nobody sees.

mod list;
mod membership;
mod names;
mod outcome;
mod trail;

pub use list::{Item, ListDay, MAX_ITEMS, MAX_LISTS, Watchlist};
pub use membership::{Fault, Fetch, LEAVERS_FOLLOWED_FOR, LiveAnswer, Membership};
pub use names::{Expectation, Fix, ListId, Miss, Outcome};
pub use trail::{Trail, TrailEnd};
