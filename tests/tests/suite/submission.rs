//! IndexNow and the Indexing API.

use indexwatch_core::record::ChangeKind;
use indexwatch_core::url::UrlId;
use indexwatch_sandbox::{Coverage, Reply, Service, site};
use indexwatch_store::items::Unsent;
use indexwatch_tests::{Rig, url};
use serde_json::{Value, json};

use crate::{NONE, sorted};

const KEY: &str = "0123456789abcdef";

pub async fn owned(settings: Value) -> Rig {
    let rig = Rig::new().await;
    rig.world()
        .grant(&rig.key, "sc-domain:example.test", "siteOwner");
    rig.world().serve(&url(&format!("{KEY}.txt")), KEY);
    rig.indexed_pages("", 3);
    rig.add(settings).await;
    rig.pass().await;
    rig
}

fn all() -> Value {
    json!({"indexing_api": {"mode": "all", "acknowledge_risk": true}})
}

fn indexnow_urls(rig: &Rig) -> Vec<Vec<String>> {
    let bodies = rig
        .world()
        .calls_to(Service::Indexnow)
        .into_iter()
        .map(|call| serde_json::from_str::<Value>(&call.body).unwrap());
    let urls = bodies
        .map(|body| {
            sorted(
                body["urlList"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|it| it.as_str().unwrap().replace(&url(""), ""))
                    .collect(),
            )
        })
        .collect();
    rig.asked(Service::Indexnow);
    urls
}

#[tokio::test]
async fn indexnow_hears_of_changes_by_host_and_never_of_the_first_import() {
    let rig = owned(json!({"indexnow": {"key": KEY}, "resubmit_sitemaps": true})).await;
    assert_eq!(
        (
            indexnow_urls(&rig).len(),
            rig.asked(Service::SubmitSitemap).len()
        ),
        (0, 0)
    );
    let twin = "http://www.example.test/twin".to_owned();
    rig.world().serve(
        &url("sitemap.xml"),
        site::urlset([
            (url("p0"), "2026-01-01"),
            (url("p1"), "2026-06-02"),
            (url("new"), ""),
            (twin.clone(), ""),
        ]),
    );
    rig.pass_after(60).await;
    assert_eq!(indexnow_urls(&rig), [vec!["new", "p1", "p2"], vec![&twin]]);
    assert_eq!(
        rig.problems().await,
        ["indexnow_failed"],
        "the twin has no key file"
    );
    rig.world()
        .serve(&format!("http://www.example.test/{KEY}.txt"), KEY);
    rig.pass_after(60).await;
    assert_eq!(
        (indexnow_urls(&rig), rig.problems().await),
        (vec![vec![twin]], vec![])
    );
    rig.list("sitemap.xml", &["p0", "newer"]);
    rig.pass_after(60).await;
    assert_eq!(
        rig.asked(Service::SubmitSitemap),
        ["sitemap.xml"],
        "once a day"
    );
    rig.daily_passes(1).await;
    assert_eq!(rig.asked(Service::SubmitSitemap), ["sitemap.xml"]);
}

#[tokio::test]
async fn indexnow_is_asked_again_only_where_that_can_help() {
    let pending = Reply::json(403, json!({"errorCode": "SiteVerificationNotCompleted"}));
    for (reply, again) in [
        (Reply::html(200), false),
        (Reply::html(400), false),
        (Reply::html(422), false),
        (Reply::html(429), true),
        (pending, true),
    ] {
        let rig = owned(json!({"indexnow": {"key": KEY}})).await;
        rig.world().fail(Service::Indexnow, "", 1, reply.clone());
        rig.indexed_pages("", 4);
        rig.pass_after(60).await;
        rig.pass_after(60).await;
        assert_eq!(
            indexnow_urls(&rig).len(),
            1 + usize::from(again),
            "{}",
            reply.status
        );
    }
}

#[tokio::test]
async fn a_submitted_page_reads_seen_submitted_crawled_indexed() {
    let rig = owned(json!({"indexing_api": {"mode": "eligible"}})).await;
    rig.world()
        .serve(&url("job"), site::page(&url("job"), "A job", "JobPosting"));
    rig.world().serve(
        &url("post"),
        site::page(&url("post"), "JobPosting", "Article"),
    );
    rig.list("sitemap.xml", &["p0", "p1", "p2", "job", "post"]);
    rig.pass_after(60).await;
    rig.host.clock.advance(chrono::TimeDelta::hours(1));
    rig.crawl(&["job"], Coverage::Indexed);
    let id = rig.page("job").await["id"].take();
    assert!(
        rig.get(&format!("urls/{}/metadata", id.as_str().unwrap()))
            .await["metadata"]
            .is_null()
    );
    rig.daily_passes(1).await;
    assert_eq!(rig.asked(Service::Publish), ["job"]);
    let history = rig.page("job").await["history"].take();
    let kinds: Vec<_> = history
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["status"].as_str().or(it["kind"].as_str()).unwrap())
        .collect();
    assert_eq!(
        kinds,
        ["seen", "submitted", "unknown", "crawled", "indexed"]
    );
}

