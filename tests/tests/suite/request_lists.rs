//! The dated lists of pages that wait for "Request indexing".

use chrono::TimeDelta;
use indexwatch_sandbox::{Coverage, Service, site};
use indexwatch_tests::{Rig, url};
use serde_json::json;

use crate::NONE;
use crate::publishing::{Team, block};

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

/// Tuesday evening's list has ten of twelve new pages.
async fn twelve_pages() -> Team {
    let mut team = Team::at("2026-06-03T00:25:00Z").await;
    (10..22).for_each(|n| team.add(&format!("compare/{n}")));
    assert_eq!(team.publish().await["day"], "2026-06-02");
    team
}

async fn requested(team: &Team) -> usize {
    let pages = team.rig.all("published-pages").await;
    pages
        .iter()
        .filter(|page| page["stage"] == "requested")
        .count()
}

#[tokio::test]
async fn the_mornings_work_is_charged_to_the_evening_before() {
    for is_in_slack in [false, true] {
        let team = twelve_pages().await;
        team.after_hours(16);
        if is_in_slack {
            let thread = team.rig.world().messages[0].ts.clone();
            team.rig
                .world()
                .say("C1", Some(&thread), Some("U1"), "done");
        } else {
            team.rig.ok("POST", "request-queue/done", json!({})).await;
        }
        team.after_hours(8);
        team.publish().await;
        assert_eq!(team.list().await, ["compare/20", "compare/21"]);
    }
}

#[tokio::test]
async fn a_day_never_has_more_than_its_limit_unless_marks_are_taken_back() {
    let mut team = twelve_pages().await;
    team.rig.ok("POST", "request-queue/done", json!({})).await;
    team.add("compare/22");
    assert_eq!(team.publish().await["carried_over"], 3);
    assert_eq!(team.list().await, NONE);
    team.rig.ok("POST", "request-queue/undo", json!({})).await;
    assert_eq!(requested(&team).await, 0);
    assert!(!team.changelog().await.contains("requested by"));
    team.publish().await;
    assert_eq!(team.list().await.len(), 10);
}

#[tokio::test]
async fn yesterdays_list_marks_only_its_own_pages() {
    let team = twelve_pages().await;
    team.after_hours(24);
    team.rig
        .crawl(&["compare/10", "compare/11"], Coverage::Indexed);
    team.publish().await;
    let marked = team
        .rig
        .ok("POST", "request-queue/done", json!({"day": "2026-06-02"}))
        .await;
    let unmarked = marked["items"].as_array().unwrap().iter();
    let unmarked = unmarked
        .filter(|item| item["requested"].is_null())
        .map(|item| &item["url"]);
    assert_eq!(
        Vec::from_iter(unmarked),
        [&json!(url("compare/20")), &json!(url("compare/21"))]
    );
    for body in [
        json!({"day": "2026-06-02", "urls": [url("compare/21")]}),
        json!({"day": "2026-05-01"}),
    ] {
        assert_eq!(
            team.rig
                .send("POST", "request-queue/done", body)
                .await
                .status,
            400
        );
    }
}

#[tokio::test]
async fn a_promise_in_slack_marks_nothing_and_the_next_report_says_so() {
    let team = twelve_pages().await;
    let thread = team.rig.world().messages[0].ts.clone();
    team.rig
        .world()
        .say("C1", Some(&thread), Some("U1"), "I'll get it done tomorrow");
    team.after_hours(24);
    assert!(
        team.publish().await["report"]
            .to_string()
            .contains("marked nothing")
    );
    assert_eq!(requested(&team).await, 0);
    assert_eq!(team.publish().await["warnings"], json!([]));
}

#[tokio::test]
async fn google_and_the_live_page_are_asked_again_just_before_a_page_is_listed() {
    let team = twelve_pages().await;
    team.after_hours(7);
    team.rig.check(&["compare/10"]).await;
    team.after_hours(12);
    team.rig.crawl(&["compare/10"], Coverage::Indexed);
    block(&team, "compare/11");
    block(&team, "compare/21");
    team.after_hours(5);
    team.publish().await;
    let expected: Vec<String> = (12..21).map(|n| format!("compare/{n}")).collect();
    assert_eq!(team.list().await, expected);
    assert_eq!(team.in_state("stuck").await, ["compare/11", "compare/21"]);
}

#[tokio::test]
async fn the_log_counts_only_the_marks_that_were_taken_back() {
    let team = twelve_pages().await;
    let list = team.rig.get("request-queue").await;
    let marked = &list["items"][0]["url"];
    let unmarked = &list["items"][1]["url"];
    team.rig
        .ok("POST", "request-queue/done", json!({"urls": [marked]}))
        .await;
    let both = json!({"urls": [marked, unmarked]});
    team.rig.ok("POST", "request-queue/undo", both).await;
    let log = team.rig.column("changes", "detail").await;
    assert!(
        log.contains(&"Took back the mark \"requested\" from 1 page".to_owned()),
        "{log:?}"
    );
}
