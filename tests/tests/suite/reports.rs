//! Reports to clients: their figures agree with the site's, and a stored one never changes.

use chrono::TimeDelta;
use indexwatch_sandbox::Coverage;
use indexwatch_tests::{Rig, url};
use serde_json::{Value, json};

use crate::findings::{drop_and_confirm, watched};
use crate::numbered;

pub async fn html(rig: &Rig, path: &str) -> String {
    let answer = rig.send("GET", path, Value::Null).await;
    assert_eq!(answer.status, 200, "{}", answer.text);
    answer.text
}

pub async fn store(rig: &Rig, from: &str, to: &str) -> Value {
    rig.ok("POST", "reports", json!({"from": from, "to": to}))
        .await
}

pub fn assert_says(page: &str, sentences: &[&str]) {
    for sentence in sentences {
        assert!(page.contains(sentence), "no \"{sentence}\" in {page}");
    }
}

pub async fn check(rig: &Rig, paths: &[String]) {
    rig.check(&paths.iter().map(String::as_str).collect::<Vec<_>>())
        .await;
}

/// Every page has clicks, and so is due each day.
pub async fn busy_site(paths: &[String]) -> Rig {
    let rig = watched(paths, json!({"live_checks": {"enabled": false}})).await;
    for path in paths {
        rig.give_clicks(path, 10);
    }
    rig.pass().await;
    rig
}

/// From 2 June. Six products drop on the 4th, and four are back on the 8th. Returns the products.
async fn shop() -> (Rig, Vec<String>) {
    let products = numbered("products/p", 20);
    let rig = watched(
        &[products.clone(), numbered("blog/b", 20)].concat(),
        json!({"name": "Acme <b>"}),
    )
    .await;
    for path in &products[..6] {
        rig.give_clicks(path, 10);
    }
    rig.pass().await;
    rig.daily_passes(2).await;
    rig.crawl(&products[..6], Coverage::Noindex);
    check(&rig, &products[..6]).await;
    rig.pass_after(31).await;
    rig.daily_passes(4).await;
    rig.crawl(&products[..4], Coverage::Indexed);
    check(&rig, &products[..4]).await;
    rig.pass_after(31).await;
    (rig, products)
}

#[tokio::test]
async fn a_report_says_what_broke_what_was_mended_and_what_is_left_and_never_changes() {
    let (rig, products) = shop().await;
    rig.ok(
        "POST",
        "notes",
        json!({"day": "2026-06-04", "text": "Relaunch <script>"}),
    )
    .await;
    let list = json!({"expect": "indexed", "items": [{"url": url(&products[0])}, {"url": url(&products[5])}]});
    rig.ok("PUT", "watchlists/launch", list).await;
    rig.pass().await;
    let dropped = rig.all("events?kind=dropped").await;
    let clicks_a_page = dropped[0]["clicks"].as_u64().unwrap();
    assert!(clicks_a_page > 200);

    let report = store(&rig, "2026-06-01", "2026-06-30").await;
    let figures = [
        "to",
        "total",
        "indexed_share",
        "earlier_share",
        "dropped",
        "recovered",
        "clicks_regained",
    ];
    assert_eq!(
        json!(figures.map(|name| &report[name])),
        json!(["2026-06-08", 40, 0.95, 1.0, 6, 4, 4 * clicks_a_page])
    );
    let path = format!("reports/{}/report.html", report["id"].as_str().unwrap());
    let page = html(&rig, &path).await;
    assert_says(
        &page,
        &[
            "95.0% of the site’s pages were in Google’s index: 38 of 40.",
            "down 5.0 points from 100.0% on 2 June 2026",
            "<td>/products/</td><td>20</td><td>20</td><td>90.0%</td><td>down 10.0 points</td>",
            "<b>2 pages in /products/ have dropped",
            "Relaunch &#60;script&#62;",
            "<b>launch</b>",
            "watched only since 2 June 2026",
        ],
    );
    for outside in [
        "<script", "<link", "<img", "src=", "href=", "url(", "Acme <b>",
    ] {
        assert!(!page.contains(outside), "{outside}");
    }

    rig.crawl(&products, Coverage::Indexed);
    rig.ok("PATCH", "", json!({"name": "Renamed"})).await;
    rig.daily_passes(2).await;
    assert_eq!(html(&rig, &path).await, page);
    assert_eq!(rig.all("reports").await, [report]);
    rig.assert_backup_restores().await;
}

