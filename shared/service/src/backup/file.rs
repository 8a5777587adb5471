//! The backup file: JSON Lines between a header with the format and a trailer with a checksum.

use std::io::{self, BufRead, Read, Write};

use aws_lc_rs::digest::{Context as Digest, SHA256};
use serde_json::{Value, json};

use super::record::{InvalidRecord, Record};
use crate::Result;

const FORMAT: u64 = 2;
/// An item is at most 400 KB, and a record must fit a request.
const MAX_LINE_BYTES: u64 = 400_000;

pub struct Writer<W> {
    output: W,
    digest: Digest,
    records: u64,
}

impl<W: Write> Writer<W> {
    pub fn new(mut output: W) -> io::Result<Self> {
        writeln!(
            output,
            "{}",
            json!({"type": "indexwatch_backup", "format": FORMAT})
        )?;
        Ok(Self {
            output,
            digest: Digest::new(&SHA256),
            records: 0,
        })
    }

    pub fn add(&mut self, record: &Value) -> io::Result<()> {
        let line = record.to_string();
        self.digest.update(line.as_bytes());
        self.records += 1;
        writeln!(self.output, "{line}")
    }

    /// Returns the number of records.
    pub fn finish(mut self) -> io::Result<u64> {
        writeln!(
            self.output,
            "{}",
            json!({"type": "end", "records": self.records, "sha256": hex::encode(self.digest.finish())})
        )?;
        self.output.flush().map(|()| self.records)
    }
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum InvalidBackup {
    #[error("this is not an indexwatch backup; make one with `indexwatch backup FILE`")]
    NotABackup,
    #[error("the backup has format {0}, from a newer indexwatch; upgrade this one")]
    Newer(u64),
    #[error("the backup is damaged at line {line} ({cause}); use another copy")]
    Line { line: u64, cause: String },
    #[error("the backup is damaged: its checksum does not match; use another copy")]
    Checksum,
    #[error("the backup is damaged: it is cut off before its last line; use another copy")]
    CutOff,
}

fn lines(mut input: impl BufRead) -> impl Iterator<Item = io::Result<String>> {
    let read = std::iter::from_fn(move || {
        let mut line = String::new();
        match input.by_ref().take(MAX_LINE_BYTES).read_line(&mut line) {
            Ok(0) => None,
            Ok(_) => Some(Ok(line.trim_start_matches('\u{feff}').trim().to_owned())),
            Err(error) => Some(Err(error)),
        }
    });
    read.filter(|line| line.as_ref().map_or(true, |line| !line.is_empty()))
}

#[derive(Debug, Default)]
pub struct Contents {
    pub records: u64,
    pub sites: Vec<String>,
    pub credentials: Vec<String>,
}

/// Reads a whole backup and checks every line, so that a damaged one is refused before anything is written.
pub fn verify(input: impl BufRead) -> Result<Contents, InvalidBackup> {
    let mut lines = lines(input);
    let header: Value = lines
        .next()
        .and_then(|line| serde_json::from_str(&line.ok()?).ok())
        .unwrap_or_default();
    match header["format"].as_u64() {
        _ if header["type"] != "indexwatch_backup" => return Err(InvalidBackup::NotABackup),
        None => return Err(InvalidBackup::NotABackup),
        Some(format) if format > FORMAT => return Err(InvalidBackup::Newer(format)),
        Some(_) => {}
    }
    let mut contents = Contents::default();
    let mut digest = Digest::new(&SHA256);
    while let Some(line) = lines.next() {
        let damaged = |cause: &dyn std::error::Error| InvalidBackup::Line {
            line: contents.records + 2,
            cause: cause.to_string(),
        };
        let line = line.map_err(|error| damaged(&error))?;
        let value: Value =
            serde_json::from_str(&line).map_err(|_| damaged(&InvalidRecord::NotJson))?;
        if value["type"] == "end" {
            let is_whole = value["sha256"] == hex::encode(digest.finish())
                && value["records"] == contents.records
                && lines.next().is_none();
            return if is_whole {
                Ok(contents)
            } else {
                Err(InvalidBackup::Checksum)
            };
        }
        match Record::read(value).map_err(|error| damaged(&error))? {
            Record::Site { settings, .. } => contents.sites.push(settings.value.id),
            Record::Credential { credential } => contents.credentials.push(credential.name),
            _ => {}
        }
        digest.update(line.as_bytes());
        contents.records += 1;
    }
    Err(InvalidBackup::CutOff)
}

/// The lines that hold the records of a verified backup.
pub fn records(
    input: impl BufRead,
    contents: &Contents,
) -> impl Iterator<Item = io::Result<String>> {
    lines(input).skip(1).take(contents.records as usize)
}
