//! Live checks: a harmful change is told before Google acts, and nothing else is.

use indexwatch_sandbox::{Call, Coverage, Reply, Service, site};
use indexwatch_tests::{Rig, url};
use serde_json::{Value, json};

use crate::findings::{outlines, watched};
use crate::{NONE, numbered, sorted};

type Change = fn(&str) -> Reply;

fn sound(path: &str) -> String {
    site::page(&url(path), "A page", "Article")
}

fn deploy(rig: &Rig, paths: &[String], reply: impl Fn(&str) -> Reply) {
    for path in paths {
        rig.world().answer(&url(path), reply(path));
    }
}

fn html(body: String) -> Reply {
    Reply::new(200, "text/html", body)
}

fn noindex(path: &str) -> Reply {
    html(site::with_noindex(&sound(path)))
}

fn mend(rig: &Rig, paths: &[String]) {
    deploy(rig, paths, |path| html(sound(path)));
}

/// Returns the paths of its 24 categories. It has 12 products too.
async fn shop(settings: Value) -> (Rig, Vec<String>) {
    let categories = numbered("c/c", 24);
    let paths = [categories.clone(), numbered("p/p", 12)].concat();
    let rig = watched(&paths, settings).await;
    rig.give_clicks("c/c7", 50);
    mend(&rig, &paths);
    rig.world()
        .serve(&url("robots.txt"), "User-agent: *\nDisallow: /p/p11\n");
    rig.pass().await;
    (rig, categories)
}

/// Ticks every five minutes until a finding is told. Returns the minutes that took, and the findings.
async fn wait_for_news(rig: &Rig) -> (i64, Vec<Value>) {
    for minutes in (5..=90).step_by(5) {
        rig.tick_after(5).await;
        let findings = rig.hooked_findings();
        if !findings.is_empty() {
            return (minutes, findings);
        }
    }
    panic!("nothing was told");
}

fn page_fetches(rig: &Rig) -> Vec<Call> {
    let mut calls: Vec<Call> = rig
        .world()
        .calls
        .extract_if(.., |call| {
            call.url.contains("/c/") || call.url.contains("/p/")
        })
        .collect();
    calls.retain(|call| call.service == Service::Site);
    calls
}

#[tokio::test]
async fn a_template_that_gains_noindex_is_told_within_the_hour_and_its_mend_once() {
    let (rig, categories) = shop(json!({})).await;
    deploy(&rig, &categories, noindex);
    let (minutes, told) = wait_for_news(&rig).await;
    assert_eq!(
        (minutes, outlines(&told)),
        (60, vec!["live_change /c/ noindex 24".to_owned()])
    );
    assert_eq!(
        (&told[0]["acted_on"], &told[0]["costliest"][0]["url"]),
        (&json!(0), &json!(url("c/c7")))
    );
    assert_eq!(
        rig.get("stats").await["by_status"],
        json!({"indexed": 36}),
        "only Google changes a status"
    );
    assert_eq!(rig.health().await, "critical");
    rig.assert_totals("s").await;

    rig.crawl(&categories[..3], Coverage::Noindex);
    rig.asked(Service::Inspect);
    rig.tick_after(5).await;
    assert_eq!(
        rig.asked(Service::Inspect).len(),
        24,
        "they are inspected sooner"
    );
    let findings = rig.all("findings").await;
    assert_eq!(
        (&findings[0]["kind"], &findings[0]["acted_on"]),
        (&json!("live_change"), &json!(3))
    );

    rig.crawl(&categories, Coverage::Indexed);
    mend(&rig, &categories);
    let (_, told) = wait_for_news(&rig).await;
    assert_eq!((told.len(), &told[0]["state"]), (1, &json!("resolved")));
    rig.tick_for(2).await;
    assert_eq!((rig.hooked(), rig.health().await), (vec![], json!("ok")));
}

#[tokio::test]
async fn run_sees_each_kind_of_change_in_one_pass() {
    let changes: [(&str, Change); 6] = [
        ("noindex", |path| {
            html(sound(path)).with("x-robots-tag", "googlebot: noindex")
        }),
        ("alternate", |_| html(sound(""))),
        ("redirect", |_| Reply::html(302).with("location", "/")),
        ("not_found", |_| Reply::html(410)),
        ("soft_404", |_| {
            html("<title>Page not found</title><h1>Page not found</h1>".into())
        }),
        ("server_error", |_| Reply::html(500)),
    ];
    let (rig, categories) = shop(json!({})).await;
    for (cause, reply) in changes {
        deploy(&rig, &categories, reply);
        rig.pass_after(61).await;
        assert_eq!(
            outlines(&rig.hooked_findings()),
            [format!("live_change /c/ {cause} 24")]
        );
        mend(&rig, &categories);
        rig.pass_after(61).await;
        assert_eq!(rig.hooked_findings()[0]["state"], "resolved", "{cause}");
    }
}

