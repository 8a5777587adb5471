//! What the dashboard's pages say, and what its forms do. The browser test covers how they behave.

use chrono::TimeDelta;
use indexwatch_api::sites::PlannedOutcome;
use indexwatch_sandbox::{Coverage, Service};
use indexwatch_service::{Actor, sites};
use indexwatch_tests::{Rig, encoded};
use serde_json::json;

use crate::lists::{drop_the_german_guides, shop};
use crate::{NONE, numbered};

async fn open(rig: &Rig, path: &str) -> String {
    let answer = rig
        .request(
            "GET",
            path,
            &[("cookie", &rig.cookie().await)],
            String::new(),
        )
        .await;
    assert_eq!(answer.status, 200, "{path}: {}", answer.text);
    answer.text.replace("&#38;", "&").replace("&amp;", "&")
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    let (_, rest) = text
        .split_once(start)
        .unwrap_or_else(|| panic!("no {start} in {text}"));
    rest.split_once(end).unwrap().0
}

async fn post(rig: &Rig, fields: &str) -> String {
    let cookie = rig.cookie().await;
    let headers = [("cookie", cookie.as_str()), ("hx-request", "true")];
    let page = rig
        .request("GET", "/sites/s", &headers, String::new())
        .await
        .text;
    let body = format!(
        "csrf={}&{fields}",
        encoded(between(&page, "name=\"csrf\" value=\"", "\""))
    );
    rig.request("POST", "/sites/s/urls", &headers, body)
        .await
        .text
}

#[tokio::test]
async fn the_overview_leads_with_the_worst_cell_and_each_cell_opens_exactly_its_list() {
    let rig = shop().await;
    let rare = [
        Coverage::Soft404,
        Coverage::Alternate,
        Coverage::Forbidden,
        Coverage::IndexedButBlocked,
    ];
    for (path, coverage) in numbered("en/guides/g", 4).iter().zip(rare) {
        rig.crawl(&[path], coverage);
    }
    drop_the_german_guides(&rig).await;
    let page = open(&rig, "/sites/s").await;
    assert!(
        between(&page, "Start here", "</small>").contains("/*/guides/: Excluded by noindex"),
        "{page}"
    );
    let mut in_cells = 0;
    for cell in between(&page, "cards matrix", "</table>")
        .split("<td class=\"number")
        .skip(1)
    {
        if !cell.starts_with(" muted none") {
            let link = between(cell, "href=\"", "\"");
            let urls: u64 = between(cell, &format!("{link}\">"), "<").parse().unwrap();
            assert_eq!(
                rig.get(&format!("/v1{link}")).await["total"],
                urls,
                "{link}"
            );
            open(&rig, link).await;
            in_cells += urls;
        }
    }
    // Once in a segment's row, and once in the whole site's.
    assert_eq!(in_cells, 2 * 150);
    for path in [
        "segments",
        "sitemaps",
        "unlisted",
        "activity",
        "activity?show=runs&kind=request",
        "activity?show=submissions",
    ] {
        open(&rig, &format!("/sites/s/{path}")).await;
    }
}

#[tokio::test]
async fn unchecked_pages_do_not_count_as_not_indexed() {
    let rig = Rig::new().await;
    rig.indexed_pages("shop/", 100);
    rig.add(json!({"inspection": {"daily_limit": 8, "manual_reserve": 0}}))
        .await;
    rig.pass().await;
    for path in ["/", "/sites/s"] {
        let page = open(&rig, path).await.to_lowercase();
        assert!(
            page.contains(">100.0%<")
                && page.contains("of the 8 checked so far")
                && page.contains("92 unchecked"),
            "{page}"
        );
    }
}

