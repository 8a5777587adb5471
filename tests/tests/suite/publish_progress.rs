//! Each merged page stays in view until it is indexed or dismissed.

use indexwatch_sandbox::{Coverage, Reply, Service, site};
use indexwatch_tests::{Rig, url};
use serde_json::{Value, json};

use crate::alerts::told;
use crate::publishing::{Team, block};
use crate::{NONE, numbered};

fn report(run: &Value) -> String {
    let lines: Vec<String> = serde_json::from_value(run["report"].clone()).unwrap();
    assert!(lines.len() <= 12, "{lines:#?}");
    lines.join("\n")
}

fn mend(team: &Team, path: &str) {
    let page = site::page(&url(path), "A page", "Article");
    team.rig.world().serve(&url(path), page);
}

#[tokio::test]
async fn failing_pages_stay_in_view_with_cause_and_pull_request_until_mended_or_dismissed() {
    let mut team = Team::at(Rig::START).await;
    let paths = numbered("compare/", 6);
    for path in &paths {
        team.add(path);
        block(&team, path);
    }
    team.publish().await;
    team.after_hours(24);
    team.add("blog/other");
    let run = team.publish().await;
    let text = report(&run);
    for (path, pull) in paths.iter().zip(1..) {
        let named = format!("{} (PR #{pull})", url(path));
        let line = text.lines().find(|line| line.contains(&named));
        assert!(line.is_some_and(|line| line.contains("noindex")), "{text}");
    }
    assert_eq!(run["stuck"].as_array().unwrap().len(), 6);
    assert_eq!(team.in_state("stuck").await, paths);

    team.after_hours(24);
    assert_eq!(
        report(&team.publish().await),
        "",
        "old news is not posted again"
    );
    mend(&team, "compare/0");
    let ids = [team.followed("compare/1").await["id"].take()];
    team.rig
        .ok("POST", "published-pages/dismiss", json!({"ids": ids}))
        .await;
    team.rig.asked(Service::Indexnow);
    let text = report(&team.publish().await);
    assert!(
        text.contains("compare/0 (PR #1) [mended] checks pass"),
        "{text}"
    );
    assert_eq!(team.rig.asked(Service::Indexnow).len(), 1);
    assert_eq!(team.list().await, ["compare/0"]);
    assert_eq!(team.in_state("stuck").await, paths[2..]);
    let changelog = team.changelog().await;
    assert_eq!(
        changelog.matches("; outcome: stuck (").count(),
        4,
        "{changelog}"
    );
    assert_eq!(
        changelog.matches("; outcome: dismissed 2026-06-04").count(),
        1
    );

    let undo = json!({"ids": ids, "undo": true});
    team.rig.ok("POST", "published-pages/dismiss", undo).await;
    assert_eq!(team.in_state("stuck").await, paths[1..]);
    team.rig.assert_backup_restores().await;
}

#[tokio::test]
async fn an_indexed_page_is_told_once_with_the_days_that_it_took() {
    let mut team = Team::at(Rig::START).await;
    team.add("compare/new");
    team.add("blog/post");
    team.publish().await;
    team.rig.ok("POST", "request-queue/done", json!({})).await;
    assert_eq!(team.followed("compare/new").await["stage"], "requested");
    team.after_hours(72);
    team.rig
        .crawl(&["compare/new", "blog/post"], Coverage::Indexed);
    team.rig.pass().await;
    assert_eq!(team.in_state("indexed").await, ["blog/post", "compare/new"]);
    let text = report(&team.publish().await);
    assert!(
        text.contains("2 indexed") && text.contains("compare/new after 3 days"),
        "{text}"
    );
    let changelog = team.changelog().await;
    let line = "URL is unknown to Google, requested by Owner 2026-06-02; outcome: indexed 2026-06-05 after 3 days";
    assert!(changelog.contains(line), "{changelog}");
    let page = team.followed("compare/new").await;
    for time in [
        "merged_at",
        "live_at",
        "checked_at",
        "announced_at",
        "listed_at",
        "indexed_at",
    ] {
        assert!(page[time].is_string(), "{time} of {page}");
    }
    assert_eq!(report(&team.publish().await), "");
    team.after_hours(31 * 24);
    team.publish().await;
    assert_eq!(team.in_state("indexed").await, NONE);
    assert!(team.changelog().await.contains(line));
}

#[tokio::test]
async fn a_request_that_google_ignores_is_stuck_after_two_weeks_and_not_listed_again_unasked() {
    let mut team = Team::at(Rig::START).await;
    team.add("compare/new");
    team.publish().await;
    team.rig.ok("POST", "request-queue/done", json!({})).await;
    team.after_hours(24);
    team.rig.crawl(&["compare/new"], Coverage::Crawled);
    assert_eq!(report(&team.publish().await), "");
    team.after_hours(14 * 24);
    let text = report(&team.publish().await);
    assert!(text.contains("is not indexed after over 14 days"), "{text}");
    assert_eq!(team.list().await, NONE);
    let again = json!({"urls": [url("compare/new")]});
    team.rig.ok("POST", "request-queue/undo", again).await;
    team.publish().await;
    assert_eq!(team.list().await, ["compare/new"]);
}

