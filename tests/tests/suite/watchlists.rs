//! A migration, a clean-up and a fix, each followed to its end.

use chrono::TimeDelta;
use indexwatch_sandbox::{Coverage, Reply, Service, site};
use indexwatch_tests::{Rig, url};
use serde_json::{Value, json};

use crate::findings::{drop_and_confirm, outlines, watched};
use crate::{NONE, numbered, sorted, starting_with};

fn serve(rig: &Rig, paths: &[String]) {
    for path in paths {
        rig.world()
            .serve(&url(path), site::page(&url(path), "A page", "Article"));
    }
}

fn redirect(rig: &Rig, from: &str, status: u16, to: &str) {
    rig.world()
        .answer(&url(from), Reply::html(status).with("location", url(to)));
}

fn google_follows(rig: &Rig, from: &str, to: &str) {
    rig.crawl(&[from], Coverage::Redirect);
    rig.world().index.get_mut(&url(from)).unwrap().canonical = Some(url(to));
}

pub fn items(paths: &[String]) -> Vec<Value> {
    paths.iter().map(|path| json!({"url": url(path)})).collect()
}

/// Those that have any URL.
pub async fn outcomes(rig: &Rig, name: &str) -> Value {
    let mut by_outcome = rig.get(&format!("watchlists/{name}")).await["by_outcome"].take();
    by_outcome
        .as_object_mut()
        .unwrap()
        .retain(|_, urls| *urls != 0);
    by_outcome
}

fn events_of(bodies: &[Value]) -> Vec<String> {
    let groups = bodies
        .iter()
        .flat_map(|body| body["data"]["groups"].as_array().unwrap());
    groups
        .map(|group| group["kind"].as_str().unwrap().to_owned())
        .collect()
}

/// `old/pN` has just moved to `new/pN`, with sound redirects, and the list "move" says so.
async fn migration(pages: usize) -> Rig {
    let old = numbered("old/p", pages);
    let new = numbered("new/p", pages);
    let rig = watched(&old, json!({})).await;
    serve(
        &rig,
        &[old.clone(), new.clone(), vec![String::new()]].concat(),
    );
    old.iter()
        .enumerate()
        .for_each(|(n, path)| rig.give_clicks(path, n as u32 + 1));
    rig.pass().await;
    rig.host.clock.advance(TimeDelta::hours(2));
    rig.list("sitemap.xml", &new);

    let mut items = Vec::new();
    for (old, new) in old.iter().zip(&new) {
        redirect(&rig, old, 301, new);
        items.push(json!({"url": url(old), "target": format!("/{new}")}));
    }
    rig.ok(
        "PUT",
        "watchlists/move",
        json!({"expect": "redirect", "items": items}),
    )
    .await;
    rig
}

