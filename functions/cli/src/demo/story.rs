//! What happens to the demo's sites. Only the simulated world is scripted: every figure comes from the real jobs.

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::time::Time;
use indexwatch_jobs::manage::{credentials, sites};
use indexwatch_jobs::{Clock, publish};
use indexwatch_local::stepped::SteppedHost;
use indexwatch_sandbox::{Coverage, Known, Reply, Sandbox, World, site};
use serde_json::json;

pub const DAYS: i64 = 21;
const CHANNEL: &str = "C0SEO";
const INDEXNOW_KEY: &str = "5f2c9d7e41b8a630";
const WORDS: [&str; 12] = [
    "alder", "birch", "cedar", "dune", "ember", "fjord", "glade", "heath", "inlet", "juniper",
    "kestrel", "larch",
];

struct Site {
    id: &'static str,
    host: &'static str,
    /// Each page's address, and when it last changed.
    pages: Vec<(String, Time)>,
}

impl Site {
    fn new(
        id: &'static str,
        host: &'static str,
        folders: &[(&str, usize)],
        world: &mut World,
    ) -> Site {
        let mut site = Site {
            id,
            host,
            pages: Vec::new(),
        };
        let paths = folders.iter().flat_map(|(folder, pages)| {
            (0..*pages)
                .map(move |n| format!("{folder}{}-{}", WORDS[n % WORDS.len()], n / WORDS.len() + 1))
        });
        for (n, path) in [String::new()].into_iter().chain(paths).enumerate() {
            let url = site.add(&path, world.now() - TimeDelta::days(30 + n as i64), world);
            let coverage = match n % 41 {
                7 | 19 | 33 => Coverage::Crawled,
                13 | 29 => Coverage::Discovered,
                23 => Coverage::Duplicate,
                37 => Coverage::Redirect,
                _ => Coverage::Indexed,
            };
            let crawled_at = Some(world.now() - TimeDelta::days(2 + (n as i64 * 7) % 95));
            let canonical = (coverage == Coverage::Duplicate).then(|| site.pages[n - 1].0.clone());
            let daily_clicks = if coverage == Coverage::Indexed {
                40 / (n as u32 + 1)
            } else {
                0
            };
            world.index.insert(
                url,
                Known {
                    coverage,
                    crawled_at,
                    canonical,
                    daily_clicks,
                    silent_from: None,
                },
            );
        }
        world.serve(
            &site.url("robots.txt"),
            "User-agent: *\nAllow: /\nSitemap: /sitemap.xml\n",
        );
        world.serve(&site.url("cover.png"), "image");
        world.serve(&site.url(&format!("{INDEXNOW_KEY}.txt")), INDEXNOW_KEY);
        site
    }

    fn url(&self, path: &str) -> String {
        format!("http://{}/{path}", self.host)
    }

    fn add(&mut self, path: &str, changed_at: Time, world: &mut World) -> String {
        let url = self.url(path);
        let kind = if path.starts_with("jobs/") {
            "JobPosting"
        } else {
            "Article"
        };
        world.serve(
            &url,
            site::page(
                &url,
                &format!("{} | {}", path.replace(['/', '-'], " "), self.id),
                kind,
            ),
        );
        self.pages.push((url.clone(), changed_at));
        url
    }

    fn write_sitemaps(&self, world: &mut World) {
        let files = ["sitemap-1.xml", "sitemap-2.xml"].map(|name| self.url(name));
        world.serve(&self.url("sitemap.xml"), site::index(&files));
        let (first, second) = self.pages.split_at(self.pages.len().min(15));
        for (file, pages) in files.iter().zip([first, second]) {
            world
                .serve(
                    file,
                    site::urlset(
                        pages
                            .iter()
                            .map(|(url, changed_at)| (url, changed_at.to_rfc3339())),
                    ),
                )
                .etag = true;
        }
    }
}

pub async fn play(host: &SteppedHost, sandbox: &Sandbox) -> Result<()> {
    let mut cast = set_up(host, sandbox).await?;
    let start = host.clock.now();
    for day in 0..DAYS {
        host.clock.move_to(start + TimeDelta::days(day));
        happen(day, &mut cast, &mut sandbox.world());
        for site in &cast {
            host.pass(site.id).await?;
        }
        // A drop is confirmed half an hour later.
        host.clock.advance(TimeDelta::minutes(61));
        if day == DAYS - 1 {
            publish::start(
                &host.context(),
                &sites::get(&host.context(), cast[1].id).await?,
            )
            .await?;
            host.finish_requested(cast[1].id).await?;
        }
        for site in &cast {
            let context = host.context();
            if context
                .store
                .tally(&sites::get(&context, site.id).await?.keys())
                .await?
                .confirming()
                > 0
            {
                host.pass(site.id).await?;
            }
        }
    }
    Ok(())
}

