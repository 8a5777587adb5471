//! From a drop to its alert.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use chrono::TimeDelta;
use indexwatch_local::table::{self, Table, Tap};
use indexwatch_sandbox::{Coverage, Reply, Service, World, site};
use indexwatch_tests::{Rig, url};
use serde_json::{Value, json};

use crate::NONE;

pub async fn with_slack(rig: &Rig, mut settings: Value) {
    rig.world().channels.insert("C1".into());
    rig.ok(
        "PUT",
        "/v1/credentials/slack",
        json!({"kind": "slack", "token": World::SLACK_TOKEN}),
    )
    .await;
    settings["alerts"] = json!({"slack": {"credential": "slack", "channel": "C1"}});
    rig.add(settings).await;
}

pub fn told(rig: &Rig) -> Vec<String> {
    rig.world()
        .messages
        .drain(..)
        .map(|message| message.text)
        .collect()
}

#[tokio::test]
async fn a_drop_is_told_only_once_confirmed_and_a_blip_never() {
    let rig = Rig::new().await;
    rig.indexed_pages("blog/", 3);
    rig.world().serve(
        &url("blog/p0"),
        site::page(&url("blog/p0"), "x", "Article")
            .replace("<head>", "<head><meta name=ROBOTS content=none>"),
    );
    with_slack(&rig, json!({})).await;
    rig.pass().await;
    rig.crawl(&["blog/p0", "blog/p1"], Coverage::Noindex);
    rig.daily_passes(1).await;
    rig.check(&["blog/p0"]).await;
    rig.pass_after(29).await;
    assert_eq!(
        (told(&rig), &rig.get("stats").await["pending_confirmations"]),
        (vec![], &json!(2))
    );
    rig.crawl(&["blog/p1"], Coverage::Indexed);
    rig.pass_after(1).await;
    let [message] = &told(&rig)[..] else {
        panic!("one message")
    };
    assert!(
        message.contains("1 page in /blog/ has dropped out of Google as \"Excluded by noindex\"")
            && message.contains("Live page: has noindex")
            && message.contains("Next: "),
        "{message}"
    );
    rig.crawl(&["blog/p0"], Coverage::Indexed);
    rig.check(&["blog/p0"]).await;
    rig.tick_after(30).await;
    assert_eq!(told(&rig), NONE, "the timer sends one message an hour");
    rig.tick_after(30).await;
    assert!(told(&rig)[0].contains("recovered"));
    assert_eq!(rig.column("events", "kind").await, ["recovered", "dropped"]);
}

#[tokio::test]
async fn confirmations_may_use_half_of_the_reserve() {
    let rig = Rig::new().await;
    let paths = rig.indexed_pages("", 5);
    rig.add(json!({"inspection": {"daily_limit": 9, "manual_reserve": 4}}))
        .await;
    rig.pass().await;
    rig.crawl(&paths, Coverage::Crawled);
    rig.daily_passes(1).await;
    rig.pass_after(30).await;
    let stats = rig.get("stats").await;
    assert_eq!(
        (&stats["quota"][0]["used"], &stats["pending_confirmations"]),
        (&json!(7), &json!(3))
    );
    rig.assert_totals("s").await;
}

#[tokio::test]
async fn a_failing_destination_is_a_problem_and_gets_its_message_later() {
    let rig = Rig::new().await;
    rig.indexed_pages("", 1);
    rig.crawl(&["p0"], Coverage::Discovered);
    with_slack(&rig, json!({})).await;
    rig.pass().await;
    rig.crawl(&["p0"], Coverage::Indexed);
    rig.world().fail(
        Service::Slack,
        "",
        2,
        Reply::json(200, json!({"ok": false, "error": "not_in_channel"})),
    );
    rig.daily_passes(1).await;
    assert_eq!(rig.problems().await, ["alert_failed"]);
    for minutes in [0, 1, 4] {
        rig.tick_after(minutes).await;
    }
    assert_eq!(rig.asked(Service::Slack).len(), 2, "it backs off");
    rig.tick_after(1).await;
    assert!(told(&rig)[0].contains("indexed for the first time"));
    assert_eq!(rig.problems().await, NONE);
}

/// While it is switched on, a site's state cannot be written.
#[derive(Default)]
struct FrozenSites(AtomicBool);

