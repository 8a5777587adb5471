//! The segments that were found for a site. This is a stored shape.
//!
//! They are only ever added to. A page can leave the leftovers for a new segment, but never moves
//! from one automatic segment to another, so trends and incidents keep their meaning.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::is_default;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AutomaticSegments {
    pub segments: Vec<AutomaticSegment>,
    /// What the last survey was of. Another is due when this would differ.
    pub surveyed: Surveyed,
    /// What the site's larger sitemaps have been seen to list.
    pub subjects_seen: BTreeSet<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Surveyed {
    pub records: u64,
    /// A digest of the ids of the site's sitemap files.
    pub files: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AutomaticSegment {
    pub name: String,
    /// The forms that its addresses were seen in, for people to read. Matching goes by `folders`.
    pub paths: Vec<String>,
    pub folders: Vec<FolderRule>,
    /// What its sitemaps say that they list, if that is what holds it together.
    #[serde(skip_serializing_if = "is_default")]
    pub subject: Option<String>,
    /// The ids of the sitemap files whose pages it takes, unless a folder claims them.
    #[serde(skip_serializing_if = "is_default")]
    pub files: BTreeSet<String>,
    /// The languages that it has a folder for, so that another's translation of it can join.
    #[serde(skip_serializing_if = "is_default")]
    pub locales: BTreeSet<String>,
}

/// Takes addresses whose first word is `outer`, and that have `inner` further on, if that is given.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FolderRule {
    pub outer: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub inner: Option<String>,
}
