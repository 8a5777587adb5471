//! The catalogue against a plain sort and filter of the same rows, on seeded random sites.

use std::collections::HashMap;

use indexwatch_core::catalogue::{
    Catalogue, Dimension, Filter, Folder, Row, SiteTraffic, Sort, SortKey,
};
use indexwatch_core::record::{Origin, UrlRecord};
use indexwatch_core::segment::{AutomaticSegments, Segments};
use indexwatch_core::time::{Day, Time};
use indexwatch_core::traffic::PageTraffic;
use indexwatch_core::url::{UrlId, normalise};

fn now() -> Time {
    "2026-06-02T17:00:00Z".parse().unwrap()
}

fn today() -> Day {
    now().date_naive()
}

fn record(path: &str) -> UrlRecord {
    let url = normalise(&format!("https://a.test/{path}")).unwrap();
    UrlRecord::new(url.as_str(), Origin::Check, now())
}

fn catalogue(rows: &[Row], pages: HashMap<UrlId, PageTraffic>) -> Catalogue {
    let segments = Segments::new("https://a.test/", &[], &AutomaticSegments::default());
    let mut catalogue = Catalogue::new(
        segments,
        SiteTraffic {
            pages: Some(pages),
            unknown_addresses: Vec::new(),
        },
    );
    rows.iter().for_each(|row| catalogue.apply(row));
    catalogue
}

#[test]
fn pages_join_into_the_sorted_list_in_both_directions_whatever_order_the_rows_came_in() {
    for seed in 0..100 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut records: Vec<UrlRecord> = (0..random.usize(..120))
            .map(|n| record(&format!("p{n}")))
            .collect();
        let mut rows: Vec<Row> = records.iter().map(|record| Row::of(record, 1)).collect();
        let mut traffic = HashMap::new();
        for record in &mut records {
            record.checked_at = random
                .choice([None, Some(now()), Some(now() - chrono::TimeDelta::days(3))])
                .unwrap();
            traffic.insert(
                record.id(),
                PageTraffic {
                    clicks: random.u32(..4),
                    ..PageTraffic::default()
                },
            );
            rows.push(Row::of(record, 2));
        }
        random.shuffle(&mut rows);
        let key = random
            .choice([
                None,
                Some(SortKey::Clicks),
                Some(SortKey::CheckedAt),
                Some(SortKey::Url),
            ])
            .unwrap();
        let sort = Sort {
            key,
            descending: key.is_some() && random.bool(),
        };
        let sign = if sort.descending { -1 } else { 1 };
        records.sort_by_key(|record| record.url.clone());
        match key {
            None => records.sort_by_key(UrlRecord::id),
            Some(SortKey::Clicks) => {
                records.sort_by_key(|record| sign * i64::from(traffic[&record.id()].clicks))
            }
            Some(SortKey::CheckedAt) => records.sort_by_key(|record| {
                record
                    .checked_at
                    .map_or(i64::MAX, |at| sign * at.timestamp())
            }),
            _ if sort.descending => records.reverse(),
            _ => {}
        }
        let expected: Vec<UrlId> = records.iter().map(UrlRecord::id).collect();

        let catalogue = catalogue(&rows, traffic);
        let selection = catalogue.active();
        let limit = random.usize(1..30);
        let mut page = selection.page(sort, None, limit);
        let is_right = |page: &indexwatch_core::catalogue::Stretch, number: usize| {
            let ids: Vec<UrlId> = page.entries.iter().map(|entry| entry.id).collect();
            assert_eq!(
                ids,
                expected.chunks(limit).nth(number).unwrap_or_default(),
                "seed {seed}"
            );
            assert_eq!(page.skipped as usize, number * limit, "seed {seed}");
        };
        let last = expected.len().saturating_sub(1) / limit;
        for number in 0..last {
            is_right(&page, number);
            page = selection.page(sort, Some(page.next.unwrap()), limit);
        }
        assert_eq!(page.next, None, "seed {seed}");
        for number in (1..=last).rev() {
            is_right(&page, number);
            page = selection.page(sort, Some(page.previous.unwrap()), limit);
        }
        is_right(&page, 0);
        assert_eq!(page.previous, None, "seed {seed}");
        let groups = selection.breakdown(&[Dimension::Segment, Dimension::Cause]);
        assert_eq!(
            groups.iter().map(|group| group.sums.urls).sum::<u64>(),
            expected.len() as u64
        );
    }
}

const PATHS: [&str; 7] = [
    "",
    "about",
    "en/blog/",
    "en/blog/Café au lait",
    "en/blogs/a.b",
    "ja/%e6%97%a5%e6%9c%ac/x",
    "EN/blog/a",
];

fn found(filter: Filter) -> Vec<&'static str> {
    let rows = PATHS.map(|path| Row::of(&record(path), 1));
    let catalogue = catalogue(&rows, HashMap::new());
    let selection = catalogue.select(&filter, today()).unwrap();
    selection
        .iter()
        .map(|(url, _)| PATHS[rows.iter().position(|row| row.url == url).unwrap()])
        .collect()
}

#[test]
fn a_search_finds_text_in_any_case_escaped_or_not() {
    let search = |text: &str| {
        found(Filter {
            search: Some(text.into()),
            ..Filter::default()
        })
    };
    for text in ["CAFÉ AU", "caf%c3%a9", " au lait "] {
        assert_eq!(search(text), ["en/blog/Café au lait"], "{text}");
    }
    assert_eq!(search("日本"), ["ja/%e6%97%a5%e6%9c%ac/x"]);
    assert_eq!(search("/a.b"), ["en/blogs/a.b"]);
    assert_eq!(search(" "), PATHS);
    for text in [".*", "about\nhttps", "(", "\\", "ß"] {
        assert_eq!(search(text), [""; 0], "{text}");
    }
}

#[test]
fn a_folder_is_taken_at_any_depth_and_however_it_is_written() {
    let folder = |text: &str| {
        found(Filter {
            folder: Some(Folder::parse(text)),
            ..Filter::default()
        })
    };
    for text in [
        "/en/blog/",
        "en/blog",
        "https://a.test/en/blog",
        "https://A.test/en/blog/",
    ] {
        assert_eq!(folder(text), ["en/blog/", "en/blog/Café au lait"], "{text}");
    }
    assert_eq!(folder("/ja/日本/"), ["ja/%e6%97%a5%e6%9c%ac/x"]);
    assert_eq!(folder("https://a.test/"), ["", "about"]);
    assert_eq!(folder("/"), PATHS);
}
