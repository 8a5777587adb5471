//! Secrets as files that only their owner can read.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use async_trait::async_trait;
use indexwatch_jobs::Secrets;

pub struct FileSecrets(pub PathBuf);

/// Replaces the file in one step. A temporary file starts with mode 0600.
pub(crate) fn write_private(path: &Path, text: &str) -> Result<()> {
    let mut file =
        tempfile::NamedTempFile::new_in(path.parent().context("the path has no folder")?)?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(path)
        .map(drop)
        .with_context(|| format!("could not write {}", path.display()))
}

pub(crate) fn read_if_there(path: &Path) -> Result<Option<String>> {
    match std::fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other
            .map(Some)
            .with_context(|| format!("could not read {}", path.display())),
    }
}

impl FileSecrets {
    fn path(&self, name: &str) -> PathBuf {
        self.0.join(format!("{name}.json"))
    }
}

#[async_trait]
impl Secrets for FileSecrets {
    async fn get(&self, name: &str) -> Result<Option<String>> {
        read_if_there(&self.path(name))
    }

    async fn put(&self, name: &str, value: &str) -> Result<()> {
        write_private(&self.path(name), value)
    }

    async fn delete(&self, name: &str) -> Result<()> {
        std::fs::remove_file(self.path(name)).or_else(|error| {
            if error.kind() == ErrorKind::NotFound {
                Ok(())
            } else {
                Err(error.into())
            }
        })
    }
}