#[tokio::test]
async fn a_migration_tells_only_of_its_wrong_redirects_and_then_of_its_end() {
    let rig = migration(12).await;
    for missing in ["old/p0", "old/p5"] {
        rig.world().answer(&url(missing), Reply::html(404));
    }
    redirect(&rig, "old/p1", 301, "");
    rig.pass_after(5).await;
    let told = rig.hooked_findings();
    assert_eq!(
        outlines(&told),
        ["watchlist - not_found 2", "watchlist - redirect 1"]
    );
    let findings = rig.all("findings").await;
    let waiting = findings
        .iter()
        .find(|it| it["kind"] == "not_indexed")
        .unwrap();
    assert_eq!(
        (&waiting["urls"], &waiting["severity"]),
        (&json!(12), &json!("notice"))
    );
    assert_eq!(
        (&told[0]["clicks"], &told[0]["costliest"][0]["url"]),
        (&json!(7 * 28), &json!(url("old/p5")))
    );
    assert_eq!(
        outcomes(&rig, "move").await,
        json!({"awaiting_crawl": 11, "wrong_target": 1})
    );
    let stats = rig.get("stats").await;
    assert_eq!([&stats["total"], &stats["expected_out"]], [12, 12]);
    assert_eq!(starting_with("old/", &rig.column("urls", "url").await), 0);

    rig.host.clock.advance(TimeDelta::hours(1));
    (2..5).for_each(|n| google_follows(&rig, &format!("old/p{n}"), &format!("new/p{n}")));
    google_follows(&rig, "old/p1", "");
    rig.crawl(&["old/p0"], Coverage::NotFound);
    rig.daily_passes(1).await;
    rig.pass_after(31).await;
    assert_eq!(
        outcomes(&rig, "move").await,
        json!({"met": 3, "awaiting_crawl": 7, "not_met": 1, "wrong_target": 1})
    );
    assert_eq!((rig.hooked(), rig.all("events").await), (vec![], vec![]));
    assert!(rig.get("watchlists/move").await["likely_end"].is_string());
    rig.assert_totals("s").await;
    rig.assert_backup_restores().await;

    [0, 1, 5]
        .iter()
        .for_each(|n| redirect(&rig, &format!("old/p{n}"), 301, &format!("new/p{n}")));
    rig.pass_after(61).await;
    assert_eq!(
        outcomes(&rig, "move").await,
        json!({"met": 3, "awaiting_crawl": 9})
    );
    assert_eq!(rig.column("findings", "kind").await, ["not_indexed"]);
    rig.hooked();

    rig.crawl(&numbered("new/p", 12), Coverage::Indexed);

    (0..12).for_each(|n| google_follows(&rig, &format!("old/p{n}"), &format!("new/p{n}")));
    rig.daily_passes(9).await;
    assert_eq!(events_of(&rig.hooked()), ["watchlist_complete"]);
    let list = rig.get("watchlists/move").await;
    assert_eq!(
        (&list["complete"], &list["clicks"]["before"]),
        (&json!(true), &json!(78 * 28))
    );
    assert_eq!(rig.health().await, "ok");
}

#[tokio::test]
async fn the_timer_names_each_fault_of_a_redirect_and_takes_a_firewall_for_none() {
    let rig = migration(8).await;
    redirect(&rig, "old/p0", 302, "new/p0");
    redirect(&rig, "old/p1", 301, "between");
    redirect(&rig, "between", 301, "new/p1");
    serve(&rig, &["old/p2".to_owned()]);
    rig.world().answer(&url("new/p3"), Reply::html(404));
    redirect(&rig, "old/p4", 301, "round");
    redirect(&rig, "round", 301, "old/p4");
    rig.world()
        .fail(Service::Site, "/old/p5", 1, Reply::html(500));
    rig.world().answer(&url("old/p6"), Reply::html(403));
    rig.tick_for(2).await;
    assert_eq!(
        rig.column("urls?watchlist=move&sort=url", "miss").await,
        [
            "temporary",
            "chain",
            "no_redirect",
            "broken_target",
            "broken_target",
            "",
            "",
            ""
        ]
    );
    rig.assert_totals("s").await;
}

#[tokio::test]
async fn a_clean_up_keeps_not_yet_crawled_apart_from_crawled_and_still_there() {
    let paths = [numbered("tags/p", 4), numbered("shop/p", 6)].concat();
    let rig = watched(&paths, json!({})).await;
    rig.pass().await;
    rig.host.clock.advance(TimeDelta::hours(1));
    let list = rig
        .ok(
            "PUT",
            "watchlists/tags",
            json!({"expect": "gone", "filter": "folder=/tags/"}),
        )
        .await;
    assert_eq!(
        (&list["total"], &rig.get("stats").await["total"]),
        (&json!(4), &json!(6))
    );
    rig.host.clock.advance(TimeDelta::hours(1));
    rig.crawl(&["tags/p0"], Coverage::Noindex);
    rig.crawl(&["tags/p1"], Coverage::NotFound);
    rig.crawl(&["tags/p2"], Coverage::Indexed);
    rig.tick_for(2).await;
    assert_eq!(
        rig.column("urls?watchlist=tags&sort=url", "outcome").await,
        ["met", "met", "not_met", "awaiting_crawl"]
    );
    let bodies = rig.hooked();
    assert_eq!(events_of(&bodies), NONE);
    assert_eq!(bodies[0]["data"]["urls"], json!([url("tags/p2")]));
    rig.assert_totals("s").await;
}

