//! Files that always fail, always change, or hang.

use indexwatch_jobs::Clock;
use indexwatch_sandbox::{Coverage, Reply, Service, site};
use indexwatch_tests::{Rig, url};
use serde_json::{Value, json};

use crate::{NONE, numbered, sorted, starting_with};

fn serve_index(rig: &Rig, files: &[impl AsRef<str>]) {
    rig.world().serve(
        &url("sitemap.xml"),
        site::index(files.iter().map(|file| url(file.as_ref()))),
    );
}

/// The file's `{fetch}` and `{now}` differ on every fetch.
fn list_dynamically(rig: &Rig, file: &str, paths: &[String]) {
    rig.list(file, paths);
    rig.world().resources.get_mut(&url(file)).unwrap().dynamic = true;
}

async fn add_with_indexnow(rig: &Rig, mut settings: Value) {
    rig.world().serve(&url("indexnow-key.txt"), "indexnow-key");
    settings["indexnow"] = json!({"key": "indexnow-key"});
    rig.add(settings).await;
}

pub fn sent_to_indexnow(rig: &Rig) -> Vec<String> {
    let calls: Vec<_> = rig
        .world()
        .calls
        .extract_if(.., |call| call.service == Service::Indexnow)
        .collect();
    let urls = |body: &str| {
        serde_json::from_value::<Vec<String>>(
            serde_json::from_str::<Value>(body).unwrap()["urlList"].take(),
        )
    };
    calls
        .iter()
        .flat_map(|call| urls(&call.body).unwrap())
        .map(|sent| sent.replace(&url(""), ""))
        .collect()
}

async fn total(rig: &Rig) -> u64 {
    rig.get("stats").await["total"].as_u64().unwrap()
}

#[tokio::test]
async fn a_file_with_session_ids_is_named_holds_back_no_removal_and_still_brings_its_real_pages() {
    let rig = Rig::new().await;
    let pages = numbered("p", 150);
    let mut mixed: Vec<String> = numbered("s?sid={fetch}&n=", 20);
    serve_index(&rig, &["pages.xml", "session.xml"]);
    rig.list("pages.xml", &pages);
    list_dynamically(&rig, "session.xml", &mixed);
    add_with_indexnow(&rig, json!({"max_urls": 500})).await;
    rig.pass().await;
    rig.list("pages.xml", &pages[100..]);
    rig.pass_after(60).await;
    assert_eq!(
        starting_with("p", &rig.column("urls?monitoring=removed", "url").await),
        100
    );
    rig.pass_after(60).await;
    assert!(rig.notice("sitemap_churning").await.contains("session.xml"));

    let removed = rig.get("stats").await["removed"].take();
    sent_to_indexnow(&rig);
    rig.asked(Service::Inspect);
    rig.crawl(&["real"], Coverage::Indexed);
    mixed.push("real".into());
    list_dynamically(&rig, "session.xml", &mixed);
    rig.tick_for(8).await;
    assert_eq!(
        (sent_to_indexnow(&rig), rig.asked(Service::Inspect)),
        (vec!["real".into()], vec!["real".into()])
    );
    assert_eq!(
        (total(&rig).await, rig.get("stats").await["removed"].take()),
        (51, removed)
    );

    rig.list("session.xml", &["real", "s"]);
    rig.tick_for(3).await;
    assert_eq!((total(&rig).await, rig.problems().await), (52, vec![]));
    rig.assert_totals("s").await;
}

#[tokio::test]
async fn a_feed_with_session_ids_stops_growing_and_a_busy_one_loses_nothing() {
    for (link, expected) in [("item?sid={fetch}", 3), ("item-{fetch}", 8)] {
        let rig = Rig::new().await;
        let feed = format!(
            "<rss><channel><item><link>{}</link></item></channel></rss>",
            url(link)
        );
        rig.world().serve(&url("sitemap.xml"), feed).dynamic = true;
        rig.add(json!({})).await;
        rig.daily_passes(8).await;
        assert_eq!(total(&rig).await, expected, "{link}");
    }
}

