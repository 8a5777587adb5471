//! Our small parsers on seeded jumbles of their own syntax.

use indexwatch_core::audit::directives::{forbids_indexing, link_targets};
use indexwatch_core::front_matter::FrontMatter;
use indexwatch_core::page::Page;
use indexwatch_core::robots::Robots;
use indexwatch_core::settings::publish::Route;
use indexwatch_core::sitemap::date;
use indexwatch_core::time::rfc3339;

/// Pieces are separated by `|`.
fn jumbles(pieces: &str) -> impl Iterator<Item = String> {
    let pieces: Vec<&str> = pieces
        .split('|')
        .chain([
            "é",
            "\u{feff}",
            "\u{a0}",
            "\0",
            " ",
            "\r",
            "\n",
            "99999999999",
        ])
        .collect();
    let mut random = fastrand::Rng::with_seed(1);
    (0..5000).map(move |_| {
        (0..random.usize(..12))
            .map(|_| pieces[random.usize(..pieces.len())])
            .collect()
    })
}

#[test]
fn a_date_that_is_read_can_be_written_and_read_again() {
    let dates: Vec<_> =
        jumbles("2024|2024-02-29|9999-12-31|-|T|23:59|:60|24|.5|Z|+|-23:59|Mar |5 |,|GMT|PM")
            .filter_map(|text| date::parse(&text))
            .collect();
    assert!(dates.len() > 20);
    dates
        .into_iter()
        .for_each(|time| assert_eq!(date::parse(&rfc3339(time)), Some(time)));
}

#[test]
fn robots_rules_block_only_by_a_rule_that_is_there() {
    let now = "2026-12-25T00:00:00Z".parse().unwrap();
    for text in jumbles(
        "User-agent: *\n|Disallow: /|Allow:|*|$|%|%c3|#|noindex|none|:|,|;|googlebot|unavailable_after:|2020|<|>|rel=next",
    ) {
        assert!(
            Robots::parse(text.as_bytes())
                .blocking_rule("Googlebot", "/é%")
                .is_none()
                || text.contains("Disallow"),
            "{text:?}"
        );
        assert!(
            !forbids_indexing(&text, "Googlebot", now)
                || text.contains("no")
                || text.contains("unavailable"),
            "{text:?}"
        );
        assert!(
            link_targets(&text, "next").is_empty() || text.contains("rel=next"),
            "{text:?}"
        );
    }
}

#[test]
fn a_route_that_passes_its_check_gives_an_address_for_a_file_that_fits() {
    for pattern in jumbles("{a}|{b...}|{|}|/|.md|x|---\n|slug:|'|\"|#") {
        let route = Route {
            file: pattern.clone(),
            url: "/page".into(),
        };
        let file = pattern.replace("{a}", "é").replace("{b...}", "x/é");
        let front = FrontMatter::read(&pattern);
        let fits = route.check().is_ok() && !file.contains('{') && front.slug.is_none();
        assert!(
            route.address(&file, &front).is_some() || !fits,
            "{pattern:?}"
        );
    }
}

#[test]
fn a_page_made_to_nest_is_cut_short_and_a_sloppy_one_is_not() {
    let page = |body: &str| {
        Page::parse(
            format!("<title>Title</title>{}<h1>End</h1>", body.repeat(3000)).as_bytes(),
            "",
        )
    };
    let deep = page("<div>");
    let sloppy = page("<p>Text<br><div><span>Text</div>");
    assert_eq!(
        (deep.title.as_deref(), deep.h1_count, sloppy.h1_count),
        (Some("Title"), 0, 1)
    );
}
