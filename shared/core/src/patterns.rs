//! Patterns of paths: `*` stays inside one segment, and `**` crosses them.

use std::cell::RefCell;
use std::collections::HashMap;

use globset::{Glob, GlobBuilder, GlobMatcher};

use crate::url::readable;

pub(crate) const MAX_PATTERN_BYTES: usize = 300;
const MAX_COMPILED: usize = 256;

thread_local! {
    /// A run holds the same few patterns against every page, and compiling costs far more than matching.
    static COMPILED: RefCell<HashMap<String, Option<GlobMatcher>>> = RefCell::new(HashMap::new());
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum InvalidPattern {
    #[error("a pattern is at most 300 characters")]
    TooLong,
    #[error(transparent)]
    Malformed(#[from] globset::Error),
}

pub fn compile(pattern: &str) -> Result<GlobMatcher, InvalidPattern> {
    if pattern.len() > MAX_PATTERN_BYTES {
        return Err(InvalidPattern::TooLong);
    }
    Ok(glob(pattern)?.compile_matcher())
}

pub(crate) fn glob(pattern: &str) -> Result<Glob, globset::Error> {
    GlobBuilder::new(pattern)
        .literal_separator(true)
        .backslash_escape(true)
        .build()
}

pub(crate) fn without_final_slash(path: &str) -> &str {
    match path.strip_suffix('/') {
        Some(rest) if !rest.is_empty() => rest,
        _ => path,
    }
}

/// Escapes and a final slash make no difference.
pub fn any_match(patterns: &[String], path: &str) -> bool {
    let bare = |text: &str| without_final_slash(&readable(text)).to_owned();
    let path = bare(path);
    COMPILED.with_borrow_mut(|compiled| {
        // Emptied between calls, so that a list longer than the limit is still compiled only once.
        if compiled.len() > MAX_COMPILED + patterns.len() {
            compiled.clear();
        }
        patterns.iter().any(|pattern| {
            let glob = compiled
                .entry(bare(pattern))
                .or_insert_with_key(|pattern| compile(pattern).ok());
            glob.as_ref().is_some_and(|glob| glob.is_match(&path))
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_matches_as_people_write_it_or_as_browsers_do() {
        for pattern in ["/über uns/**", "/%C3%BCber%20uns/**"] {
            assert!(
                any_match(&[pattern.to_owned()], "/%C3%BCber%20uns/x"),
                "{pattern}"
            );
        }
    }

    #[test]
    fn patterns_match_alike_when_remembered_and_few_are_kept() {
        let patterns = ["[".to_owned(), "/a/*/".to_owned()];
        for n in 0..2 * MAX_COMPILED {
            assert_eq!(
                ["/a/b", "/a/b/", "/a/b/c"].map(|path| any_match(&patterns, path)),
                [true, true, false]
            );
            assert!(any_match(&[format!("/{n}")], &format!("/{n}")));
        }
        assert!(COMPILED.with_borrow(|compiled| compiled.len()) < 2 * MAX_COMPILED);
    }
}