#[tokio::test]
async fn robots_txt_reports_exactly_the_pages_that_it_newly_blocks_with_its_lines() {
    let (rig, _) = shop(json!({})).await;
    rig.world().serve(
        &url("robots.txt"),
        "# built today\nUser-agent: Bingbot\nDisallow: /\nUser-agent: *\nDisallow: /p/p11\n",
    );
    rig.tick_after(10).await;
    assert_eq!(rig.all("findings").await, [] as [Value; 0]);

    rig.world().serve(
        &url("robots.txt"),
        "User-agent: *\nDisallow: /p/p11\nDisallow: /p/p1\nDisallow: /c/c2\nAllow: /c/c22\n",
    );
    let (minutes, told) = wait_for_news(&rig).await;
    assert_eq!(minutes, 10);
    assert_eq!(
        sorted(outlines(&told)),
        [
            "live_change /c/ robots_txt 4",
            "live_change /p/ robots_txt 2"
        ]
    );
    assert!(
        told[0]["details"][0]
            .as_str()
            .unwrap()
            .contains("+ Disallow: /c/c2; + Disallow: /p/p1;"),
        "{told:?}"
    );
    let products = told
        .iter()
        .find(|finding| finding["segment"] == "/p/")
        .unwrap();
    let list = format!("urls?sort=url&{}", products["filter"].as_str().unwrap());
    assert_eq!(rig.column(&list, "url").await, ["p/p1", "p/p10"]);

    page_fetches(&rig);
    rig.tick_for(3).await;
    assert!(
        page_fetches(&rig)
            .iter()
            .all(|call| !call.url.contains("/p/p1")),
        "it is obeyed"
    );
    rig.world().resources.remove(&url("robots.txt"));
    let (_, told) = wait_for_news(&rig).await;
    assert_eq!([&told[0]["state"], &told[1]["state"]], ["resolved"; 2]);
}

#[tokio::test]
async fn a_robots_txt_that_fails_for_half_an_hour_is_a_finding() {
    let (rig, _) = shop(json!({})).await;
    rig.world().answer(&url("robots.txt"), Reply::html(503));
    let (minutes, told) = wait_for_news(&rig).await;
    assert_eq!(
        (minutes, outlines(&told)),
        (40, vec!["live_change - server_error 36".to_owned()])
    );
    rig.assert_totals("s").await;
}

#[tokio::test]
async fn a_firewall_is_a_notice_once_it_lasts_and_never_a_finding() {
    let (rig, categories) = shop(json!({})).await;
    for status in [401, 403, 429] {
        deploy(&rig, &categories, |path| Reply {
            status,
            ..noindex(path)
        });
        rig.pass_after(61).await;
        assert_eq!(rig.problems().await, NONE);
        rig.pass_after(61).await;
        assert!(
            rig.notice("live_checks_refused")
                .await
                .contains("Allow the user agent \"indexwatch/")
        );
        assert_eq!((rig.hooked(), rig.all("findings").await), (vec![], vec![]));
        mend(&rig, &categories);
        rig.pass_after(61).await;
        assert_eq!(rig.problems().await, NONE);
    }
}

#[tokio::test]
async fn a_failed_fetch_a_restart_and_a_fault_that_was_always_there_are_no_change() {
    let (rig, categories) = shop(json!({})).await;
    for reply in [Reply::html(500), Reply::html(404), noindex("c/c7")] {
        rig.world().fail(Service::Site, "/c/c7", 1, reply);
        rig.pass_after(61).await;
    }
    deploy(&rig, &categories, |_| Reply::html(502));
    rig.tick_after(60).await;
    mend(&rig, &categories);
    rig.tick_after(10).await;

    let old = numbered("old/o", 6);
    rig.list(
        "sitemap.xml",
        &[categories, numbered("p/p", 12), old.clone()].concat(),
    );
    rig.crawl(&old, Coverage::Indexed);
    deploy(&rig, &old, noindex);
    for _ in 0..3 {
        rig.pass_after(61).await;
    }
    assert_eq!((rig.hooked(), rig.all("findings").await), (vec![], vec![]));
}

#[tokio::test]
async fn a_section_that_leaves_the_site_and_its_sitemap_together_is_no_live_change() {
    let (rig, categories) = shop(json!({})).await;
    for _ in 0..11 {
        rig.tick_after(5).await;
    }
    // The hour's refresh has just been, so the live check is the first to see it.
    rig.host.clock.advance(chrono::TimeDelta::minutes(5));
    indexwatch_jobs::schedule::tick(&rig.host.context(), indexwatch_jobs::schedule::Duty::Ingest)
        .await
        .unwrap();
    rig.host.drain().await.unwrap();
    deploy(&rig, &categories[..8], |_| Reply::html(404));
    rig.list(
        "sitemap.xml",
        &[&categories[8..], &numbered("p/p", 12)].concat(),
    );
    for _ in 0..6 {
        rig.tick_after(5).await;
    }
    assert_eq!(
        outlines(&rig.hooked_findings()),
        ["watchlist - not_found 1"],
        "only the page that had clicks"
    );
}

