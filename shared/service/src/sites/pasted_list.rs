//! Reads a list of sites that has no `url` header: bare addresses, or rows copied from a spreadsheet.

use indexwatch_core::settings::site_url;
use indexwatch_core::text::is_undecodable;
use serde_json::{Value, json};

use super::csv_list::{self, InvalidList, InvalidRow, MAX_ROWS, Row, usable_name};
use crate::spreadsheet::{DELIMITERS, clean, is_blank_or_comment, records, text_of};

const SITEMAP_ENDINGS: [&str; 5] = [".xml", ".gz", ".txt", ".rss", ".atom"];

/// `sitemap.xml` would pass for a host.
fn sitemap_path(cell: &str) -> Option<String> {
    let is_file = SITEMAP_ENDINGS
        .iter()
        .any(|ending| cell.to_lowercase().ends_with(ending));
    if !is_file || cell.contains(' ') || (cell.contains('/') && !cell.starts_with('/')) {
        return None;
    }
    Some(format!("/{}", cell.trim_start_matches('/')))
}

/// As "J.Crew" is, unless it is all the address that its row has.
fn may_be_a_name(cell: &str) -> bool {
    cell.contains(char::is_uppercase)
        && !cell.contains('/')
        && !cell.to_lowercase().starts_with("www.")
}

fn is_sitemap(address: &str) -> bool {
    let Ok(url) = site_url(address) else {
        return false;
    };
    let path = url.path().to_lowercase();
    path.contains("sitemap") || SITEMAP_ENDINGS.iter().any(|ending| path.ends_with(ending))
}

/// With a `url` header it is read as a file for `site import` is. Otherwise each address is a site, a sitemap
/// belongs to its row's first site, and so does the row's first other text, as its name.
pub fn read(bytes: &[u8], credential: Option<&str>) -> Result<Vec<Row>, InvalidList> {
    match csv_list::read(bytes, credential) {
        Err(InvalidList::NoUrlColumn) => {}
        with_header => return with_header,
    }
    let text = text_of(bytes)?;
    let times_used = |delimiter: &u8| text.bytes().filter(|byte| byte == delimiter).count();
    let delimiter = DELIMITERS
        .into_iter()
        .max_by_key(times_used)
        .unwrap_or(b',');
    let mut rows = Vec::new();
    for row in records(&text, delimiter) {
        let (line, record) = row?;
        if is_blank_or_comment(&record) {
            continue;
        }
        let cells = || record.iter().map(clean);
        let mut sites = sites_in(cells().map(without_bullet), credential);
        if sites.is_empty() {
            // Only as a last resort, since a note beside a site may name another's address.
            let parts = cells().map(without_bullet).flat_map(split_before_address);
            sites = sites_in(parts, credential);
        }
        if sites.is_empty() {
            rows.push(Row {
                line,
                site: Err(InvalidRow::NoAddress),
            });
        }
        rows.extend(sites.into_iter().map(|site| Row {
            line,
            site: Ok(site),
        }));
        if rows.len() > MAX_ROWS {
            return Err(InvalidList::TooLong);
        }
    }
    Ok(rows)
}

/// Whether some of it is not Unicode, which costs a site its name.
pub fn is_garbled(bytes: &[u8]) -> bool {
    text_of(bytes).is_ok_and(|text| is_undecodable(&text))
}

/// Drops the "-" or "2." of a list that was copied from a document.
fn without_bullet(cell: &str) -> &str {
    let Some((first, rest)) = cell.split_once(' ') else {
        return cell;
    };
    let mark = first.trim_start_matches(|letter: char| letter.is_ascii_digit());
    if ["-", "*", "•", "–", ".", ")"].contains(&mark) {
        return rest.trim_start();
    }
    cell
}

/// "Acme Ltd: https://acme.example/" is a name and an address, and so is "Acme Ltd (acme.example)".
fn split_before_address(cell: &str) -> [&str; 2] {
    for (opening, closing) in [('(', ')'), ('<', '>'), ('[', ']')] {
        if let Some((name, address)) = cell
            .strip_suffix(closing)
            .and_then(|rest| rest.rsplit_once(opening))
        {
            return [name.trim_matches([' ', '[', ']']), address];
        }
    }
    let start = cell.find("https://").or(cell.find("http://"));
    let (name, address) = cell.split_at(start.unwrap_or(0));
    [name.trim_end_matches([' ', ':', '-', '–']), address]
}

