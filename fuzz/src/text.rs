//! The small parsers. Where one takes several arguments, the input's first lines are the shorter ones.

use indexwatch_api::settings;
use indexwatch_clients::google::multipart;
use indexwatch_core::audit::directives::{forbids_indexing, link_targets};
use indexwatch_core::front_matter::FrontMatter;
use indexwatch_core::patterns;
use indexwatch_core::robots::Robots;
use indexwatch_core::settings::Scope;
use indexwatch_core::settings::publish::{Preset, Publish, Route};
use indexwatch_core::sitemap::date;
use indexwatch_core::text;
use indexwatch_core::time::rfc3339;
use indexwatch_core::url::normalise;
use indexwatch_core::watchlist::Expectation;
use indexwatch_service::sites::{csv_list, pasted_list};
use indexwatch_service::watchlists::file;
use indexwatch_service::watchlists::items::Rules;
use strum::VariantArray;

use crate::clock::now;

fn arguments<const N: usize>(text: &str) -> [&str; N] {
    let mut lines = text.splitn(N, '\n');
    std::array::from_fn(|_| lines.next().unwrap_or_default())
}

pub fn date(bytes: &[u8]) -> bool {
    let read = date::parse(&String::from_utf8_lossy(bytes));
    read.inspect(|time| assert_eq!(date::parse(&rfc3339(*time)), read))
        .is_some()
}

/// A path, then the file.
pub fn robots(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let [path, _] = arguments(&text);
    let robots = Robots::parse(bytes);
    for sitemap in robots.sitemaps(&"https://a.example/robots.txt".parse().unwrap()) {
        assert!(matches!(sitemap.scheme(), "http" | "https"), "{sitemap}");
    }
    assert_eq!(robots.blocking_rule("Googlebot", "/robots.txt"), None);
    let blocked = robots.blocking_rule("Googlebot", path).is_some();
    // Each spelling of "disallow" that Googlebot takes starts so.
    assert!(
        !blocked
            || ["dis", "dias"]
                .iter()
                .any(|start| text.to_ascii_lowercase().contains(start))
    );
    blocked
}

/// The value of a robots tag, an `X-Robots-Tag` header or a `Link` header.
pub fn directives(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let says = |word| text.to_ascii_lowercase().contains(word);
    let forbidden = forbids_indexing(&text, "Googlebot", now());
    let targets = link_targets(&text, "canonical");
    assert!(!forbidden || says("noindex") || says("none") || says("unavailable_after"));
    assert!(forbids_indexing(
        &format!("noindex,{text}"),
        "Googlebot",
        now()
    ));
    assert!(
        targets
            .iter()
            .all(|target| says("canonical") && text.contains(&format!("<{target}>")))
    );
    forbidden || !targets.is_empty()
}

/// The content type, then the body.
pub fn multipart(bytes: &[u8]) -> bool {
    let (head, body) = bytes.split_at(bytes.iter().position(|byte| *byte == b'\n').unwrap_or(0));
    let content_type = String::from_utf8_lossy(head);
    let parts = multipart::parts(&content_type, body);
    let cut = multipart::parts(&content_type, &body[..body.len() * 2 / 3]);
    assert!(
        parts.starts_with(&cut),
        "a reply that was cut off says something else"
    );
    !parts.is_empty()
}

/// A route's file pattern and address pattern, a file's name, and its text.
pub fn routes(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let [pattern, url, file, source] = arguments(&text);
    let front = FrontMatter::read(source);
    let matches = patterns::any_match(&[pattern.to_owned()], file);
    for preset in Preset::VARIANTS {
        Publish {
            preset: Some(*preset),
            ..Publish::default()
        }
        .guess(file, &front);
    }
    let route = Route {
        file: pattern.to_owned(),
        url: url.to_owned(),
    };
    if route.check().is_err() {
        return false;
    }
    let address = route.address(file, &front);
    assert_eq!(
        address.is_some(),
        route.address(file, &FrontMatter::default()).is_some(),
        "front matter decides whether a route fits"
    );
    assert!(pattern.contains('{') || address.is_some() == (pattern == file && file.len() < 1000));
    matches || address.is_some()
}

pub fn csv(bytes: &[u8]) -> bool {
    let Ok(rows) = csv_list::read(bytes, Some("key")) else {
        return false;
    };
    let lines = text::decode(bytes).split(['\n', '\r']).count() as u64;
    assert!(
        rows.is_sorted_by(|one, next| one.line < next.line)
            && rows.iter().all(|row| (2..=lines).contains(&row.line))
    );
    check_sites(rows);
    true
}

pub fn pasted(bytes: &[u8]) -> bool {
    let Ok(rows) = pasted_list::read(bytes, Some("key")) else {
        return false;
    };
    assert!(rows.is_sorted_by_key(|row| row.line));
    check_sites(rows);
    true
}

/// A site that is accepted reads back as itself.
fn check_sites(rows: Vec<csv_list::Row>) {
    for settings in rows
        .into_iter()
        .filter_map(|row| settings::read(row.site.ok()?).ok())
    {
        assert_eq!(
            settings::read(serde_json::to_value(&settings).unwrap()),
            Ok(settings)
        );
    }
}

pub fn watchlist(bytes: &[u8]) -> bool {
    let site_url = "https://a.example/";
    let mut is_accepted = false;
    for &expect in Expectation::VARIANTS {
        let rules = Rules {
            site_url: site_url.to_owned(),
            scope: Scope::new(site_url, &[]),
            expect,
            any_target: false,
        };
        for item in file::read(bytes, &rules).unwrap_or_default() {
            let url = normalise(&item.url).unwrap();
            assert!(
                url.as_str() == item.url && rules.scope.contains(&url),
                "{url}"
            );
            assert_eq!(item.target.is_some(), expect == Expectation::Redirect);
            is_accepted = true;
        }
    }
    is_accepted
}
