//! From a merged pull request to its report.

use chrono::TimeDelta;
use indexwatch_sandbox::{Coverage, Reply, Service, World, site};
use indexwatch_tests::{Rig, url};
use serde_json::{Value, json};

use crate::alerts::{told, with_slack};
use crate::{NONE, sorted};

pub struct Team {
    pub rig: Rig,
    listed: Vec<String>,
}

impl Team {
    pub async fn at(start: &str) -> Team {
        let mut team = Team {
            rig: Rig::at(start, None).await,
            listed: Vec::new(),
        };
        team.rig.world().serve(&url("cover.png"), "image");
        team.rig
            .world()
            .serve(&url("indexnow-key.txt"), "indexnow-key");
        ["", "compare/old"]
            .into_iter()
            .for_each(|path| team.deploy(path));
        team.rig.crawl(&["", "compare/old"], Coverage::Indexed);
        team.rig
            .ok(
                "PUT",
                "/v1/credentials/github",
                json!({"kind": "github", "token": World::GITHUB_TOKEN}),
            )
            .await;
        with_slack(&team.rig, json!({"indexnow": {"key": "indexnow-key"}, "publish": {
            "github": {"credential": "github", "repository": "acme/site"}, "templates": ["layouts/**"],
            "routes": [{"file": "content/{path...}.md", "url": "/{path}"}], "buyer_pages": ["/compare/**"],
            "slack": {"credential": "slack", "channel": "C1", "owner_id": "U1", "owner_name": "Owner", "owner_login": "owner@example.test"},
        }})).await;
        team.rig.pass().await;
        team.rig.host.clock.advance(TimeDelta::minutes(5));
        team
    }

    pub fn deploy(&mut self, path: &str) {
        self.rig
            .world()
            .serve(&url(path), site::page(&url(path), "A page", "Article"));
        self.listed.push(path.to_owned());
        self.rig.list("sitemap.xml", &self.listed);
    }

    pub fn add(&mut self, path: &str) {
        self.deploy(path);
        self.rig.world().merge(
            "Add <!channel>",
            &[("added", &format!("content/{path}.md"))],
        );
    }

    pub async fn publish(&self) -> Value {
        let run = self.rig.ok("POST", "publish", json!({})).await;
        self.rig.host.finish_requested("s").await.unwrap();
        self.rig
            .get(&format!("publish/{}", run["id"].as_str().unwrap()))
            .await
    }

    pub fn after_hours(&self, hours: i64) {
        self.rig.host.clock.advance(TimeDelta::hours(hours));
    }

    /// The paths of the followed pages in one state.
    pub async fn in_state(&self, state: &str) -> Vec<String> {
        let query = format!("published-pages?state={state}");
        sorted(self.rig.column(&query, "url").await)
    }

    pub async fn followed(&self, path: &str) -> Value {
        let mut pages = self.rig.all("published-pages").await;
        pages.retain(|page| page["url"] == url(path) || page["file"] == path);
        pages
            .pop()
            .unwrap_or_else(|| panic!("{path} is not followed"))
    }

    pub async fn list(&self) -> Vec<String> {
        self.rig.column("request-queue", "url").await
    }

    pub async fn changelog(&self) -> String {
        self.rig.send("GET", "changelog.md", Value::Null).await.text
    }
}