#[tokio::test]
async fn a_file_that_always_fails_holds_back_only_its_own_urls_after_a_day() {
    let rig = Rig::new().await;
    serve_index(&rig, &["a.xml", "b.xml", "c.xml"]);
    rig.list("a.xml", &["stays", "leaves", "shared"]);
    rig.list("b.xml", &["own", "shared"]);
    rig.list("c.xml", &["dropped-with-its-file"]);
    rig.add(json!({})).await;
    rig.pass().await;
    rig.world().answer(&url("b.xml"), Reply::html(500));
    rig.tick_for(1).await;
    rig.list("a.xml", &["stays"]);
    serve_index(&rig, &["a.xml", "b.xml"]);
    rig.tick_for(23).await;
    assert_eq!(total(&rig).await, 5);
    rig.tick_for(2).await;
    assert_eq!(
        sorted(rig.column("urls", "url").await),
        ["own", "shared", "stays"]
    );
    assert_eq!(rig.problems().await, ["sitemap_failed"]);
}

#[tokio::test]
async fn a_file_that_is_not_read_whole_keeps_its_urls_through_a_restore() {
    let latin1 = |text: String| text.chars().map(|c| c as u8).collect::<Vec<u8>>();
    for fails in [true, false] {
        let rig = Rig::new().await;
        serve_index(&rig, &["a.xml", "b.xml"]);
        rig.list("a.xml", &["stays", "leaves", "café"]);
        rig.list("b.xml", &["café", "crème"]);
        rig.add(json!({})).await;
        rig.pass().await;

        let copy = Rig::new().await;
        copy.ok(
            "POST",
            "/v1/restore",
            json!({"records": rig.all("/v1/backup").await}),
        )
        .await;
        serve_index(&copy, &["a.xml", "b.xml"]);
        copy.list("a.xml", &["stays"]);
        copy.world().serve(
            &url("b.xml"),
            latin1(site::urlset([(url("café"), ""), (url("crème"), "")])),
        );
        if fails {
            copy.world()
                .fail(Service::Site, "b.xml", usize::MAX, Reply::html(500));
        }
        copy.daily_passes(4).await;
        assert_eq!(
            sorted(copy.column("urls", "url").await),
            ["caf%C3%A9", "cr%C3%A8me", "stays"],
            "{fails}"
        );

        copy.world().faults.clear();
        copy.list("b.xml", &["crème"]);
        copy.daily_passes(1).await;
        assert_eq!(
            sorted(copy.column("urls", "url").await),
            ["cr%C3%A8me", "stays"],
            "{fails}"
        );
    }
}

#[tokio::test]
async fn a_file_with_session_ids_stops_growing_though_it_is_cut_off() {
    let rig = Rig::new().await;
    let whole = site::urlset([(url("item?sid={fetch}"), ""), (url("tail"), "")]);
    let cut_off = whole[..whole.find("tail").unwrap()].to_owned();
    rig.world().serve(&url("sitemap.xml"), cut_off).dynamic = true;
    rig.add(json!({})).await;
    rig.daily_passes(8).await;
    assert_eq!(total(&rig).await, 3);
}

#[tokio::test]
async fn a_file_that_is_renamed_and_then_always_fails_keeps_its_urls() {
    let rig = Rig::new().await;
    serve_index(&rig, &["posts.xml", "products-1.xml"]);
    rig.list("posts.xml", &["post"]);
    rig.list("products-1.xml", &["product"]);
    rig.add(json!({})).await;
    rig.pass().await;
    serve_index(&rig, &["posts.xml", "products-2.xml"]);
    rig.world().answer(&url("products-2.xml"), Reply::html(500));
    rig.daily_passes(10).await;
    assert_eq!(total(&rig).await, 2);
}

#[tokio::test]
async fn max_urls_holds_while_urls_wait_to_be_removed_and_a_full_site_can_swap_them() {
    let rig = Rig::new().await;
    serve_index(&rig, &["a.xml", "b.xml"]);
    rig.list("a.xml", &numbered("a", 6));
    rig.list("b.xml", &numbered("b", 4));
    rig.add(json!({"max_urls": 10})).await;
    rig.pass().await;
    rig.list("a.xml", &numbered("c", 6));
    rig.pass_after(60).await;
    assert_eq!(
        (
            starting_with("c", &rig.column("urls", "url").await),
            total(&rig).await
        ),
        (6, 10)
    );
    assert_eq!(rig.problems().await, NONE);
    let refused = rig
        .send("POST", "checks", json!({"urls": [url("one-more")]}))
        .await;
    assert!(
        refused.status == 409 && refused.text.contains("max_urls"),
        "{}",
        refused.text
    );
    let removed = rig.page("a0").await;
    let path = format!("urls/{}", removed["id"].as_str().unwrap());
    assert_eq!(
        rig.send("PATCH", &path, json!({"monitoring": "active"}))
            .await
            .status,
        409
    );

    rig.world().answer(&url("b.xml"), Reply::html(500));
    rig.list("a.xml", &numbered("d", 6));
    for _ in 0..4 {
        rig.pass_after(12 * 60).await;
        assert_eq!(total(&rig).await, 10);
    }
    assert_eq!(starting_with("d", &rig.column("urls", "url").await), 6);
    rig.assert_totals("s").await;
}

