use indexwatch_core::event::{Event, EventKind};
use indexwatch_store::items::Outbox;
use indexwatch_tests::{Rig, url};
use serde_json::json;

use crate::NONE;
use crate::alerts::{told, with_slack};

#[tokio::test]
async fn events_that_do_not_fit_in_a_message_follow_an_hour_later() {
    let rig = Rig::new().await;
    rig.indexed_pages("", 1);
    with_slack(&rig, json!({})).await;
    rig.pass().await;
    let context = rig.host.context();
    let (keys, now) = (context.site("s").await.unwrap().unwrap().keys(), context.now());
    let events =
        (0..10_002).map(|n| Event::new(EventKind::Recovered, Some(&url(&format!("a/{n}"))), "Back".into(), now));
    let writes = events.map(|event| keys.message_event("msg_1", &event, now).put(&event)).collect();
    context.store.write_all(writes).await.unwrap();
    let outbox = Outbox { filling: Some("msg_1".into()), ..Outbox::default() };
    context.store.put(&keys.outboxes().key("slack"), &outbox).await.unwrap();

    rig.tick_after(5).await;
    let [first] = &told(&rig)[..] else { panic!("one message") };
    assert!(first.contains("and 9997 more") && first.contains("more events follow"), "{first}");
    rig.pass_after(30).await;
    assert_eq!(told(&rig), NONE, "one message an hour");
    rig.tick_after(30).await;
    let [second] = &told(&rig)[..] else { panic!("one message") };
    assert!(second.contains("*2 pages in") && !second.contains("more events follow"), "{second}");
    rig.tick_after(60).await;
    assert_eq!(told(&rig), NONE);
}