async fn set_up(host: &SteppedHost, sandbox: &Sandbox) -> Result<[Site; 3]> {
    let (cast, key) = {
        let world = &mut *sandbox.world();
        let cast = [
            Site::new(
                "outfitters",
                "outfitters.example",
                &[("guides/", 20), ("products/", 150), ("reviews/", 60)],
                world,
            ),
            Site::new(
                "ledgerly",
                "ledgerly.example",
                &[("blog/", 14), ("compare/", 5), ("jobs/", 2)],
                world,
            ),
            Site::new(
                "harbor-dental",
                "harbor-dental.example",
                &[("treatments/", 12), ("team/", 5)],
                world,
            ),
        ];
        let key = world.add_account("monitor", "demo-agency");
        cast.iter()
            .for_each(|site| world.grant(&key, &format!("sc-domain:{}", site.host), "siteOwner"));
        world.channels.insert(CHANNEL.into());
        (cast, key)
    };
    let context = host.context();
    credentials::put(&context, "agency", &json!({"kind": "google", "key": key})).await?;
    credentials::put(
        &context,
        "slack",
        &json!({"kind": "slack", "token": World::SLACK_TOKEN}),
    )
    .await?;
    credentials::put(
        &context,
        "github",
        &json!({"kind": "github", "token": World::GITHUB_TOKEN}),
    )
    .await?;
    let own_settings = [
        // A small ration makes 231 URLs behave as 9,000 would.
        json!({"inspection": {"daily_limit": 60, "manual_reserve": 10}}),
        json!({"indexing_api": {"mode": "eligible"}, "resubmit_sitemaps": true, "publish": {
            "github": {"credential": "github", "repository": "ledgerly/site"}, "templates": ["layouts/**"],
            "routes": [{"file": "content/{path...}.md", "url": "/{path}"}], "buyer_pages": ["/compare/**"],
            "slack": {"credential": "slack", "channel": CHANNEL, "owner_id": "U0SEO", "owner_name": "SEO lead"},
        }}),
        json!({}),
    ];
    for (site, mut settings) in cast.iter().zip(own_settings) {
        (settings["id"], settings["url"], settings["credential"]) =
            (site.id.into(), site.url("").into(), "agency".into());
        settings["alerts"] = json!({"slack": {"credential": "slack", "channel": CHANNEL}});
        settings["indexnow"] = json!({"key": INDEXNOW_KEY});
        sites::create(&context, settings).await?;
    }
    Ok(cast)
}

fn happen(day: i64, cast: &mut [Site; 3], world: &mut World) {
    let ([shop, saas, clinic], now) = (&mut *cast, world.now());
    let mut crawl = |site: &Site, pages: &[usize], coverage| {
        pages
            .iter()
            .for_each(|page| world.crawl(&site.pages[*page].0, coverage))
    };
    match day {
        4 => crawl(shop, &[7, 19, 33, 48, 60], Coverage::Indexed),
        6 => crawl(clinic, &[3], Coverage::ServerError),
        9 => crawl(saas, &[7, 13, saas.pages.len() - 1], Coverage::Indexed),
        11 => crawl(clinic, &[3, 7], Coverage::Indexed),
        14 => crawl(shop, &[24], Coverage::NotFound),
        16 => {
            crawl(shop, &[2, 3, 5, 8, 9], Coverage::Noindex);
            for (url, _) in [2, 3, 5, 8, 9].map(|page| &shop.pages[page]) {
                world.serve(
                    url,
                    site::page(url, "A guide", "Article")
                        .replace("<head>", "<head><meta name=\"robots\" content=\"noindex\">"),
                );
            }
        }
        7 => drop(saas.add("jobs/platform-engineer", now, world)),
        20 => {
            for path in [
                "compare/spreadsheets",
                "compare/paper-ledgers",
                "blog/year-end-checklist",
            ] {
                saas.add(path, now, world);
                world.merge(
                    &format!("Add {path}"),
                    &[("added", &format!("content/{path}.md"))],
                );
            }
            saas.pages[16].1 = now;
            world.merge(
                "Update prices",
                &[("modified", "content/compare/birch-1.md")],
            );
        }
        12 => drop(shop.pages.remove(200)),
        _ => {}
    }
    cast.iter().for_each(|site| site.write_sitemaps(world));
    if day == DAYS - 1 {
        world.answer(&cast[2].url("sitemap-2.xml"), Reply::html(500));
    }
}
