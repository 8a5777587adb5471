//! Reads a list's items from a file: CSV as spreadsheets save it, a plain list or a sitemap, gzipped or not.

use std::io::Read;

use indexwatch_core::sitemap::{self, Kind};
use indexwatch_core::text::decode;
use indexwatch_core::watchlist::Item;

use super::items::{Checker, InvalidItem, InvalidItems, Place, Rules};
use super::table::{Layout, UnclearTable};
use crate::spreadsheet::{NotCsv, clean, is_blank_or_comment, records, text_of};

const MAX_BYTES: u64 = 50 * 1024 * 1024;

#[derive(Debug, thiserror::Error)]
pub enum InvalidFile {
    #[error("the file is over 50 MB unpacked; split it")]
    TooLarge,
    #[error("the file could not be read ({0})")]
    Unreadable(#[from] std::io::Error),
    #[error("this is a sitemap index; give one of the sitemaps that it lists")]
    SitemapIndex,
    #[error("the sitemap cannot be read whole, so some of its URLs would be missed: {0}")]
    DamagedSitemap(String),
    #[error(transparent)]
    Sitemap(#[from] sitemap::Error),
    #[error(transparent)]
    NotCsv(#[from] NotCsv),
    #[error(transparent)]
    Unclear(#[from] UnclearTable),
    #[error(transparent)]
    Items(#[from] InvalidItems),
}

pub fn read(source: impl Read, rules: &Rules) -> Result<Vec<Item>, InvalidFile> {
    let mut bytes = Vec::new();
    sitemap::unpack(source)?
        .take(MAX_BYTES + 1)
        .read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(InvalidFile::TooLarge);
    }
    let mut checker = Checker::new(rules);
    if decode(&bytes[..bytes.len().min(1024)])
        .trim_start()
        .starts_with('<')
    {
        read_sitemap(&bytes, &mut checker)?;
    } else {
        let text = text_of(&bytes)?;
        drop(bytes);
        read_table(&text, &Layout::of(&text, rules.expect)?, &mut checker)?;
    }
    let items = checker.finish()?;
    if items.is_empty() {
        return Err(UnclearTable::NoAddresses.into());
    }
    Ok(items)
}

fn read_sitemap(bytes: &[u8], checker: &mut Checker) -> Result<(), InvalidFile> {
    let sitemap = sitemap::parse(bytes)?;
    if sitemap.kind == Kind::Index {
        return Err(InvalidFile::SitemapIndex);
    }
    if let Some(damage) = sitemap.damage {
        return Err(InvalidFile::DamagedSitemap(damage));
    }
    if sitemap.has_undecodable {
        return Err(InvalidFile::DamagedSitemap(sitemap.warnings.join("; ")));
    }
    for (index, entry) in sitemap.entries.iter().enumerate() {
        checker.add(Place::Entry(index + 1), &entry.loc, "")?;
    }
    Ok(())
}

fn read_table(text: &str, layout: &Layout, checker: &mut Checker) -> Result<(), InvalidFile> {
    let width = layout.header.as_ref().map(|header| header.len());
    for record in records(text, layout.delimiter) {
        let (line, row) = record?;
        let is_repeated_header = layout
            .header
            .as_ref()
            .is_some_and(|header| header.iter().map(clean).eq(row.iter().map(clean)));
        if line < layout.first_line || is_blank_or_comment(&row) || is_repeated_header {
            continue;
        }
        let cell = |column: usize| row.get(column).map_or("", clean);
        let url = cell(layout.url);
        let target = layout.target.map_or("", cell);
        let place = Place::Line(line);
        if url.contains('\n')
            || target.contains('\n')
            || (Some(row.len()) < width && row.iter().any(|it| it.contains('\n')))
        {
            checker.refuse(place, InvalidItem::OpenQuote);
        } else if width.is_some_and(|width| row.iter().skip(width).any(|it| !clean(it).is_empty()))
        {
            checker.refuse(place, InvalidItem::TooManyCells);
        } else {
            checker.add(place, url, target)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use indexwatch_core::settings::Scope;
    use indexwatch_core::watchlist::Expectation;

    use super::*;

    /// Each item as its paths, or else the error.
    fn outcome(text: impl AsRef<[u8]>, expect: Expectation) -> String {
        let site_url = "https://a.test/".to_owned();
        let rules = Rules {
            scope: Scope::new(&site_url, &[]),
            site_url,
            expect,
            any_target: false,
        };
        let paths = |item: Item| format!("{}>{} ", item.url, item.target.unwrap_or_default());
        match read(text.as_ref(), &rules) {
            Ok(items) => items
                .into_iter()
                .map(paths)
                .collect::<String>()
                .replace("https://a.test", ""),
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn redirects_are_read_however_they_were_saved() {
        let wide: Vec<u8> = "\u{feff}from\tto\r\n/a\t/x\r\n/b\t/y\r\n"
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        let files: [&[u8]; 9] = [
            b"url,target\nhttps://a.test/a,https://a.test/x\nhttps://a.test/b,/y",
            b"\xef\xbb\xbfRelaunch 12/2026;;\r\n;;\r\nNote;New URL;Old URL\r\n\"M\xfcller; \"\"x\"\"\nand more\";/x;/a\r\n;;\r\n; /y ;a.test/b\r\n",
            b"sep=;\nOLD;NEW\n/a;/x\nOLD;NEW\n/b;/y\n/a;/x\n",
            b"URLs\nfrom|to\n/a|/x\n# later\n/b|/y\n",
            b"/a,/x\r/b,/y\r",
            b"/a\t/x\t301\n/b\t/y\t301\n",
            b"/a /x\n/b /y\n",
            b"Our redirects\n\n/a,/x\n/b,/y\n",
            &wide,
        ];
        for file in files {
            assert_eq!(
                outcome(file, Expectation::Redirect),
                "/a>/x /b>/y ",
                "{}",
                decode(file)
            );
        }
    }

    #[test]
    fn a_plain_list_keeps_its_commas() {
        for file in [
            "/a,1\n/b\n",
            "Address\n/a,1\n\n/b",
            "To remove\n\"https://a.test/a,1\"\nhttps://a.test/b#top\n",
            "\"/a,1\",,\n/b,,\n",
            "old,new\n\"/a,1\",/x\n/b,\n",
            "<urlset><url><loc>https://a.test/a,1</loc></url><url><loc>https://a.test/b</loc></url></urlset>",
        ] {
            assert_eq!(outcome(file, Expectation::Gone), "/a,1> /b> ", "{file}");
        }
    }

    #[test]
    fn an_endless_row_is_refused_by_its_line() {
        let file = format!("url\n/a{}", ",".repeat(250_000));
        assert!(outcome(file, Expectation::Gone).starts_with("line 2 is over 250 KB"));
        let file = format!("url,note\n\n/a,{}\n/b", "\"\n\",".repeat(70_000));
        let refusal = outcome(file, Expectation::Gone);
        assert!(refusal.contains("line 3 is over 250 KB"), "{refusal}");
    }

    #[test]
    fn blank_lines_do_not_count_towards_the_next_row() {
        let file = format!("url\n/a{}/b", "\n".repeat(300_000));
        assert_eq!(outcome(file, Expectation::Gone), "/a> /b> ");
    }

    #[test]
    fn what_is_wrong_or_unclear_is_named() {
        use Expectation::{Gone, Indexed, Redirect};
        for (file, expect, words) in [
            (
                "old,new\n/a,/x\n\n/b,\n",
                Redirect,
                "line 4, it has no target",
            ),
            (
                "old,new\n/a,/x\n/a,/y\n",
                Redirect,
                "line 3, line 2 has the same address",
            ),
            (
                "old,new\n/a,/a\n",
                Redirect,
                "line 2, it redirects to itself",
            ),
            ("old,new\n/a,1,/x\n", Redirect, "line 2, it has more cells"),
            (
                "old,new\n\"/a,/x\n/b,/y\n",
                Redirect,
                "line 2, a quote is not closed",
            ),
            ("url\nsoon\n/a\n", Gone, "line 2, \"soon\" is neither"),
            (
                "htp://a.test/a\n/b\n",
                Gone,
                "line 1, \"htp://a.test/a\" is neither",
            ),
            (
                "/a\nhttps://b.test/b\n",
                Gone,
                "line 2, https://b.test/b is not on a host",
            ),
            ("Neu;Alt\n/x;/a\n/y;/b\n", Redirect, "which columns"),
            ("/a,Shoes\n/b,Hats\n", Gone, "which columns"),
            ("old,new\n/a,/x\n", Indexed, "old and new addresses"),
            (
                "/shop/*,/products/*\n",
                Redirect,
                "line 1, it has a pattern",
            ),
            ("url\n", Gone, "no address"),
            ("", Gone, "no address"),
            ("PK\x03\x04", Gone, "save it as CSV"),
            (
                "<urlset><url><loc>https://a.test/a</loc></url><url><loc>ht",
                Gone,
                "cannot be read whole",
            ),
        ] {
            let said = outcome(file, expect);
            assert!(said.contains(words), "{file:?}: {said}");
        }
    }
}
