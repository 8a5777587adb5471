//! Patterns of paths: `*` stays inside one segment, and `**` crosses them.

use std::cell::RefCell;
use std::collections::HashMap;

use globset::{GlobBuilder, GlobMatcher};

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
    if pattern.len() > 300 {
        return Err(InvalidPattern::TooLong);
    }
    let glob = GlobBuilder::new(pattern).literal_separator(true).build()?;
    Ok(glob.compile_matcher())
}

/// A final slash makes no difference.
pub fn any_match(patterns: &[String], path: &str) -> bool {
    let bare = |text: &str| {
        text.strip_suffix('/')
            .filter(|rest| !rest.is_empty())
            .unwrap_or(text)
            .to_owned()
    };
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
