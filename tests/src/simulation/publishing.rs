//! The publish pipeline under faults: no merged page is lost, no report posted twice, and no page listed again without reason.

use std::collections::BTreeSet;

use chrono::TimeDelta;
use indexwatch_core::publish::followed::Standing;
use indexwatch_jobs::Clock;
use indexwatch_sandbox::{Coverage, Reply, Service, World, site};
use indexwatch_store::Range;
use indexwatch_store::items::PublishReport;
use serde_json::{Value, json};

use super::outcome::{Outcome, Tally, promise};
use super::outside::origin;
use super::state::{Page, SITES, Simulation};

const FAULTY_DAYS: i64 = 8;
const CALM_DAYS: i64 = 3;
const CHANNEL: &str = "C2";
/// The site with a property of its own.
const SITE: usize = 2;

/// What a merged page's deploy has come to.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Deploy {
    Sound,
    Missing,
    Blocked,
}

struct Merged {
    url: String,
    pull: usize,
    deploy: Deploy,
    /// It has been faulty, which is a reason to list it again.
    was_faulty: bool,
    /// How many reports there were when it was marked as requested.
    requested_after: Option<usize>,
}

impl Simulation {
    pub(super) async fn play_publishing(&mut self) -> Outcome<Tally> {
        self.set_up_publishing().await?;
        let clock = self.rig.host.clock.clone();
        let calm = clock.now() + TimeDelta::days(FAULTY_DAYS);
        let mut merged = Vec::new();
        self.faulty = true;
        while clock.now() < calm {
            self.work_as_a_team(&mut merged).await;
            self.break_a_service_of_the_pipeline();
            self.tick().await?;
            let longest_minutes = self.random.choice([10, 90, 24 * 60]).unwrap();
            clock.advance(TimeDelta::seconds(self.random.i64(0..longest_minutes * 60)));
        }
        self.faulty = false;
        self.rig.world().faults.clear();
        self.rig.world().slack_replies_to_lose = 0;
        for _ in 0..CALM_DAYS * 4 {
            clock.advance(TimeDelta::hours(6));
            self.tick().await?;
        }
        self.check_the_pages(&merged).await?;
        self.check_the_reports(&merged).await?;
        let mut tally = self.faults.state().injected.clone();
        tally.insert("merged pages", merged.len() as u64);
        tally.insert("publish reports", self.reports().await.len() as u64);
        Ok(tally)
    }

    async fn api(&self, method: &str, route: &str, body: Value) -> Value {
        let path = format!("/v1/sites/{}{route}", SITES[SITE].0);
        self.rig.ok(method, &path, body).await
    }

    async fn reports(&self) -> Vec<PublishReport> {
        let partition = self.site(SITE).await.keys().publish_reports();
        self.store.values(&partition, Range::all()).await.unwrap()
    }

