//! Telling the destinations that we cannot see, or that a site needs a person.

use indexwatch_jobs::schedule::{self, Duty};
use indexwatch_jobs::{Lane, handle};
use indexwatch_sandbox::{Reply, Service};
use indexwatch_tests::Rig;
use serde_json::{Value, json};

use crate::NONE;

/// A site whose pages are next due in an hour, at midnight Pacific time.
async fn site(pages: usize, inspection: Value) -> Rig {
    let rig = Rig::with_running_clock("2026-06-03T06:00:00Z").await;
    rig.indexed_pages("", pages);
    rig.add_webhook().await;
    rig.add(json!({"inspection": inspection, "alerts": {"webhook": "hook"}}))
        .await;
    rig.pass().await;
    rig
}

#[tokio::test(start_paused = true)]
async fn six_hours_without_a_verdict_are_told_once_and_so_is_their_end() {
    let cases = [
        (80, Service::Inspect, Reply::too_late()),
        (1, Service::Inspect, Reply::html(503)),
        (80, Service::Token, Reply::html(503)),
    ];
    for (pages, service, reply) in cases {
        let rig = site(pages, json!({})).await;
        rig.world().fail(service, "", usize::MAX, reply);
        rig.tick_for(6).await;
        assert_eq!(rig.hooked_events(), NONE, "{pages} {service:?}");
        rig.tick_for(3).await;
        assert_eq!(rig.hooked_events(), ["blind"], "{pages} {service:?}");
        assert!(
            rig.problem("google_unreachable").await["message"]
                .as_str()
                .unwrap()
                .contains("since 2026-06-03T")
        );
        let doctor = rig.ok("POST", "doctor", Value::Null).await;
        assert!(
            doctor["sound"] == false && doctor.to_string().contains("google_unreachable"),
            "{doctor}"
        );
        assert!(!rig.problems().await.contains(&"inspection_failed".into()));
        rig.tick_for(12).await;
        assert_eq!(rig.hooked_events(), NONE);
        assert!(
            rig.asked(Service::Inspect).len() <= 80 + 45 + 21 * 4,
            "an outage does not burn the quota"
        );
        rig.world().faults.clear();
        rig.tick_for(2).await;
        assert_eq!(rig.hooked_events(), ["blind_ended"], "{pages} {service:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn two_failed_runs_six_hours_apart_are_blindness_and_the_gap_between_runs_is_not() {
    let rig = site(10, json!({})).await;
    rig.world()
        .fail(Service::Inspect, "", usize::MAX, Reply::html(503));
    rig.pass_after(3 * 24 * 60).await;
    rig.world().faults.clear();
    rig.pass_after(12 * 60).await;
    assert_eq!(
        (rig.hooked_events(), rig.problems().await),
        (vec![], vec![])
    );

    rig.world()
        .fail(Service::Inspect, "", usize::MAX, Reply::html(503));
    rig.pass_after(24 * 60).await;
    assert_eq!(rig.hooked_events(), NONE);
    rig.pass_after(12 * 60).await;
    assert_eq!(rig.hooked_events(), ["blind"]);
}

#[tokio::test(start_paused = true)]
async fn a_spent_budget_is_not_blindness_unless_google_refuses_past_the_days_end() {
    let rig = site(30, json!({"daily_limit": 2, "manual_reserve": 0})).await;
    rig.tick_for(30).await;
    assert_eq!(rig.hooked_events(), NONE);

    let rig = site(30, json!({})).await;
    rig.world().inspections_a_day = 0;
    rig.tick_for(26).await;
    assert_eq!(rig.hooked_events(), NONE);
    rig.tick_for(8).await;
    assert_eq!(rig.hooked_events(), ["blind"]);
    let doctor = rig.ok("POST", "doctor", Value::Null).await;
    assert!(
        doctor["sound"] == false && doctor.to_string().contains("other tool"),
        "{doctor}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_job_that_keeps_dying_is_told_and_so_is_its_recovery() {
    let rig = site(3, json!({})).await;
    for _ in 0..18 {
        rig.host.clock.advance(chrono::TimeDelta::minutes(30));
        schedule::tick(&rig.host.context(), Duty::Dispatch)
            .await
            .unwrap();
        let messages: Vec<_> = rig.host.queue.messages().drain(..).collect();
        for message in messages
            .into_iter()
            .filter(|message| message.lane() != Lane::Inspect)
        {
            handle(&rig.host.context(), message).await.unwrap();
        }
    }
    let [alert] = &rig.hooked()[..] else {
        panic!("one alert")
    };
    assert!(
        alert["text"]
            .as_str()
            .unwrap()
            .contains("The inspect job has not finished once"),
        "{alert}"
    );
    rig.tick_for(2).await;
    assert_eq!(rig.hooked_events(), ["problem_ended"]);
}

#[tokio::test(start_paused = true)]
async fn whatever_needs_a_person_is_told_once_and_again_when_it_ends() {
    let rig = site(3, json!({})).await;
    rig.ok("PATCH", "", json!({"credential": null})).await;
    rig.daily_passes(2).await;
    assert_eq!(rig.hooked_events(), ["problem"]);
    rig.ok(
        "PATCH",
        "",
        json!({"credential": "key", "indexnow": {"key": "indexnow-key"}}),
    )
    .await;
    rig.daily_passes(1).await;
    assert_eq!(rig.hooked_events(), ["problem_ended"]);

    rig.indexed_pages("", 4);
    rig.daily_passes(1).await;
    assert!(
        rig.hooked()[0]["text"]
            .as_str()
            .unwrap()
            .contains("indexnow-key.txt")
    );
    rig.world().fail(Service::Indexnow, "", 1, Reply::html(502));
    rig.daily_passes(2).await;
    assert_eq!(
        rig.hooked_events(),
        NONE,
        "a passing failure in between is no end"
    );
    rig.world()
        .serve(&indexwatch_tests::url("indexnow-key.txt"), "indexnow-key");
    rig.daily_passes(1).await;
    assert_eq!(rig.hooked_events(), ["problem_ended"]);

    rig.world().properties.clear();
    rig.world()
        .grant(&rig.key, "http://example.test/elsewhere/", "siteOwner");
    rig.ok(
        "PATCH",
        "",
        json!({"properties": ["http://example.test/elsewhere/"]}),
    )
    .await;
    rig.daily_passes(2).await;
    let [alert] = &rig.hooked()[..] else {
        panic!("one alert")
    };
    assert!(
        alert["text"]
            .as_str()
            .unwrap()
            .contains("cover none of the site's URLs"),
        "{alert}"
    );
}

#[tokio::test]
async fn a_destination_that_is_added_during_a_problem_hears_of_it_before_its_end() {
    let rig = Rig::new().await;
    rig.indexed_pages("", 3);
    rig.add(json!({})).await;
    rig.pass().await;
    let properties = std::mem::take(&mut rig.world().properties);
    rig.daily_passes(2).await;
    rig.add_webhook().await;
    rig.ok("PATCH", "", json!({"alerts": {"webhook": "hook"}}))
        .await;
    rig.tick_for(3).await;
    assert_eq!(rig.hooked_events(), ["access_lost"]);
    rig.world().properties = properties;
    rig.tick_for(3).await;
    assert_eq!(rig.hooked_events(), ["access_back"]);
}

#[tokio::test]
async fn a_new_destination_hears_of_an_old_problem_although_another_begins_just_then() {
    let rig = Rig::new().await;
    rig.indexed_pages("", 1);
    rig.add(json!({"indexnow": {"key": "indexnow-key"}})).await;
    rig.pass().await;
    rig.world()
        .fail(Service::Indexnow, "", usize::MAX, Reply::html(403));
    rig.indexed_pages("", 2);
    rig.daily_passes(2).await;
    assert_eq!(rig.problems().await, ["indexnow_failed"]);

    rig.add_webhook().await;
    let patch = json!({"alerts": {"webhook": "hook"}, "credential": null});
    rig.ok("PATCH", "", patch).await;
    rig.pass().await;
    assert_eq!(rig.hooked_events(), ["problem", "problem"]);
}
