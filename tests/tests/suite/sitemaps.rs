//! Finding and reading sitemaps, and what leaves them.

use chrono::TimeDelta;
use indexwatch_core::sitemap::file::Source;
use indexwatch_core::sitemap::tree::walk;
use indexwatch_core::work::TaskKind;
use indexwatch_jobs::schedule::{self, Duty};
use indexwatch_jobs::{Job, handle};
use indexwatch_sandbox::{Reply, Service, site};
use indexwatch_tests::{Rig, url};
use serde_json::json;

use crate::{NONE, sorted};

async fn two_files() -> Rig {
    let rig = Rig::new().await;
    rig.world().serve(
        &url("sitemap.xml"),
        site::index([url("a.xml"), url("b.xml")]),
    );
    rig.list("a.xml", &["one", "two"]);
    rig.list("b.xml", &["three", "two"]);
    rig.add(json!({})).await;
    rig.pass().await;
    rig
}

async fn active(rig: &Rig) -> Vec<String> {
    sorted(rig.column("urls", "url").await)
}

#[tokio::test]
async fn sitemaps_are_found_in_robots_and_search_console_through_redirects_and_cycles() {
    let rig = Rig::new().await;
    rig.world().serve(&url("robots.txt"), "SITEMAP: /moved.xml");
    rig.world().answer(
        &url("moved.xml"),
        Reply::html(301).with("location", "http://cdn.test/index.xml"),
    );
    rig.world().serve(
        "http://cdn.test/index.xml",
        site::index([url("moved.xml"), url("inner.xml")]),
    );
    rig.world()
        .serve(
            &url("inner.xml"),
            format!(
                "{}\nhttp://elsewhere.test/x\nhttp://www.example.test/twin",
                url("text")
            ),
        )
        .etag = true;
    rig.world().known_sitemaps = vec![url("known.xml"), url("long-gone.xml")];
    rig.list("known.xml", &["known"]);
    rig.add(json!({})).await;
    rig.pass().await;
    assert_eq!(
        active(&rig).await,
        ["http://www.example.test/twin", "known", "text"]
    );
    assert_eq!(rig.problems().await, NONE);
    assert_eq!(
        rig.all("sitemaps")
            .await
            .iter()
            .map(|file| file["foreign"].as_u64().unwrap())
            .sum::<u64>(),
        1
    );
    rig.pass_after(60).await;
    let last = rig
        .world()
        .calls_to(Service::Site)
        .into_iter()
        .rfind(|call| call.url == url("inner.xml"))
        .unwrap();
    assert_eq!(
        (
            last.status,
            last.headers["user-agent"].starts_with("indexwatch/")
        ),
        (304, true)
    );
    assert_eq!(active(&rig).await.len(), 3);
}

#[tokio::test]
async fn new_changed_and_removed_are_seen_and_a_move_is_none_of_them() {
    let rig = two_files().await;
    assert_eq!(
        rig.column("urls", "changed_at").await,
        ["", "", ""],
        "the first read is a baseline"
    );
    rig.asked(Service::Inspect);
    rig.list("a.xml", &["three", "four"]);
    rig.list("b.xml", &["two@2026-06-02"]);
    rig.pass_after(60).await;
    assert_eq!(sorted(rig.asked(Service::Inspect)), ["four", "two"]);
    assert_eq!(rig.column("urls?monitoring=removed", "url").await, ["one"]);
    assert!(rig.page("three").await["changed_at"].is_null());
    rig.assert_totals("s").await;
}

#[tokio::test]
async fn a_failing_file_is_named_and_removes_nothing() {
    let rig = two_files().await;
    let cut = site::urlset([(url("three"), ""), (url("two"), "")])
        .replace("</urlset>", "")
        .replace("two</loc>", "");
    let foreign = site::urlset([("http://staging.test/three", "")]);
    rig.list("a.xml", &["two"]);
    for reply in [
        Reply::html(403),
        Reply::html(500),
        Reply::html(200),
        Reply::new(200, "", cut),
        Reply::new(200, "", "<urlset/>"),
        Reply::new(200, "", foreign),
    ] {
        rig.world().answer(&url("b.xml"), reply);
        rig.pass_after(60).await;
        let problems = rig.get("stats").await["problems"].take();
        assert!(
            problems[0]["code"] == "sitemap_failed"
                && problems[0]["message"].as_str().unwrap().contains("b.xml"),
            "{problems}"
        );
        assert_eq!(active(&rig).await, ["one", "three", "two"]);
    }
    rig.list("b.xml", &["three"]);
    rig.pass_after(60).await;
    assert_eq!(active(&rig).await, ["three", "two"]);
    assert_eq!(
        rig.column("events", "kind").await,
        ["sitemap_back", "sitemap_failed"]
    );
}

