//! Patterns of paths: `*` stays inside one segment, and `**` crosses them.

use globset::{GlobBuilder, GlobMatcher};

pub fn compile(pattern: &str) -> Result<GlobMatcher, String> {
    if pattern.len() > 300 {
        return Err("a pattern is at most 300 characters".into());
    }
    let glob = GlobBuilder::new(pattern).literal_separator(true).build().map_err(|error| error.to_string())?;
    Ok(glob.compile_matcher())
}

/// A final slash makes no difference.
pub fn any_match(patterns: &[String], path: &str) -> bool {
    let bare = |text: &str| text.strip_suffix('/').filter(|rest| !rest.is_empty()).unwrap_or(text).to_owned();
    patterns.iter().any(|pattern| compile(&bare(pattern)).is_ok_and(|glob| glob.is_match(bare(path))))
}
