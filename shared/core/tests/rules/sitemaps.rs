//! The parser against reported faults, and against every disguise of a known list.

use std::io::{Read, Write};

use indexwatch_core::sitemap::{Error, parse, parse_served};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn locs(bytes: impl AsRef<[u8]>) -> Vec<String> {
    parse(bytes.as_ref())
        .unwrap()
        .entries
        .into_iter()
        .map(|entry| entry.loc)
        .collect()
}

#[test]
fn each_reported_fault_gives_its_expected_answer() {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sitemaps"))
        .unwrap()
        .map(|entry| entry.unwrap().path().display().to_string());
    let names: Vec<String> = files
        .filter_map(|path| path.strip_suffix(".expected.json").map(str::to_owned))
        .collect();
    assert!(names.len() >= 18);
    for name in names {
        let expected: Value =
            serde_json::from_slice(&std::fs::read(format!("{name}.expected.json")).unwrap())
                .unwrap();
        let found = parse(std::fs::File::open(&name).unwrap())
            .map_or(Value::Null, |sitemap| json!(sitemap));
        assert_eq!(
            (&found["kind"], &found["entries"]),
            (&expected["kind"], &expected["entries"]),
            "{name}"
        );
        assert!(
            expected["warning"] != true || found["warnings"][0].is_string(),
            "{name}"
        );
    }
}

#[test]
fn entities_strays_and_old_feeds() {
    let dtd = r#"<!DOCTYPE urlset [<!ENTITY x "boom">]><urlset><url><br><loc>https://a.test/&x;&eacute;?a&copy=1</loc><x:loc>https://b.test/</x:loc><url><loc/></url></urlset>"#;
    assert_eq!(locs(dtd), ["https://a.test/&x;é?a&copy=1"]);
    let atom = r#"<feed version="0.3"><entry><link rel="alternate" href="https://a.test/?a&amp;b"/><issued>2001</issued><modified>2004-05</modified></entry></feed>"#;
    assert_eq!(
        json!(parse(atom.as_bytes()).unwrap().entries),
        json!([{"loc": "https://a.test/?a&b", "lastmod": "2004-05-01T00:00:00Z"}])
    );
    assert_eq!(locs(b"<?xml version='1.0' encoding='windows-1251'?><urlset><url><loc>https://a.test/\xe4\xe0</loc></url></urlset>"), ["https://a.test/да"]);
}

#[test]
fn input_past_a_limit_is_refused() {
    let spaces = gzip(&vec![b' '; 1 << 20]);
    let tag = gzip(b"<a/>");
    let bomb = |filler: Vec<u8>| {
        parse([gzip(b"<urlset>"), filler.repeat(3000)].concat().as_slice()).unwrap_err()
    };
    assert_eq!(
        (bomb(spaces.clone()), bomb([spaces, tag].concat())),
        (Error::PieceTooLarge, Error::TooLarge)
    );
    let long_addresses: String = (0..3000)
        .map(|n| format!("http://a.b/{n}{}\n", "é".repeat(4000)))
        .collect();
    assert_eq!(
        parse(long_addresses.as_bytes()).unwrap_err(),
        Error::AddressesTooLarge
    );
    assert_eq!(
        parse(b"https://a.test/".chain(std::io::repeat(b'x'))).unwrap_err(),
        Error::TooLarge
    );
    assert_eq!(
        parse(format!("<urlset><url>{}", "<a>".repeat(200)).as_bytes()).unwrap_err(),
        Error::TooDeep
    );
    assert_eq!(
        parse(
            (0..9)
                .fold(b"https://a.test/".to_vec(), |bytes, _| gzip(&bytes))
                .as_slice()
        )
        .unwrap_err(),
        Error::TooDeep
    );
    assert_eq!(
        parse(
            (0..200_001)
                .map(|n| format!("http://a.b/{n}\n"))
                .collect::<String>()
                .as_bytes()
        )
        .unwrap_err(),
        Error::TooManyEntries
    );
}

