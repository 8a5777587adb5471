//! Where the catalogue's chunks are, and how far the next one has been built.

use indexwatch_core::time::Day;
use serde::{Deserialize, Serialize};

/// How rows are packed. A catalogue of another layout is not read, but built again.
pub const CATALOGUE_LAYOUT: u32 = 3;

/// Names one whole copy of a site's rows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CatalogueHeader {
    pub layout: u32,
    /// Each chunk carries it, so a reader can tell when its slot has been written over.
    pub generation: u64,
    /// Builds take turns in two slots: writing over the older copy costs half as much as deleting it too.
    pub slot: u8,
    pub chunks: u32,
    pub rows: u64,
    /// How many rows had ever been logged when its build began.
    pub logged_rows: u64,
    /// `None` for the empty one that a new site starts with.
    pub built_on: Option<Day>,
}

impl CatalogueHeader {
    /// All of a new site's rows are in the log, so its lists need no scan even during the first import.
    pub fn empty() -> Self {
        Self {
            layout: CATALOGUE_LAYOUT,
            ..Self::default()
        }
    }
}

/// A build that ran out of time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CatalogueBuild {
    pub so_far: CatalogueHeader,
    /// The id of the last record that is in a chunk.
    pub after: Option<String>,
}