#[tokio::test]
async fn a_list_gets_half_of_a_short_budget_and_its_costliest_pages_go_first() {
    let limits = json!({"inspection": {"daily_limit": 50, "manual_reserve": 10}});
    let rig = watched(&numbered("shop/p", 200), limits).await;
    let old = numbered("old/p", 200);
    rig.crawl(&old, Coverage::Indexed);
    rig.give_clicks("old/p150", 9);
    rig.pass().await;
    rig.ok(
        "PUT",
        "watchlists/old",
        json!({"expect": "gone", "items": items(&old)}),
    )
    .await;
    rig.asked(Service::Inspect);
    rig.daily_passes(1).await;
    let asked = rig.asked(Service::Inspect);
    assert_eq!((starting_with("old/", &asked), asked.len()), (20, 40));
    assert!(asked.contains(&"old/p150".to_owned()));
}

#[tokio::test]
async fn saying_that_it_is_fixed_checks_the_pages_at_once_and_follows_them_back_in() {
    let paths = numbered("shop/p", 8);
    let rig = watched(&paths, json!({})).await;
    for path in &paths[..4] {
        let page = site::page(&url(path), "A page", "Article");
        rig.world().serve(&url(path), site::with_noindex(&page));
    }
    rig.pass().await;
    drop_and_confirm(&rig, &paths[..4], Coverage::Noindex).await;
    let id = rig.column("findings", "id").await.remove(0);
    let fix = async || {
        rig.ok("POST", &format!("findings/{id}/fix"), Value::Null)
            .await
    };
    let summary = |list: &Value| list["summary"].as_str().unwrap().to_owned();
    assert!(summary(&fix().await).starts_with("The fix has not taken"));
    serve(&rig, &paths[..3]);
    let list = fix().await;
    assert_eq!(list["live"], json!({"sound": 3, "faulty": 1, "unknown": 0}));
    serve(&rig, &paths);
    let list = fix().await;
    assert!(summary(&list).starts_with("The fix is live"), "{list}");
    assert_eq!(rig.all("watchlists").await.len(), 1);
    rig.assert_totals("s").await;

    rig.hooked();
    rig.host.clock.advance(TimeDelta::hours(3));
    rig.crawl(&paths, Coverage::Indexed);
    rig.daily_passes(1).await;
    assert_eq!(
        sorted(events_of(&rig.hooked())),
        ["recovered", "watchlist_complete"]
    );
}

#[tokio::test]
async fn a_page_with_clicks_that_leaves_the_sitemaps_is_a_finding_if_it_is_not_found() {
    let paths = numbered("shop/p", 10);
    let rig = watched(&paths, json!({})).await;
    serve(&rig, &paths);
    paths[..2].iter().for_each(|path| rig.give_clicks(path, 50));
    rig.pass().await;
    rig.list("sitemap.xml", &paths[3..]);
    redirect(&rig, "shop/p0", 301, "shop/p9");
    for gone in ["shop/p1", "shop/p2"] {
        rig.world().answer(&url(gone), Reply::html(404));
    }
    rig.daily_passes(2).await;
    let told = rig.hooked_findings();
    assert_eq!(outlines(&told), ["watchlist - not_found 1"]);
    assert_eq!(
        told[0]["costliest"],
        json!([{"url": url("shop/p1"), "clicks": 1400}])
    );
    assert_eq!(outlines(&rig.all("findings").await), outlines(&told));
    rig.assert_totals("s").await;

    rig.crawl(&paths[..3], Coverage::NotFound);
    rig.daily_passes(33).await;
    assert_eq!(rig.all("findings").await, [] as [Value; 0]);
    assert_eq!(
        rig.hooked(),
        [] as [Value; 0],
        "time running out is no mend"
    );
    rig.asked(Service::Inspect);
    rig.daily_passes(4).await;
    assert!(!rig.asked(Service::Inspect).contains(&"shop/p1".to_owned()));
}

#[tokio::test]
async fn redirects_that_a_later_deploy_loses_are_told_within_two_hours_with_their_number() {
    let rig = migration(40).await;
    rig.pass_after(5).await;
    rig.tick_for(3).await;
    assert_eq!(rig.hooked(), [] as [Value; 0]);
    for path in numbered("old/p", 40) {
        rig.world().answer(&url(&path), Reply::html(404));
    }
    rig.tick_for(2).await;
    assert_eq!(
        outlines(&rig.hooked_findings()),
        ["watchlist - not_found 40"]
    );
    assert_eq!(rig.health().await, "critical");
}

