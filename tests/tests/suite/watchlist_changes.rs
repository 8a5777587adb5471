//! Making, extending, replacing and removing watchlists.

use indexwatch_sandbox::{Coverage, Service};
use indexwatch_tests::url;
use serde_json::{Value, json};

use crate::findings::watched;
use crate::watchlists::{items, outcomes};
use crate::{numbered, starting_with};

#[tokio::test]
async fn a_refused_request_names_its_cause_and_changes_nothing() {
    let paths = numbered("p", 3);
    let rig = watched(&paths, json!({"max_urls": 5})).await;
    rig.pass().await;
    let before = rig
        .ok(
            "PUT",
            "watchlists/a",
            json!({"expect": "gone", "items": items(&paths[..1])}),
        )
        .await;
    let good = json!({"url": url("p1")});
    for (body, words) in [
        (
            json!({"expect": "gone", "items": [good, {"url": "soon"}]}),
            "`items[1]`",
        ),
        (
            json!({"expect": "gone", "items": [{"url": "https://other.test/"}]}),
            "`hosts`",
        ),
        (json!({"expect": "redirect", "items": [good]}), "no target"),
        (json!({"expect": "moved", "items": [good]}), "redirect"),
        (json!({"expect": "gone"}), "`items` or `filter`"),
        (json!({"expect": "gone", "items": []}), "`items` is empty"),
        (
            json!({"expect": "gone", "filter": "cause=nonsense"}),
            "noindex",
        ),
        (
            json!({"expect": "gone", "filter": "q=nothing"}),
            "no URL matches",
        ),
        (
            json!({"expect": "gone", "since": "3/4/26", "items": [good]}),
            "`since`",
        ),
        (
            json!({"expect": "gone", "items": items(&numbered("more/p", 3))}),
            "max_urls",
        ),
    ] {
        let answer = rig.send("PUT", "watchlists/a", body).await;
        assert!(
            (400..500).contains(&answer.status) && answer.text.contains(words),
            "{words}: {}",
            answer.text
        );
    }
    assert_eq!(rig.get("watchlists/a").await, before);
    for (path, status) in [
        ("watchlists/b", 404),
        ("urls?watchlist=b", 400),
        ("urls?outcome=met", 400),
        ("urls?watchlist=a&outcome=done", 400),
        ("time-to-index?by=day", 400),
    ] {
        assert_eq!(
            rig.send("GET", path, Value::Null).await.status,
            status,
            "{path}"
        );
    }
}

#[tokio::test]
async fn a_list_that_comes_in_parts_is_not_complete_before_the_last() {
    let rig = watched(&numbered("p", 2), json!({})).await;
    let gone = numbered("gone/p", 4);
    let first = json!({"expect": "gone", "items": items(&gone[..2]), "to_follow": 2});
    rig.ok("PUT", "watchlists/a", first).await;
    rig.pass().await;
    let list = rig.get("watchlists/a").await;
    assert_eq!(
        (&list["complete"], &list["pending"]),
        (&json!(false), &json!(2))
    );
    for _ in 0..2 {
        let list = rig
            .ok(
                "POST",
                "watchlists/a/items",
                json!({"items": items(&gone[2..])}),
            )
            .await;
        assert_eq!(list["total"], 4, "a repeat adds nothing");
    }
    rig.pass_after(61).await;
    assert_eq!(rig.hooked_events(), ["watchlist_complete"]);
}

#[tokio::test]
async fn replacing_or_removing_a_list_gives_the_site_its_pages_back_and_drops_the_others() {
    let paths = numbered("p", 4);
    let rig = watched(&paths, json!({})).await;
    rig.pass().await;
    let listed = [&paths[..2], &numbered("outside/p", 2)].concat();
    rig.ok(
        "PUT",
        "watchlists/a",
        json!({"expect": "gone", "items": items(&listed)}),
    )
    .await;
    rig.ok(
        "PUT",
        "watchlists/a",
        json!({"expect": "gone", "items": items(&listed[1..3])}),
    )
    .await;
    assert_eq!(
        rig.column("urls?watchlist=a&sort=url", "url").await,
        ["outside/p0", "p1"]
    );
    assert_eq!(rig.get("stats").await["total"], 3);
    rig.assert_totals("s").await;

    assert_eq!(
        rig.send("DELETE", "watchlists/a", Value::Null).await.status,
        204
    );
    assert_eq!(rig.column("urls?sort=url", "url").await, paths);
    rig.asked(Service::Inspect);
    rig.daily_passes(8).await;
    assert_eq!(starting_with("outside/", &rig.asked(Service::Inspect)), 0);
    assert_eq!(rig.hooked(), [] as [Value; 0]);
    rig.assert_totals("s").await;
}

#[tokio::test]
async fn pages_that_no_sitemap_lists_are_followed_into_the_index() {
    let rig = watched(&numbered("p", 2), json!({})).await;
    let wanted = numbered("landing/p", 3);
    rig.pass().await;
    rig.crawl(&wanted[..1], Coverage::Crawled);
    rig.host.clock.advance(chrono::TimeDelta::days(2));
    rig.crawl(&wanted[1..2], Coverage::Noindex);
    let list = json!({"expect": "indexed", "since": "2026-06-03", "items": items(&wanted)});
    rig.ok("PUT", "watchlists/a", list).await;
    assert_eq!(outcomes(&rig, "a").await, json!({"unchecked": 3}));
    rig.pass().await;
    assert_eq!(
        outcomes(&rig, "a").await,
        json!({"awaiting_crawl": 2, "not_met": 1})
    );
    rig.crawl(&wanted, Coverage::Indexed);
    rig.daily_passes(1).await;
    assert_eq!(outcomes(&rig, "a").await, json!({"met": 3}));
    rig.assert_totals("s").await;
}