#[tokio::test]
async fn the_unindexed_are_sent_once_in_14_days_and_only_a_gone_page_is_deleted() {
    let rig = owned(all()).await;
    rig.crawl(&["p0"], Coverage::Crawled);
    rig.world().serve(&url("p1"), "still here");
    rig.list("sitemap.xml", &["p0"]);
    rig.daily_passes(14).await;
    let sent: Vec<_> = rig
        .world()
        .calls_to(Service::Publish)
        .into_iter()
        .map(|call| (call.scope, call.url))
        .collect();
    assert_eq!(
        sent,
        [
            ("URL_DELETED".into(), url("p2")),
            ("URL_UPDATED".into(), url("p0"))
        ]
    );
    rig.daily_passes(1).await;
    assert_eq!(rig.asked(Service::Publish).len(), 3);
}

#[tokio::test]
async fn each_part_has_its_own_outcome_and_what_does_not_fit_waits() {
    let rig = owned(all()).await;
    rig.ok("PATCH", "", json!({"inspection": {"daily_limit": 0}}))
        .await;
    rig.world().fail(
        Service::Publish,
        "/bad",
        1,
        Reply::google(400, "INVALID_ARGUMENT", "Invalid attribute."),
    );
    rig.world()
        .fail(Service::Publish, "/unanswered", 1, Reply::default());
    let paths: Vec<String> = (0..3)
        .map(|n| format!("p{n}"))
        .chain(["bad".into(), "unanswered".into()])
        .collect();
    rig.list("sitemap.xml", &[&paths[..], &["fine".into()]].concat());
    rig.pass_after(60).await;
    let outcomes = rig
        .column("submissions", "url")
        .await
        .into_iter()
        .zip(rig.column("submissions", "outcome").await)
        .map(|(url, outcome)| format!("{url} {outcome}"));
    assert_eq!(
        sorted(outcomes.collect()),
        ["bad refused", "fine notified", "unanswered unknown"]
    );
    rig.list(
        "sitemap.xml",
        &(0..220)
            .map(|n| format!("n{n}"))
            .chain(paths)
            .chain(["fine".into()])
            .collect::<Vec<_>>(),
    );
    rig.pass_after(60).await;
    assert_eq!(
        (
            rig.asked(Service::Publish).len(),
            rig.asked(Service::Batch).len()
        ),
        (200, 3)
    );
    assert_eq!(rig.all("queue?kind=submit").await.len(), 24);
    assert!(
        rig.problems()
            .await
            .contains(&"indexing_quota_spent".into())
    );
}

#[tokio::test]
async fn lost_ownership_a_disabled_api_and_a_spent_day_are_told_apart_and_monitoring_goes_on() {
    let rig = owned(all()).await;
    rig.world()
        .grant(&rig.key, "sc-domain:example.test", "siteFullUser");
    rig.indexed_pages("", 4);
    let says = async |words: &str| {
        rig.pass_after(61).await;
        let problems = rig.get("stats").await["problems"].to_string();
        assert!(problems.contains(words), "{problems}");
    };
    says("Owner permission").await;
    assert_eq!(rig.page("p3").await["status"], "indexed");
    rig.world()
        .grant(&rig.key, "sc-domain:example.test", "siteOwner");
    rig.world()
        .accounts
        .values_mut()
        .for_each(|account| account.indexing_disabled = true);
    says("Indexing API is disabled").await;
    rig.world()
        .accounts
        .values_mut()
        .for_each(|account| account.indexing_disabled = false);
    let day = rig.world().pacific_day();
    rig.world().notices.insert(("project".into(), day), 200);
    says("quota for the project project is spent").await;
    rig.daily_passes(1).await;
    assert_eq!(
        (
            rig.problems().await,
            rig.column("queue?kind=submit", "url").await
        ),
        (vec![], NONE.map(String::from).into())
    );
}

