//! Pages that wait for "Request indexing".

use chrono::TimeDelta;
use indexwatch_sandbox::{Service, site};
use indexwatch_tests::{Rig, url};
use serde_json::json;

#[tokio::test]
async fn a_page_marked_as_requested_during_a_run_stays_requested() {
    let rig = Rig::new().await;
    rig.indexed_pages("", 1);
    rig.add(json!({"publish": {"buyer_pages": ["/new"]}})).await;
    rig.pass().await;
    rig.host.clock.advance(TimeDelta::minutes(5));
    rig.world()
        .serve(&url("new"), site::page(&url("new"), "A page", "Article"));
    rig.list("sitemap.xml", &["p0", "new"]);
    rig.ok("POST", "publish", json!({})).await;
    rig.host.finish_requested("s").await.unwrap();
    assert_eq!(rig.column("request-queue", "url").await, ["new"]);

    rig.host.clock.advance(TimeDelta::days(1));
    rig.asked(Service::Inspect);
    rig.ok("POST", "publish", json!({})).await;
    // The run inspects after it has read the pool, and stands still while it is not polled.
    let mut run = Box::pin(rig.host.finish_requested("s"));
    let inspecting = async {
        while rig.asked(Service::Inspect).is_empty() {
            tokio::task::yield_now().await;
        }
    };
    tokio::select! {
        biased;
        () = inspecting => {}
        _ = &mut run => panic!("the run inspected nothing"),
    }
    rig.ok("POST", "request-queue/done", json!({"by": "Ann"}))
        .await;
    run.await.unwrap();
    assert_eq!(
        rig.get("request-queue").await["items"][0]["requested"]["by"],
        "Ann"
    );
}
