//! Outages, limits and settings that cannot work: each is told, and costs no page.

use chrono::TimeDelta;
use indexwatch_core::work::TaskKind;
use indexwatch_jobs::schedule::{self, Duty};
use indexwatch_jobs::{Job, handle};
use indexwatch_sandbox::{Reply, Service};
use indexwatch_tests::{Rig, url};
use serde_json::{Value, json};

use crate::alerts::told;
use crate::publishing::Team;
use crate::{NONE, numbered};

#[tokio::test]
async fn a_report_that_slack_refuses_is_a_problem_and_only_the_latest_list_follows_it() {
    let mut team = Team::at(Rig::START).await;
    team.rig.world().channels.clear();
    for day in 0..5 {
        team.add(&format!("compare/{day}"));
        team.publish().await;
        team.after_hours(24);
    }
    let problems = team.rig.get("stats").await["problems"].take();
    let is_of_report = |problem: &serde_json::Value| {
        let message = problem["message"].as_str().unwrap();
        problem["code"] == "alert_failed"
            && message.contains("publish report")
            && message.contains("/invite")
    };
    assert!(
        problems.as_array().unwrap().iter().any(is_of_report),
        "{problems}"
    );
    team.rig.world().channels.insert("C1".into());
    team.rig.tick_for(6).await;
    let messages = told(&team.rig);
    let with = |words: &str| messages.iter().filter(|text| text.contains(words)).count();
    assert_eq!(
        [
            with("This week:"),
            with("Reply \"done\""),
            with("to push with")
        ],
        [5, 1, 1]
    );
    assert!(
        !team
            .rig
            .problems()
            .await
            .contains(&"alert_failed".to_owned())
    );
}

#[tokio::test]
async fn a_post_whose_reply_is_lost_is_not_made_twice() {
    let mut team = Team::at(Rig::START).await;
    team.add("compare/new");
    team.rig.world().slack_replies_to_lose = 3;
    team.publish().await;
    team.rig.tick_for(4).await;
    assert_eq!(told(&team.rig).len(), 3);
    assert_eq!(team.rig.problems().await, NONE);
}

#[tokio::test]
async fn the_run_after_an_outage_shows_the_present() {
    for service in [Service::Github, Service::Inspect] {
        let mut team = Team::at(Rig::START).await;
        team.add("compare/new");
        team.rig.world().fail(service, "", 1000, Reply::html(503));
        assert!(
            team.publish().await["report"]
                .to_string()
                .contains("Failed")
        );
        team.rig.world().faults.clear();
        team.after_hours(1);
        let report = team.publish().await["report"].to_string();
        assert!(
            report.contains("working again") && !report.contains("Failed"),
            "{report}"
        );
        assert_eq!(team.list().await, ["compare/new"]);
    }
}

#[tokio::test]
async fn a_pull_request_that_outlasts_the_rate_limit_is_read_in_parts_and_so_are_those_after_it() {
    let mut team = Team::at(Rig::START).await;
    let paths = numbered("blog/", 30);
    paths.iter().for_each(|path| team.deploy(path));
    team.publish().await;
    team.after_hours(1);
    let no_token = json!({"publish": {"github": {"credential": null}}});
    team.rig.ok("PATCH", "", no_token).await;
    team.rig.world().is_repository_public = true;
    let names: Vec<String> = paths
        .iter()
        .map(|path| format!("content/{path}.md"))
        .collect();
    let files: Vec<_> = names
        .iter()
        .map(|name| ("modified", name.as_str()))
        .collect();
    team.rig.world().merge("Many", &files);
    team.rig
        .world()
        .merge("Later", &[("modified", "content/compare/old.md")]);
    assert!(
        team.publish().await["errors"]
            .to_string()
            .contains("rate limit")
    );
    team.rig.tick_for(3).await;
    let changelog = team.changelog().await;
    assert_eq!(
        ["(PR #1)", "(PR #2)"].map(|pull| changelog.matches(pull).count()),
        [30, 1]
    );
}

#[tokio::test]
async fn githubs_cap_on_files_is_reported_once() {
    let team = Team::at(Rig::START).await;
    let names = numbered("static/", 3001);
    let files: Vec<_> = names.iter().map(|name| ("added", name.as_str())).collect();
    team.rig.world().merge("Images", &files);
    let report = team.publish().await["report"].to_string();
    assert!(
        report.contains("only the first 3,000 files of PR #1"),
        "{report}"
    );
    assert_eq!(team.publish().await["warnings"], json!([]));
}