    async fn set_up_publishing(&mut self) -> Outcome {
        self.faulty = false;
        self.inspections_a_day = 200;
        self.set_up().await;
        for (id, _) in &SITES[..SITE] {
            let path = format!("/v1/sites/{id}");
            self.rig.ok("PATCH", &path, json!({"paused": true})).await;
        }
        let token = json!({"kind": "github", "token": World::GITHUB_TOKEN});
        self.rig.ok("PUT", "/v1/credentials/github", token).await;
        self.rig.world().channels.insert(CHANNEL.into());
        let publish = json!({
            "enabled": true, "schedule": {"days": ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]},
            "github": {"credential": "github", "repository": "acme/site"}, "buyer_pages": ["/compare/**"],
            "routes": [{"file": "{path...}.md", "url": "/{path}"}], "limits": {"requests_per_day": 2},
            "slack": {"credential": "slack", "channel": CHANNEL, "owner_id": "U1"},
        });
        let inspection = json!({"daily_limit": self.inspections_a_day, "manual_reserve": 40});
        self.api(
            "PATCH",
            "",
            json!({"publish": publish, "inspection": inspection}),
        )
        .await;
        self.tick().await?;
        // The first run looks back only a day, so it must not be one that the faults put off.
        self.api("POST", "/publish", json!({})).await;
        self.tick().await
    }

    fn deploy(&mut self, url: &str, deploy: Deploy) {
        if deploy == Deploy::Missing {
            return;
        }
        let mut page = site::page(url, "A page", "Article");
        if deploy == Deploy::Blocked {
            page = site::with_noindex(&page);
        }
        self.rig.world().serve(url, page);
        let listed = &mut self.sites[SITE].listed;
        if listed.iter().all(|page| page.url != url) {
            listed.push(Page {
                url: url.to_owned(),
                file: 0,
                lastmod: "2026-01-01".into(),
            });
        }
        self.serve_sitemaps(SITE);
    }

    fn merge_a_page(&mut self, number: usize) -> Merged {
        let folder = self.random.choice(["compare", "compare", "blog"]).unwrap();
        let url = format!("{}{folder}/{number}", origin(SITE));
        let file = format!("{folder}/{number}.md");
        let pull = self.rig.world().merge("Add a page", &[("added", &file)]);
        let deploys = [
            Deploy::Sound,
            Deploy::Sound,
            Deploy::Missing,
            Deploy::Blocked,
        ];
        let deploy = self.random.choice(deploys).unwrap();
        self.deploy(&url, deploy);
        Merged {
            url,
            pull,
            deploy,
            was_faulty: deploy != Deploy::Sound,
            requested_after: None,
        }
    }

    async fn work_as_a_team(&mut self, merged: &mut Vec<Merged>) {
        let chosen = self.random.usize(..merged.len().max(1));
        match (self.random.u8(..8), merged.get_mut(chosen)) {
            (0, Some(page)) => {
                page.deploy = Deploy::Sound;
                self.deploy(&page.url, Deploy::Sound);
            }
            (1, Some(page)) if page.deploy == Deploy::Sound => {
                self.rig.world().crawl(&page.url, Coverage::Indexed);
            }
            (2 | 3, Some(_)) => {
                let list = self.api("POST", "/request-queue/done", json!({})).await;
                let reports = self.reports().await.len();
                let items = list["items"].as_array().unwrap();
                for page in merged {
                    if items
                        .iter()
                        .any(|item| item["url"] == page.url && item["requested"].is_object())
                    {
                        page.requested_after.get_or_insert(reports);
                    }
                }
            }
            (4, _) => drop(self.api("POST", "/publish", json!({})).await),
            _ => merged.push(self.merge_a_page(merged.len())),
        }
    }

    fn break_a_service_of_the_pipeline(&mut self) {
        let times = self.random.usize(1..6);
        let mut world = self.rig.world();
        let (what, service) = match self.random.u8(..12) {
            0 | 1 => ("GitHub outages", Service::Github),
            2 | 3 => ("Slack outages", Service::Slack),
            4 => ("5xx", Service::Inspect),
            5 => {
                world.slack_replies_to_lose += times;
                self.faults.note("lost Slack replies");
                return;
            }
            _ => return,
        };
        world.fail(service, "", times, Reply::html(503));
        self.faults.note(what);
    }

    async fn check_the_pages(&self, merged: &[Merged]) -> Outcome {
        let path = format!("/v1/sites/{}/published-pages", SITES[SITE].0);
        let followed = self.rig.all(&path).await;
        for page in merged {
            let is_indexed = self.rig.world().index.contains_key(&page.url);
            let expected = match page.deploy {
                Deploy::Missing | Deploy::Blocked => vec![Standing::Stuck],
                // The timer inspects a long-tail page at growing gaps, so it may not know yet.
                Deploy::Sound if is_indexed && page.url.contains("/blog/") => {
                    vec![Standing::Indexed, Standing::OnItsWay]
                }
                Deploy::Sound if is_indexed => vec![Standing::Indexed],
                Deploy::Sound => vec![Standing::OnItsWay],
            };
            let shown = followed.iter().find(|shown| shown["url"] == page.url);
            let is_right = shown.is_some_and(|shown| {
                shown["pull"]["number"] == page.pull
                    && expected
                        .iter()
                        .any(|state| shown["state"] == state.into_str())
            });
            promise(is_right, || {
                format!(
                    "lost: {} of PR #{} should be {expected:?}, and is {shown:?}",
                    page.url, page.pull
                )
            })?;
        }
        let problems = self.site(SITE).await.state.problems;
        promise(problems.is_empty(), || {
            format!("the site still has {problems:?}")
        })
    }

    async fn check_the_reports(&self, merged: &[Merged]) -> Outcome {
        let reports = self.reports().await;
        let messages = self.rig.world().messages.clone();
        let posts: BTreeSet<&String> = messages
            .iter()
            .filter(|message| message.channel == CHANNEL && message.thread_ts.is_none())
            .map(|message| &message.ts)
            .collect();
        let acknowledged: Option<BTreeSet<&String>> =
            reports.iter().map(|it| it.post_ts.as_ref()).collect();
        promise(acknowledged.as_ref() == Some(&posts), || {
            format!("reports: Slack has {posts:?}, and the table {acknowledged:?}")
        })?;
        for page in merged.iter().filter(|page| !page.was_faulty) {
            // A run that was under way at that moment may have drawn its list up already.
            let later = reports
                .iter()
                .skip(page.requested_after.map_or(usize::MAX, |count| count + 1));
            let is_listed = later
                .flat_map(|report| &report.queue)
                .any(|item| item.url == page.url);
            promise(!is_listed, || {
                format!("lists: {} was listed after its request", page.url)
            })?;
        }
        Ok(())
    }
}