fn document(urls: &[String], form: usize, line_end: &str) -> String {
    let (head, entry, tail) = [
        (
            "<?xml version=\"1.0\" encoding=\"UTF-16\"?><urlset>",
            "<url><loc> {} </loc><i:loc>https://cdn.test/</i:loc></url>",
            "</urlset>",
        ),
        (
            "junk<s:urlset xmlns:s=\"x\">",
            "<s:url><s:loc><![CDATA[{}]]></s:loc></s:url><hr>",
            "</s:urlset><!-- x -->",
        ),
        (
            "<sitemapindex>",
            "<sitemap><lastmod>never</lastmod><loc>{}</loc></sitemap>",
            "</sitemapindex>",
        ),
        (
            "<rss><channel><link>https://own.test/</link>",
            "<item><link>{}</link></item>",
            "</channel></rss>",
        ),
        (
            "<feed>",
            "<entry><link rel='self' href='https://own.test/'/><link href='{}'/></entry>",
            "</feed>",
        ),
        ("", "{}", ""),
    ][form];
    [head.to_owned()]
        .into_iter()
        .chain(urls.iter().map(|url| entry.replace("{}", url)))
        .chain([tail.to_owned()])
        .collect::<Vec<_>>()
        .join(line_end)
}

fn urls() -> impl Strategy<Value = Vec<String>> {
    prop::collection::btree_set("https://a\\.test/[a-zéü/=?&]{0,12}", 1..8).prop_map(Vec::from_iter)
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_disguise_gives_the_same_list(urls in urls(), form in 0..6_usize, line_end in "\n|\r\n|\r", encoding in 0..5, layers in 0..3) {
        let text = document(&urls, form, &line_end);
        let bytes = match encoding {
            0 => text.into_bytes(),
            1 => format!("\u{feff}{text}").into_bytes(),
            2 => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
            3 => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => format!("<!-- cached --><?xml version='1.0' encoding='ISO-8859-1'?>\n{text}").chars().map(|c| c as u8).collect(),
        };
        prop_assert_eq!(locs((0..layers).fold(bytes, |bytes, _| [gzip(&bytes), b"\n<!-- cached -->".to_vec()].concat())), urls);
    }

    #[test]
    fn a_cut_file_is_flagged_and_invents_nothing(urls in urls(), form in 0..5_usize, cut in any::<prop::sample::Index>()) {
        let text = document(&urls, form, "\n");
        if let Ok(sitemap) = parse(&text.as_bytes()[..cut.index(text.len() - 12)]) {
            prop_assert!(sitemap.damage.is_some());
            prop_assert!(urls.starts_with(&sitemap.entries.into_iter().map(|entry| entry.loc).collect::<Vec<_>>()));
        }
    }

    #[test]
    fn damage_never_yields_anything_but_web_addresses(urls in urls(), form in 0..6_usize, hits in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..9)) {
        let mut bytes = document(&urls, form, "\n").into_bytes();
        for (place, byte) in hits {
            *place.get_mut(&mut bytes) = byte;
        }
        for entry in parse(bytes.as_slice()).map_or(Vec::new(), |sitemap| sitemap.entries) {
            prop_assert!(entry.loc.to_lowercase().starts_with("http"));
        }
    }
}

#[test]
fn entries_after_the_roots_end_are_read_and_a_cut_among_them_is_flagged() {
    let file = "<urlset><url><loc>https://a.test/1</loc></url></urlset><url><loc>https://a.test/2</loc></url>";
    let read = |text: &str| {
        parse(text.as_bytes())
            .map(|file| (file.entries.len(), file.damage.is_some()))
            .unwrap()
    };
    assert_eq!(
        (read(file), read(&file[..file.len() - 14])),
        ((2, false), (1, true))
    );
}

#[test]
fn a_gzip_that_fails_its_checksum_is_flagged_and_one_that_only_lacks_it_is_not() {
    let mut packed = gzip(b"<urlset><url><loc>https://a.test/</loc></url></urlset>");
    let checksum = packed.len() - 8;
    packed[checksum] ^= 1;
    let is_flagged = |bytes: &[u8]| parse(bytes).unwrap().damage.is_some();
    assert_eq!(
        (is_flagged(&packed), is_flagged(&packed[..checksum])),
        (true, false)
    );
}

#[test]
fn bytes_are_decoded_as_declared_and_never_by_guessing() {
    let file = b"https://a.test/plain\nhttps://a.test/\xe4\xe0\n".as_slice();
    assert_eq!(
        parse_served(file, "text/plain; charset=windows-1251")
            .unwrap()
            .entries[1]
            .loc,
        "https://a.test/да"
    );

    let undeclared = parse(file).unwrap();
    assert_eq!(
        (
            undeclared.entries.len(),
            undeclared.has_undecodable,
            &undeclared.damage
        ),
        (1, true, &None)
    );
    assert!(
        undeclared.warnings[0].contains("https://a.test/\u{fffd}"),
        "{:?}",
        undeclared.warnings
    );

    let unmarked: Vec<u8> = "<urlset></urlset>"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert_eq!(parse(unmarked.as_slice()).unwrap_err(), Error::NotUtf8);
}
