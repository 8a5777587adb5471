//! The second look at a changed page, after its deploy.

use chrono::TimeDelta;
use indexwatch_sandbox::{Reply, Service, World, site};
use indexwatch_tests::{Rig, url};
use serde_json::json;

use crate::NONE;

/// The indexed page p0 passes its checks straight after a merge, whose deploy then blocks it.
async fn blocked_after_its_check(files: &[(&str, &str)]) -> Rig {
    let rig = Rig::new().await;
    let page = site::page(&url("p0"), "A page", "Article");
    rig.indexed_pages("", 1);
    rig.world().serve(&url("p0"), page.clone());
    rig.ok(
        "PUT",
        "/v1/credentials/github",
        json!({"kind": "github", "token": World::GITHUB_TOKEN}),
    )
    .await;
    let github = json!({"credential": "github", "repository": "acme/site"});
    rig.add(
        json!({"publish": {"github": github, "routes": [{"file": "{name}.md", "url": "/{name}"}]}}),
    )
    .await;
    rig.pass().await;
    rig.host.clock.advance(TimeDelta::minutes(5));
    rig.world().merge("Oops", files);
    rig.ok("POST", "publish", json!({})).await;
    rig.host.finish_requested("s").await.unwrap();
    rig.world().answer(
        &url("p0"),
        Reply::new(200, "text/html", page).with("x-robots-tag", "noindex"),
    );
    rig
}

async fn events_after_an_hour(rig: &Rig) -> Vec<String> {
    for _ in 0..12 {
        rig.tick_after(5).await;
    }
    rig.column("events", "kind").await
}

#[tokio::test]
async fn an_inconclusive_second_look_is_tried_again() {
    let rig = blocked_after_its_check(&[("modified", "p0.md")]).await;
    rig.world()
        .fail(Service::Site, "/p0", 1000, Reply::html(429));
    assert_eq!(events_after_an_hour(&rig).await, NONE);
    rig.world().faults.clear();
    assert_eq!(events_after_an_hour(&rig).await, ["unindexable"]);
}

#[tokio::test]
async fn a_second_look_outlasts_a_report_that_waits_for_another_page() {
    let rig = blocked_after_its_check(&[("modified", "p0.md"), ("added", "never.md")]).await;
    assert_eq!(events_after_an_hour(&rig).await, ["unindexable"]);
}
