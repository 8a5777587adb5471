//! The README's commands, from an empty data folder.

use std::time::Duration;

use indexwatch_sandbox::{Coverage, Reply, Service};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader};

use crate::{Machine, finish};

#[tokio::test]
async fn one_command_goes_from_an_address_and_a_key_to_a_table() {
    let machine = Machine::with_pages(12).await;
    let keyless = machine.run("run ORIGIN").await;
    assert!(
        keyless.code == 1
            && keyless.out.contains("12 URLs")
            && keyless.out.contains("--key key.json"),
        "{}",
        keyless.out
    );
    let ran = machine.run("run ORIGIN --key key.json").await;
    assert!(
        ran.code == 0
            && ran.out.contains("100.0%")
            && ran.out.contains("1,988")
            && ran.out.contains("A full cycle takes 1 day"),
        "{}",
        ran.out
    );
    assert!(ran.err.contains("reading sitemaps"));
    assert_eq!(
        machine.ok("run ORIGIN --key key.json").await["sites"][0]["run"]["inspected"],
        0
    );
    assert_eq!(
        machine.ok("check ORIGINp1#top").await["items"][0]["status"],
        "indexed"
    );
    assert_eq!(
        machine.ok("urls ORIGIN --status indexed -q P1").await["items"]
            .as_array()
            .unwrap()
            .len(),
        3
    );
    assert_eq!(machine.run("export ORIGIN").await.out.lines().count(), 13);
    assert_eq!(machine.ok("doctor").await["sites"][0]["sound"], true);
    let secret = machine
        .home
        .path()
        .join("data/secrets/monitor.json")
        .metadata()
        .unwrap();
    assert_eq!(
        std::os::unix::fs::PermissionsExt::mode(&secret.permissions()) & 0o777,
        0o600
    );
}

#[tokio::test]
async fn wrong_usage_exits_2_and_a_failure_1_with_its_cause() {
    let machine = Machine::with_pages(1).await;
    machine.write("page.html", "<!DOCTYPE html><p>Hello");
    machine.write("cut.json", &machine.key.to_string()[..300]);
    for (line, code, cause) in [
        ("run not-a-site", 2, "site address"),
        ("site add ORIGIN paused", 2, "NAME=VALUE"),
        ("sitemap page.html", 1, "HTML page"),
        ("run ORIGIN --key cut.json", 1, "not valid JSON"),
        ("status nobody", 1, "site list"),
        ("check ORIGIN", 1, "site add"),
    ] {
        let ran = machine.run(&format!("{line} --json")).await;
        assert!(
            ran.code == code && ran.json["error"].as_str().unwrap().contains(cause),
            "{line}: {}",
            ran.out
        );
    }
    let missing = machine.run("api GET /v1/sites/nobody").await;
    assert_eq!((missing.code, &missing.json["status"]), (1, &json!(404)));
}

#[tokio::test]
async fn private_hosts_are_refused_by_address_and_by_name_whatever_the_proxy() {
    let machine = Machine::with_pages(1).await;
    for origin in [
        machine.origin.clone(),
        machine.origin.replace("127.0.0.1", "localhost"),
    ] {
        let mut command = machine.command(&format!("sitemap {origin}sitemap.xml"));
        let ran = finish(
            command
                .env_remove("INDEXWATCH_ALLOW_PRIVATE_HOSTS")
                .env("http_proxy", &machine.origin),
        )
        .await;
        assert!(
            ran.code == 1 && ran.err.contains("not a public address"),
            "{}",
            ran.err
        );
    }
    assert!(machine.sandbox.world().calls.is_empty());
}

#[tokio::test]
async fn three_processes_at_once_inspect_nothing_twice() {
    let machine = Machine::with_pages(150).await;
    machine.sandbox.world().latency = Box::new(|_| Duration::from_millis(100));
    machine
        .add("inspection.daily_limit=110 inspection.manual_reserve=10 inspection.concurrency=5")
        .await;
    tokio::join!(machine.ok("run"), machine.ok("run s"), machine.ok("run"));
    let inspected = machine.inspected();
    assert_eq!(
        (
            inspected.len(),
            inspected
                .iter()
                .collect::<std::collections::BTreeSet<_>>()
                .len()
        ),
        (100, 100)
    );
    assert!((2..=5).contains(&machine.sandbox.world().most_at_once));
}