#[tokio::test]
async fn each_url_goes_to_indexnow_under_the_nearest_key_file_above_it() {
    let rig = owned(
        json!({"indexnow": {"key": KEY, "key_locations": ["/blog/key.txt", "/blog/de/key.txt"]}}),
    )
    .await;
    rig.world().serve(&url("blog/key.txt"), KEY);
    rig.world().serve(&url("blog/de/key.txt"), KEY);
    rig.list(
        "sitemap.xml",
        &[
            "p0",
            "p1",
            "p2",
            "blogroll",
            "blog/a",
            "blog/fr/b",
            "blog/de/c",
        ],
    );
    rig.pass_after(60).await;
    let calls = rig.world().calls_to(Service::Indexnow);
    let requests = calls.iter().zip(indexnow_urls(&rig)).map(|(call, paths)| {
        let body: Value = serde_json::from_str(&call.body).unwrap();
        format!(
            "{} {}: {}",
            call.status,
            body["keyLocation"].as_str().unwrap(),
            paths.join(" ")
        )
    });
    assert_eq!(
        sorted(requests.collect()),
        [
            "202 http://example.test/0123456789abcdef.txt: blogroll",
            "202 http://example.test/blog/de/key.txt: blog/de/c",
            "202 http://example.test/blog/key.txt: blog/a blog/fr/b",
        ]
    );
}

#[tokio::test]
async fn indexnow_gets_at_most_10_000_urls_in_a_request_and_each_url_once() {
    let rig = owned(json!({"indexnow": {"key": KEY}})).await;
    let context = rig.host.context();
    let keys = context.site("s").await.unwrap().unwrap().keys();
    let at = context.now();
    let paths: Vec<String> = (0..10_001).map(|n| format!("n{n}")).collect();
    let waiting = |path: &String| {
        let change = Unsent {
            url: url(path),
            kind: ChangeKind::New,
            at,
        };
        keys.unsent_change(UrlId::of(&change.url), at).put(&change)
    };
    context
        .store
        .write_all(paths.iter().map(waiting).collect())
        .await
        .unwrap();
    rig.pass_after(60).await;
    rig.pass_after(60).await;
    let requests = indexnow_urls(&rig);
    assert_eq!(
        requests.iter().map(Vec::len).collect::<Vec<_>>(),
        [10_000, 1]
    );
    assert!(
        sorted(requests.concat()) == sorted(paths),
        "some URL was left out"
    );
    assert_eq!(rig.problems().await, NONE);
}

#[tokio::test]
async fn turning_indexnow_off_clears_its_problem_by_the_next_tick() {
    let rig = owned(json!({"indexnow": {"key": "never-served"}})).await;
    rig.indexed_pages("", 4);
    rig.pass_after(60).await;
    rig.ok("PATCH", "", json!({"inspection": {"concurrency": 2}}))
        .await;
    assert_eq!(
        rig.problems().await,
        ["indexnow_failed"],
        "another setting clears nothing"
    );
    rig.ok("PATCH", "", json!({"indexnow": {"key": null}}))
        .await;
    rig.tick_after(5).await;
    assert_eq!(rig.problems().await, NONE);
}

#[tokio::test]
async fn turning_the_indexing_api_off_clears_its_problem_by_the_next_tick() {
    let rig = owned(all()).await;
    rig.world()
        .grant(&rig.key, "sc-domain:example.test", "siteFullUser");
    rig.indexed_pages("", 4);
    rig.pass_after(60).await;
    rig.ok("PATCH", "", json!({"inspection": {"concurrency": 2}}))
        .await;
    assert_eq!(
        rig.problems().await,
        ["indexing_failed"],
        "another setting clears nothing"
    );
    rig.ok("PATCH", "", json!({"indexing_api": {"mode": "off"}}))
        .await;
    rig.tick_after(5).await;
    assert_eq!(rig.problems().await, NONE);
}

#[tokio::test]
async fn a_passing_failure_of_the_indexing_api_clears_when_nothing_waits_any_more() {
    let rig = owned(all()).await;
    rig.world()
        .serve(&url("new"), site::page(&url("new"), "New", "Article"));
    rig.crawl(&["new"], Coverage::Indexed);
    rig.list("sitemap.xml", &["p0", "p1", "p2", "new"]);
    rig.world().fail(Service::Batch, "", 1, Reply::html(502));
    rig.pass_after(60).await;
    assert_eq!(rig.problems().await, ["indexing_failed"]);
    rig.edit("new", json!({"monitoring": "retired"})).await;
    assert_eq!(rig.column("queue?kind=submit", "url").await, NONE);
    rig.tick_after(61).await;
    assert_eq!(rig.problems().await, NONE);
}
