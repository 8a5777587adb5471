//! Segments: the pages of one template. Every URL has exactly one.
//!
//! The owner's own segments are tried first, in order. Automatic ones take the rest, by a folder in
//! the address or by the sitemap file. What is left over goes by the address's shape.

mod automatic;
mod named;
mod outline;
mod survey;
mod vocabulary;
mod whole;

pub use automatic::{AutomaticSegments, Surveyed};
pub use named::{InvalidSegment, NamedSegment, Patterns, check_segments, digest_of_named};
pub use survey::Survey;
pub(crate) use vocabulary::is_locale;
pub use whole::{Segment, SegmentIndex, Segments};