#[tokio::test]
async fn the_same_command_manages_a_server() {
    let machine = Machine::with_pages(5).await;
    let mut server = machine
        .command("serve --listen 127.0.0.1:0 --no-schedule --json")
        .env("INDEXWATCH_TOKEN", "secret")
        .spawn()
        .unwrap();
    let ready = BufReader::new(server.stdout.take().unwrap())
        .lines()
        .next_line()
        .await
        .unwrap()
        .unwrap();
    let url = serde_json::from_str::<serde_json::Value>(&ready).unwrap()["url"]
        .as_str()
        .unwrap()
        .to_owned();
    let remote = async |token| {
        finish(
            machine
                .command("run ORIGIN --key key.json --json")
                .env("INDEXWATCH_DATA", "unused")
                .env("INDEXWATCH_URL", &url)
                .env("INDEXWATCH_TOKEN", token),
        )
        .await
    };
    assert!(remote("wrong").await.err.contains("INDEXWATCH_TOKEN"));
    assert_eq!(
        remote("secret").await.json["sites"][0]["by_status"],
        json!({"indexed": 5})
    );
    assert!(!machine.home.path().join("unused").exists());
}

#[tokio::test]
async fn a_webhook_is_signed_and_keeps_its_id_across_retries() {
    const SECRET: &str = "whsec_c2VjcmV0LXNlY3JldC1zZWNyZXQtc2VjcmV0";
    let machine = Machine::with_pages(1).await;
    machine.write("hook.json", json!({"kind": "webhook", "url": format!("http://{}/hooks/private-path", machine.sandbox.services), "secret": SECRET}).to_string());
    machine.ok("credential add hook hook.json").await;
    machine
        .add("alerts.webhook=hook sitemaps=/missing.xml")
        .await;
    machine
        .sandbox
        .world()
        .fail(Service::Webhook, "", 1, Reply::html(503));
    let first = machine.run("run").await;
    assert!(
        first.out.contains("alert_failed") && !first.out.contains("private-path"),
        "{}",
        first.out
    );
    for _ in 0..2 {
        assert!(!machine.run("run").await.out.contains("alert_failed"));
    }
    let [failed, delivered] = &machine.sandbox.world().calls_to(Service::Webhook)[..] else {
        panic!("a standing problem is told once")
    };
    assert_eq!(
        (&failed.headers["webhook-id"], &failed.body),
        (&delivered.headers["webhook-id"], &delivered.body)
    );
    let headers = delivered
        .headers
        .iter()
        .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
        .collect();
    standardwebhooks::Webhook::new(SECRET)
        .unwrap()
        .verify(delivered.body.as_bytes(), &headers)
        .unwrap();
}

#[tokio::test]
async fn the_demo_tells_its_story_with_the_real_jobs() {
    let demo = Machine::with_pages(0).await.ok("demo --no-serve").await;
    assert_eq!(demo["sites"].as_array().unwrap().len(), 3);
    let slack = demo["slack"].to_string();
    assert!(
        [
            "in /*/guides/ have dropped out of Google",
            "A sitemap failed",
            "Request indexing"
        ]
        .iter()
        .all(|words| slack.contains(words)),
        "{slack}"
    );
    let [_, alert, _, closing] = &demo["last_day"].as_array().unwrap()[..] else {
        panic!(
            "a deploy, its alert, a mend and its message: {}",
            demo["last_day"]
        )
    };
    let alert = alert["text"].as_str().unwrap();
    assert!(
        alert.contains("in /*/categories/ now tell Google to stay away")
            && alert.contains("acted on none"),
        "{alert}"
    );
    assert!(
        closing["text"].as_str().unwrap().contains("Resolved: "),
        "{closing}"
    );
}

#[tokio::test]
async fn a_finding_changes_an_exit_status_only_when_asked_to() {
    let machine = Machine::with_pages(10).await;
    for n in 0..3 {
        let url = format!("{}p{n}", machine.origin);
        machine.sandbox.world().crawl(&url, Coverage::Noindex);
    }
    machine.add("").await;
    for command in ["run", "status", "findings"] {
        let gates = [
            "",
            " --fail-on critical",
            " --fail-on warning",
            " --fail-on notice",
        ];
        for (gate, code) in gates.into_iter().zip([0, 0, 1, 2]) {
            let ran = machine.run(&format!("{command}{gate}")).await;
            assert_eq!(ran.code, code, "{command}{gate}: {}", ran.err);
        }
    }
    assert!(
        machine
            .run("status s")
            .await
            .out
            .contains("Health: warning.")
    );
    machine.ok("site set s paused=true").await;
    assert_eq!(
        machine.run("run --fail-on warning").await.code,
        1,
        "a pause hides nothing"
    );
    machine.ok("site set s paused=false").await;
    let finding = machine.ok("findings").await["items"][0].take();
    let id = finding["id"].as_str().unwrap();
    assert_eq!(
        machine.ok(&format!("urls s --finding {id}")).await["total"],
        3
    );
    machine
        .ok(&format!("findings s --accept {id} --note Drafts"))
        .await;
    assert_eq!(
        machine.ok("status s --fail-on warning").await["health"],
        "ok"
    );
}
