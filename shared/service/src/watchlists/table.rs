//! Works out which cells of a CSV file or a plain list hold the addresses.

use csv::StringRecord;
use indexwatch_core::watchlist::Expectation;

use crate::spreadsheet::{DELIMITERS, clean, is_blank_or_comment, records};

/// Headings in lower case, without spaces or punctuation. The first that a file has is taken.
const URL_HEADINGS: [&str; 15] = [
    "oldurl",
    "oldurls",
    "oldaddress",
    "old",
    "fromurl",
    "from",
    "redirectfrom",
    "sourceurl",
    "url",
    "urls",
    "address",
    "page",
    "toppages",
    "loc",
    "source",
];
const TARGET_HEADINGS: [&str; 13] = [
    "targeturl",
    "target",
    "newurl",
    "newurls",
    "newaddress",
    "new",
    "tourl",
    "to",
    "redirectto",
    "destinationurl",
    "destination",
    "redirecturl",
    "redirect",
];
/// A title and a header come before this.
const ROWS_SEARCHED: usize = 50;
/// No text has it, so with it each line is one cell.
const NO_DELIMITER: u8 = 0x1f;

#[derive(Debug, thiserror::Error)]
pub enum UnclearTable {
    #[error("the file has no address; give one on each line, or a CSV file with a `url` column")]
    NoAddresses,
    #[error(
        "it is not clear which columns to take; put a header row above them, with `url` and for redirects `target`. \
         `old` and `new`, or `from` and `to`, do too"
    )]
    Columns,
    #[error(
        "the file has old and new addresses; make it a list that expects `redirect`, or keep only the column that should be indexed"
    )]
    TwoColumns,
}

#[derive(Debug)]
pub struct Layout {
    pub delimiter: u8,
    /// The line on which the rows start.
    pub first_line: u64,
    pub header: Option<StringRecord>,
    pub url: usize,
    pub target: Option<usize>,
}

fn looks_like_an_address(cell: &str) -> bool {
    let first_word = clean(cell)
        .split_whitespace()
        .next()
        .unwrap_or_default()
        .to_lowercase();
    let has_host = first_word
        .split_once('/')
        .is_some_and(|(host, _)| host.contains('.'));
    has_host
        || first_word.starts_with('/')
        || first_word.starts_with("www.")
        || first_word.contains(":/")
}

fn column(header: &StringRecord, headings: &[&str]) -> Option<usize> {
    let key = |cell: &str| {
        cell.to_lowercase()
            .replace(|c: char| !c.is_alphanumeric(), "")
    };
    let keys: Vec<String> = header.iter().map(key).collect();
    headings
        .iter()
        .find_map(|heading| keys.iter().position(|key| key == heading))
}

fn first_rows(text: &str, delimiter: u8) -> impl Iterator<Item = (u64, StringRecord)> {
    records(text, delimiter)
        .map_while(Result::ok)
        .filter(|(_, row)| !is_blank_or_comment(row))
        .take(ROWS_SEARCHED)
}

fn has_address(row: &StringRecord) -> bool {
    row.iter().any(looks_like_an_address)
}

impl Layout {
    pub fn of(text: &str, expect: Expectation) -> Result<Layout, UnclearTable> {
        let headed = DELIMITERS
            .into_iter()
            .filter_map(|delimiter| Layout::by_header(text, delimiter));
        let widest = headed.max_by_key(|layout| layout.header.as_ref().map(StringRecord::len));
        let mut layout = match widest {
            Some(layout) => layout,
            None => Layout::by_content(text)?,
        };
        match (expect, layout.target) {
            (Expectation::Indexed, Some(_)) => return Err(UnclearTable::TwoColumns),
            (Expectation::Gone, _) => layout.target = None,
            _ => {}
        }
        Ok(layout)
    }

    /// The header is the last row with a known heading above the addresses, since a title may have one too.
    fn by_header(text: &str, delimiter: u8) -> Option<Layout> {
        let above = first_rows(text, delimiter).take_while(|(_, row)| !has_address(row));
        let layout = |(line, header): (u64, StringRecord)| {
            Some(Layout {
                delimiter: if header.len() == 1 {
                    NO_DELIMITER
                } else {
                    delimiter
                },
                first_line: line + 1,
                url: column(&header, &URL_HEADINGS)?,
                target: column(&header, &TARGET_HEADINGS),
                header: Some(header),
            })
        };
        above.filter_map(layout).last()
    }

    /// One address on each line, or an old and a new one. What stands above them is a title.
    fn by_content(text: &str) -> Result<Layout, UnclearTable> {
        let layout = |delimiter, first_line, target| Layout {
            delimiter,
            first_line,
            header: None,
            url: 0,
            target,
        };
        for delimiter in DELIMITERS.into_iter().chain([b' ']) {
            let rows: Vec<_> = first_rows(text, delimiter).collect();
            let Some(start) = rows.iter().position(|(_, row)| has_address(row)) else {
                continue;
            };
            let (line, first) = &rows[start];
            let filled =
                |row: &StringRecord| row.iter().filter(|cell| !clean(cell).is_empty()).count();
            let addresses: Vec<usize> = (0..first.len())
                .filter(|cell| looks_like_an_address(&first[*cell]))
                .collect();
            // Headings that we do not know may well put the new address first.
            let has_unknown_header =
                delimiter != b' ' && start > 0 && filled(&rows[start - 1].1) == filled(first);
            // An address may have a comma in it, but not every address of a list.
            let is_a_table = delimiter != b' '
                && rows.len() - start > 1
                && rows[start..].iter().all(|(_, row)| row.len() > 1);
            match addresses[..] {
                [0, target] if !has_unknown_header => {
                    return Ok(layout(delimiter, *line, Some(target)));
                }
                [0] if is_a_table && rows[start..].iter().all(|(_, row)| filled(row) == 1) => {
                    return Ok(layout(delimiter, *line, None));
                }
                [_] if !is_a_table => {}
                _ => return Err(UnclearTable::Columns),
            }
        }
        let first = first_rows(text, NO_DELIMITER).find(|(_, row)| has_address(row));
        let (line, _) = first.ok_or(UnclearTable::NoAddresses)?;
        Ok(layout(NO_DELIMITER, line, None))
    }
}