#[tokio::test]
async fn files_that_fail_by_turns_hold_a_removal_back_for_seven_days_and_no_longer() {
    let rig = Rig::new().await;
    let files = ["a.xml", "b.xml", "c.xml"];
    rig.world()
        .serve(&url("sitemap.xml"), site::index(files.map(url)));
    rig.list("a.xml", &["leaves", "stays"]);
    rig.list("b.xml", &["b"]);
    rig.list("c.xml", &["c"]);
    rig.add(json!({})).await;
    rig.pass().await;

    rig.list("a.xml", &["stays"]);
    for day in 0..=7 {
        rig.list("b.xml", &["b"]);
        rig.list("c.xml", &["c"]);
        let failing = if day % 2 == 0 { "b.xml" } else { "c.xml" };
        rig.world().answer(&url(failing), Reply::html(502));
        // A minute over a day, so that the last pass is past the limit.
        rig.pass_after(24 * 60 + 1).await;
        let removed = rig.column("urls?monitoring=removed", "url").await;
        if day < 7 {
            assert_eq!(removed, NONE, "on day {day}");
        } else {
            assert_eq!(removed, ["leaves"]);
        }
    }
    assert_eq!(active(&rig).await, ["b", "c", "stays"]);
}

#[tokio::test]
async fn a_file_is_gone_after_seven_days_of_404_or_when_its_index_drops_it() {
    let rig = two_files().await;
    rig.world().resources.remove(&url("b.xml"));
    rig.daily_passes(7).await;
    assert_eq!(
        (rig.problems().await, active(&rig).await.len()),
        (vec!["sitemap_failed".into()], 3)
    );
    rig.daily_passes(1).await;
    assert_eq!(
        (rig.problems().await, active(&rig).await.len()),
        (vec!["sitemap_gone".into()], 2)
    );
    rig.list("c.xml", &["two"]);
    rig.world()
        .serve(&url("sitemap.xml"), site::index([url("c.xml")]));
    rig.pass_after(60).await;
    assert_eq!(active(&rig).await, ["two"]);
}

#[tokio::test]
async fn leaving_a_feed_removes_nothing_and_neither_does_being_added_by_hand() {
    let rig = Rig::new().await;
    let feed = |path: &str| {
        format!(
            "<rss><channel><item><link>{}</link></item></channel></rss>",
            url(path)
        )
    };
    rig.world().serve(&url("sitemap.xml"), feed("old"));
    rig.add(json!({})).await;
    rig.pass().await;
    rig.check(&["by-hand"]).await;
    rig.world().serve(&url("sitemap.xml"), feed("new"));
    rig.pass_after(60).await;
    assert_eq!(active(&rig).await, ["by-hand", "new", "old"]);
}

#[tokio::test]
async fn stamped_dates_are_no_change_but_a_later_real_one_is() {
    let rig = Rig::new().await;
    let paths = rig.indexed_pages("", 100);
    rig.add(json!({"credential": null})).await;
    rig.pass().await;
    let mut stamped: Vec<String> = paths
        .iter()
        .map(|path| format!("{path}@2026-06-02"))
        .collect();
    rig.list("sitemap.xml", &stamped);
    rig.pass_after(60).await;
    assert!(
        rig.all("sitemaps").await[0]["warnings"][0]
            .as_str()
            .unwrap()
            .contains("stamps")
    );
    stamped[7] = "p7@2026-06-03".into();
    rig.list("sitemap.xml", &stamped);
    rig.pass_after(60).await;
    let changed: Vec<_> = rig
        .all("urls")
        .await
        .into_iter()
        .filter(|page| !page["changed_at"].is_null())
        .map(|page| page["url"].clone())
        .collect();
    assert_eq!(changed, [url("p7")]);
}

#[tokio::test]
async fn the_wrong_host_a_missing_sitemap_and_the_limits_each_say_so() {
    let rig = Rig::new().await;
    rig.add(json!({"max_urls": 2})).await;
    let says = async |code: &str, words: &str| {
        rig.pass_after(60).await;
        let problem = rig.get("stats").await["problems"][0].take();
        assert!(
            problem["code"] == code && problem["message"].as_str().unwrap().contains(words),
            "{problem}"
        );
    };
    says("sitemap_failed", "No readable sitemap").await;
    rig.world()
        .serve(&url("sitemap.xml"), "http://other.test/a");
    says("wrong_host", "url=http://other.test/").await;
    rig.list("sitemap.xml", &["a", "b", "c"]);
    says("sitemap_failed", "max_urls").await;
    for level in 0..6 {
        let name = |level| {
            url(&if level == 0 {
                "sitemap.xml".into()
            } else {
                format!("{level}.xml")
            })
        };
        rig.world()
            .serve(&name(level), site::index([name(level + 1)]));
    }
    says("sitemap_failed", "5 levels").await;
    rig.list("sitemap.xml", &["a"]);
    rig.world().answer(
        &url(""),
        Reply::html(302).with("location", "http://new.test/"),
    );
    says("wrong_host", "redirects").await;
}