#[tokio::test]
async fn fetches_keep_to_the_hours_limit_our_own_name_and_retry_after() {
    let (rig, categories) = shop(json!({"live_checks": {"pages_per_hour": 12}})).await;
    deploy(&rig, &categories, noindex);
    for _ in 0..4 {
        rig.pass_after(5).await;
    }
    let calls = page_fetches(&rig);
    assert_eq!(calls.len(), 12);
    assert!(
        calls
            .iter()
            .all(|call| call.headers["user-agent"].starts_with("indexwatch/"))
    );
    let finding = &rig.all("findings").await[0];
    assert!(
        finding["urls"].as_u64() < Some(12) && finding["estimated_urls"].is_u64(),
        "{finding}"
    );

    rig.world().fail(
        Service::Site,
        "/c/",
        1,
        Reply::html(503).with("retry-after", 4 * 3600),
    );
    rig.pass_after(61).await;
    page_fetches(&rig);
    rig.pass_after(3 * 60).await;
    assert_eq!(page_fetches(&rig).len(), 0);
    rig.pass_after(61).await;
    assert!(!page_fetches(&rig).is_empty());

    rig.hooked();
    rig.ok("PATCH", "", json!({"live_checks": {"enabled": false}}))
        .await;
    rig.pass_after(61).await;
    assert_eq!(
        (page_fetches(&rig).len(), rig.hooked()),
        (0, vec![]),
        "nothing says that it is mended"
    );
}

#[tokio::test]
async fn the_pull_request_that_changed_a_template_is_named() {
    let (rig, categories) = shop(json!({})).await;
    let github = json!({"kind": "github", "token": indexwatch_sandbox::World::GITHUB_TOKEN});
    rig.ok("PUT", "/v1/credentials/github", github).await;
    let publish = json!({
        "github": {"credential": "github", "repository": "a/site"}, "templates": ["layouts/**"],
        "routes": [{"file": "content/{path...}.md", "url": "/{path}"}],
    });
    rig.ok("PATCH", "", json!({"publish": publish})).await;
    rig.world().serve(&url(""), sound(""));
    let number = rig.world().merge(
        "New category layout",
        &[("modified", "layouts/category.html")],
    );
    deploy(&rig, &categories, noindex);
    rig.ok("POST", "publish", json!({})).await;
    rig.host.finish_requested("s").await.unwrap();
    rig.pass_after(61).await;
    assert_eq!(rig.hooked_findings()[0]["pull_request"], number);
}

#[tokio::test]
async fn a_robots_txt_that_is_missing_for_a_moment_makes_no_news_of_its_old_rules() {
    let (rig, _) = shop(json!({})).await;
    rig.crawl(&["p/p11"], Coverage::IndexedButBlocked);
    rig.check(&["p/p11"]).await;
    rig.world().answer(&url("robots.txt"), Reply::html(404));
    rig.pass_after(10).await;
    rig.world()
        .serve(&url("robots.txt"), "User-agent: *\nDisallow: /p/p11\n");
    rig.pass_after(10).await;
    let kinds = rig.column("findings", "kind").await;
    assert_eq!(kinds, ["indexed_with_issues"]);
}

#[tokio::test]
async fn a_change_that_gives_way_to_another_leaves_no_finding_behind() {
    let (rig, categories) = shop(json!({})).await;
    let changes: [(&str, Change); 3] = [
        ("noindex", noindex),
        ("server_error", |_| Reply::html(503)),
        ("noindex", noindex),
    ];
    for (cause, reply) in changes {
        deploy(&rig, &categories, reply);
        rig.pass_after(61).await;
        assert_eq!(
            outlines(&rig.all("findings").await),
            [format!("live_change /c/ {cause} 24")]
        );
    }
}

