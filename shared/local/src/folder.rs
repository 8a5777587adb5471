//! The data folder: its format, its table, its secrets and its admin token.

use std::fs::{DirBuilder, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use indexwatch_jobs::manage::tokens::random_secret;
use indexwatch_store::FORMAT;

use crate::FileSecrets;
use crate::secrets::{read_if_there, write_private};
use crate::table::Table;

const SWEEP_EVERY: Duration = Duration::from_secs(24 * 3600);

pub struct Folder {
    pub path: PathBuf,
    pub table: Table,
    pub admin_token: String,
}

fn create_private(path: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    Ok(builder.recursive(true).create(path)?)
}

impl Folder {
    pub fn open(path: &Path) -> Result<Folder> {
        Self::prepare(path).with_context(|| {
            format!("the data folder {} cannot be used (INDEXWATCH_DATA names another)", path.display())
        })
    }

    fn prepare(path: &Path) -> Result<Folder> {
        // Checked before anything is opened or made, so that a newer folder stays untouched.
        let format = read_if_there(&path.join("format"))?;
        if let Some(text) = &format {
            let found: u32 = text.trim().parse().context("its `format` file is damaged")?;
            ensure!(found <= FORMAT, "it has format {found}, written by a newer indexwatch; upgrade this one");
        }
        for folder in ["secrets", "processes"] {
            create_private(&path.join(folder))?;
        }
        // Two first runs at once must not both create the table, or two tokens.
        let setup = File::create(path.join("setup.lock"))?;
        setup.lock()?;
        if format.is_none() {
            write_private(&path.join("format"), &format!("{FORMAT}\n"))?;
        }
        let token_path = path.join("admin-token");
        let kept = read_if_there(&token_path)?.map(|text| text.trim().to_owned()).filter(|token| !token.is_empty());
        let admin_token = match kept {
            Some(token) => token,
            None => {
                random_secret().and_then(|token| write_private(&token_path, &format!("{token}\n")).map(|()| token))?
            }
        };
        Ok(Folder { table: Table::open(&path.join("table.sqlite"))?, path: path.to_owned(), admin_token })
    }

    pub fn secrets(&self) -> FileSecrets {
        FileSecrets(self.path.join("secrets"))
    }

    /// Sweeping reads the whole table, so it is done once a day.
    pub fn sweep_if_due(&self) -> Result<()> {
        let marker = self.path.join("swept");
        match marker.metadata().and_then(|metadata| metadata.modified()) {
            Ok(last) if last.elapsed().unwrap_or_default() < SWEEP_EVERY => return Ok(()),
            Ok(_) => self.table.sweep()?,
            Err(_) => {}
        }
        write_private(&marker, "")
    }
}
