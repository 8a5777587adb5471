//! Reads a list of sites from CSV as people save it.

use csv::StringRecord;
use indexwatch_core::settings::MAX_NAME_CHARACTERS;
use indexwatch_core::text::{clip, is_undecodable};
use serde_json::{Value, json};

use crate::Result;
use crate::spreadsheet::{DELIMITERS, NotCsv, clean, is_blank_or_comment, records, text_of};

pub(super) const MAX_ROWS: usize = 1000;
const USED_COLUMNS: [&str; 5] = ["url", "id", "credential", "sitemaps", "sitemap"];
const NAME_COLUMNS: [&str; 5] = ["name", "site name", "client", "company", "customer"];

#[derive(Debug)]
pub struct Row {
    pub line: u64,
    /// The site's settings, as JSON that has yet to be checked.
    pub site: Result<Value, InvalidRow>,
}

#[derive(Debug, thiserror::Error)]
pub enum InvalidList {
    #[error(transparent)]
    NotCsv(#[from] NotCsv),
    #[error("the file has no `url` column; put a header row with `url` above the addresses")]
    NoUrlColumn,
    #[error("the file has a header row, but no site under it")]
    NoRows,
    #[error("the file has over 1,000 sites; split it")]
    TooLong,
}

#[derive(Debug, thiserror::Error)]
pub enum InvalidRow {
    #[error("a quote is not closed, so this row runs into the next; close it")]
    OpenQuote,
    #[error("the `{0}` cell is not UTF-8 text; save the file as CSV UTF-8")]
    NotText(&'static str),
    #[error("the `url` cell is empty")]
    NoUrl,
    #[error("this line has no site's address, so it is passed over")]
    NoAddress,
}

/// A name is only a label, so one that is too long or garbled costs no row.
pub(super) fn usable_name(cell: &str) -> Option<String> {
    if is_undecodable(cell) {
        return None;
    }
    Some(clip(cell, MAX_NAME_CHARACTERS))
}

fn column(header: &StringRecord, name: &str) -> Option<usize> {
    header
        .iter()
        .position(|cell| clean(cell).eq_ignore_ascii_case(name))
}

/// The header is the first row with a `url` cell. Columns for the id, name, credential and sitemaps are read too.
pub fn read(bytes: &[u8], credential: Option<&str>) -> Result<Vec<Row>, InvalidList> {
    let text = text_of(bytes)?;
    let tables = DELIMITERS.into_iter().filter_map(|delimiter| {
        let mut rows = records(&text, delimiter);
        let header = rows
            .by_ref()
            .map_while(Result::ok)
            .find(|(_, record)| column(record, "url").is_some())?;
        Some((header, rows))
    });
    let ((_, header), body) = tables
        .min_by_key(|((line, header), _)| (*line, std::cmp::Reverse(header.len())))
        .ok_or(InvalidList::NoUrlColumn)?;
    let cell = |record: &StringRecord, name: &str| {
        Some(clean(record.get(column(&header, name)?)?).to_owned()).filter(|text| !text.is_empty())
    };
    let wanted = |record: &StringRecord| !is_blank_or_comment(record) && *record != header;
    let site = |record: &StringRecord| {
        if record
            .iter()
            .any(|cell| cell.lines().count() > 1 && record.len() < header.len())
        {
            return Err(InvalidRow::OpenQuote);
        }
        if let Some(name) = USED_COLUMNS
            .iter()
            .find(|name| cell(record, name).is_some_and(|text| is_undecodable(&text)))
        {
            return Err(InvalidRow::NotText(name));
        }
        let url = cell(record, "url").ok_or(InvalidRow::NoUrl)?;
        let mut site =
            json!({"url": url, "credential": cell(record, "credential").as_deref().or(credential)});
        if let Some(id) = cell(record, "id") {
            site["id"] = id.into();
        }
        let name = NAME_COLUMNS.iter().find_map(|column| cell(record, column));
        if let Some(name) = name.and_then(|name| usable_name(&name)) {
            site["name"] = name.into();
        }
        if let Some(sitemaps) = cell(record, "sitemaps").or(cell(record, "sitemap")) {
            site["sitemaps"] = sitemaps.split_whitespace().collect();
        }
        Ok(site)
    };
    let mut rows = Vec::new();
    for row in body {
        let (line, record) = row?;
        if !wanted(&record) {
            continue;
        }
        if rows.len() == MAX_ROWS {
            return Err(InvalidList::TooLong);
        }
        let site = site(&record);
        rows.push(Row { line, site });
    }
    if rows.is_empty() {
        return Err(InvalidList::NoRows);
    }
    Ok(rows)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spreadsheets_export_keeps_its_rows_and_their_line_numbers() {
        let text = "\u{feff}Clients, 2026\r\n\r\nName; URL \r\n\"A; Ltd\";a.example\r\n;\r\n\r\nB;\r\nC;https://c.example/\r\n";
        let wide: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [text.as_bytes(), &wide, text.replace(';', "\t").as_bytes()] {
            let rows = read(bytes, None).unwrap();
            let urls: Vec<_> = rows
                .iter()
                .map(|row| {
                    (
                        row.line,
                        row.site.as_ref().ok().and_then(|it| it["url"].as_str()),
                    )
                })
                .collect();
            assert_eq!(
                urls,
                [
                    (4, Some("a.example")),
                    (7, None),
                    (8, Some("https://c.example/"))
                ]
            );
        }
        assert!(
            read(b"site\na.example", None)
                .unwrap_err()
                .to_string()
                .contains("`url` column")
        );
    }

    #[test]
    fn only_lines_that_exist_are_named() {
        let pieces = [
            "url\n",
            "URL;id\n",
            "a.example",
            ",",
            ";",
            "\t",
            "\"",
            "\"\"",
            "#",
            "é",
            "\u{feff}",
            "\u{a0}",
            "\0",
            " ",
            "\r",
            "\n",
            "99999999999",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let text: String = (0..random.usize(..12))
                .map(|_| pieces[random.usize(..pieces.len())])
                .collect();
            for Row { line, .. } in read(text.as_bytes(), None).unwrap_or_default() {
                assert!(
                    (2..=text.split(['\n', '\r']).count() as u64).contains(&line),
                    "{text:?}"
                );
            }
        }
    }

    #[test]
    fn only_a_cell_that_is_used_must_be_decodable() {
        let rows = read(
            b"name,url\nM\xfcller,a.example\nB,b\xfccher.example\n",
            None,
        )
        .unwrap();
        assert_eq!(rows[0].site.as_ref().unwrap()["url"], "a.example");
        assert!(
            rows[1]
                .site
                .as_ref()
                .unwrap_err()
                .to_string()
                .contains("CSV UTF-8")
        );
    }
}
