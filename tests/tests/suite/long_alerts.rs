//! Large messages, and receivers that refuse them.

use chrono::TimeDelta;
use indexwatch_core::event::{Event, EventKind};
use indexwatch_sandbox::{Coverage, Reply, Service, World};
use indexwatch_store::items::AlertItem;
use indexwatch_store::items::{Delivery, Outbox};
use indexwatch_tests::{Rig, WEBHOOK, url};
use serde_json::json;

use crate::alerts::told;
use crate::{NONE, starting_with};

async fn site() -> Rig {
    let rig = Rig::new().await;
    rig.indexed_pages("", 2);
    rig.add_webhook().await;
    rig.world().channels.insert("C1".into());
    rig.ok(
        "PUT",
        "/v1/credentials/slack",
        json!({"kind": "slack", "token": World::SLACK_TOKEN}),
    )
    .await;
    rig.add(
        json!({"alerts": {"webhook": "hook", "slack": {"credential": "slack", "channel": "C1"}}}),
    )
    .await;
    rig.pass().await;
    rig
}

fn recoveries(rig: &Rig, count: u32) -> Vec<Event> {
    let now = rig.host.context().now();
    let event = |n| Event {
        clicks: n,
        ..Event::new(
            EventKind::Recovered,
            Some(&url(&format!("a/{n}"))),
            "Back".into(),
            now,
        )
    };
    (0..count).map(event).collect()
}

async fn raise(rig: &Rig, events: &[Event]) {
    let context = rig.host.context();
    let keys = context.site("s").await.unwrap().unwrap().keys();
    context
        .store
        .write_all(events.iter().flat_map(|event| keys.raise(event)).collect())
        .await
        .unwrap();
}

fn limit_requests(rig: &Rig, bytes: usize) {
    rig.world()
        .resources
        .get_mut(WEBHOOK)
        .unwrap()
        .max_request_bytes = Some(bytes);
}

#[tokio::test]
async fn a_webhook_gets_every_event_in_small_parts_and_people_get_the_costliest_with_the_totals() {
    let rig = site().await;
    limit_requests(&rig, 64_000);
    raise(&rig, &recoveries(&rig, 1200)).await;
    rig.world()
        .fail(Service::Site, WEBHOOK, 1, Reply::html(502));
    rig.tick_after(1).await;
    let [text] = &told(&rig)[..] else {
        panic!("one message")
    };
    assert!(
        text.contains("a/1199 ") && text.contains("In all: 1,200 recovered. `indexwatch events s`"),
        "{text}"
    );
    let mut parts = rig.hooked();
    rig.tick_after(1).await;
    let [first] = &rig.hooked()[..] else {
        panic!("only the part that failed is sent again")
    };
    parts.insert(0, first.clone());

    let ids: std::collections::HashSet<_> = parts
        .iter()
        .map(|part| part["id"].as_str().unwrap())
        .collect();
    assert!(parts.len() > 3 && ids.len() == parts.len());
    for (index, part) in parts.iter().enumerate() {
        assert_eq!(
            (&part["data"]["part"], &part["data"]["parts"]),
            (&json!(index + 1), &json!(parts.len()))
        );
    }
    let urls: Vec<_> = parts
        .iter()
        .flat_map(|part| part["data"]["urls"].as_array().unwrap())
        .collect();
    assert!(
        urls.into_iter().eq(&(0..1200)
            .rev()
            .map(|n| json!(url(&format!("a/{n}"))))
            .collect::<Vec<_>>())
    );
    assert_eq!(
        (parts[0]["text"].as_str(), rig.problems().await),
        (Some(text.as_str()), vec![])
    );
}

