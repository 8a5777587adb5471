//! Tells a dead process from a live one by a file lock, which the system releases however a process ends.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use indexwatch_jobs::Process;
use tempfile::NamedTempFile;

pub struct LockedProcess {
    folder: PathBuf,
    id: String,
    _lock: NamedTempFile,
    stopping: AtomicBool,
}

impl LockedProcess {
    pub fn start(folder: &Path) -> Result<Self> {
        let lock = tempfile::Builder::new()
            .prefix("p")
            .rand_bytes(10)
            .tempfile_in(folder)?;
        lock.as_file().lock()?;
        let id = lock
            .path()
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        Ok(Self {
            folder: folder.to_owned(),
            id,
            _lock: lock,
            stopping: AtomicBool::new(false),
        })
    }

    pub fn stop(&self) {
        self.stopping.store(true, Ordering::Relaxed);
    }

    /// The lock outlives this call, but its file would otherwise be left behind by a process that exits at once.
    pub fn sign_off(&self) {
        std::fs::remove_file(self.folder.join(&self.id)).ok();
    }
}

impl Process for LockedProcess {
    fn id(&self) -> &str {
        &self.id
    }

    fn has_ended(&self, id: &str) -> bool {
        let path = self.folder.join(id);
        match File::open(&path) {
            _ if id == self.id => false,
            Ok(file) => {
                file.try_lock_shared().is_ok()
                    && (std::fs::remove_file(path).is_ok() || !self.folder.join(id).exists())
            }
            Err(error) => error.kind() == std::io::ErrorKind::NotFound,
        }
    }

    fn is_stopping(&self) -> bool {
        self.stopping.load(Ordering::Relaxed)
    }
}
