//! The daily and per-minute limits on inspections.

use chrono::TimeDelta;
use indexwatch_core::quota::{Grant, Ledger, Limits, QuotaKind, QuotaPart};
use indexwatch_jobs::handle;
use indexwatch_sandbox::Service;
use indexwatch_store::keys;
use indexwatch_tests::Rig;
use serde_json::json;

use crate::NONE;

#[tokio::test(flavor = "multi_thread")]
async fn sixty_four_writers_on_one_counter_get_exactly_the_limit() {
    let context = Rig::new().await.host.context();
    let now = context.now();
    let limits = Limits {
        daily: 100,
        reserve: 0,
        per_minute: 1000,
    };
    let wanted = Grant {
        id: 0,
        part: QuotaPart::Automatic,
        units: 3,
        day: context.today(),
        until: now,
    };
    let take = move |ledger: &mut Ledger| {
        *ledger = ledger.clone().at(now);
        ledger
            .take(wanted, limits, now)
            .map_or(0, |grant| grant.units)
    };
    let writer = |store: indexwatch_store::Store| {
        tokio::spawn(async move {
            store
                .modify(&keys::ledger(QuotaKind::Inspection, "p"), take)
                .await
                .unwrap()
        })
    };
    let granted = futures::future::try_join_all((0..64).map(|_| writer(context.store.clone())))
        .await
        .unwrap();
    assert_eq!(granted.iter().sum::<u32>(), 100);
}

#[tokio::test]
async fn the_day_ends_at_pacific_midnight_on_both_daylight_saving_days() {
    for (start, hours) in [("2026-03-08T08:00:00Z", 23), ("2026-11-01T07:00:00Z", 25)] {
        let rig = Rig::at(start, None).await;
        rig.indexed_pages("", 20);
        rig.add(json!({"inspection": {"daily_limit": 6, "manual_reserve": 1}}))
            .await;
        rig.pass().await;
        assert_eq!(rig.asked(Service::Inspect).len(), 5);
        rig.pass_after(hours * 60 - 1).await;
        assert_eq!(rig.asked(Service::Inspect), NONE);
        rig.pass_after(1).await;
        assert_eq!(rig.asked(Service::Inspect).len(), 5);
    }
}

#[tokio::test]
async fn sites_on_one_property_share_its_lowest_limit_and_checks_keep_their_reserve() {
    let rig = Rig::new().await;
    rig.indexed_pages("", 20);
    rig.add(json!({"id": "strict", "inspection": {"daily_limit": 10, "manual_reserve": 2}}))
        .await;
    rig.add(json!({})).await;
    rig.host.pass("strict").await.unwrap();
    rig.pass().await;
    assert_eq!(rig.asked(Service::Inspect).len(), 8);
    let checked = rig.check(&["p0", "p1", "p2"]).await;
    assert_eq!(
        [0, 1, 2].map(|n| checked[n]["answered"].clone()),
        [true, true, false]
    );
    assert!(checked[2]["error"].as_str().unwrap().contains("spent"));
    assert_eq!(rig.get("stats").await["quota"][0]["used"], 10);
}

#[tokio::test]
async fn no_sixty_seconds_hold_more_than_the_limit_even_across_deadlines() {
    let rig = Rig::new().await;
    rig.indexed_pages("", 50);
    rig.add(json!({"inspection": {"per_minute": 3}})).await;
    rig.pass().await;
    let calls = rig.world().calls_to(Service::Inspect);
    assert_eq!(calls.len(), 50);
    assert!(
        calls
            .windows(4)
            .all(|four| four[3].at - four[0].at > TimeDelta::seconds(60))
    );
}

#[tokio::test]
async fn a_429_stops_the_property_returns_the_unsent_and_is_probed_within_the_hour() {
    let rig = Rig::new().await;
    rig.indexed_pages("", 60);
    rig.world().inspections_a_day = 10;
    rig.add(json!({"inspection": {"concurrency": 8}})).await;
    rig.pass().await;
    let sent = rig.asked(Service::Inspect).len();
    assert!((11..=18).contains(&sent), "{sent}");
    assert_eq!(
        (
            &rig.get("stats").await["quota"][0]["used"],
            rig.problems().await
        ),
        (&json!(sent), vec!["quota_refused".into()])
    );
    rig.tick_after(20).await;
    assert_eq!(rig.asked(Service::Inspect), NONE);
    rig.tick_after(15).await;
    assert_eq!(rig.asked(Service::Inspect).len(), 1);
    rig.world().inspections_a_day = 2000;
    rig.tick_after(35).await;
    assert_eq!(
        (rig.asked(Service::Inspect).len(), rig.problems().await),
        (50, vec![])
    );
}

#[tokio::test]
async fn a_repeated_message_spends_nothing_and_a_lost_one_costs_a_lease() {
    let rig = Rig::new().await;
    rig.indexed_pages("", 5);
    rig.add(json!({})).await;
    rig.ok("POST", "runs", json!({})).await;
    rig.host.queue.messages().clear();
    rig.tick_after(5).await;
    assert_eq!(rig.get("stats").await["total"], 0);
    rig.host.clock.advance(TimeDelta::minutes(11));
    indexwatch_jobs::schedule::tick(
        &rig.host.context(),
        indexwatch_jobs::schedule::Duty::Dispatch,
    )
    .await
    .unwrap();
    loop {
        let Some(message) = rig.host.queue.messages().pop_front() else {
            break;
        };
        for _ in 0..2 {
            handle(&rig.host.context(), message.clone()).await.unwrap();
        }
    }
    assert_eq!(rig.asked(Service::Inspect).len(), 5);
}

#[tokio::test]
async fn the_timer_starts_unpaced_then_spreads_the_day_and_keeps_room_for_news() {
    let rig = Rig::at("2026-06-03T06:00:00Z", None).await;
    let mut paths = rig.indexed_pages("", 100);
    rig.add(json!({"inspection": {"daily_limit": 48, "manual_reserve": 4}}))
        .await;
    rig.tick_after(0).await;
    assert_eq!(rig.asked(Service::Inspect).len(), 44);
    for _ in 0..26 {
        rig.tick_after(30).await;
    }
    assert_eq!(
        rig.asked(Service::Inspect).len(),
        28,
        "7 of 11 parts, at noon"
    );
    paths.push("at-noon".into());
    rig.list("sitemap.xml", &paths);
    rig.tick_after(60).await;
    assert_eq!(rig.asked(Service::Inspect)[0], "at-noon");
}
