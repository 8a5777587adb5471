//! Reads the rows of a CSV file as people save it, each with its line.

use std::io::{Read, Take};

use csv::{Reader, ReaderBuilder, StringRecord};
use indexwatch_core::text::decode;

pub const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// More than a site's largest settings. A row of millions of cells would take gigabytes to hold.
const MAX_LINE_BYTES: usize = 250_000;
const READ_AHEAD_BYTES: usize = 1024;

#[derive(Debug, thiserror::Error)]
pub enum NotCsv {
    #[error("this is a spreadsheet file, not CSV; save it as CSV")]
    Spreadsheet,
    #[error("the file is not UTF-8 text; save it as CSV UTF-8")]
    NotText,
    #[error(
        "line {0} is over 250 KB; give each address a line of its own, and leave out columns of long text"
    )]
    LongLine(usize),
    #[error(
        "the row that starts on line {0} is over 250 KB; close its quote, or leave out columns of long text"
    )]
    LongRow(u64),
}

pub fn text_of(bytes: &[u8]) -> Result<String, NotCsv> {
    if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xd0\xcf\x11\xe0") {
        return Err(NotCsv::Spreadsheet);
    }
    let text = decode(bytes).replace("\r\n", "\n").replace('\r', "\n");
    if text.chars().take(8).any(|c| c == '\0') {
        return Err(NotCsv::NotText);
    }
    if let Some(index) = text.lines().position(|line| line.len() > MAX_LINE_BYTES) {
        return Err(NotCsv::LongLine(index + 1));
    }
    Ok(text)
}

pub fn records(text: &str, delimiter: u8) -> Records<'_> {
    let reader = ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .buffer_capacity(READ_AHEAD_BYTES)
        .from_reader(text.as_bytes().take(0));
    Records {
        text: text.as_bytes(),
        reader,
        line: 1,
        start: 0,
    }
}

/// Each row with its line. Quotes can make one row of many short lines, and one that is too long ends them.
pub struct Records<'a> {
    text: &'a [u8],
    reader: Reader<Take<&'a [u8]>>,
    /// Where the last row began, as a line and as a byte.
    line: u64,
    start: usize,
}

impl Iterator for Records<'_> {
    type Item = Result<(u64, StringRecord), NotCsv>;

    fn next(&mut self) -> Option<Self::Item> {
        // The reader's own line count stops before the blank lines that it skips.
        let end = self.reader.position().byte() as usize;
        let is_line_break = |byte: &&u8| **byte == b'\n';
        let blank_lines = self.text[end..].iter().take_while(is_line_break).count();
        let start = end + blank_lines;
        let passed = &self.text[self.start..start];
        self.line += passed.iter().filter(is_line_break).count() as u64;
        self.start = start;

        let allowed = blank_lines + MAX_LINE_BYTES + 2 * READ_AHEAD_BYTES;
        self.reader.get_mut().set_limit(allowed as u64);
        let mut record = StringRecord::new();
        match self.reader.read_record(&mut record) {
            Ok(false) => None,
            _ if self.reader.get_ref().limit() == 0 => Some(Err(NotCsv::LongRow(self.line))),
            Ok(true) => Some(Ok((self.line, record))),
            Err(_) => Some(Err(NotCsv::NotText)),
        }
    }
}

pub fn clean(cell: &str) -> &str {
    cell.trim_matches(|c: char| {
        c.is_whitespace() || matches!(c, '"' | '\'' | '\u{feff}' | '\u{200b}' | '\u{1a}')
    })
}

pub fn is_blank_or_comment(record: &StringRecord) -> bool {
    record.iter().all(|cell| clean(cell).is_empty())
        || record
            .get(0)
            .is_some_and(|cell| clean(cell).starts_with('#'))
}
