//! The demo's shop: four templates in three languages, each with a trouble of its own.

use chrono::TimeDelta;
use indexwatch_sandbox::{Coverage, Known, World, site};

const ORIGIN: &str = "http://outfitters.example";
const LANGUAGES: [(&str, [&str; 4]); 3] = [
    ("en", ["tent", "jacket", "boots", "stove"]),
    ("de", ["zelt", "jacke", "stiefel", "kocher"]),
    ("ja", ["テント", "ジャケット", "ブーツ", "コンロ"]),
];

#[derive(Clone, Copy, PartialEq)]
enum Template {
    Products,
    Categories,
    Guides,
    Reviews,
}

impl Template {
    const ALL: [Template; 4] = [
        Template::Products,
        Template::Categories,
        Template::Guides,
        Template::Reviews,
    ];

    fn folder(self) -> &'static str {
        match self {
            Template::Products => "products",
            Template::Categories => "categories",
            Template::Guides => "guides",
            Template::Reviews => "reviews",
        }
    }

    fn pages_a_language(self) -> usize {
        match self {
            Template::Products => 60,
            Template::Categories => 8,
            Template::Guides => 16,
            Template::Reviews => 20,
        }
    }

    /// What Google makes of its nth page at the start.
    fn coverage(self, n: usize) -> Coverage {
        match (self, n % 20) {
            (Template::Products, 7 | 15) => Coverage::Duplicate,
            (Template::Products, 13) => Coverage::Discovered,
            (Template::Categories, 5) => Coverage::Soft404,
            (Template::Reviews, 4..) => Coverage::Crawled,
            _ => Coverage::Indexed,
        }
    }

    fn daily_clicks(self, n: usize) -> u32 {
        let of_busiest = match self {
            Template::Products | Template::Guides => 24,
            Template::Categories => 12,
            Template::Reviews => 2,
        };
        of_busiest / (n as u32 + 1)
    }

    fn pages(self) -> Vec<Page> {
        let mut pages = Vec::new();
        for (place, (language, words)) in LANGUAGES.into_iter().enumerate() {
            for n in 0..self.pages_a_language() {
                let slug = format!("{}-{}", words[n % words.len()], n / words.len() + 1);
                let url = address(&format!("{language}/{}/{slug}", self.folder()));
                pages.push(Page {
                    url,
                    n,
                    daily_clicks: self.daily_clicks(n) / (place as u32 + 1),
                });
            }
        }
        pages
    }
}

struct Page {
    url: String,
    /// Its place in its template and language.
    n: usize,
    daily_clicks: u32,
}

fn address(path: &str) -> String {
    let typed = format!("{ORIGIN}/{path}");
    indexwatch_core::url::normalise(&typed).map_or(typed, String::from)
}

pub fn open(world: &mut World) {
    for template in Template::ALL {
        let pages = template.pages();
        for page in &pages {
            let coverage = template.coverage(page.n);
            let known = Known {
                coverage,
                crawled_at: Some(world.now() - TimeDelta::days(2 + (page.n as i64 * 7) % 95)),
                canonical: if coverage == Coverage::Duplicate {
                    Some(pages[0].url.clone())
                } else {
                    None
                },
                daily_clicks: if coverage.is_indexed() {
                    page.daily_clicks
                } else {
                    0
                },
                has_broken_markup: template == Template::Products && page.n % 30 == 2,
                silent_from: None,
            };
            world.index.insert(page.url.clone(), known);
            world.serve(
                &page.url,
                site::page(&page.url, template.folder(), "Article"),
            );
        }
        write_sitemap(template, &pages, world);
    }
    let files =
        Template::ALL.map(|template| address(&format!("sitemap-{}.xml", template.folder())));
    world.serve(&address("sitemap.xml"), site::index(&files));
    // Campaign pages that nobody has put in a sitemap.
    for (path, daily_clicks) in [
        ("en/winter-sale", 9),
        ("de/winterschlussverkauf", 4),
        ("ja/セール", 2),
    ] {
        let known = Known {
            daily_clicks,
            crawled_at: Some(world.now()),
            ..Known::default()
        };
        world.index.insert(address(path), known);
    }
}

fn write_sitemap(template: Template, pages: &[Page], world: &mut World) {
    let file = address(&format!("sitemap-{}.xml", template.folder()));
    let entries = pages.iter().map(|page| {
        (
            &page.url,
            format!("2025-{:02}-{:02}", page.n % 12 + 1, page.n % 28 + 1),
        )
    });
    world.serve(&file, site::urlset(entries)).etag = true;
}

pub fn happen(day: i64, world: &mut World) {
    match day {
        // Better reviews get a few into the index.
        4 | 10 => {
            for page in Template::Reviews
                .pages()
                .iter()
                .filter(|page| page.n == day as usize)
            {
                world.crawl(&page.url, Coverage::Indexed);
            }
        }
        12 => {
            let mut pages = Template::Reviews.pages();
            pages.pop();
            write_sitemap(Template::Reviews, &pages, world);
        }
        14 => world.crawl(&Template::Products.pages()[3].url, Coverage::NotFound),
        // The guides are rewritten, and Google no longer thinks much of half of them.
        16 => {
            for page in Template::Guides.pages() {
                if page.n >= Template::Guides.pages_a_language() / 2 {
                    world.crawl(&page.url, Coverage::Crawled);
                }
            }
        }
        _ => {}
    }
}

/// Google has yet to come, so its index stays as it is.
pub fn deploy_categories(has_noindex: bool, world: &mut World) {
    for page in Template::Categories.pages() {
        let html = site::page(&page.url, Template::Categories.folder(), "Article");
        world.serve(
            &page.url,
            if has_noindex {
                site::with_noindex(&html)
            } else {
                html
            },
        );
    }
}
