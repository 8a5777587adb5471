//! What happens to the demo's sites. Only the simulated world is scripted: every figure comes from the real jobs.

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::time::Time;
use indexwatch_jobs::Clock;
use indexwatch_local::stepped::SteppedHost;
use indexwatch_sandbox::{Coverage, Known, Reply, Sandbox, World, site};
use indexwatch_service::{Actor, credentials, publish, sites, stats, watchlists};
use serde::Serialize;
use serde_json::json;

use super::{migration, shop};

pub const DAYS: i64 = 21;
/// The most that the last day takes.
pub const LAST_DAY: TimeDelta = TimeDelta::hours(5);
const TICKS_TO_WAIT: usize = 8;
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
            let canonical = if coverage == Coverage::Duplicate {
                Some(site.pages[n - 1].0.clone())
            } else {
                None
            };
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
                    ..Known::default()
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

/// One thing that happened on the last day, or that Slack was told.
#[derive(Serialize)]
pub struct Moment {
    pub at: Time,
    pub text: String,
    pub is_message: bool,
}

pub async fn play(host: &SteppedHost, sandbox: &Sandbox) -> Result<Vec<Moment>> {
    let mut cast = set_up(host, sandbox).await?;
    let start = host.clock.now();
    let addresses = cast[1].pages.iter().map(|(url, _)| url.clone());
    let posts: Vec<String> = addresses.filter(|url| url.contains("/blog/")).collect();
    for day in 0..DAYS {
        host.clock.move_to(start + TimeDelta::days(day));
        happen(day, &mut cast, &mut sandbox.world());
        migration::happen(day, &posts, &mut sandbox.world());
        if day == migration::DAY {
            let access = Actor::admin(host.context()).site(cast[1].id).await?;
            watchlists::put(&access, "articles-to-blog", migration::watchlist(&posts)).await?;
        }
        for site in &cast {
            host.pass(site.id).await?;
        }
        // A drop is confirmed half an hour later.
        host.clock.advance(TimeDelta::minutes(61));
        if day == DAYS - 1 {
            publish::start(&Actor::admin(host.context()).site(cast[1].id).await?).await?;
            host.finish_requested(cast[1].id).await?;
        }
        for site in &cast {
            let access = Actor::admin(host.context()).site(site.id).await?;
            if stats::get(&access).await?.pending_confirmations > 0 {
                host.pass(site.id).await?;
            }
        }
    }
    bad_deploy(host, sandbox).await
}

/// From here on nobody asks for a pass: the timer alone sees the deploy, and then the mend.
async fn bad_deploy(host: &SteppedHost, sandbox: &Sandbox) -> Result<Vec<Moment>> {
    let mut moments = Vec::new();
    for (has_noindex, text) in [
        (true, "A deploy adds noindex to the shop's category pages."),
        (false, "The team reverts the deploy."),
    ] {
        host.clock.advance(TimeDelta::minutes(10));
        shop::deploy_categories(has_noindex, &mut sandbox.world());
        moments.push(Moment {
            at: host.clock.now(),
            text: text.to_owned(),
            is_message: false,
        });
        let heard = sandbox.world().messages.len();
        for _ in 0..TICKS_TO_WAIT {
            host.clock.advance(TimeDelta::minutes(10));
            host.tick().await?;
            let world = sandbox.world();
            if let Some(message) = world.messages[heard..]
                .iter()
                .find(|message| message.text.contains("/categories/"))
            {
                moments.push(Moment {
                    at: world.now(),
                    text: message.text.clone(),
                    is_message: true,
                });
                break;
            }
        }
    }
    Ok(moments)
}

async fn set_up(host: &SteppedHost, sandbox: &Sandbox) -> Result<[Site; 3]> {
    let (cast, key) = {
        let world = &mut *sandbox.world();
        let cast = [
            Site::new("outfitters", "outfitters.example", &[], world),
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
        shop::open(world);
        let key = world.add_account("monitor", "demo-agency");
        cast.iter()
            .for_each(|site| world.grant(&key, &format!("sc-domain:{}", site.host), "siteOwner"));
        world.channels.insert(CHANNEL.into());
        (cast, key)
    };
    let admin = Actor::admin(host.context());
    credentials::put(&admin, "agency", &json!({"kind": "google", "key": key})).await?;
    credentials::put(
        &admin,
        "slack",
        &json!({"kind": "slack", "token": World::SLACK_TOKEN}),
    )
    .await?;
    credentials::put(
        &admin,
        "github",
        &json!({"kind": "github", "token": World::GITHUB_TOKEN}),
    )
    .await?;
    let own_settings = [
        // A small daily budget makes 312 URLs behave as 8,500 would.
        json!({"inspection": {"daily_limit": 80, "manual_reserve": 10}}),
        json!({"indexing_api": {"mode": "eligible"}, "resubmit_sitemaps": true, "publish": {
            "github": {"credential": "github", "repository": "ledgerly/site"}, "templates": ["layouts/**"],
            "routes": [{"file": "content/{path...}.md", "url": "/{path}"}], "buyer_pages": ["/compare/**"],
            "slack": {"credential": "slack", "channel": CHANNEL, "owner_id": "U0SEO", "owner_name": "SEO lead"},
        }}),
        json!({}),
    ];
    for (site, mut settings) in cast.iter().zip(own_settings) {
        settings["id"] = site.id.into();
        settings["url"] = site.url("").into();
        settings["credential"] = "agency".into();
        settings["alerts"] = json!({"slack": {"credential": "slack", "channel": CHANNEL}});
        settings["indexnow"] = json!({"key": INDEXNOW_KEY});
        sites::create(&admin, settings).await?;
    }
    Ok(cast)
}

fn happen(day: i64, cast: &mut [Site; 3], world: &mut World) {
    shop::happen(day, world);
    let [_, saas, clinic] = &mut *cast;
    let now = world.now();
    let mut crawl = |site: &Site, pages: &[usize], coverage| {
        pages
            .iter()
            .for_each(|page| world.crawl(&site.pages[*page].0, coverage))
    };
    match day {
        6 => crawl(clinic, &[3], Coverage::ServerError),
        9 => crawl(saas, &[7, 13, saas.pages.len() - 1], Coverage::Indexed),
        11 => crawl(clinic, &[3, 7], Coverage::Indexed),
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

        _ => {}
    }
    saas.write_sitemaps(world);
    clinic.write_sitemaps(world);
    if day == DAYS - 1 {
        world.answer(&clinic.url("sitemap-2.xml"), Reply::html(500));
    }
}