#[tokio::test]
async fn a_list_that_is_made_before_its_move_is_quiet_until_its_date_and_without_one_only_a_warning()
 {
    let old = numbered("old/p", 4);
    let rig = watched(&old, json!({})).await;
    serve(&rig, &old);
    old.iter().for_each(|path| rig.give_clicks(path, 500));
    rig.pass().await;
    let mut list = json!({"expect": "redirect", "since": "2026-06-09", "any_target": true, "items": items(&old)});
    rig.ok("PUT", "watchlists/move", list.clone()).await;
    rig.daily_passes(2).await;
    assert_eq!(rig.hooked(), [] as [Value; 0]);
    list["since"] = Value::Null;
    rig.ok("PUT", "watchlists/move", list).await;
    rig.pass_after(61).await;
    let told = rig.hooked_findings();
    assert_eq!(
        (&told[0]["urls"], &told[0]["severity"]),
        (&json!(4), &json!("warning"))
    );
}

#[tokio::test]
async fn a_page_that_leaves_the_sitemaps_leaves_the_list_of_its_fix() {
    let paths = numbered("shop/p", 8);
    let rig = watched(&paths, json!({})).await;
    rig.crawl(&paths[..4], Coverage::Noindex);
    rig.pass().await;
    let id = rig.column("findings", "id").await.remove(0);
    rig.ok("POST", &format!("findings/{id}/fix"), Value::Null)
        .await;
    rig.list("sitemap.xml", &paths[2..]);
    rig.daily_passes(2).await;
    assert_eq!(
        (
            &rig.get("stats").await["total"],
            &rig.all("watchlists").await[0]["total"]
        ),
        (&json!(6), &json!(2))
    );
}

#[tokio::test]
async fn the_last_fetch_that_is_allowed_counts() {
    let rig = watched(
        &numbered("p/p", 1),
        json!({"live_checks": {"list_pages_per_hour": 2}}),
    )
    .await;
    let old = numbered("old/p", 1);
    // One fetch finds the fault, and the other confirms it.
    serve(&rig, &old);
    rig.ok(
        "PUT",
        "watchlists/move",
        json!({"expect": "redirect", "items": [{"url": url(&old[0]), "target": "/p/p0"}]}),
    )
    .await;
    rig.pass().await;
    assert_eq!(
        rig.column("urls?watchlist=move", "miss").await,
        ["no_redirect"]
    );
}

#[tokio::test]
async fn a_page_that_left_the_index_as_expected_and_returns_is_not_first_indexed() {
    let paths = numbered("p/p", 2);
    let rig = watched(&paths, json!({})).await;
    rig.pass().await;
    rig.ok(
        "PUT",
        "watchlists/clean-up",
        json!({"expect": "gone", "items": items(&paths[..1])}),
    )
    .await;
    rig.crawl(&paths[..1], Coverage::NotFound);
    rig.daily_passes(2).await;
    assert_eq!(rig.page("p/p0").await["status"], "not_found");
    rig.ok("DELETE", "watchlists/clean-up", Value::Null).await;
    rig.crawl(&paths[..1], Coverage::Indexed);
    rig.daily_passes(3).await;
    assert_eq!(rig.page("p/p0").await["status"], "indexed");
    assert_eq!(rig.column("events?kind=first_indexed", "url").await, NONE);
}

#[tokio::test]
async fn a_meta_refresh_is_a_permanent_redirect_only_without_a_delay() {
    let rig = migration(2).await;
    for (page, seconds) in [(0, 0), (1, 5)] {
        let html = format!("<meta http-equiv=refresh content='{seconds}; url=/new/p{page}'>");
        rig.world().answer(
            &url(&format!("old/p{page}")),
            Reply::new(200, "text/html", html),
        );
    }
    rig.tick_for(2).await;
    assert_eq!(
        rig.column("urls?watchlist=move&sort=url", "miss").await,
        ["", "temporary"]
    );
}
