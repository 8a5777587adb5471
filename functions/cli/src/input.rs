//! Reads the files that commands are given.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};

/// More than any request may carry, so that a wrong file is refused without being read whole.
const MAX_INPUT_BYTES: u64 = 4 * 1024 * 1024;

/// A file, or standard input for `-`.
pub fn open(path: &Path) -> Result<Box<dyn Read>> {
    if path == Path::new("-") {
        return Ok(Box::new(std::io::stdin()));
    }
    Ok(Box::new(std::fs::File::open(path).with_context(|| {
        format!("cannot read {}", path.display())
    })?))
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path)?
        .take(MAX_INPUT_BYTES)
        .read_to_end(&mut bytes)
        .with_context(|| format!("cannot read {}", path.display()))?;
    Ok(bytes)
}
