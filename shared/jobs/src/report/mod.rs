//! What people read: the shapes behind the API's reading routes. Their field names are public.

mod activity;
mod export;
mod problems;
mod sitemaps;
mod stats;
mod urls;

pub use activity::*;
pub use export::*;
pub use sitemaps::*;
pub use stats::*;
pub use urls::*;