#[tokio::test]
async fn a_page_that_goes_live_late_is_taken_up_by_the_timer_and_counted_once() {
    let mut team = Team::at(Rig::START).await;
    team.add("compare/late");
    team.rig
        .world()
        .answer(&url("compare/late"), Reply::html(503));
    team.publish().await;
    assert_eq!(team.followed("compare/late").await["stage"], "merged");
    for _ in 0..12 {
        team.rig.tick_after(5).await;
    }
    assert_eq!(team.in_state("stuck").await, ["compare/late"]);
    assert_eq!(told(&team.rig).len(), 1);
    mend(&team, "compare/late");
    for _ in 0..6 {
        team.rig.tick_after(5).await;
    }
    assert_eq!(team.list().await, ["compare/late"]);
    assert_eq!(team.in_state("stuck").await, NONE);
    assert_eq!(team.rig.get("cadence").await["new"]["used"], 1);
}

#[tokio::test]
async fn a_host_that_answers_every_address_does_not_make_a_page_live() {
    let mut team = Team::at(Rig::START).await;
    team.rig
        .world()
        .stand_ins
        .insert("http://example.test".into(), url(""));
    team.rig
        .world()
        .merge("Add", &[("added", "content/compare/new.md")]);
    assert_eq!(team.publish().await["waiting"], json!([url("compare/new")]));
    assert_eq!(team.rig.asked(Service::Indexnow), NONE);
    team.deploy("compare/new");
    assert_eq!(team.publish().await["queue"][0]["url"], url("compare/new"));
    assert_eq!(team.rig.asked(Service::Indexnow).len(), 1);
}

#[tokio::test]
async fn a_pull_request_that_mends_a_new_page_leaves_it_the_same_new_page() {
    for hours in [24, 7 * 24] {
        let mut team = Team::at(Rig::START).await;
        team.add("compare/new");
        let wrong = site::page(&url("compare/old"), "A page", "Article");
        team.rig.world().serve(&url("compare/new"), wrong);
        team.publish().await;
        team.after_hours(hours);
        mend(&team, "compare/new");
        team.rig
            .world()
            .merge("Mend", &[("modified", "content/compare/new.md")]);
        let run = team.publish().await;
        assert_eq!(run["pages"][0]["class"], "new");
        assert_eq!(run["week"]["refresh"]["used"], 0);
        assert_eq!(run["week"]["new"]["used"], u32::from(hours == 24));
        assert_eq!(team.list().await, ["compare/new"]);
    }
}

#[tokio::test]
async fn a_file_without_a_page_is_a_warning_until_a_route_finds_it() {
    let mut team = Team::at(Rig::START).await;
    let hugo = json!({"publish": {"preset": "hugo", "routes": []}});
    team.rig.ok("PATCH", "", hugo).await;
    let files = [
        ("added", "content/compare/Winter Tents.md"),
        ("added", "content/odd.md"),
    ];
    team.rig.world().merge("Two pages", &files);
    team.deploy("compare/winter-tents/");
    team.deploy("elsewhere/");
    let run = team.publish().await;
    assert_eq!(run["queue"][0]["url"], url("compare/winter-tents/"));
    assert_eq!(run["errors"], json!([]));
    assert!(!run["pages"].to_string().contains("odd"));
    assert!(!report(&run).contains("odd"), "its deploy may still come");
    let warning = run["warnings"][0].as_str().unwrap();
    assert!(
        warning.contains(r#"{"file": "content/odd.md", "url""#),
        "{warning}"
    );

    told(&team.rig);
    team.rig.tick_for(2).await;
    let [message] = &told(&team.rig)[..] else {
        panic!("one message")
    };
    assert!(
        message.contains("content/odd.md (PR #1): matches no page"),
        "{message}"
    );
    assert_eq!(team.followed("content/odd.md").await["state"], "stuck");
    team.rig.assert_backup_restores().await;

    let route = json!({"publish": {"routes": [{"file": "content/odd.md", "url": "/elsewhere/"}]}});
    team.rig.ok("PATCH", "", route).await;
    assert_eq!(team.publish().await["warnings"], json!([]));
    assert_eq!(team.followed("elsewhere/").await["pull"]["number"], 1);
    assert_eq!(team.in_state("stuck").await, NONE);
}

#[tokio::test]
async fn pages_of_which_format_1_kept_only_changelog_lines_are_followed() {
    let mut team = Team::at(Rig::START).await;
    team.add("compare/blocked");
    block(&team, "compare/blocked");
    team.add("compare/requested");
    team.publish().await;
    team.rig.ok("POST", "request-queue/done", json!({})).await;

    let store = &team.rig.host.services.store;
    let keys = store.site("s").await.unwrap().unwrap().keys();
    assert_eq!(store.clear_some(&keys.followed()).await.unwrap(), 2);
    store
        .modify(&keys.pipeline(), |pipeline| pipeline.has_adopted = false)
        .await
        .unwrap();

    team.after_hours(24);
    team.publish().await;
    assert_eq!(team.in_state("stuck").await, ["compare/blocked"]);
    assert_eq!(team.followed("compare/blocked").await["pull"]["number"], 1);
    let requested = team.followed("compare/requested").await;
    assert_eq!(requested["requested"]["by"], "Owner");
    assert_eq!(team.list().await, NONE);
}
