//! The pure rules from outside the crate. They are one binary, since linking takes longer than running them.

mod catalogue;
mod holdout;
mod hostile_input;
mod plan;
mod segments;
mod sitemaps;