#[tokio::test]
async fn a_past_period_has_its_own_days_figures_and_a_recovery_the_clicks_of_its_earlier_drop() {
    let (rig, _) = shop().await;
    let during = store(&rig, "2026-06-04", "2026-06-06").await;
    assert_eq!(
        [
            &during["indexed_share"],
            &during["earlier_share"],
            &during["recovered"]
        ],
        [&json!(0.85), &json!(1.0), &json!(0)]
    );
    let after = store(&rig, "2026-06-07", "2026-06-08").await;
    let clicks_a_page = rig.all("events?kind=dropped").await[0]["clicks"]
        .as_u64()
        .unwrap();
    assert_eq!(
        [&after["dropped"], &after["clicks_regained"]],
        [0, 4 * clicks_a_page]
    );
    assert_says(
        &after["summary"].to_string(),
        &["up 10.0 points from 85.0% on 6 June"],
    );
}

#[tokio::test]
async fn new_pages_that_wait_for_google_are_not_what_broke() {
    let paths = numbered("p/p", 20);
    let rig = busy_site(&paths).await;
    let new = numbered("news/n", 4);
    rig.list("sitemap.xml", &[paths, new.clone()].concat());
    rig.crawl(&new, Coverage::Crawled);
    rig.daily_passes(2).await;
    assert_eq!(rig.column("findings", "kind").await, ["not_indexed"]);
    let page = html(&rig, "report.html?from=2026-06-03").await;
    assert_says(
        &page,
        &[
            "yet to take in 4 new pages",
            "two weeks over new pages such as these",
        ],
    );
    for alarm in ["may have dropped earlier", "most pressing matter"] {
        assert!(!page.contains(alarm), "{page}");
    }
}

#[tokio::test]
async fn a_period_that_ends_in_a_later_month_is_this_month_so_far() {
    let rig = watched(&numbered("p", 1), json!({})).await;
    let report = rig.ok("POST", "reports", json!({"to": "2026-07-01"})).await;
    assert_eq!(
        [&report["from"], &report["to"]],
        ["2026-06-01", "2026-06-02"]
    );
}

#[tokio::test]
async fn a_day_on_which_the_settings_changed_is_not_a_day_without_access() {
    let rig = watched(&numbered("p/p", 10), json!({})).await;
    rig.pass().await;
    rig.ok(
        "PATCH",
        "",
        json!({"properties": ["sc-domain:example.test"]}),
    )
    .await;
    let report = store(&rig, "2026-06-02", "2026-06-02").await;
    assert_eq!(report["indexed_share"], 1.0);
}

#[tokio::test]
async fn a_drop_does_not_hide_the_pages_beside_it_that_were_never_indexed() {
    let paths = numbered("p/p", 20);
    let rig = watched(&paths, json!({})).await;
    rig.crawl(&paths[..3], Coverage::Crawled);
    rig.pass().await;
    drop_and_confirm(&rig, &paths[3..8], Coverage::Crawled).await;
    let findings = rig.all("findings").await;
    assert_eq!(findings.len(), 2);
    let page = html(&rig, "report.html?from=2026-06-01").await;
    for finding in findings {
        let (size, _) = finding["headline"]
            .as_str()
            .unwrap()
            .split_once(" in ")
            .unwrap();
        assert_says(&page, &[&format!("<b>{size} in ")]);
    }
}

#[tokio::test]
async fn a_site_that_is_sampled_gets_its_interval() {
    let paths = numbered("p/p", 900);
    let rig = watched(&paths, json!({"inspection": {"daily_limit": 60, "manual_reserve": 0}, "live_checks": {"enabled": false}})).await;
    rig.crawl(&paths[..300], Coverage::Crawled);
    rig.pass().await;
    rig.daily_passes(2).await;
    let report = store(&rig, "2026-06-02", "2026-06-04").await;
    let estimate = rig.get("stats").await["estimate"].take();
    assert!(estimate.is_object());
    assert_eq!(report["estimate"], estimate);
    assert_says(
        &html(&rig, "report.html?from=2026-06-02").await,
        &[
            "already out of Google at their first check",
            "not every page or day was checked",
        ],
    );
    let percent = |name: &str| 100.0 * estimate[name].as_f64().unwrap();
    let interval = format!(
        "95% interval: {:.1}% to {:.1}%",
        percent("low"),
        percent("high")
    );
    assert_says(
        &report["summary"].to_string(),
        &[&interval, "within the margin of error"],
    );
}

#[tokio::test]
async fn a_wrong_period_or_mailing_is_refused_with_its_cause() {
    let rig = watched(&numbered("p", 1), json!({})).await;
    for (period, cause) in [
        (json!({"from": "01/06/2026"}), "2026-03-01"),
        (json!({"from": "2026-06-02", "to": "2026-06-01"}), "swap"),
        (json!({"from": "2026-07-01"}), "has not come yet"),
        (json!({"from": "2024-01-01"}), "366 days"),
        (json!({"to": "-262143-01-01"}), "from 2000"),
    ] {
        let answer = rig.send("POST", "reports", period).await;
        assert!(
            answer.status == 400 && answer.text.contains(cause),
            "{}",
            answer.text
        );
    }
    for (reports, cause) in [
        (
            json!({"every": "day", "credential": "hook", "to": ["a@b.test"]}),
            "week",
        ),
        (
            json!({"every": "week", "credential": "hook", "to": ["a@b.test\r\nBcc: c@d.test"]}),
            "`reports.to`",
        ),
        (
            json!({"every": "week", "credential": "hook", "to": ["a@b.test"]}),
            "smtp",
        ),
    ] {
        let answer = rig.send("PATCH", "", json!({"reports": reports})).await;
        assert!(
            answer.status == 400 && answer.text.contains(cause),
            "{}",
            answer.text
        );
    }
}