impl Tap for FrozenSites {
    fn call(&self, table: &Table, operation: &str, body: &[u8]) -> table::Reply {
        let request: Value = serde_json::from_slice(body).unwrap();
        if self.0.load(Ordering::SeqCst) && request["Item"]["pk"]["S"] == "site" {
            return table::refusal("ProcessDied", "the process has died");
        }
        table.call(operation, body)
    }
}

#[tokio::test]
async fn a_destinations_problem_ends_although_the_job_died_just_after_the_delivery() {
    let frozen = Arc::new(FrozenSites::default());
    let rig = Rig::at("2026-03-02T09:00:00Z", Some(frozen.clone())).await;
    rig.indexed_pages("", 1);
    rig.crawl(&["p0"], Coverage::Discovered);
    with_slack(&rig, json!({})).await;
    rig.pass().await;
    rig.crawl(&["p0"], Coverage::Indexed);
    rig.world().fail(Service::Slack, "", 1, Reply::html(503));
    rig.daily_passes(1).await;

    frozen.0.store(true, Ordering::SeqCst);
    rig.host.clock.advance(TimeDelta::minutes(5));
    assert!(rig.host.tick().await.is_err());
    assert_eq!(told(&rig).len(), 1);
    assert_eq!(rig.problems().await, ["alert_failed"]);

    frozen.0.store(false, Ordering::SeqCst);
    rig.tick_after(40).await;
    assert_eq!(rig.problems().await, NONE);
}

#[tokio::test]
async fn another_canonical_is_told_once_when_google_starts_to_prefer_it() {
    let rig = Rig::new().await;
    rig.indexed_pages("", 3);
    let overrule =
        |path: &str| rig.world().index.get_mut(&url(path)).unwrap().canonical = Some(url("p0"));
    overrule("p1");
    with_slack(&rig, json!({})).await;
    rig.pass().await;
    assert_eq!(told(&rig), NONE, "a first verdict is no news");

    overrule("p2");
    rig.daily_passes(2).await;
    assert_eq!(rig.column("events", "kind").await, ["canonical_overruled"]);
    assert_eq!(rig.column("events", "url").await, ["p2"]);
    let [message] = &told(&rig)[..] else {
        panic!("one message")
    };
    assert!(
        message.contains("Google chose another canonical for 1 page")
            && message.contains("Google's canonical is http://example.test/p0")
            && message.contains("Next: "),
        "{message}"
    );
}

#[tokio::test]
async fn an_incoming_webhook_gets_only_unsigned_text_and_its_address_stays_secret() {
    const HOOK: &str = "http://hooks.slack.test/services/SECRET";
    let rig = Rig::new().await;
    rig.indexed_pages("", 1);
    rig.crawl(&["p0"], Coverage::Discovered);
    rig.world().serve(HOOK, "ok");
    rig.world().fail(
        Service::Site,
        HOOK,
        1,
        Reply::new(404, "text/plain", "no_service"),
    );
    rig.ok(
        "PUT",
        "/v1/credentials/hook",
        json!({"kind": "webhook", "url": HOOK}),
    )
    .await;
    rig.add(json!({"alerts": {"slack": {"credential": "hook"}}}))
        .await;
    rig.pass().await;
    rig.crawl(&["p0"], Coverage::Indexed);
    rig.daily_passes(1).await;
    assert_eq!(rig.problems().await, ["alert_failed"]);
    let stats = rig.get("stats").await.to_string();
    assert!(
        stats.contains("no_service") && !stats.contains("SECRET"),
        "{stats}"
    );

    rig.tick_after(1).await;
    assert_eq!(rig.problems().await, NONE);
    let mut calls = rig.world().calls_to(Service::Site);
    calls.retain(|call| call.url == HOOK);
    let [refused, taken] = &calls[..] else {
        panic!("two attempts: {calls:?}")
    };
    assert_eq!((refused.status, taken.status), (404, 200));
    let body: Value = serde_json::from_str(&taken.body).unwrap();
    let text = body["text"].as_str().unwrap();
    assert!(
        text.contains("indexed for the first time") && text.contains(&url("p0")),
        "{text}"
    );
    assert_eq!(body, json!({"text": text}));
    assert!(!taken.headers.contains_key("webhook-signature"));
}