#[tokio::test]
async fn dates_that_are_the_time_of_the_fetch_cost_a_few_calls_a_day_at_most() {
    let rig = Rig::new().await;
    let steady = numbered("p", 60);
    serve_index(&rig, &["pages.xml", "a.xml", "b.xml"]);
    list_dynamically(
        &rig,
        "pages.xml",
        &[steady.clone(), vec!["home@{now}".into()]].concat(),
    );
    for file in ["a", "b"] {
        let stamped: Vec<String> = numbered(file, 10)
            .iter()
            .map(|path| format!("{path}@{{now}}"))
            .collect();
        list_dynamically(&rig, &format!("{file}.xml"), &stamped);
    }
    add_with_indexnow(
        &rig,
        json!({"inspection": {"daily_limit": 200, "manual_reserve": 10}}),
    )
    .await;
    rig.tick_for(14).await;
    assert_eq!(sent_to_indexnow(&rig), ["home"; 3]);
    rig.asked(Service::Inspect);
    rig.tick_for(24).await;
    let asked = rig.asked(Service::Inspect);
    assert!(steady.iter().all(|path| asked.contains(path)));
    assert!(
        starting_with("home", &asked) <= 2 && starting_with("a", &asked) == 10,
        "{asked:?}"
    );
    assert_eq!(sent_to_indexnow(&rig), ["home"]);
    let notice = rig.notice("lastmod_unreliable").await;
    assert!(
        ["a.xml", "b.xml", "pages.xml"]
            .iter()
            .all(|file| notice.contains(file)),
        "{notice}"
    );
}

#[tokio::test]
async fn a_real_change_to_most_of_a_steady_file_counts_until_it_becomes_a_habit() {
    let rig = Rig::new().await;
    let dated = |day: u32| {
        let date = |n: usize| {
            if n < 400 {
                format!("2026-06-{day:02}")
            } else {
                "2026-01-01".into()
            }
        };
        (0..450)
            .map(|n| format!("p{n}@{}", date(n)))
            .collect::<Vec<_>>()
    };
    rig.list("sitemap.xml", &dated(1));
    add_with_indexnow(&rig, json!({"credential": null})).await;
    rig.pass().await;
    for (day, changed) in [(3, 400), (4, 0)] {
        rig.list("sitemap.xml", &dated(day));
        rig.daily_passes(1).await;
        assert_eq!(sent_to_indexnow(&rig).len(), changed);
    }
}

#[tokio::test(start_paused = true)]
async fn three_hundred_files_that_hang_cost_a_refresh_minutes_and_then_rest() {
    let rig = Rig::with_running_clock(Rig::START).await;
    let files = [numbered("hangs-", 300), vec!["sound.xml".into()]].concat();
    serve_index(&rig, &files);
    rig.list("sound.xml", &["a"]);
    rig.world()
        .fail(Service::Site, "/hangs-", usize::MAX, Reply::too_late());
    rig.add(json!({"credential": null})).await;
    for _ in 0..3 {
        let start = rig.host.clock.now();
        rig.pass().await;
        let minutes = (rig.host.clock.now() - start).num_minutes();
        assert!(minutes <= 21 && total(&rig).await == 1, "{minutes}");
    }
    assert!(
        rig.problem("sitemap_failed").await["message"]
            .as_str()
            .unwrap()
            .contains("299 more failed")
    );
    rig.asked(Service::Site);
    rig.list("sound.xml", &["a", "b"]);
    rig.tick_after(60).await;
    assert_eq!(
        (
            starting_with("hangs-", &rig.asked(Service::Site)),
            total(&rig).await
        ),
        (0, 2)
    );
}

