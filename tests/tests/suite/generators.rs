//! Small sites as five real generators built them: each file must lead to the page that it became.

use std::path::Path;

use chrono::TimeDelta;
use indexwatch_core::front_matter::FrontMatter;
use indexwatch_core::publish::Pull;
use indexwatch_core::publish::matching::{KnownUrl, Match, Matcher, SourceFile};
use indexwatch_core::record::ChangeKind;
use indexwatch_core::settings::Settings;
use indexwatch_core::time::Time;
use indexwatch_core::url::normalise;
use indexwatch_tests::Rig;
use serde_json::{Value, json};

const SITES: [&str; 6] = [
    "hugo",
    "jekyll",
    "jekyll-baseurl",
    "docusaurus",
    "astro",
    "nextjs",
];

struct Built {
    settings: Settings,
    listed: Vec<String>,
    files: Vec<Value>,
}

fn address(text: &str) -> String {
    normalise(text).unwrap().into()
}

fn built(name: &str) -> Built {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("fixtures/generators")
        .join(name);
    let read = |path| std::fs::read_to_string(path).unwrap();
    let site: Value = serde_json::from_str(&read(folder.join("site.json"))).unwrap();
    let mut listed = Vec::new();
    for entry in std::fs::read_dir(&folder).unwrap() {
        for rest in read(entry.unwrap().path()).split("<loc>").skip(1) {
            listed.push(address(
                &rest.split_once("</loc>").unwrap().0.replace("&amp;", "&"),
            ));
        }
    }
    let settings = json!({"url": site["base"], "publish": {"preset": site["preset"]}});
    Built {
        settings: indexwatch_api::settings::read(settings).unwrap(),
        listed,
        files: site["files"].as_array().unwrap().clone(),
    }
}

/// The files that lead elsewhere than to their pages. Each is merged alone, or else all at once.
fn misses(change: ChangeKind, is_alone: bool, shows_change: bool) -> Vec<String> {
    let merged_at: Time = Rig::START.parse().unwrap();
    let mut misses = Vec::new();
    for name in SITES {
        let site = built(name);
        let source = |file: &Value| SourceFile {
            path: file["path"].as_str().unwrap().to_owned(),
            change,
            front: FrontMatter::read(file["text"].as_str().unwrap()),
            pull: Pull {
                number: 1,
                title: String::new(),
                link: String::new(),
                merged_at,
            },
        };
        assert!(site.files.len() >= 15, "{name}");
        for file in &site.files {
            let real = file["url"].as_str().map(address);
            let merged: Vec<SourceFile> = if is_alone {
                vec![source(file)]
            } else {
                site.files.iter().map(source).collect()
            };
            let mut matcher = Matcher::new(&site.settings, &merged);
            for url in &site.listed {
                let is_fresh = shows_change && (!is_alone || Some(url) == real.as_ref());
                let is_new = is_fresh && change == ChangeKind::New;
                matcher.offer(KnownUrl {
                    url: url.clone(),
                    is_listed: true,
                    first_seen: merged_at + TimeDelta::days(if is_new { 1 } else { -1 }),
                    changed_at: if is_fresh { Some(merged_at) } else { None },
                });
            }
            let found = matcher.find(&source(file));
            let is_right = match (&found, &real) {
                (Match::Page(found), Some(real)) => found == real,
                // The guess for a page that the sitemap leaves out is then tried on the live site.
                (Match::Missing(guess), Some(real)) => file["unlisted"] == true && guess == real,
                (Match::NoPage, Some(_)) => file["unlisted"] == true,
                (Match::NoPage, None) => true,
                _ => false,
            };
            if !is_right {
                let how = match found {
                    Match::Page(url) => format!("wrongly {url}"),
                    Match::NoPage => "ignored".to_owned(),
                    Match::Missing(_) | Match::Several(_) => "warned of".to_owned(),
                };
                misses.push(format!("{name} {}: {how}", source(file).path));
            }
        }
    }
    misses
}

/// All but one become no page, for a reason that neither their names nor their front matter's keys show: a date
/// that has passed or is to come, a leaf bundle, a collection without output. `marked-draft` has a `Slug`, which only
/// Hugo reads in that case.
const WARNED_OF: [&str; 7] = [
    "hugo content/posts/withdrawn.md: warned of",
    "hugo content/posts/river-trip/packing.md: warned of",
    "hugo content/posts/far-ahead.md: warned of",
    "jekyll _posts/2024-03-03-marked-draft.md: warned of",
    "jekyll _posts/undated.md: warned of",
    "jekyll _staff/warden.md: warned of",
    "jekyll-baseurl _posts/2099-01-01-far-ahead.md: warned of",
];

#[test]
fn a_new_file_finds_its_page() {
    assert_eq!(misses(ChangeKind::New, true, true), WARNED_OF);
    assert_eq!(misses(ChangeKind::New, false, true), WARNED_OF);
}

#[test]
fn a_changed_file_finds_its_page_if_the_sitemap_shows_the_change() {
    assert_eq!(misses(ChangeKind::Changed, true, true), WARNED_OF);
}

#[test]
fn without_dates_in_the_sitemap_no_file_is_given_a_wrong_page() {
    let mut warned_of = WARNED_OF.to_vec();
    // Its page is under /learn/, so only its name speaks for it.
    warned_of.push("astro src/content/guides/setup.md: warned of");
    assert_eq!(misses(ChangeKind::Changed, true, false), warned_of);
}
