//! What the pipeline's optional settings add: tracked pages, expected types, and a key from the repository.

use chrono::TimeDelta;
use indexwatch_sandbox::{Coverage, Service, site};
use indexwatch_tests::{Rig, url};
use serde_json::{Value, json};

use crate::publishing::Team;
use crate::{NONE, sorted};

/// Each check that a run's pages did not pass, as "path check result".
fn faults(run: &Value) -> Vec<String> {
    let mut found = Vec::new();
    for page in run["pages"].as_array().unwrap() {
        for fault in page["faults"].as_array().unwrap() {
            let words =
                [&page["url"], &fault["id"], &fault["result"]].map(|word| word.as_str().unwrap());
            found.push(words.join(" ").replace(&url(""), ""));
        }
    }
    sorted(found)
}

#[tokio::test]
async fn tracked_pages_follow_new_ones_first_if_changed_and_then_if_unindexed_in_tier_1_or_2() {
    let mut team = Team::at(Rig::START).await;
    for path in ["guide", "first", "also-second", "third"] {
        team.deploy(path);
    }
    team.rig.crawl(&["guide"], Coverage::Indexed);
    assert_eq!(
        team.publish().await["queue"],
        json!([]),
        "untracked long-tail pages are never listed"
    );
    team.rig.host.clock.advance(TimeDelta::days(1));

    let tracked = [
        ("/", 1),
        ("/third", 3),
        ("/also-second", 2),
        ("/first", 1),
        ("/guide", 3),
    ]
    .map(|(path, tier)| json!({"url": path, "tier": tier}));
    team.rig
        .ok("PATCH", "", json!({"publish": {"tracked": tracked}}))
        .await;
    team.rig
        .world()
        .merge("Revise the guide", &[("modified", "content/guide.md")]);
    team.add("compare/new");
    team.add("blog/untracked");
    team.publish().await;
    assert_eq!(
        team.rig.column("request-queue", "url").await,
        ["compare/new", "guide", "first", "also-second"]
    );
    let changelog = team.changelog().await;
    assert!(
        changelog.contains("/guide (PR #1) [long-tail], tracked;"),
        "{changelog}"
    );
    assert_eq!(changelog.matches(", tracked;").count(), 1, "{changelog}");
}

#[tokio::test]
async fn a_new_buyer_page_that_answers_no_question_is_warned_of_only_where_questions_are_tracked() {
    for (question, expected) in [
        (Some("Which is best?"), vec!["compare/stray tracked warn"]),
        (None, vec![]),
    ] {
        let mut team = Team::at(Rig::START).await;
        let tracked = json!([{"url": "/compare/answer", "question": question}]);
        team.rig
            .ok("PATCH", "", json!({"publish": {"tracked": tracked}}))
            .await;
        for path in ["compare/answer", "compare/stray", "blog/post"] {
            team.add(path);
        }
        team.rig
            .world()
            .merge("Refresh", &[("modified", "content/compare/old.md")]);
        let run = team.publish().await;
        assert_eq!(run["pages"].as_array().unwrap().len(), 4);
        assert_eq!(faults(&run), expected);
        assert_eq!(
            run["report"]
                .to_string()
                .contains("answers no tracked question"),
            question.is_some()
        );
    }
}

#[tokio::test]
async fn a_json_ld_type_is_expected_only_of_the_pages_that_its_pattern_matches() {
    let mut team = Team::at(Rig::START).await;
    let expected = json!([{"pages": "/compare/**", "type": "Product"}, {"pages": "/blog/*", "type": "BlogPosting"}]);
    team.rig
        .ok(
            "PATCH",
            "",
            json!({"publish": {"checks": {"json_ld": expected}}}),
        )
        .await;
    for path in [
        "compare/product",
        "compare/a/article",
        "blog/article",
        "blog/a/article",
    ] {
        team.add(path);
    }
    team.rig.world().serve(
        &url("compare/product"),
        site::page(&url("compare/product"), "A product", "Product"),
    );
    let run = team.publish().await;
    assert_eq!(run["pages"].as_array().unwrap().len(), 4);
    assert_eq!(
        faults(&run),
        [
            "blog/article json_ld warn",
            "compare/a/article json_ld warn"
        ]
    );
    let report = run["report"].to_string();
    assert!(
        report.contains("lacks the type Product") && report.contains("lacks the type BlogPosting"),
        "{report}"
    );
}

