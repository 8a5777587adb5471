//! Reads the rows of a CSV file as people save it, each with its line.

use csv::{ReaderBuilder, StringRecord};
use indexwatch_core::text::decode;

pub const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// More than a site's largest settings. A row of millions of cells would take gigabytes to hold.
const MAX_LINE_BYTES: usize = 250_000;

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

pub fn records(text: &str, delimiter: u8) -> impl Iterator<Item = (u64, StringRecord)> {
    let reader = ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .from_reader(text.as_bytes());
    let mut line = 1;
    let mut counted = 0;
    reader.into_records().flatten().map(move |record| {
        // The reader's own line count stops before the blank lines that it skips.
        let start = record
            .position()
            .map_or(counted, |position| position.byte() as usize);
        let start = start
            + text.as_bytes()[start..]
                .iter()
                .take_while(|byte| **byte == b'\n')
                .count();
        line += text.as_bytes()[counted..start]
            .iter()
            .filter(|byte| **byte == b'\n')
            .count() as u64;
        counted = start;
        (line, record)
    })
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
