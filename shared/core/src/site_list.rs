//! Reads a list of sites from CSV as people save it.

use csv::{ReaderBuilder, StringRecord};
use serde_json::{Value, json};

use crate::text::{decode, is_undecodable};

const MAX_ROWS: usize = 1000;
const USED_COLUMNS: [&str; 5] = ["url", "id", "credential", "sitemaps", "sitemap"];
const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];

/// A row's line number, with the site's settings or what is wrong with it.
pub type Row = (u64, Result<Value, String>);

fn records(text: &str, delimiter: u8) -> Vec<(u64, StringRecord)> {
    let mut reader = ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .from_reader(text.as_bytes());
    let (mut line, mut counted) = (1, 0);
    let numbered = reader.records().flatten().map(|record| {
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
    });
    numbered.collect()
}

fn clean(cell: &str) -> &str {
    cell.trim_matches(|c: char| {
        c.is_whitespace() || matches!(c, '"' | '\'' | '\u{feff}' | '\u{200b}' | '\u{1a}')
    })
}

fn column(header: &StringRecord, name: &str) -> Option<usize> {
    header
        .iter()
        .position(|cell| clean(cell).eq_ignore_ascii_case(name))
}

/// The header is the first row with a `url` cell. `id`, `credential` and `sitemaps` are read too; other columns are not.
pub fn read(bytes: &[u8], credential: Option<&str>) -> Result<Vec<Row>, String> {
    if bytes.starts_with(b"PK\x03\x04") {
        return Err("this is a spreadsheet file, not CSV; save it as CSV".into());
    }
    let text = decode(bytes).replace("\r\n", "\n").replace('\r', "\n");
    if text.chars().take(8).any(|c| c == '\0') {
        return Err("the file is not UTF-8 text; save it as CSV UTF-8".into());
    }
    let tables = DELIMITERS.into_iter().filter_map(|delimiter| {
        let mut rows = records(&text, delimiter);
        let place = rows
            .iter()
            .position(|(_, record)| column(record, "url").is_some())?;
        let body = rows.split_off(place + 1);
        Some((rows.pop()?, body))
    });
    let ((_, header), body) = tables
        .min_by_key(|((line, header), _)| (*line, std::cmp::Reverse(header.len())))
        .ok_or("the file has no `url` column; put a header row with `url` above the addresses")?;
    let cell = |record: &StringRecord, name: &str| {
        Some(clean(record.get(column(&header, name)?)?).to_owned()).filter(|text| !text.is_empty())
    };
    let wanted = |record: &StringRecord| {
        record.iter().any(|cell| !clean(cell).is_empty())
            && *record != header
            && !record.get(0).is_some_and(|it| clean(it).starts_with('#'))
    };
    let site = |record: &StringRecord| {
        if record
            .iter()
            .any(|cell| cell.lines().count() > 1 && record.len() < header.len())
        {
            return Err("a quote is not closed, so this row runs into the next; close it".into());
        }
        if let Some(name) = USED_COLUMNS
            .iter()
            .find(|name| cell(record, name).is_some_and(|text| is_undecodable(&text)))
        {
            return Err(format!(
                "the `{name}` cell is not UTF-8 text; save the file as CSV UTF-8"
            ));
        }
        let mut site = json!({"url": cell(record, "url").ok_or("the `url` cell is empty")?, "credential": cell(record, "credential").as_deref().or(credential)});
        if let Some(id) = cell(record, "id") {
            site["id"] = id.into();
        }
        if let Some(sitemaps) = cell(record, "sitemaps").or(cell(record, "sitemap")) {
            site["sitemaps"] = sitemaps.split_whitespace().collect();
        }
        Ok(site)
    };
    let rows: Vec<Row> = body
        .iter()
        .filter(|(_, record)| wanted(record))
        .map(|(line, record)| (*line, site(record)))
        .collect();
    if rows.is_empty() {
        return Err("the file has a header row, but no site under it".into());
    }
    if rows.len() > MAX_ROWS {
        return Err("the file has over 1,000 sites; split it".into());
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
                .map(|(line, row)| (*line, row.as_ref().ok().and_then(|it| it["url"].as_str())))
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
                .contains("`url` column")
        );
    }

    #[test]
    fn only_a_cell_that_is_used_must_be_decodable() {
        let rows = read(
            b"name,url\nM\xfcller,a.example\nB,b\xfccher.example\n",
            None,
        )
        .unwrap();
        assert_eq!(rows[0].1.as_ref().unwrap()["url"], "a.example");
        assert!(rows[1].1.as_ref().unwrap_err().contains("CSV UTF-8"));
    }
}