#[tokio::test]
async fn a_drop_says_whether_the_site_still_has_its_cause() {
    let (rig, categories) = shop(json!({})).await;
    let the_drop = async || {
        let findings = rig.all("findings").await;
        findings
            .into_iter()
            .find(|it| it["kind"] == "dropped")
            .unwrap()
    };
    deploy(&rig, &categories, noindex);
    rig.crawl(&categories[..6], Coverage::Noindex);
    rig.pass_after(61).await;
    rig.pass_after(31).await;
    let details = the_drop().await["details"].to_string();
    assert!(details.contains("the same on about 24 pages"), "{details}");

    mend(&rig, &categories);
    rig.pass_after(61).await;
    let next_step = the_drop().await["next_step"].to_string();
    assert!(next_step.contains("Wait for Google"), "{next_step}");
    let cookie = rig.cookie().await;
    let overview = rig
        .request("GET", "/sites/s", &[("cookie", &cookie)], String::new())
        .await;
    let (_, start_here) = overview.text.split_once("Start here").unwrap();
    assert!(start_here.contains("Wait for Google"), "{start_here}");
}

#[tokio::test]
async fn a_report_does_not_take_the_naming_of_a_segment_for_the_end_of_its_change() {
    let (rig, categories) = shop(json!({})).await;
    deploy(&rig, &categories, noindex);
    rig.pass_after(61).await;
    let segments = json!({"segments": [{"name": "money", "paths": ["/c/**"]}]});
    rig.ok("PATCH", "", segments).await;
    rig.pass_after(61).await;
    let page = crate::reports::html(&rig, "report.html?from=2026-06-01").await;
    assert_eq!(page.matches("Not yet mended").count(), 1, "{page}");
    assert!(!page.contains("Ended"), "{page}");
}

#[tokio::test]
async fn a_restored_site_keeps_its_live_changes_tells_none_again_and_sees_them_mended() {
    let (rig, categories) = shop(json!({})).await;
    // So many rules take several lines of a backup.
    let others: String = (0..6000).map(|n| format!("Disallow: /old/{n}\n")).collect();
    let robots = format!("User-agent: *\nDisallow: /p/p1\n{others}");
    rig.world().serve(&url("robots.txt"), robots);
    deploy(&rig, &categories, noindex);
    rig.pass().await;
    let standing = ["live_change /c/ noindex 24", "live_change /p/ robots_txt 2"];
    assert_eq!(sorted(outlines(&rig.hooked_findings())), standing);
    rig.assert_backup_restores().await;

    let records = rig.all("/v1/backup").await;
    assert!(
        records
            .iter()
            .any(|it| it["part"]["start"].as_u64() > Some(0))
    );
    rig.ok("DELETE", "/v1/sites/s", json!(null)).await;
    rig.ok("POST", "/v1/restore", json!({"records": records}))
        .await;
    rig.pass().await;
    assert_eq!(sorted(outlines(&rig.all("findings").await)), standing);
    assert_eq!(rig.health().await, "critical");
    assert_eq!(rig.hooked_findings(), [] as [Value; 0]);

    mend(&rig, &categories);
    rig.world().resources.remove(&url("robots.txt"));
    rig.pass().await;
    let told = rig.hooked_findings();
    assert_eq!([&told[0]["state"], &told[1]["state"]], ["resolved"; 2]);
}

#[tokio::test]
async fn after_a_mend_the_pages_that_dropped_are_inspected_sooner_however_many_did_not() {
    let paths = numbered("c/c", 30);
    let rig = watched(
        &paths,
        json!({"inspection": {"daily_limit": 100, "manual_reserve": 10}}),
    )
    .await;
    for path in &paths[3..] {
        rig.give_clicks(path, 5);
    }
    mend(&rig, &paths);
    rig.pass().await;
    deploy(&rig, &paths, noindex);
    wait_for_news(&rig).await;
    rig.crawl(&paths[..3], Coverage::Noindex);
    rig.check(&["c/c0", "c/c1", "c/c2"]).await;
    rig.tick_for(1).await;

    mend(&rig, &paths);
    rig.asked(Service::Inspect);
    rig.tick_for(3).await;
    assert_eq!(sorted(rig.asked(Service::Inspect)), paths[..3]);
}

#[tokio::test]
async fn a_change_does_not_seem_to_shrink_as_google_acts_on_it() {
    let paths = numbered("c/c", 100);
    let rig = watched(&paths, json!({})).await;
    mend(&rig, &paths);
    rig.pass().await;
    deploy(&rig, &paths, noindex);
    let (_, told) = wait_for_news(&rig).await;
    assert_eq!(told[0]["estimated_urls"], 100);
    rig.crawl(&paths[..50], Coverage::Noindex);
    rig.check(&paths[..50].iter().map(String::as_str).collect::<Vec<_>>())
        .await;

    let findings = rig.all("findings").await;
    let change = findings
        .iter()
        .find(|it| it["kind"] == "live_change")
        .unwrap();
    assert_eq!(change["estimated_urls"], 100);
    let listed = change["acted_on"].as_u64().unwrap();
    let words = format!(
        "acted on {listed} of those we have seen, and on {} more",
        50 - listed
    );
    assert!(change.to_string().contains(&words), "{change}");
}