#[tokio::test]
async fn an_action_on_a_whole_list_states_its_cost_first_and_then_what_it_did() {
    let rig = shop().await;
    rig.asked(Service::Inspect);
    let guides = format!("scope=list&filter={}", encoded("segment=/*/guides/"));
    let question = post(&rig, &format!("{guides}&action=check")).await;
    assert!(
        question.contains("spends 60 inspections of the 1,850 left today"),
        "{question}"
    );
    let question = post(&rig, "scope=list&action=check").await;
    assert!(
        question.contains("spends 150 inspections from the daily budget")
            && question.contains("\"recheck\""),
        "{question}"
    );
    assert!(
        post(&rig, &format!("{guides}&action=retire"))
            .await
            .contains("Retire 60 URLs")
    );
    rig.host.drain().await.unwrap();
    assert_eq!(rig.asked(Service::Inspect), NONE);
    assert_eq!(rig.get("stats").await["retired"], 0);

    assert!(
        post(&rig, &format!("{guides}&action=retire&confirmed=yes"))
            .await
            .contains("Retired 60 URLs.")
    );
    assert!(
        post(&rig, "scope=list&action=recheck&confirmed=yes")
            .await
            .contains("Queued 90 URLs")
    );
    rig.pass().await;
    assert_eq!(rig.asked(Service::Inspect).len(), 90);

    let id = rig.page("en/guides/g0").await["id"].take();
    let said = post(&rig, &format!("id={}&action=top", id.as_str().unwrap())).await;
    assert!(said.contains("use Revive first"), "{said}");
    let retired = format!("scope=list&filter={}", encoded("monitoring=retired"));
    assert!(
        post(&rig, &format!("{retired}&action=revive&confirmed=yes"))
            .await
            .contains("Revived 60 URLs.")
    );
    rig.assert_totals("s").await;
}

#[tokio::test]
async fn the_last_url_sent_to_the_top_is_first_and_an_empty_priority_is_refused() {
    let rig = shop().await;
    let paths = numbered("en/guides/g", 4);
    for path in &paths {
        let id = rig.page(path).await["id"].take();
        assert!(
            post(
                &rig,
                &format!("id={}&action=set&priority=", id.as_str().unwrap())
            )
            .await
            .contains("Type a priority")
        );
        post(&rig, &format!("id={}&action=top", id.as_str().unwrap())).await;
        rig.host.clock.advance(TimeDelta::seconds(2));
    }
    assert_eq!(
        rig.column("queue", "url").await,
        Vec::from_iter(paths.into_iter().rev())
    );
}

#[tokio::test]
async fn a_long_portfolio_has_its_troubled_sites_on_the_first_page() {
    let rig = shop().await;
    for n in 0..40 {
        rig.add(json!({"id": format!("a-{n:02}"), "url": format!("http://site-{n}.test/"), "paused": true})).await;
    }
    assert!(
        open(&rig, "/").await.contains("Nothing needs attention"),
        "paused sites need none"
    );
    drop_the_german_guides(&rig).await;
    let first = open(&rig, "/").await;
    assert_eq!(
        between(&first, "class=\"strong\" href=\"", "\""),
        "/sites/s"
    );
    assert!(first.contains("Needing attention: 1 of 41"), "{first}");
    let second = open(&rig, between(&first, "rel=\"next\" href=\"", "\"")).await;
    assert!(
        second.contains("31 to 41 of 41") && second.contains("Needing attention: 1 of 41"),
        "{second}"
    );
    assert_eq!(
        open(&rig, "/?q=SITE-3")
            .await
            .matches("class=\"strong\"")
            .count(),
        11
    );
}

#[tokio::test]
async fn a_listed_site_whose_id_is_taken_is_not_called_known() {
    let rig = Rig::new().await;
    rig.add(json!({"id": "my-shop-test", "url": "https://my-shop.test/"}))
        .await;
    let admin = Actor::admin(rig.host.context());
    let planned = sites::preview(&admin, b"https://my.shop.test/", None)
        .await
        .unwrap();
    assert!(
        matches!(&planned[0].outcome, PlannedOutcome::Refused(cause) if cause.contains("has the id my-shop-test"))
    );
}