#[tokio::test]
async fn refused_messages_block_no_later_one_and_are_reported_when_they_expire() {
    let rig = site().await;
    limit_requests(&rig, 5000);
    for _ in 0..3 {
        raise(&rig, &recoveries(&rig, 40)).await;
        rig.pass_after(5).await;
    }
    rig.crawl(&["p0"], Coverage::Crawled);
    rig.tick_for(16).await;
    assert_eq!(rig.hooked_events(), ["problem", "dropped p0"]);
    assert_eq!(rig.problems().await, ["alert_failed"]);
    assert!(
        told(&rig)
            .iter()
            .any(|text| text.contains("could not be delivered by webhook (HTTP 413)"))
    );

    rig.daily_passes(32).await;
    let events = rig.hooked_events();
    assert_eq!(
        (
            starting_with("alert_expired", &events),
            starting_with("recovered", &events)
        ),
        (3, 0)
    );
    assert!(
        rig.notice("alert_expired")
            .await
            .contains("3 alerts never arrived")
    );
    assert_eq!(rig.problems().await, ["alert_expired"]);
}

#[tokio::test]
async fn a_receiver_that_is_down_is_tried_sparingly_and_then_gets_everything_in_order() {
    let rig = site().await;
    rig.ok("PATCH", "", json!({"alerts": {"slack": null}}))
        .await;
    rig.world()
        .fail(Service::Site, WEBHOOK, usize::MAX, Reply::html(503));
    let events = recoveries(&rig, 24);
    for event in &events {
        raise(&rig, std::slice::from_ref(event)).await;
        rig.tick_for(1).await;
    }
    let attempts = rig
        .asked(Service::Site)
        .iter()
        .filter(|address| *address == WEBHOOK)
        .count();
    assert!(attempts <= 24 * 5, "{attempts}");
    rig.world().faults.clear();
    rig.tick_for(6).await;
    let highest =
        |body: &serde_json::Value| body["data"]["groups"][0]["events"][0]["clicks"].as_u64();
    let bodies = rig.hooked();
    assert!(
        bodies.is_sorted_by_key(highest) && bodies.len() < 12,
        "{}",
        bodies.len()
    );
    assert_eq!(
        bodies
            .iter()
            .map(|body| body["data"]["urls"].as_array().unwrap().len())
            .sum::<usize>(),
        24
    );
    assert_eq!(rig.problems().await, NONE);
}

#[tokio::test]
async fn a_run_delivers_what_it_confirms_even_just_after_another_alert() {
    let rig = site().await;
    rig.crawl(&["p0"], Coverage::Crawled);
    raise(&rig, &recoveries(&rig, 1)).await;
    rig.daily_passes(1).await;
    assert_eq!(rig.hooked_events(), ["recovered a/0"]);
    rig.pass_after(45).await;
    assert_eq!(rig.hooked_events(), ["dropped p0"]);
}

#[tokio::test]
async fn a_message_that_format_1_left_half_sent_goes_on_from_there() {
    let rig = site().await;
    let context = rig.host.context();
    let keys = context.site("s").await.unwrap().unwrap().keys();
    let now = context.now();
    let mut events = recoveries(&rig, 5);
    events.sort_by(|one, other| one.id.cmp(&other.id));
    let writes = events
        .iter()
        .map(|event| keys.add_to_message("msg_1", &AlertItem::Event(event.clone()), now))
        .collect();
    context.store.write_all(writes).await.unwrap();
    let id = format!("msg_1-{}", events[2].id);
    let sequel = Delivery {
        id: id.clone(),
        closed_at: now,
        next_at: now + TimeDelta::hours(1),
        ..Delivery::default()
    };
    context
        .store
        .put(
            &keys.outboxes().key("webhook"),
            &Outbox {
                sending: Some(sequel),
                ..Outbox::default()
            },
        )
        .await
        .unwrap();
    rig.tick_after(60).await;
    let [body] = &rig.hooked()[..] else {
        panic!("one message")
    };
    assert_eq!(
        (&body["id"], body["data"]["urls"].as_array().unwrap().len()),
        (&json!(id), 2)
    );
}

#[tokio::test]
async fn the_news_that_an_alert_expired_does_not_expire_in_its_turn() {
    let rig = site().await;
    rig.world()
        .fail(Service::Site, WEBHOOK, usize::MAX, Reply::html(503));
    raise(&rig, &recoveries(&rig, 1)).await;
    let expired = async || starting_with("alert_expired", &rig.column("events", "kind").await);
    rig.daily_passes(36).await;
    let after_a_month = expired().await;
    rig.daily_passes(36).await;
    assert!(after_a_month > 0);
    assert_eq!(expired().await, after_a_month);
}
