//! The simulated world: three sites that change, and services that fail.

use indexwatch_sandbox::{Coverage, Reply, Service, World, site};
use serde_json::json;

use super::state::{Page, SITES, Simulation};
use crate::WEBHOOK;

pub const INSPECTIONS_A_DAY: u32 = 12;
pub const INSPECTIONS_A_MINUTE: u32 = 5;
pub const NOTICES_A_DAY: u32 = 2;

pub const WEBHOOK_SECRET: &str = "c2VjcmV0LW9mLXRoZS1zaW11bGF0ZWQtd2ViaG9vaw==";
const FIRST_PAGES: usize = 6;
const MOST_PAGES: usize = 8;

pub fn origin(site: usize) -> String {
    let (id, property) = SITES[site];
    property
        .strip_prefix("sc-domain:")
        .map_or(property.to_owned(), |domain| {
            format!("http://{id}.{domain}/")
        })
}

/// One of a site's two files of pages.
pub fn part(site: usize, file: usize) -> String {
    format!("{}part-{file}.xml", origin(site))
}

impl Simulation {
    pub(super) async fn set_up(&mut self) {
        let secret = format!("whsec_{WEBHOOK_SECRET}");
        self.rig
            .ok(
                "PUT",
                "/v1/credentials/hook",
                json!({"kind": "webhook", "url": WEBHOOK, "secret": secret}),
            )
            .await;
        self.rig
            .ok(
                "PUT",
                "/v1/credentials/slack",
                json!({"kind": "slack", "token": World::SLACK_TOKEN}),
            )
            .await;
        self.rig.world().channels.insert("C1".into());
        self.rig.world().serve(WEBHOOK, "ok");
        for (site, (id, property)) in SITES.into_iter().enumerate() {
            (0..FIRST_PAGES).for_each(|_| drop(self.add_page(site)));
            self.serve_sitemaps(site);
            self.rig.world().grant(&self.rig.key, property, "siteOwner");
            self.rig
                .world()
                .serve(&format!("{}indexnow-key.txt", origin(site)), "indexnow-key");
            let settings = json!({
                "id": id, "url": origin(site), "indexnow": {"key": "indexnow-key"},
                "inspection": {
                    "daily_limit": INSPECTIONS_A_DAY, "per_minute": INSPECTIONS_A_MINUTE, "manual_reserve": 4, "concurrency": 3,
                },
                "indexing_api": {"mode": "all", "acknowledge_risk": true, "daily_limit": NOTICES_A_DAY},
                "alerts": {"webhook": "hook", "slack": {"credential": "slack", "channel": "C1"}},
            });
            self.rig.add(settings).await;
        }
    }

    fn add_page(&mut self, site: usize) -> String {
        let url = format!("{}{:08x}", origin(site), self.random.u32(..));
        self.rig.world().crawl(&url, Coverage::Indexed);
        self.rig
            .world()
            .serve(&url, site::page(&url, "A page", "Article"));
        self.sites[site].listed.push(Page {
            url: url.clone(),
            file: self.random.usize(..2),
            lastmod: "2026-01-01".into(),
        });
        url
    }

    pub(super) async fn change_a_site(&mut self) {
        let site = self.random.usize(..SITES.len());
        let place = self.random.usize(..self.sites[site].listed.len());
        let now = self.rig.world().now();
        let listed = &mut self.sites[site].listed;
        let url = listed[place].url.clone();
        match self.random.u8(..20) {
            0 | 1 if listed.len() < MOST_PAGES => {
                let url = self.add_page(site);
                let is_news = self.has_seen_every_file(site).await;
                if is_news {
                    self.sites[site].news.extend([url]);
                }
            }
            2 | 3 if listed.len() > 4 => {
                self.sites[site].news.remove(&listed.remove(place).url);
            }
            4..7 => listed[place].file ^= 1,
            7..10 => listed[place].lastmod = now.to_rfc3339(),
            10..13 => self.rig.world().crawl(&url, Coverage::Crawled),
            13..18 => self.rig.world().crawl(&url, Coverage::Indexed),
            _ => self.ask_for_a_check(site, url).await,
        }
        self.serve_sitemaps(site);
    }

    async fn ask_for_a_check(&mut self, site: usize, url: String) {
        // A check would add an unknown URL by hand, and no sitemap could then remove it.
        if self
            .records(site)
            .await
            .iter()
            .any(|record| record.url == url)
        {
            let path = format!("/v1/sites/{}/checks", SITES[site].0);
            let accepted = self.rig.ok("POST", &path, json!({"urls": [url]})).await;
            self.checks
                .push((site, accepted["id"].as_str().unwrap().to_owned(), url));
        }
    }

    pub(super) fn serve_sitemaps(&self, site: usize) {
        let mut world = self.rig.world();
        let files = [0, 1].map(|file| part(site, file));
        world.serve(
            &format!("{}sitemap.xml", origin(site)),
            site::index(files.iter().chain(&self.sites[site].further_files)),
        );
        for (file, address) in files.iter().enumerate() {
            // Each file keeps the first page, so that neither is ever empty.
            let own = self.sites[site]
                .listed
                .iter()
                .enumerate()
                .filter(|(place, page)| *place == 0 || page.file == file);
            world
                .serve(
                    address,
                    site::urlset(own.map(|(_, page)| (&page.url, &page.lastmod))),
                )
                .etag = file == 0;
        }
    }

    pub(super) fn break_a_service(&mut self) {
        use Service::{
            Analytics, Batch, Indexnow, Inspect, Metadata, Site, Sitemaps, Sites, Slack, Token,
        };
        let mut world = self.rig.world();
        let random = &mut self.random;
        let services = [
            Inspect, Inspect, Inspect, Site, Site, Site, Token, Sites, Sitemaps, Analytics, Batch,
            Metadata, Indexnow, Slack,
        ];
        let not_yours =
            "You do not own this site, or the inspected URL is not part of this property.";
        let replies = [
            ("403s", Reply::google(403, "PERMISSION_DENIED", not_yours)),
            (
                "429s",
                Reply::google(429, "RESOURCE_EXHAUSTED", "Quota exceeded."),
            ),
            ("5xx", Reply::html(502)),
            (
                "5xx",
                Reply::google(500, "INTERNAL", "Internal error encountered."),
            ),
            ("time-outs", Reply::too_late()),
            (
                "garbage",
                Reply::new(
                    200,
                    "application/json",
                    "{\"inspectionResult\": {\"indexSta",
                ),
            ),
            (
                "garbage",
                Reply::new(200, "text/xml", "<urlset><url><loc>http://one.exam"),
            ),
        ];
        if random.u8(..3) == 0 {
            let (fault, reply) = random.choice(replies).unwrap();
            let service = random.choice(services).unwrap();
            let matching = if service == Site {
                random.choice(["", "part-0", "part-1", WEBHOOK]).unwrap()
            } else {
                ""
            };
            world.fail(service, matching, random.usize(1..4), reply);
            self.faults.note(fault);
        }
        if random.u8(..30) == 0 {
            let today = (
                random.choice(SITES).unwrap().1.to_owned(),
                world.pacific_day(),
            );
            world.inspections.insert(today, 2000 - random.u32(..3));
            self.faults.note("days spent by another tool");
        }
    }
}
