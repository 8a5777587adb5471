//! Automatic segments on the address schemes that real sites have, and named ones.

use std::collections::BTreeMap;

use indexwatch_core::segment::{AutomaticSegments, NamedSegment, Segments, Survey, check_segments};
use indexwatch_core::url::normalise;

const SITE: &str = "https://www.shop.test/";

#[derive(Default)]
struct Site {
    /// Each address with the name of its sitemap.
    pages: Vec<(String, String)>,
    found: AutomaticSegments,
}

impl Site {
    /// Adds so many pages for each pattern, whose `#` becomes a number.
    fn with(mut self, sitemap: &str, patterns: &[&str], count: usize) -> Site {
        for pattern in patterns {
            for n in 0..count {
                let url = url::Url::parse(SITE)
                    .unwrap()
                    .join(&pattern.replace('#', &n.to_string()))
                    .unwrap();
                self.pages.push((url.into(), format!("{SITE}{sitemap}")));
            }
        }
        self
    }

    fn surveyed(mut self) -> Site {
        let files = self
            .pages
            .iter()
            .map(|(_, file)| (file.as_str(), file.as_str()));
        let mut survey = Survey::new(SITE, self.found.clone(), files);
        for (url, file) in &self.pages {
            survey.add(url, Some(file));
        }
        self.found = survey.finish();
        self
    }

    fn names(&self) -> Vec<String> {
        let segments = Segments::new(SITE, &[], &self.found);
        self.pages
            .iter()
            .map(|(url, file)| segments.name_of(url, Some(file)).to_owned())
            .collect()
    }

    #[track_caller]
    fn has(self, expected: &[(&str, usize)]) {
        let mut sizes = BTreeMap::<String, usize>::new();
        for name in self.surveyed().names() {
            *sizes.entry(name).or_default() += 1;
        }
        let expected = expected
            .iter()
            .map(|(name, size)| (name.to_string(), *size));
        assert_eq!(sizes, expected.collect());
    }
}

fn site(patterns: &[&str], count: usize) -> Site {
    Site::default().with("sitemap.xml", patterns, count)
}

#[test]
fn languages_and_countries_are_looked_through() {
    site(
        &[
            "/en/products/a-#",
            "/pt-BR/products/a-#",
            "/ch/fr/products/a-#",
            "/zh-hans/products/a-#",
        ],
        50,
    )
    .with("sitemap.xml", &["/en/blog/a-#", "/de/blog/a-#"], 20)
    .with(
        "sitemap.xml",
        &[
            "/",
            "/en/",
            "/en/about/",
            "/de/about/",
            "/fr/about/",
            "/en/blog/",
        ],
        1,
    )
    .has(&[
        ("/*/products/", 200),
        ("/*/blog/", 41),
        ("Top-level pages", 5),
    ]);
    site(&["/tv/set-#", "/go/to-#"], 20).has(&[("/tv/", 20), ("/go/", 20)]);
}

#[test]
fn dates_and_ids_are_looked_through() {
    site(
        &[
            "/2024/05/post-#/",
            "/2025/11/03/post-#/",
            "/blog/2024/05/post-#",
            "/2024/05/12/politics/story-#",
        ],
        30,
    )
    .has(&[
        ("Dated or numbered pages", 60),
        ("/blog/", 30),
        ("/*/*/*/politics/", 30),
    ]);
    site(&["/item/#", "/item/#/reviews", "/product.php?id=#"], 30).has(&[
        ("/item/", 30),
        ("/item/*/reviews/", 30),
        ("/product.php/", 30),
    ]);
}

#[test]
fn flat_pages_stay_together_unless_their_sitemaps_tell_them_apart() {
    let flat = |first: &str, second: &str| {
        Site::default()
            .with(first, &["/a-post-#/"], 60)
            .with(second, &["/a-thing-#/"], 40)
    };
    flat("sitemap-1.xml", "sitemap-2.xml").has(&[("Top-level pages", 100)]);
    flat("post-sitemap.xml", "post-sitemap2.xml").has(&[("Top-level pages", 100)]);
    flat("post-sitemap.xml", "product-sitemap.xml")
        .has(&[("post sitemap", 60), ("product sitemap", 40)]);
}

