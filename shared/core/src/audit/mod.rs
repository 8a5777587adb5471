//! Judges one live page from what was fetched. What stops indexing fails; the rest warns.

mod checks;
mod content;
pub mod directives;
mod evidence;
mod judge;
pub(crate) mod not_found;
mod surroundings;

pub use checks::{Audit, CRAWLERS, Check, GOOGLEBOT, Grade};
pub use evidence::{Evidence, Fetch, Response, RobotsFile, Surroundings, Unreachable, is_refusal};