fn sites_in<'a>(cells: impl Iterator<Item = &'a str>, credential: Option<&str>) -> Vec<Value> {
    let mut sites = Vec::new();
    let mut sitemaps = Vec::new();
    let mut name = None;
    let cells: Vec<&str> = cells.filter(|cell| !cell.is_empty()).collect();
    let has_a_sure_address = cells.iter().any(|cell| {
        site_url(cell).is_ok()
            && !may_be_a_name(cell)
            && !is_sitemap(cell)
            && sitemap_path(cell).is_none()
    });
    for cell in cells {
        let paths: Option<Vec<String>> = cell.split_whitespace().map(sitemap_path).collect();
        if let Some(paths) = paths {
            sitemaps.extend(paths);
            continue;
        }
        let words = || {
            cell.split([' ', ',', ';', '\t', '\n'])
                .filter(|word| !word.is_empty())
        };
        let is_the_name =
            has_a_sure_address && name.is_none() && sites.is_empty() && may_be_a_name(cell);
        if is_the_name || !words().all(|word| site_url(word).is_ok()) {
            // Neither a contact's address nor a figure is a name.
            if !cell.contains('@') && cell.contains(char::is_alphabetic) {
                name = name.or(usable_name(cell));
            }
            continue;
        }
        for word in words() {
            if is_sitemap(word) {
                sitemaps.extend(site_url(word).map(String::from));
            } else {
                sites.push(json!({"url": word, "credential": credential}));
            }
        }
    }
    if let Some(first) = sites.first_mut() {
        first["name"] = name.into();
        first["sitemaps"] = sitemaps.into();
    }
    sites
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sites(text: &str) -> Vec<Value> {
        let rows = read(text.as_bytes(), None).unwrap();
        let facts = |site: Value| json!([site["url"], site["name"], site["sitemaps"][0]]);
        rows.into_iter()
            .map(|row| row.site.map_or(Value::Null, facts))
            .collect()
    }

    #[test]
    fn a_sitemap_column_gives_sitemaps_with_or_without_a_header() {
        let rows = "Acme Ltd;a.test;https://a.test/sitemap.xml\n\nB;b.test;\n";
        let expected = [
            json!(["a.test", "Acme Ltd", "https://a.test/sitemap.xml"]),
            json!(["b.test", "B", null]),
        ];
        assert_eq!(sites(rows), expected);
        assert_eq!(sites(&rows.replace(';', "\t")), expected);
        assert_eq!(sites(&format!("Name;URL;Sitemap\n{rows}")), expected);
        assert_eq!(sites(&format!("Client;URL;Sitemap\n{rows}")), expected);
        assert_eq!(sites(&format!("Client;Website;Map\n{rows}"))[1..], expected);
    }

    #[test]
    fn a_list_from_a_document_keeps_its_sites_and_names() {
        assert_eq!(
            sites(
                "- a.test\n2. b.test\n• Acme Ltd: https://c.test/\nd.test,D,like https://e.test/"
            ),
            [
                json!(["a.test", null, null]),
                json!(["b.test", null, null]),
                json!(["https://c.test/", "Acme Ltd", null]),
                json!(["d.test", "D", null]),
            ]
        );
        assert!(is_garbled(b"a.test;M\xfcller"));
        assert!(!is_garbled("a.test;Müller".as_bytes()));
    }

    #[test]
    fn a_file_or_a_name_that_looks_like_a_host_is_no_site() {
        assert_eq!(
            sites(
                "J.Crew;a.test;sitemap.xml\nB;b.test;/maps/all.xml\n* Café Four (c.test)\nD.test\nE;e.test;a.xml b.xml\n[F](https://f.test)\nG <g.test>"
            ),
            [
                json!(["a.test", "J.Crew", "/sitemap.xml"]),
                json!(["b.test", "B", "/maps/all.xml"]),
                json!(["c.test", "Café Four", null]),
                json!(["D.test", null, null]),
                json!(["e.test", "E", "/a.xml"]),
                json!(["https://f.test", "F", null]),
                json!(["g.test", "G", null]),
            ]
        );
    }

    #[test]
    fn several_addresses_on_a_line_are_several_sites() {
        let urls: Vec<Value> = sites("a.test, b.test c.test\nno address here")
            .iter()
            .map(|site| site[0].clone())
            .collect();
        assert_eq!(
            urls,
            [
                json!("a.test"),
                json!("b.test"),
                json!("c.test"),
                Value::Null
            ]
        );
    }
}
