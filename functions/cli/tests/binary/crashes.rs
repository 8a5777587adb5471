//! The command when it is killed or interrupted, or its disk is full.

use std::time::Duration;

use indexwatch_sandbox::site;
use serde_json::json;

use crate::Machine;

async fn until(mut reached: impl AsyncFnMut() -> bool) {
    let wait = async {
        while !reached().await {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(300), wait)
        .await
        .unwrap();
}

async fn assert_finishes(machine: &Machine, total: usize) {
    let stats = machine.ok("run").await["sites"][0].take();
    assert_eq!(
        (
            &stats["total"],
            machine.ok("urls s").await["items"]
                .as_array()
                .unwrap()
                .len()
        ),
        (&json!(total), total)
    );
}

#[tokio::test]
async fn a_kill_during_the_import_loses_nothing_and_makes_no_news() {
    let machine = Machine::with_pages(4000).await;
    machine.add("inspection.daily_limit=0").await;
    let mut child = machine.command("run").spawn().unwrap();
    until(async || machine.ok("api GET /v1/sites/s/stats").await["total"] != 0).await;
    child.kill().await.unwrap();
    assert_finishes(&machine, 4000).await;
    assert!(
        machine.ok("urls s").await["items"]
            .as_array()
            .unwrap()
            .iter()
            .all(|page| page["changed_at"].is_null())
    );
}

#[tokio::test]
async fn a_kill_during_inspection_costs_at_most_the_window() {
    let machine = Machine::with_pages(60).await;
    machine.sandbox.world().latency = Box::new(|_| Duration::from_millis(200));
    machine.add("inspection.concurrency=6").await;
    let mut child = machine.command("run").spawn().unwrap();
    until(async || machine.inspected().len() >= 15).await;
    child.kill().await.unwrap();
    assert_finishes(&machine, 60).await;
    let stats = machine.ok("status s").await;
    let sent = machine.inspected().len() as u64;
    assert!(
        stats["by_status"] == json!({"indexed": 60}) && sent <= 66,
        "{sent} {stats}"
    );
    assert!(
        (sent..=69).contains(&stats["quota"][0]["used"].as_u64().unwrap()),
        "{sent} {stats}"
    );
}

#[tokio::test]
async fn ctrl_c_saves_the_calls_under_way_and_returns_unsent_quota() {
    let machine = Machine::with_pages(300).await;
    machine.sandbox.world().latency = Box::new(|_| Duration::from_millis(500));
    machine.add("inspection.concurrency=7").await;
    let mut child = machine.command("run").spawn().unwrap();
    until(async || machine.inspected().len() >= 7).await;
    tokio::process::Command::new("sh")
        .args(["-c", &format!("kill -INT {}", child.id().unwrap())])
        .status()
        .await
        .unwrap();
    assert_eq!(child.wait().await.unwrap().code(), Some(1));
    let stats = machine.ok("status s").await;
    let sent = machine.inspected().len();
    assert!(
        sent < 300 && stats["quota"][0]["used"] == sent && stats["by_status"]["indexed"] == sent,
        "{sent} {stats}"
    );
}

#[tokio::test]
async fn a_full_disk_is_an_error_and_the_next_run_finishes() {
    let machine = Machine::with_pages(3000).await;
    machine.add("inspection.daily_limit=0").await;
    // A limit on the size of files fails writes as a full disk does, and needs no privileges.
    let mut limited = tokio::process::Command::new("sh");
    limited
        .args([
            "-c",
            "trap '' XFSZ; ulimit -f 1000; exec \"$0\" run",
            env!("CARGO_BIN_EXE_indexwatch"),
        ])
        .current_dir(machine.home.path());
    let ran = crate::finish(
        limited.env_clear().envs(
            machine
                .command("run")
                .as_std()
                .get_envs()
                .map(|(name, value)| (name, value.unwrap())),
        ),
    )
    .await;
    assert!(
        ran.code == 1 && ran.err.contains("Free some space"),
        "{}",
        ran.err
    );
    assert_finishes(&machine, 3000).await;
}

#[tokio::test]
async fn a_site_whose_job_fails_does_not_end_the_other_sites_passes() {
    let machine = Machine::with_pages(60).await;
    machine.add("").await;
    let other = format!("http://{}/", machine.sandbox.web_server().await.unwrap());
    machine.sandbox.world().serve(
        &format!("{other}sitemap.xml"),
        site::urlset([(format!("{other}unstorable"), "2026-01-01")]),
    );
    machine.ok(&format!("site add {other} --id broken")).await;
    rusqlite::Connection::open(machine.home.path().join("data/table.sqlite"))
        .unwrap()
        .execute_batch(
            "CREATE TRIGGER refuse BEFORE INSERT ON indexwatch
             WHEN NEW.item_json LIKE '%unstorable%'
             BEGIN SELECT RAISE(ABORT, 'damaged'); END",
        )
        .unwrap();
    // The sound site's pass must outlast the other's attempts.
    machine.sandbox.world().latency = Box::new(|_| Duration::from_secs(4));

    let ran = machine.run("run").await;

    assert_eq!(ran.code, 1, "{}", ran.err);
    assert!(ran.err.contains("job of broken failed"), "{}", ran.err);
    assert_eq!(machine.inspected().len(), 60);
}