#[tokio::test]
async fn a_new_comparison_page_goes_all_the_way_and_only_once() {
    let mut team = Team::at(Rig::START).await;
    team.add("compare/named-in-front-matter");
    team.rig.world().pull_requests[0].files[0].1 = "content/compare/file.md".into();
    team.rig.world().repository.insert(
        "content/compare/file.md".into(),
        "---\nslug: named-in-front-matter\n---".into(),
    );
    let dry = team
        .rig
        .ok("POST", "publish", json!({"dry_run": true}))
        .await;
    assert_eq!(
        (
            &dry["pages"][0]["class"],
            told(&team.rig),
            team.rig.asked(Service::Indexnow)
        ),
        (&json!("new"), vec![], vec![])
    );
    team.publish().await;
    let page = url("compare/named-in-front-matter");
    let expected = format!(
        "- 2026-06-02 published {page} (PR #1) [new]; indexed: IndexNow 202, Google NEUTRAL: URL is unknown to Google, SC request queued #1\n\
         - 2026-06-02 SC queue: {page} (0 carried over)\n"
    );
    assert!(
        team.changelog().await.ends_with(&expected),
        "{}",
        team.changelog().await
    );
    let [post, reply, direct] = &team.rig.world().messages.clone()[..] else {
        panic!("three messages")
    };
    assert!(
        post.text.contains("1 new")
            && post.text.contains("Do next: Owner,")
            && !post.text.contains("<"),
        "{}",
        post.text
    );
    assert!(
        reply.thread_ts.as_ref() == Some(&post.ts) && reply.text.contains("owner@example.test")
    );
    assert!(direct.channel == "D1" && direct.text.contains(&reply.ts.replace('.', "")));
    assert_eq!(
        team.publish().await["queue"][0]["url"],
        page,
        "a second run keeps the list"
    );
    assert_eq!(
        [
            team.rig.asked(Service::Slack).len() > 3,
            team.rig.asked(Service::Indexnow).len() == 1,
            team.rig.asked(Service::SubmitSitemap).len() == 1
        ],
        [true; 3]
    );
    assert_eq!(told(&team.rig).len(), 3);
    team.rig.assert_backup_restores().await;
}

#[tokio::test]
async fn a_docs_only_change_and_a_quiet_day_are_silent() {
    let team = Team::at(Rig::START).await;
    team.rig.world().merge("Docs", &[("modified", "README.md")]);
    for _ in 0..2 {
        assert_eq!(
            (&team.publish().await["report"], told(&team.rig)),
            (&json!([]), vec![])
        );
        team.rig.host.clock.advance(TimeDelta::days(1));
    }
}

#[tokio::test]
async fn twelve_urls_give_ten_and_done_leaves_the_failed_and_the_carried() {
    let mut team = Team::at(Rig::START).await;
    (10..22).for_each(|n| team.add(&format!("compare/{n}")));
    let run = team.publish().await;
    assert_eq!(
        (run["queue"].as_array().unwrap().len(), &run["carried_over"]),
        (10, &json!(2))
    );
    assert!(run["report"].as_array().unwrap().len() <= 12);
    let thread = team.rig.world().messages[0].ts.clone();
    team.rig
        .world()
        .say("C1", Some(&thread), Some("U2"), "done");
    team.rig.world().say(
        "C1",
        Some(&thread),
        Some("U1"),
        &format!("Done, but <{}> failed", url("compare/13")),
    );
    team.rig.host.clock.advance(TimeDelta::days(1));
    team.rig.crawl(&["compare/20"], Coverage::Indexed);
    team.publish().await;
    assert_eq!(
        team.rig.column("request-queue", "url").await,
        ["compare/13", "compare/21"]
    );
    assert_eq!(
        team.changelog()
            .await
            .matches("requested by Owner 2026-06-02")
            .count(),
        9
    );
    let marked = team
        .rig
        .ok(
            "POST",
            "request-queue/done",
            json!({"failed": [url("compare/21")]}),
        )
        .await;
    assert_eq!(
        [0, 1].map(|n| marked["items"][n]["requested"].is_object()),
        [true, false]
    );
}

#[tokio::test]
async fn a_fourth_new_page_in_a_week_earns_a_warning_and_so_does_a_lowered_limit() {
    let mut team = Team::at(Rig::START).await;
    let warned = |run: Value| run["report"].to_string().contains("cadence");
    for n in 1..=4 {
        team.add(&format!("compare/{n}"));
        assert_eq!(warned(team.publish().await), n == 4);
        team.rig.host.clock.advance(TimeDelta::days(1));
    }
    team.rig.host.clock.advance(TimeDelta::days(2));
    team.add("compare/monday");
    assert!(!warned(team.publish().await));
    team.rig
        .ok("PUT", "cadence", json!({"new_per_week": 1}))
        .await;
    team.add("compare/monday-too");
    assert!(warned(team.publish().await));
}