#[tokio::test]
async fn the_usual_names_are_tried_when_nothing_names_a_sitemap() {
    for name in ["sitemap_index.xml", "sitemap-index.xml", "wp-sitemap.xml"] {
        let rig = Rig::new().await;
        rig.world().serve(
            &url("sitemap_index.xml"),
            "<html>Every address answers 200</html>",
        );
        rig.world()
            .serve(&url(name), site::index([url("posts.xml")]));
        rig.list("posts.xml", &["post"]);
        rig.crawl(&["post"], Coverage::Indexed);
        rig.add(json!({"live_checks": {"enabled": false}})).await;
        for _ in 0..2 {
            rig.asked(Service::Site);
            rig.pass_after(60).await;
            assert_eq!(
                (total(&rig).await, rig.problems().await),
                (1, vec![]),
                "{name}"
            );
            assert_eq!(
                sorted(rig.column("sitemaps", "url").await),
                ["posts.xml", name]
            );
        }
        assert_eq!(
            rig.asked(Service::Site),
            ["robots.txt", name, "posts.xml", ""],
            "no more guessing once it is found"
        );
    }
}

#[tokio::test]
async fn an_entry_that_cannot_be_decoded_is_named_and_removes_nothing() {
    let rig = Rig::new().await;
    rig.list("sitemap.xml", &["café", "plain"]);
    rig.add(json!({})).await;
    rig.pass().await;
    let text = site::urlset([(url("café"), ""), (url("plain"), ""), (url("new"), "")]);
    rig.world().serve(
        &url("sitemap.xml"),
        text.chars().map(|c| c as u8).collect::<Vec<u8>>(),
    );
    rig.pass_after(60).await;
    assert_eq!(
        sorted(rig.column("urls", "url").await),
        ["caf%C3%A9", "new", "plain"]
    );
    assert!(
        rig.all("sitemaps").await[0]["warnings"][0]
            .as_str()
            .unwrap()
            .contains("example.test/caf\u{fffd}")
    );
    assert_eq!(rig.problems().await, NONE);
}

#[tokio::test]
async fn a_site_whose_last_list_is_gone_keeps_its_urls_and_its_problem() {
    for missing in ["sitemap.xml", "pages.xml"] {
        let rig = Rig::new().await;
        serve_index(&rig, &["pages.xml"]);
        rig.list("pages.xml", &["stays", "leaves"]);
        rig.add(json!({})).await;
        rig.pass().await;
        rig.world().resources.remove(&url(missing));
        rig.daily_passes(10).await;
        assert_eq!(total(&rig).await, 2, "{missing}");
        assert!(
            rig.problem("sitemap_failed").await["message"]
                .as_str()
                .unwrap()
                .contains(missing)
        );
        assert_eq!(rig.column("events", "kind").await, ["sitemap_failed"]);

        serve_index(&rig, &["pages.xml"]);
        rig.list("pages.xml", &["stays"]);
        rig.daily_passes(1).await;
        assert_eq!(
            (rig.column("urls", "url").await, rig.problems().await),
            (vec!["stays".into()], vec![])
        );
    }
}

#[tokio::test]
async fn a_steady_file_over_max_urls_stays_refused_and_is_not_called_churning() {
    let rig = Rig::new().await;
    rig.list("sitemap.xml", &numbered("p", 9));
    rig.add(json!({"max_urls": 10})).await;
    rig.pass().await;
    rig.list(
        "sitemap.xml",
        &[numbered("p", 8), numbered("n", 5)].concat(),
    );
    for _ in 0..6 {
        rig.pass_after(60).await;
        assert_eq!(rig.problems().await, ["sitemap_failed"]);
    }
}

#[tokio::test]
async fn a_file_whose_addresses_change_each_night_is_named_and_costs_two_nights() {
    let rig = Rig::new().await;
    let mut real = vec!["home".to_owned()];
    let list = |build: usize, real: &[String]| {
        rig.list(
            "sitemap.xml",
            &[&numbered(&format!("n?build={build}&i="), 30), real].concat(),
        )
    };
    list(0, &real);
    add_with_indexnow(&rig, json!({})).await;
    rig.pass().await;
    for build in 1..=6 {
        if build == 3 {
            sent_to_indexnow(&rig);
        }
        list(build, &real);
        rig.pass_after(12 * 60).await;
        if build == 4 {
            real.push("real".into());
            list(build, &real);
        }
        rig.pass_after(12 * 60).await;
    }
    assert!(rig.notice("sitemap_churning").await.contains("build=6"));
    assert_eq!(sorted(rig.column("urls", "url").await), real);
    let sent = sent_to_indexnow(&rig);
    assert_eq!(
        (starting_with("n?build=2", &sent), sent.len()),
        (30, 31),
        "those that left, and the real page"
    );

    rig.daily_passes(4).await;
    assert_eq!(
        (total(&rig).await, rig.problems().await),
        (32, vec![]),
        "addresses that stay are real after all"
    );
}

