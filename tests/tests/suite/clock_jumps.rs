//! A clock that jumps, while Google's stays right.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use chrono::TimeDelta;
use indexwatch_core::time::quota_day;
use indexwatch_core::work::TaskKind;
use indexwatch_jobs::schedule::{self, Duty};
use indexwatch_jobs::{Clock, handle};
use indexwatch_sandbox::{Coverage, Reply, Service, site};
use indexwatch_store::items::TaskState;
use indexwatch_tests::{Rig, WEBHOOK, url};
use serde_json::json;

use crate::{NONE, numbered, starting_with};

struct Machine {
    rig: Rig,
    days_off: Arc<AtomicI64>,
}

impl Machine {
    /// Thirty pages, a daily budget of 40, and one pass made.
    async fn new(google_checks_clocks: bool) -> Machine {
        let rig = Rig::new().await;
        let days_off = Arc::new(AtomicI64::new(0));
        let clock = rig.host.clock.clone();
        let error = days_off.clone();
        rig.world().clock =
            Box::new(move || clock.now() - TimeDelta::days(error.load(Ordering::SeqCst)));
        rig.world().checks_clocks = google_checks_clocks;
        rig.indexed_pages("", 30);
        rig.add_webhook().await;
        rig.add(json!({"inspection": {"daily_limit": 44, "manual_reserve": 4}, "alerts": {"webhook": "hook"}})).await;
        rig.pass().await;
        Machine { rig, days_off }
    }

    fn set_clock_off_by(&self, days: i64) {
        let before = self.days_off.swap(days, Ordering::SeqCst);
        self.rig
            .host
            .clock
            .set(self.rig.host.clock.now() + TimeDelta::days(days - before));
    }

    /// The most inspections that Google has had on one of its days.
    fn busiest_day(&self) -> usize {
        let mut days = HashMap::new();
        for call in self.rig.world().calls_to(Service::Inspect) {
            *days.entry(quota_day(call.at)).or_insert(0) += 1;
        }
        days.into_values().max().unwrap()
    }
}

#[tokio::test]
async fn after_a_run_under_a_wrong_clock_work_resumes_by_the_next_day_inside_the_quota() {
    for (days_off, on_timer) in [
        (30, false),
        (30, true),
        (-30, false),
        (-30, true),
        (1, false),
        (-1, true),
    ] {
        let machine = Machine::new(true).await;
        let rig = &machine.rig;
        machine.set_clock_off_by(days_off);
        rig.pass().await;
        machine.set_clock_off_by(0);
        rig.crawl(&["p0"], Coverage::Crawled);
        if on_timer {
            rig.tick_for(38).await;
        } else {
            rig.pass_after(10).await;
            rig.daily_passes(1).await;
            rig.pass_after(45).await;
        }
        let case = format!("{days_off} days off");
        assert!(rig.hooked_events().contains(&"dropped p0".into()), "{case}");
        assert!(machine.busiest_day() <= 44, "{case}");
        assert_eq!(rig.problems().await, NONE, "{case}");
        rig.assert_totals("s").await;
    }
}

#[tokio::test]
async fn verdicts_that_were_dated_ahead_are_taken_back_and_the_totals_agree() {
    let machine = Machine::new(false).await;
    let rig = &machine.rig;
    rig.daily_passes(3).await;
    machine.set_clock_off_by(30);
    rig.crawl(&["p1"], Coverage::Crawled);
    rig.pass().await;
    rig.pass_after(40).await;
    assert_eq!(rig.hooked_events(), ["dropped p1"]);
    machine.set_clock_off_by(0);
    rig.asked(Service::Inspect);
    rig.pass_after(1).await;
    assert_eq!(
        rig.asked(Service::Inspect),
        NONE,
        "the calls made under the wrong date count for today"
    );
    assert_eq!(rig.get("stats").await["views"]["checked_today"], 30);
    assert_eq!(rig.column("snapshots", "day").await[0], "2026-06-05");
    rig.assert_totals("s").await;

    rig.crawl(&["p1"], Coverage::Indexed);
    rig.tick_for(24).await;
    assert_eq!(rig.hooked_events(), ["recovered p1"]);
    rig.daily_passes(7).await;
    assert!(starting_with("p", &rig.asked(Service::Inspect)) >= 30);
    rig.assert_totals("s").await;
}

#[tokio::test]
async fn a_clock_that_is_behind_rewrites_no_true_date_and_is_named() {
    let machine = Machine::new(true).await;
    let before = machine.rig.column("urls", "checked_at").await;
    machine.set_clock_off_by(-30);
    machine.rig.pass().await;
    machine.rig.notice("clock_went_back").await;
    assert_eq!(machine.rig.column("urls", "checked_at").await, before);
}