#[tokio::test]
async fn mondays_scheduled_run_covers_a_weekend_with_a_clock_change_and_needs_no_indexnow_key() {
    let mut team = Team::at("2026-10-31T18:00:00Z").await;
    team.rig
        .ok(
            "PATCH",
            "",
            json!({"indexnow": null, "publish": {"enabled": true}}),
        )
        .await;
    team.add("blog/saturday");
    team.rig
        .host
        .clock
        .move_to("2026-11-03T01:25:00Z".parse().unwrap());
    team.rig.tick_after(0).await;
    team.rig.tick_after(4).await;
    assert_eq!(told(&team.rig), NONE, "17:29");
    for minutes in [1, 5, 5] {
        team.rig.tick_after(minutes).await;
    }
    let [report] = &told(&team.rig)[..] else {
        panic!("one message")
    };
    assert!(
        report.contains("1 long-tail") && report.contains("IndexNow skipped (no key)"),
        "{report}"
    );
}

#[tokio::test]
async fn a_page_that_is_not_live_is_waited_for_and_then_reported() {
    let mut team = Team::at(Rig::START).await;
    team.rig.world().merge(
        "Two pages",
        &[
            ("added", "content/compare/slow.md"),
            ("added", "content/compare/never.md"),
        ],
    );
    assert_eq!(
        (
            team.publish().await["waiting"].as_array().unwrap().len(),
            told(&team.rig)
        ),
        (2, vec![])
    );
    team.deploy("compare/slow");
    for _ in 0..8 {
        team.rig.tick_after(5).await;
    }
    let report = told(&team.rig).remove(0);
    assert!(
        report.contains("1 new")
            && report.contains("fix http://example.test/compare/never (PR #1): is not live"),
        "{report}"
    );
    assert_eq!(
        team.rig
            .column("submissions", "url")
            .await
            .iter()
            .filter(|it| it.starts_with("compare"))
            .collect::<Vec<_>>(),
        ["compare/slow"]
    );
}

#[tokio::test]
async fn an_outage_loses_nothing_and_a_change_that_blocks_an_indexed_page_is_alerted() {
    let team = Team::at(Rig::START).await;
    team.rig
        .world()
        .resources
        .get_mut(&url("compare/old"))
        .unwrap()
        .reply
        .headers
        .push(("x-robots-tag".into(), "noindex".into()));
    team.rig
        .world()
        .merge("Oops", &[("modified", "content/compare/old.md")]);
    team.rig
        .world()
        .fail(Service::Github, "files", 1, Reply::html(503));
    assert!(
        team.publish().await["errors"][0]
            .as_str()
            .unwrap()
            .contains("GitHub")
    );
    team.rig.host.clock.advance(TimeDelta::days(3));
    // The alert and the report.
    team.rig
        .world()
        .fail(Service::Slack, "", 2, Reply::html(500));
    let run = team.publish().await;
    assert_eq!(
        (&run["pages"][0]["indexable"], &run["queue"]),
        (&json!(false), &json!([]))
    );
    assert!(
        run["errors"][0]
            .as_str()
            .unwrap()
            .contains("Slack: HTTP 500")
    );
    team.publish().await;
    let messages = told(&team.rig).join("\n");
    assert!(
        messages.contains("can no longer be indexed")
            && messages.matches("1 refreshed").count() == 1,
        "{messages}"
    );
}

pub fn block(team: &Team, path: &str) {
    team.rig
        .world()
        .resources
        .get_mut(&url(path))
        .unwrap()
        .reply
        .headers
        .push(("x-robots-tag".into(), "noindex".into()));
}