#[tokio::test]
async fn a_url_that_moves_between_the_readings_of_two_files_is_not_removed() {
    let rig = two_files().await;
    rig.list("b.xml", &["two"]);
    rig.list("a.xml", &["one", "two", "three"]);
    let before_the_move = site::urlset([(url("one"), "2026-01-01"), (url("two"), "2026-01-01")]);
    rig.world().fail(
        Service::Site,
        "a.xml",
        1,
        Reply::new(200, "", before_the_move),
    );
    rig.pass_after(60).await;
    assert_eq!(active(&rig).await, ["one", "three", "two"]);
}

#[tokio::test]
async fn a_url_that_leaves_in_the_second_reading_waits_for_the_next_refresh_even_after_a_crash() {
    let rig = two_files().await;
    rig.list("b.xml", &["two"]);
    rig.list("a.xml", &["two"]);
    let first_reading = site::urlset([(url("one"), "2026-01-01"), (url("two"), "2026-01-01")]);
    rig.world().fail(
        Service::Site,
        "a.xml",
        1,
        Reply::new(200, "", first_reading),
    );
    rig.host.clock.advance(TimeDelta::hours(1));
    let context = rig.host.context();
    let site = context.site("s").await.unwrap().unwrap();
    let key = site.keys().tasks().key(TaskKind::Refresh);
    schedule::tick(&context, Duty::Ingest).await.unwrap();
    let mut last_reader = None;
    loop {
        let Some(message) = rig.host.queue.messages().pop_front() else {
            break;
        };
        if matches!(message.job, Job::File { .. }) {
            let task = context.store.get_or_default(&key).await.unwrap();
            last_reader = Some((task, message.clone()));
        }
        handle(&context, message).await.unwrap();
    }
    assert_eq!(active(&rig).await, ["one", "two"]);

    // As if the last reader had died after its decision, and before it gave up the lease.
    let (mut task, message) = last_reader.unwrap();
    task.fan_out.as_mut().unwrap().pending = 0;
    context.store.put(&key, &task).await.unwrap();
    handle(&context, message).await.unwrap();
    assert_eq!(active(&rig).await, ["one", "two"]);

    rig.pass_after(60).await;
    assert_eq!(active(&rig).await, ["two"]);
}

fn news_sitemap(paths: &[&str]) -> String {
    let entry = |path: &&str| {
        format!(
            "<url><loc>{}</loc><news:news><news:title>A story</news:title></news:news></url>",
            url(path)
        )
    };
    let entries: String = paths.iter().map(entry).collect();
    format!(
        "<urlset xmlns=\"http://www.sitemaps.org/schemas/sitemap/0.9\" \
         xmlns:news=\"http://www.google.com/schemas/sitemap-news/0.9\">{entries}</urlset>"
    )
}

#[tokio::test]
async fn ageing_out_of_a_news_sitemap_removes_nothing_and_an_empty_one_is_no_failure() {
    let rig = Rig::new().await;
    rig.add(json!({})).await;
    let readings: [(&[&str], &[&str]); 6] = [
        (&[], &[]),
        (&["a"], &["a"]),
        (&["b"], &["a", "b"]),
        (&[], &["a", "b"]),
        (&[], &["a", "b"]),
        (&["c"], &["a", "b", "c"]),
    ];
    for (listed, watched) in readings {
        rig.world().serve(&url("sitemap.xml"), news_sitemap(listed));
        // Longer than any other file may stay empty before it is gone.
        rig.pass_after(8 * 24 * 60).await;
        assert_eq!(active(&rig).await, watched);
        assert_eq!(rig.problems().await, NONE);
        assert_eq!(rig.column("sitemaps", "state").await, ["ok"]);
    }
}

#[tokio::test]
async fn over_5000_files_are_refused_unfetched_whether_one_index_names_them_or_several() {
    let parts = |name: &str, count: usize| {
        site::index((0..count).map(|n| url(&format!("part-{name}{n}.xml"))))
    };
    // In the second case the three indexes themselves bring the count to 5,001.
    for indexes in [
        vec![("sitemap.xml", 5001)],
        vec![("a.xml", 2499), ("b.xml", 2499)],
    ] {
        let rig = two_files().await;
        for (file, count) in indexes {
            rig.world().serve(&url(file), parts(file, count));
        }
        rig.pass_after(60).await;
        let problem = rig.get("stats").await["problems"][0].take();
        assert_eq!(problem["code"], "sitemap_failed");
        assert!(
            problem["message"].as_str().unwrap().contains("5,000 files"),
            "{problem}"
        );
        assert!(
            !rig.asked(Service::Site)
                .iter()
                .any(|path| path.starts_with("part-"))
        );
        assert_eq!(active(&rig).await, ["one", "three", "two"]);
    }
}

#[test]
fn exactly_5000_files_are_all_followed() {
    let children: Vec<String> = (1..5000).map(|n| url(&format!("{n}.xml"))).collect();
    let sources = [Source {
        url: url("sitemap.xml"),
        guess: false,
    }];
    let tree = walk(&sources, |file| {
        (file == sources[0].url).then_some((false, children.as_slice()))
    });
    assert_eq!((tree.files.len(), tree.refusal), (5000, None));
}