#[tokio::test]
async fn settings_that_cannot_work_are_warned_of_and_use_up_no_pull_request() {
    let routes = json!([{"file": "content/{path...}.md", "url": "/{path}"}]);
    for (wrong, warning, right) in [
        (
            json!({"routes": [], "templates": []}),
            "nothing says which files",
            json!({"routes": routes}),
        ),
        (
            json!({"github": {"branch": "mian"}}),
            "never had a pull request",
            json!({"github": {"branch": "main"}}),
        ),
    ] {
        let team = Team::at(Rig::START).await;
        team.rig.ok("PATCH", "", json!({"publish": wrong})).await;
        team.rig
            .world()
            .merge("Refresh", &[("modified", "content/compare/old.md")]);
        let preview = team.rig.get("publish-preview").await;
        let doctor = team.rig.ok("POST", "doctor", Value::Null).await;
        for said in [team.publish().await["report"].take(), preview, doctor] {
            assert!(said.to_string().contains(warning), "{said}");
        }
        team.after_hours(72);
        team.publish().await;
        team.rig.ok("PATCH", "", json!({"publish": right})).await;
        team.publish().await;
        assert_eq!(team.list().await, ["compare/old"]);
    }
}

#[tokio::test]
async fn buyer_pages_given_loosely_are_warned_of_and_work() {
    for pattern in ["compare/**", "http://example.test/compare/**"] {
        let mut team = Team::at(Rig::START).await;
        let saved = team
            .rig
            .ok("PATCH", "", json!({"publish": {"buyer_pages": [pattern]}}))
            .await;
        assert!(
            saved["warnings"][0]
                .as_str()
                .unwrap()
                .ends_with("read as \"/compare/**\"")
        );
        team.add("compare/new");
        team.publish().await;
        assert_eq!(team.list().await, ["compare/new"]);
    }
}

#[tokio::test]
async fn a_preview_names_each_files_page_and_leaves_the_pull_request_for_the_run() {
    let mut team = Team::at(Rig::START).await;
    team.add("compare/new");
    team.rig.world().pull_requests[0]
        .files
        .push(("modified".into(), "README.md".into()));
    let files = team.rig.get("publish-preview").await["pulls"][0]["files"].take();
    assert_eq!(
        [&files[0]["url"], &files[0]["class"]],
        [&json!(url("compare/new")), &json!("new")]
    );
    assert_eq!(
        [&files[1]["file"], &files[1]["url"]],
        [&json!("README.md"), &Value::Null]
    );
    assert_eq!(team.publish().await["pages"][0]["pull"]["number"], 1);
}

#[tokio::test]
async fn a_run_that_never_ends_is_a_problem_and_the_sitemaps_are_still_read() {
    let mut team = Team::at(Rig::START).await;
    team.rig.ok("POST", "publish", json!({})).await;
    for hour in 0..9 {
        team.deploy(&format!("blog/{hour}"));
        team.rig.host.clock.advance(TimeDelta::minutes(61));
        for duty in [Duty::Ingest, Duty::Dispatch] {
            schedule::tick(&team.rig.host.context(), duty)
                .await
                .unwrap();
            loop {
                let Some(message) = team.rig.host.queue.messages().pop_front() else {
                    break;
                };
                if !matches!(
                    message.job,
                    Job::Task {
                        kind: TaskKind::Publish,
                        ..
                    }
                ) {
                    handle(&team.rig.host.context(), message).await.unwrap();
                }
            }
        }
        let watched = team.rig.column("urls", "url").await;
        assert!(watched.contains(&format!("blog/{hour}")), "hour {hour}");
    }
    assert_eq!(team.rig.problems().await, ["publish_stalled"]);
    team.rig.tick_for(2).await;
    assert_eq!(team.rig.problems().await, NONE);
}

#[tokio::test]
async fn a_warning_is_not_crowded_out_by_those_before_it() {
    let team = Team::at(Rig::START).await;
    let publish =
        json!({"buyer_pages": ["compare/**", "pricing/**"], "github": {"branch": "mian"}});
    team.rig.ok("PATCH", "", json!({"publish": publish})).await;
    team.rig
        .world()
        .merge("Refresh", &[("modified", "content/compare/old.md")]);
    let report = team.publish().await["report"].to_string();
    assert!(report.contains("never had a pull request"), "{report}");
}

#[tokio::test]
async fn a_run_names_the_pages_that_it_had_no_time_to_inspect() {
    let mut team = Team::at(Rig::START).await;
    let one_a_minute = json!({"inspection": {"per_minute": 1}});
    team.rig.ok("PATCH", "", one_a_minute).await;
    for path in numbered("compare/", 20) {
        team.add(&path);
    }
    let errors = team.publish().await["errors"].to_string();
    assert!(errors.contains("of 20 pages: time ran out"), "{errors}");
}