#[tokio::test]
async fn a_page_checked_before_its_deploy_is_checked_again() {
    let team = Team::at(Rig::START).await;
    team.rig
        .world()
        .merge("Oops", &[("modified", "content/compare/old.md")]);
    assert_eq!(team.publish().await["pages"][0]["indexable"], true);
    block(&team, "compare/old");
    for _ in 0..6 {
        team.rig.tick_after(5).await;
    }
    assert!(
        told(&team.rig)
            .concat()
            .contains("can no longer be indexed")
    );
    assert_eq!(team.rig.column("request-queue", "url").await, NONE);
}

#[tokio::test]
async fn a_failing_page_is_queued_only_once_it_is_mended() {
    let mut team = Team::at(Rig::START).await;
    team.add("compare/new");
    block(&team, "compare/new");
    for _ in 0..2 {
        assert_eq!(team.publish().await["queue"], json!([]));
        team.rig.host.clock.advance(TimeDelta::days(1));
    }
    team.deploy("compare/new");
    assert_eq!(team.publish().await["queue"][0]["url"], url("compare/new"));
}

#[tokio::test]
async fn a_removed_file_is_known_by_the_slug_that_it_had() {
    let team = Team::at(Rig::START).await;
    team.rig
        .world()
        .merge("Remove", &[("removed", "content/compare/file.md")]);
    team.rig.world().repository.insert(
        "base1:content/compare/file.md".into(),
        "---\nslug: old\n---".into(),
    );
    team.rig.world().resources.remove(&url("compare/old"));
    team.publish().await;
    assert!(
        team.changelog()
            .await
            .contains("removed http://example.test/compare/old (PR #1)")
    );
}

#[tokio::test]
async fn a_change_that_the_sitemap_told_during_an_outage_is_not_told_again() {
    let mut team = Team::at(Rig::START).await;
    team.add("compare/new");
    team.rig.host.clock.advance(TimeDelta::minutes(5));
    team.rig
        .world()
        .fail(Service::Github, "", 1, Reply::html(503));
    assert_eq!(team.publish().await["pages"][0]["class"], "new");
    assert_eq!(team.publish().await["pages"], json!([]));
    assert_eq!(team.followed("compare/new").await["pull"]["number"], 1);
    assert!(team.changelog().await.contains("compare/new (PR #1)"));
    team.rig
        .world()
        .answer(&url("sitemap.xml"), Reply::html(500));
    assert!(
        team.publish().await["errors"][0]
            .as_str()
            .unwrap()
            .contains("sitemap.xml")
    );
}

#[tokio::test]
async fn a_drop_names_the_last_pull_request_that_touched_the_page() {
    let team = Team::at(Rig::START).await;
    for (title, file) in [
        ("Mend a typo", "content/compare/old.md"),
        ("Rework the table", "content/compare/old.md"),
        ("Docs", "README.md"),
    ] {
        team.rig.world().merge(title, &[("modified", file)]);
        team.publish().await;
        team.rig.host.clock.advance(TimeDelta::hours(1));
    }
    told(&team.rig);
    team.rig.host.clock.advance(TimeDelta::days(1));
    team.rig.crawl(&["compare/old"], Coverage::Crawled);
    team.rig.check(&["compare/old"]).await;
    team.rig.pass_after(30).await;
    let [alert] = &told(&team.rig)[..] else {
        panic!("one message")
    };
    assert!(
        alert.contains("dropped") && alert.contains("PR #2 (Rework the table, merged 2026-06-02)"),
        "{alert}"
    );
    let page = team.rig.page("compare/old").await;
    let look = page["history"]
        .as_array()
        .unwrap()
        .iter()
        .find(|entry| entry["kind"] == "live_check")
        .unwrap();
    assert_eq!(
        look["detail"],
        "Live page: nothing blocks indexing. Last touched by PR #2"
    );
}