#[tokio::test]
async fn a_busy_file_whose_new_pages_mostly_stay_is_not_churning() {
    let rig = Rig::new().await;
    let adverts = numbered("advert/", 200);
    rig.add(json!({"credential": null})).await;
    for day in 0..8 {
        rig.list("sitemap.xml", &adverts[day * 15..day * 15 + 45]);
        rig.tick_for(24).await;
        assert_eq!(
            (total(&rig).await, rig.problems().await),
            (45, vec!["no_credential".into()])
        );
    }
}

async fn three_files() -> Rig {
    let rig = Rig::new().await;
    serve_index(&rig, &["a.xml", "b.xml", "c.xml"]);
    for name in ["a", "b", "c"] {
        rig.list(&format!("{name}.xml"), &numbered(name, 2));
    }
    rig.add_webhook().await;
    rig.add(json!({"alerts": {"webhook": "hook"}})).await;
    rig.pass().await;
    rig
}

#[tokio::test]
async fn a_file_that_is_given_up_is_told_as_that_and_stays_in_view_while_it_is_listed() {
    let rig = three_files().await;
    rig.world().resources.remove(&url("b.xml"));
    rig.daily_passes(7).await;
    assert_eq!(rig.hooked_events(), ["sitemap_failed"]);
    rig.daily_passes(5).await;
    let [alert] = &rig.hooked()[..] else {
        panic!("one alert")
    };
    let text = alert["text"].as_str().unwrap();
    assert!(
        text.contains("b.xml") && text.contains("Its 2 URLs left") && !text.contains("sound"),
        "{text}"
    );
    assert!(rig.notice("sitemap_gone").await.contains("b.xml"));
    assert!(
        rig.ok("POST", "doctor", Value::Null)
            .await
            .to_string()
            .contains("given up")
    );

    serve_index(&rig, &["a.xml", "c.xml"]);
    rig.daily_passes(1).await;
    assert_eq!(
        (rig.problems().await, rig.hooked_events()),
        (vec![], vec![])
    );
}

#[tokio::test]
async fn a_second_failing_file_is_told_too() {
    let rig = three_files().await;
    for file in ["a.xml", "b.xml"] {
        rig.world()
            .fail(Service::Site, file, usize::MAX, Reply::html(500));
        rig.daily_passes(2).await;
        let [alert] = &rig.hooked()[..] else {
            panic!("one alert")
        };
        assert!(alert["text"].as_str().unwrap().contains(file), "{alert}");
    }
    rig.world().faults.clear();
    rig.daily_passes(2).await;
    assert_eq!(rig.hooked_events(), ["sitemap_back"]);
}

#[tokio::test]
async fn a_file_that_fails_on_and_off_is_told_twice_and_its_end_once_that_has_lasted() {
    let rig = three_files().await;
    for _ in 0..6 {
        rig.world()
            .fail(Service::Site, "a.xml", 1, Reply::html(500));
        rig.pass_after(12 * 60).await;
        assert_eq!(rig.problems().await, ["sitemap_failed"]);
        rig.pass_after(12 * 60).await;
        assert_eq!(rig.problems().await, NONE);
    }
    assert_eq!(
        rig.hooked_events(),
        ["sitemap_failed", "sitemap_back", "sitemap_failed"]
    );
    rig.daily_passes(3).await;
    assert_eq!(rig.hooked_events(), ["sitemap_back"]);
}

#[tokio::test(start_paused = true)]
async fn doctor_warns_of_a_slow_sitemap_and_does_not_fail_it() {
    let rig = Rig::with_running_clock(Rig::START).await;
    rig.list("slow.xml", &["a"]);
    rig.add(json!({"sitemaps": [url("slow.xml")]})).await;
    rig.world()
        .fail(Service::Site, "/slow.xml", 1, Reply::too_late());
    let report = rig.ok("POST", "doctor", Value::Null).await;
    let checks = report["checks"].as_array().unwrap();
    let is_about_the_file = |check: &&Value| check["detail"].to_string().contains("slow.xml");
    let check = checks.iter().find(is_about_the_file).unwrap();
    assert_eq!(check["result"], "warn", "{check}");
}
