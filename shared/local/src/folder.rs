//! The data folder: its format, its table, its secrets and its admin token.

use std::fs::{DirBuilder, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use indexwatch_clients::credential::random_secret;
use indexwatch_store::FORMAT;
use rusqlite::Connection;

use crate::secrets::{FileSecrets, read_if_there, write_private};
use crate::table::Table;

const SWEEP_EVERY: Duration = Duration::from_secs(24 * 3600);

pub struct Folder {
    pub path: PathBuf,
    pub table: Table,
    pub admin_token: String,
    /// Where the table was copied, if this opening is the one that took the folder to a newer format.
    pub copy_of_older_format: Option<PathBuf>,
}

const TABLE: &str = "table.sqlite";

fn create_private(path: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    Ok(builder.recursive(true).create(path)?)
}

fn read_format(path: &Path) -> Result<Option<u32>> {
    let Some(text) = read_if_there(&path.join("format"))? else {
        return Ok(None);
    };
    let found: u32 = text
        .trim()
        .parse()
        .context("its `format` file is damaged")?;
    ensure!(
        found <= FORMAT,
        "it has format {found}, written by a newer indexwatch; upgrade this one"
    );
    Ok(Some(found))
}

fn connect(folder: &Path) -> rusqlite::Result<Connection> {
    let connection = Connection::open(folder.join(TABLE))?;
    connection.busy_timeout(Duration::from_secs(60))?;
    Ok(connection)
}

/// Makes a data folder that the older release can open. It has neither the secrets nor the admin token.
fn copy_table(path: &Path, format: u32) -> Result<PathBuf> {
    let names = (1..).map(|number| match number {
        1 => format!("format-{format}-copy"),
        _ => format!("format-{format}-copy-{number}"),
    });
    let copy = names
        .map(|name| path.join(name))
        .find(|copy| !copy.exists())
        .context("no name is free")?;
    // It gets its name only once it is whole.
    let draft = tempfile::Builder::new()
        .prefix("copying")
        .tempdir_in(path)?;
    let table = draft.path().join(TABLE);
    connect(path)?.execute(
        "VACUUM INTO ?1",
        [table.to_str().context("the path must be valid Unicode")?],
    )?;
    File::options().write(true).open(&table)?.sync_all()?;
    write_private(&draft.path().join("format"), &format!("{format}\n"))?;
    std::fs::rename(draft.path(), &copy)?;
    Ok(copy)
}

impl Folder {
    pub fn open(path: &Path) -> Result<Folder> {
        Self::prepare(path).with_context(|| {
            format!(
                "the data folder {} cannot be used (INDEXWATCH_DATA names another)",
                path.display()
            )
        })
    }

    fn prepare(path: &Path) -> Result<Folder> {
        // Checked before anything is opened or made, so that a newer folder stays untouched.
        read_format(path)?;
        for folder in ["secrets", "processes"] {
            create_private(&path.join(folder))?;
        }
        // Two first runs at once must not both create the table, or two tokens.
        let setup = File::create(path.join("setup.lock"))?;
        setup.lock()?;
        let format = read_format(path)?;
        let mut copy_of_older_format = None;
        if let Some(older) = format.filter(|format| *format < FORMAT && path.join(TABLE).exists()) {
            copy_of_older_format = Some(copy_table(path, older).context(
                "its table could not be copied before the upgrade, so nothing was changed; free some disk space",
            )?);
        }
        if format != Some(FORMAT) {
            write_private(&path.join("format"), &format!("{FORMAT}\n"))?;
        }
        let token_path = path.join("admin-token");
        let kept = read_if_there(&token_path)?
            .map(|text| text.trim().to_owned())
            .filter(|token| !token.is_empty());
        let admin_token = match kept {
            Some(token) => token,
            None => {
                let token = random_secret()?;
                write_private(&token_path, &format!("{token}\n"))?;
                token
            }
        };
        Ok(Folder {
            table: Table::open(&path.join(TABLE))?,
            path: path.to_owned(),
            admin_token,
            copy_of_older_format,
        })
    }

    /// Rewrites the table's file without what has been deleted from it, which would otherwise stay readable there.
    pub fn compact(&self) -> Result<()> {
        let compact =
            || connect(&self.path)?.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);");
        compact().context("the deleted data's space could not be freed; that needs free disk space of the table's size")
    }

    pub fn secrets(&self) -> FileSecrets {
        FileSecrets(self.path.join("secrets"))
    }

    /// Sweeping reads the whole table, so it is done once a day.
    pub fn sweep_if_due(&self) -> Result<()> {
        let marker = self.path.join("swept");
        match marker.metadata().and_then(|metadata| metadata.modified()) {
            Ok(last) if last.elapsed().is_ok_and(|elapsed| elapsed < SWEEP_EVERY) => return Ok(()),
            // The clock may have jumped ahead, and would expire what is still good. If it is right, tomorrow will do.
            Ok(last)
                if last
                    .elapsed()
                    .is_ok_and(|elapsed| elapsed > 8 * SWEEP_EVERY) => {}
            Ok(_) => self.table.sweep()?,
            Err(_) => {}
        }
        write_private(&marker, "")
    }
}