#[test]
fn topics_are_not_templates() {
    site(
        &[
            "/products/shoes/a-#",
            "/products/hats/a-#",
            "/products/bags/a-#",
        ],
        40,
    )
    .has(&[("/products/", 120)]);
    site(&["/store/shoes/a-#", "/store/advice/a-#"], 40)
        .has(&[("/store/shoes/", 40), ("/store/advice/", 40)]);
    site(
        &["/collections/topic-#", "/collections/topic-#/products/a"],
        30,
    )
    .has(&[("/collections/", 30), ("/collections/*/products/", 30)]);
    let departments = [
        "/department-#/a",
        "/department-#/b",
        "/department-#/c",
        "/department-#/d",
    ];
    Site::default()
        .with("sitemap_products_1.xml", &departments, 20)
        .with("sitemap_blogs_1.xml", &["/blog/a-#"], 20)
        .has(&[("products sitemap", 80), ("/blog/", 20)]);
    site(&["/someone-#/a", "/someone-#/b", "/someone-#/c"], 70).has(&[("Other pages", 210)]);
}

#[test]
fn a_translated_folder_joins_its_original_if_their_sitemaps_agree() {
    Site::default()
        .with("en/products-sitemap.xml", &["/en/products/a-#"], 40)
        .with("de/products-sitemap.xml", &["/de/produkte/a-#"], 50)
        .with(
            "pages-sitemap.xml",
            &[
                "/en/help/a-#",
                "/en/news/a-#",
                "/ja/ブログ/a-#",
                "https://docs.shop.test/a-#",
            ],
            10,
        )
        .has(&[
            ("/*/products/", 90),
            ("/*/help/", 10),
            ("/*/news/", 10),
            ("/*/ブログ/", 10),
            ("docs.shop.test/", 10),
        ]);
}

#[test]
fn no_page_changes_its_segment_as_the_site_grows() {
    let small = site(&["/en/products/a-#", "/en/blog/a-#"], 10)
        .with("post-sitemap.xml", &["/a-post-#/"], 10)
        .surveyed();
    let before = small.names();
    let grown = small
        .with(
            "sitemap.xml",
            &[
                "/products/b-#",
                "/us/en/products/b-#",
                "/en/blog/tag/b-#",
                "/en/jobs/b-#",
            ],
            500,
        )
        .with("post-sitemap2.xml", &["/b-post-#/"], 500)
        .surveyed();
    let after = grown.names();
    assert_eq!(after[..before.len()], before);
    let of_new_pages: Vec<&str> = after[before.len()..]
        .chunks(500)
        .map(|names| names[499].as_str())
        .collect();
    assert_eq!(
        of_new_pages,
        [
            "/*/products/",
            "/*/products/",
            "/*/blog/",
            "/*/jobs/",
            "post sitemap"
        ]
    );
}

fn named(name: &str, pattern: &str) -> NamedSegment {
    NamedSegment {
        name: name.into(),
        paths: vec![pattern.into()],
    }
}

#[test]
fn the_first_named_segment_that_matches_wins() {
    let own = [
        named("sale", "/*/p/sale-*"),
        named("products", "/{en,de}/p/**"),
        named("japanese", "/ja/商品/**"),
        named("home", "/"),
    ];
    let segments = Segments::new(SITE, &own, &AutomaticSegments::default());
    for (path, name) in [
        ("en/p/sale-1/", "sale"),
        ("en/p/a/b?c=d", "products"),
        ("de/p/", "products"),
        ("fr/p/a", "Other pages"),
        ("ja/%e5%95%86%e5%93%81/1", "japanese"),
        ("", "home"),
    ] {
        let url = normalise(&format!("{SITE}{path}")).unwrap();
        assert_eq!(segments.name_of(url.as_str(), None), name, "{path}");
    }
}

#[test]
fn a_wrong_pattern_is_told_what_would_be_right() {
    for pattern in ["blog/**", "https://shop.test/blog/**", "/a/[", "/{a", ""] {
        let error = check_segments(&[named("a", pattern)])
            .unwrap_err()
            .to_string();
        assert!(
            error.contains("such as /*/products/**"),
            "{pattern}: {error}"
        );
    }
    assert!(check_segments(&[named("a", "/a"), named("a", "/b")]).is_err());
}