/// A team that has merged a page, and whose only IndexNow key is to be read from `file`.
async fn with_key_file(file: &str) -> Team {
    let mut team = Team::at(Rig::START).await;
    team.rig
        .world()
        .repository
        .insert("static/key.txt".into(), "repository-key\n".into());
    team.rig
        .world()
        .serve(&url("repository-key.txt"), "repository-key");
    team.rig
        .ok(
            "PATCH",
            "",
            json!({"indexnow": null, "publish": {"github": {"indexnow_key_file": file}}}),
        )
        .await;
    team.add("compare/new");
    team
}

#[tokio::test]
async fn the_indexnow_key_may_come_from_the_repository() {
    let team = with_key_file("static/key.txt").await;
    assert_eq!(team.publish().await["errors"], json!([]));
    let calls = team.rig.world().calls_to(Service::Indexnow);
    let [call] = &calls[..] else {
        panic!("one request: {calls:?}")
    };
    assert_eq!(call.status, 202);
    assert_eq!(
        serde_json::from_str::<Value>(&call.body).unwrap(),
        json!({
            "host": "example.test",
            "key": "repository-key",
            "keyLocation": url("repository-key.txt"),
            "urlList": [url("compare/new")],
        })
    );
}

#[tokio::test]
async fn a_key_file_that_the_repository_lacks_is_reported_and_the_other_steps_go_on() {
    let team = with_key_file("static/missing.txt").await;
    let run = team.publish().await;
    assert!(
        run["errors"][0]
            .as_str()
            .unwrap()
            .contains("static/missing.txt"),
        "{run}"
    );
    assert_eq!(run["queue"][0]["url"], url("compare/new"));
    assert_eq!(team.rig.asked(Service::Indexnow), NONE);
}

#[tokio::test]
async fn the_repositorys_key_is_not_used_once_the_settings_stop_naming_it() {
    for github in [json!({"indexnow_key_file": null}), Value::Null] {
        let mut team = with_key_file("static/key.txt").await;
        team.publish().await;
        assert_eq!(team.rig.asked(Service::Indexnow).len(), 1);
        team.rig
            .ok("PATCH", "", json!({"publish": {"github": github}}))
            .await;
        team.deploy("blog/later");
        team.rig.pass_after(60).await;
        assert_eq!(team.rig.asked(Service::Indexnow), NONE, "{github}");
    }
}

async fn hugo_team() -> Team {
    let team = Team::at(Rig::START).await;
    let publish = json!({"publish": {"preset": "hugo", "routes": []}});
    team.rig.ok("PATCH", "", publish).await;
    team
}

#[tokio::test]
async fn a_late_page_is_not_taken_for_its_namesake_and_the_timer_sees_it_arrive() {
    for (namesake, neighbours) in [("tags/jira/", 0), ("integrations/jira/", 3)] {
        let mut team = hugo_team().await;
        for number in 0..neighbours {
            team.deploy(&format!("posts/{number}/"));
        }
        let files = [("added", "content/posts/jira.md")];
        team.rig.world().merge("Jira", &files);
        team.deploy(namesake);
        team.after_hours(1);
        let run = team.publish().await;
        let warnings = run["warnings"].to_string();
        assert!(warnings.contains("may not be deployed yet"), "{run}");

        team.deploy("posts/jira/");
        team.rig.tick_for(3).await;
        assert_eq!(team.followed("posts/jira/").await["pull"]["number"], 1);
    }
}

#[tokio::test]
async fn a_page_on_its_way_is_listed_once_a_buyer_pattern_matches_it() {
    let mut team = Team::at(Rig::START).await;
    team.add("versus/a");
    team.publish().await;
    assert_eq!(team.list().await, [""; 0]);
    let publish = json!({"publish": {"buyer_pages": ["/versus/**"]}});
    team.rig.ok("PATCH", "", publish).await;
    team.after_hours(24);
    team.publish().await;
    assert_eq!(team.list().await, ["versus/a"]);
}

#[test]
fn patterns_on_a_site_in_a_folder_may_leave_the_folder_out() {
    use indexwatch_core::publish::{is_buyer_page, tracked};

    for prefix in ["", "/site"] {
        let publish = json!({"buyer_pages": [format!("{prefix}/compare/**")], "tracked": [{"url": format!("{prefix}/pricing")}]});
        let site = json!({"url": "https://a.test/site/", "publish": publish});
        let settings = indexwatch_api::settings::read(site).unwrap();
        assert!(is_buyer_page(&settings, "https://a.test/site/compare/x/"));
        assert!(!is_buyer_page(&settings, "https://a.test/site/blog/x/"));
        assert!(tracked(&settings, "https://a.test/site/pricing/").is_some());
    }
}