#[tokio::test]
async fn the_timer_makes_each_weeks_report_once_even_across_a_restore() {
    let rig = watched(&numbered("p", 2), json!({})).await;
    rig.pass().await;
    rig.host.clock.advance(TimeDelta::days(8));
    // Nothing listens there, so each report stays in the outbox.
    let server = json!({"kind": "smtp", "url": "smtp://127.0.0.1:1", "from": "iw@agency.test"});
    rig.ok("PUT", "/v1/credentials/mail", server).await;
    let mailing = json!({"every": "week", "credential": "mail", "to": ["client@example.test"]});
    rig.ok("PATCH", "", json!({"reports": mailing})).await;
    rig.tick_for(1).await;
    assert_eq!(
        rig.all("reports").await.len(),
        0,
        "last week was over before anyone asked"
    );

    rig.host.clock.advance(TimeDelta::days(5));
    rig.tick_for(2).await;
    let [report] = &rig.all("reports").await[..] else {
        panic!("not one report");
    };
    assert_eq!(
        [&report["from"], &report["to"]],
        ["2026-06-08", "2026-06-14"]
    );
    assert_says(
        &rig.problem("alert_failed").await.to_string(),
        &["A client report could not be delivered"],
    );

    rig.ok(
        "DELETE",
        &format!("reports/{}", report["id"].as_str().unwrap()),
        Value::Null,
    )
    .await;
    let records = rig.all("/v1/backup").await;
    rig.ok("DELETE", "", Value::Null).await;
    rig.ok("POST", "/v1/restore", json!({"records": records}))
        .await;
    rig.tick_for(2).await;
    assert_eq!(rig.all("reports").await.len(), 0);
}

#[tokio::test]
async fn a_manual_check_after_the_days_last_pass_counts_in_its_segment_too() {
    let paths = numbered("guides/g", 20);
    let rig = busy_site(&paths).await;
    rig.crawl(&paths[..5], Coverage::Noindex);
    check(&rig, &paths[..5]).await;
    rig.host.clock.advance(TimeDelta::days(1));
    let page = html(&rig, "report.html?from=2026-06-02&to=2026-06-02").await;
    assert_says(
        &page,
        &["15 of 20.", "<td>20</td><td>20</td><td>75.0%</td>"],
    );
    assert!(!page.contains("The parts were counted"));
}

#[tokio::test]
async fn parts_that_were_counted_before_the_whole_say_so() {
    let rig = busy_site(&numbered("p/p", 20)).await;
    let uid = rig.host.context().site("s").await.unwrap().unwrap().uid;
    // As a drop would, between the day's last review and midnight.
    rig.rewrite_item(&format!("{uid}#snapshots"), "2026-06-02", |text| {
        text.replace(r#""indexed":20"#, r#""indexed":19,"not_indexed":1"#)
    });
    rig.host.clock.advance(TimeDelta::days(1));
    assert_says(
        &html(&rig, "report.html?from=2026-06-02&to=2026-06-02").await,
        &["19 of 20.", "when 20 of 20 pages were known to be indexed"],
    );
}

#[tokio::test]
async fn pages_that_dropped_and_left_the_sitemap_are_not_said_to_be_shown_by_google() {
    let paths = numbered("p/p", 20);
    let rig = busy_site(&paths).await;
    drop_and_confirm(&rig, &paths[..4], Coverage::Crawled).await;
    rig.list("sitemap.xml", &paths[4..]);
    rig.daily_passes(2).await;
    assert_eq!(rig.get("unlisted").await["total"], 0);
    let summary = store(&rig, "2026-06-03", "2026-06-05").await["summary"].to_string();
    assert_says(
        &summary,
        &[
            "unchanged",
            "went from 20 pages on 2 June 2026 to 16",
            "4 pages dropped",
        ],
    );
    assert!(!summary.contains("shown by Google"), "{summary}");
    assert_says(
        &html(&rig, "report.html?from=2026-06-03").await,
        &[">was 20<"],
    );

    // These leave before their drop is seen.
    rig.crawl(&paths[4..6], Coverage::Crawled);
    rig.list("sitemap.xml", &paths[6..]);
    rig.daily_passes(8).await;
    assert_eq!(
        rig.get("urls?monitoring=removed&cause=crawled_not_indexed")
            .await["total"],
        6
    );
    assert_eq!(rig.get("unlisted").await["total"], 0);
}
