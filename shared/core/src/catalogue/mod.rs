//! The catalogue: a compact copy of a site's URLs that can be filtered, sorted and counted.
//!
//! A [`Row`] is what is stored of one record. A [`Catalogue`] holds a site's rows in memory, with
//! their segments and traffic. A [`Filter`] picks a [`Selection`] of them, and every total, page and
//! breakdown comes from that one selection, so they agree.

mod breakdown;
mod filter;
mod order;
mod progress;
mod row;
mod search;
mod selection;
mod table;
mod unlisted;

pub use breakdown::{Dimension, Group, Sums};
pub use filter::{Filter, Folder, InvalidFilter, OnList};
pub use order::{Bookmark, Sort, SortKey, Stretch};
pub use progress::{ListProgress, Progress};
pub use row::{Row, Schedule};
pub use selection::Selection;
pub use table::{Catalogue, Entry, SiteTraffic};
pub use unlisted::{Unlisted, UnlistedSearch};
