//! The segments that an owner names, and the patterns that say which paths they hold.

use globset::{GlobSet, GlobSetBuilder};
use serde::{Deserialize, Serialize};

use crate::patterns::{MAX_PATTERN_BYTES, glob, without_final_slash};
use crate::text::clip;
use crate::url::{digest, path, readable};

const MAX_SEGMENTS: usize = 50;
const MAX_PATTERNS: usize = 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NamedSegment {
    pub name: String,
    pub paths: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum InvalidSegment {
    #[error("a site may name at most {MAX_SEGMENTS} segments")]
    TooMany,
    #[error("two segments are named \"{0}\"; give one of them both lists of paths")]
    Repeated(String),
    #[error("the segment \"{0}\" needs from 1 to {MAX_PATTERNS} paths, such as /blog/**")]
    PathCount(String),
    #[error(
        "\"{pattern}\" is not a pattern: {cause}. Write a path from its first slash, such as /*/products/**. \
         `*` is any text within one folder, `**` any number of folders, and {{a,b}} either word"
    )]
    Pattern { pattern: String, cause: String },
}

/// Changes whenever the named segments do, so that figures made under others can be told apart.
pub fn digest_of_named(segments: &[NamedSegment]) -> String {
    if segments.is_empty() {
        return String::new();
    }
    digest(&serde_json::to_vec(segments).unwrap_or_default())
}

pub fn check_segments(segments: &[NamedSegment]) -> Result<(), InvalidSegment> {
    if segments.len() > MAX_SEGMENTS {
        return Err(InvalidSegment::TooMany);
    }
    for (place, segment) in segments.iter().enumerate() {
        if segments[..place]
            .iter()
            .any(|other| other.name == segment.name)
        {
            return Err(InvalidSegment::Repeated(segment.name.clone()));
        }
        if !(1..=MAX_PATTERNS).contains(&segment.paths.len()) {
            return Err(InvalidSegment::PathCount(segment.name.clone()));
        }
        Patterns::new(&segment.paths)?;
    }
    Ok(())
}

/// One segment's patterns, ready to match. Escapes, a final slash and a query make no difference.
#[derive(Clone, Debug, Default)]
pub struct Patterns(GlobSet);

impl Patterns {
    pub fn new(patterns: &[String]) -> Result<Patterns, InvalidSegment> {
        let invalid = |pattern: &str, cause: String| InvalidSegment::Pattern {
            pattern: clip(pattern, 80),
            cause,
        };
        let mut set = GlobSetBuilder::new();
        for pattern in patterns {
            if pattern.len() > MAX_PATTERN_BYTES {
                return Err(invalid(
                    pattern,
                    format!("it has over {MAX_PATTERN_BYTES} characters"),
                ));
            }
            if !pattern.starts_with('/') && !pattern.starts_with("**/") {
                return Err(invalid(pattern, "it does not start with a slash".into()));
            }
            let decoded = readable(pattern);
            let bare = without_final_slash(&decoded);
            // A folder's own page belongs with what is in it.
            let own_page = bare.strip_suffix("/**").filter(|folder| !folder.is_empty());
            for text in [bare].into_iter().chain(own_page) {
                set.add(glob(text).map_err(|error| invalid(pattern, error.kind().to_string()))?);
            }
        }
        let set = set
            .build()
            .map_err(|error| invalid(&patterns.join(" "), error.kind().to_string()))?;
        Ok(Patterns(set))
    }

    pub fn matches(&self, url: &str) -> bool {
        let path = path(url).split('?').next().unwrap_or_default();
        self.0.is_match(without_final_slash(&readable(path)))
    }
}