#[tokio::test]
async fn a_check_takes_a_new_verdict_after_a_jump_and_after_restoring_what_it_wrote() {
    let machine = Machine::new(false).await;
    let rig = &machine.rig;
    machine.set_clock_off_by(30);
    rig.check(&["p0"]).await;
    machine.set_clock_off_by(0);
    let copy = Rig::new().await;
    copy.ok(
        "POST",
        "/v1/restore",
        json!({"records": rig.all("/v1/backup").await}),
    )
    .await;
    for rig in [rig, &copy] {
        rig.crawl(&["p0"], Coverage::Noindex);
        assert_eq!(rig.check(&["p0"]).await[0]["status"], "blocked");
    }
}

#[tokio::test]
async fn a_run_under_a_clock_that_google_refuses_gives_nothing_up_for_its_age() {
    let machine = Machine::new(true).await;
    let rig = &machine.rig;
    rig.world().serve(
        &url("sitemap.xml"),
        site::index([url("a.xml"), url("b.xml")]),
    );
    rig.list("a.xml", &numbered("p", 20));
    rig.list("b.xml", &numbered("p", 30)[20..]);
    rig.pass_after(60).await;
    rig.world().resources.remove(&url("b.xml"));
    rig.world()
        .fail(Service::Site, WEBHOOK, usize::MAX, Reply::html(503));
    rig.pass_after(60).await;
    machine.set_clock_off_by(40);
    // On a stack, the alerts may have their turn before the sitemaps.
    schedule::tick(&rig.host.context(), Duty::Dispatch)
        .await
        .unwrap();
    loop {
        let Some(message) = rig.host.queue.messages().pop_front() else {
            break;
        };
        handle(&rig.host.context(), message).await.unwrap();
    }
    rig.pass().await;
    machine.set_clock_off_by(0);
    rig.world().faults.clear();
    rig.asked(Service::Site);
    rig.pass_after(60).await;
    assert_eq!(rig.get("stats").await["total"], 30);
    let told = rig.hooked_events();
    assert_eq!(
        (
            starting_with("sitemap_failed", &told),
            starting_with("sitemap_back", &told)
        ),
        (1, 0),
        "{told:?}"
    );
    let kinds = rig.column("events", "kind").await;
    assert!(!kinds.contains(&"alert_expired".into()));
    assert_eq!(
        kinds
            .iter()
            .find(|kind| kind.starts_with("access"))
            .unwrap(),
        "access_back"
    );
}

#[tokio::test]
async fn live_checks_go_on_after_a_turn_that_was_handed_out_under_a_clock_that_ran_ahead() {
    let machine = Machine::new(true).await;
    let rig = &machine.rig;
    let site = rig.host.context().site("s").await.unwrap().unwrap();
    let task = site.keys().tasks().key(TaskKind::Live);
    // What such a turn leaves when it ends after the clock has come back.
    let now = rig.host.clock.now();
    let rested = TaskState {
        started_at: Some(now),
        finished_at: Some(now),
        resume_at: Some(now + TimeDelta::days(30)),
        ..TaskState::default()
    };
    rig.host.services.store.put(&task, &rested).await.unwrap();
    rig.world()
        .serve(&url("robots.txt"), "User-agent: *\nDisallow: /\n");
    rig.tick_after(10).await;
    assert_eq!(rig.hooked_findings()[0]["cause"], "robots_txt");
}

#[tokio::test]
async fn pages_that_only_a_refresh_met_under_a_clock_that_ran_ahead_are_inspected() {
    for loses_the_task in [false, true] {
        let machine = Machine::new(true).await;
        let rig = &machine.rig;
        let refresh = async || {
            schedule::tick(&rig.host.context(), Duty::Ingest)
                .await
                .unwrap();
            rig.host.drain().await.unwrap();
        };
        machine.set_clock_off_by(30);
        rig.list(
            "sitemap.xml",
            &[numbered("p", 30), numbered("new", 5)].concat(),
        );
        refresh().await;
        machine.set_clock_off_by(0);
        if loses_the_task {
            // Only the records themselves are left to show the jump.
            let site = rig.host.context().site("s").await.unwrap().unwrap();
            let task = site.keys().tasks().key(TaskKind::Refresh);
            rig.host
                .services
                .store
                .put(&task, &TaskState::default())
                .await
                .unwrap();
        }
        refresh().await;
        rig.asked(Service::Inspect);
        rig.tick_for(if loses_the_task { 24 } else { 3 }).await;
        let mut asked = crate::sorted(rig.asked(Service::Inspect));
        asked.dedup();
        assert_eq!(
            starting_with("new", &asked),
            5,
            "task lost: {loses_the_task}"
        );
        rig.assert_totals("s").await;
    }
}
