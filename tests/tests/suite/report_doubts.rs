//! A report says what it cannot vouch for, and is never calmer than the site.

use std::collections::BTreeSet;

use chrono::TimeDelta;
use indexwatch_sandbox::{Coverage, Reply, Service};
use serde_json::{Value, json};

use crate::findings::{drop_and_confirm, watched};
use crate::numbered;
use crate::reports::{assert_says, busy_site, html, store};

#[tokio::test]
async fn a_report_says_what_was_not_checked_and_claims_nothing_for_it() {
    let paths = numbered("p/p", 30);
    let rig = watched(
        &paths,
        json!({"inspection": {"daily_limit": 6, "manual_reserve": 1}}),
    )
    .await;
    rig.pass().await;
    let last_month = html(&rig, "report.html").await;
    assert_says(
        &last_month,
        &["May 2026", "No routine check was answered in this period"],
    );
    assert!(!last_month.contains("No drop was confirmed"));

    rig.pass_after(3 * 24 * 60).await;
    rig.ok("PATCH", "", json!({"paused": true})).await;
    let page = html(&rig, "report.html?from=2026-06-02").await;
    assert_says(
        &page,
        &[
            "Too few of the site’s 30 pages have been checked",
            "had not been asked about 20 of the 30 pages",
            "no figures for 2 days",
            "the checks were paused",
        ],
    );
}

#[tokio::test]
async fn days_without_access_are_not_reported_as_calm() {
    let rig = watched(&numbered("p/p", 10), json!({})).await;
    rig.pass().await;
    rig.daily_passes(1).await;
    rig.world().properties.clear();
    rig.daily_passes(5).await;
    let across = store(&rig, "2026-06-02", "2026-06-08").await["summary"].to_string();
    assert_says(
        &across,
        &[
            "On 3 June 2026, 100.0%",
            "could not be asked on 5 of the period’s 7 days",
            "On 8 June 2026 there was no access to Search Console",
        ],
    );
    let within = store(&rig, "2026-06-05", "2026-06-06").await;
    assert_eq!(within["indexed_share"], Value::Null);
    assert_says(
        &within["summary"].to_string(),
        &["could not be asked on 2 of the period’s 2 days"],
    );
    assert_says(
        &html(&rig, "report.html?from=2026-06-01").await,
        &[
            "no access to Google on 5 days (4 June to 8 June 2026)",
            "Get the checks going again",
        ],
    );
}

#[tokio::test]
async fn the_first_day_of_an_outage_or_of_a_spent_quota_is_not_reported_as_calm() {
    for status in [503, 429] {
        let rig = busy_site(&numbered("p/p", 20)).await;
        rig.world()
            .fail(Service::Inspect, "", usize::MAX, Reply::html(status));
        rig.daily_passes(1).await;
        let path = "report.html?from=2026-06-03&to=2026-06-03";
        let unseen = "could not be asked on 1 of the period’s 1 day";
        let at_once = html(&rig, path).await;
        assert_says(&at_once, &[unseen, "Google was not answering"]);
        assert!(!at_once.contains("Get the checks going"), "it may yet pass");
        rig.host.clock.advance(TimeDelta::days(1));
        let later = html(&rig, path).await;
        assert_says(&later, &[unseen]);
        assert!(!later.contains("No drop was confirmed"), "{status}");
    }
}

#[tokio::test]
async fn a_day_keeps_its_figures_if_google_fails_only_after_some_verdicts() {
    let rig = busy_site(&numbered("p/p", 20)).await;
    rig.world().inspections_a_day = 5;
    rig.daily_passes(1).await;
    assert_eq!(rig.problems().await, ["quota_refused"]);
    let report = store(&rig, "2026-06-03", "2026-06-03").await;
    assert_eq!(report["indexed_share"], 1.0);
}

#[tokio::test]
async fn drops_that_await_confirmation_are_named_beside_the_fall_that_they_cause() {
    let paths = numbered("p/p", 20);
    let rig = busy_site(&paths).await;
    rig.crawl(&paths[..5], Coverage::Noindex);
    rig.daily_passes(2).await;
    let first_day = store(&rig, "2026-06-03", "2026-06-03").await;
    assert_says(
        &first_day["summary"].to_string(),
        &["down 25.0 points", "yet to confirm the drop of 5 pages"],
    );
    rig.host.clock.advance(TimeDelta::days(1));
    let both_days = store(&rig, "2026-06-03", "2026-06-04").await;
    assert_eq!(both_days["dropped"], 5);
    assert!(!both_days["summary"].to_string().contains("yet to confirm"));
    let second_day = store(&rig, "2026-06-04", "2026-06-04").await;
    assert_says(
        &second_day["summary"].to_string(),
        &["unchanged", "3 June 2026 had already lost 5 pages"],
    );
    rig.assert_backup_restores().await;
}

#[tokio::test]
async fn a_grave_drop_that_the_reports_own_pass_found_is_named_as_unconfirmed() {
    let paths = numbered("p/p", 20);
    let rig = busy_site(&paths).await;
    rig.crawl(&paths, Coverage::Noindex);
    rig.daily_passes(1).await;
    assert_eq!(rig.health().await, "critical");
    assert_says(
        &store(&rig, "2026-06-02", "2026-06-02").await["summary"].to_string(),
        &[
            "most pressing matter on 3 June 2026: 20 pages",
            "A second check has yet to confirm this.",
        ],
    );
}

#[tokio::test]
async fn one_page_that_may_be_a_blip_is_no_step_to_take() {
    let paths = numbered("p/p", 40);
    let rig = busy_site(&paths).await;
    rig.crawl(&paths[..1], Coverage::Crawled);
    rig.check(&[&paths[0]]).await;
    assert_eq!(rig.health().await, "warning");
    assert_says(
        &html(&rig, "report.html?from=2026-06-02").await,
        &["nothing was known to need mending"],
    );
}

#[tokio::test]
async fn pages_that_google_would_not_answer_for_are_named_even_once_it_does_again() {
    let failing = numbered("bad/p", 12);
    let rig = busy_site(&[failing, numbered("p/p", 8)].concat()).await;
    rig.world()
        .fail(Service::Inspect, "/bad/", usize::MAX, Reply::html(500));
    rig.daily_passes(3).await;
    rig.world().faults.clear();
    rig.daily_passes(8).await;
    assert_eq!(rig.health().await, "ok");
    assert_says(
        &store(&rig, "2026-06-02", "2026-06-05").await["summary"].to_string(),
        &[
            "no answer for 12 of the 20 pages",
            "not every page or day was checked",
        ],
    );
    rig.assert_backup_restores().await;
}

#[tokio::test]
async fn verdicts_from_before_the_period_are_not_passed_off_as_its_own() {
    let rig = busy_site(&numbered("p/p", 20)).await;
    rig.daily_passes(1).await;
    let limits = json!({"inspection": {"daily_limit": 1, "manual_reserve": 0}});
    rig.ok("PATCH", "", limits).await;
    rig.asked(Service::Inspect);
    rig.daily_passes(3).await;
    let reached = BTreeSet::from_iter(rig.asked(Service::Inspect)).len();
    assert_says(
        &html(&rig, "report.html?from=2026-06-04&to=2026-06-06").await,
        &[
            &format!("reached only {reached} of the 20 pages"),
            &format!("For {} of the 20 pages, the figures rest on", 20 - reached),
        ],
    );
    assert_says(
        &html(&rig, "report.html?from=2026-06-03&to=2026-06-06").await,
        &["No drop was confirmed in the period."],
    );
}

#[tokio::test]
async fn days_without_a_run_are_not_blamed_on_google() {
    let rig = busy_site(&numbered("p/p", 10)).await;
    rig.pass_after(3 * 24 * 60).await;
    assert_says(
        &store(&rig, "2026-06-02", "2026-06-05").await["summary"].to_string(),
        &["Google was not asked on 2 of the period’s 4 days"],
    );
    rig.world().properties.clear();
    rig.daily_passes(1).await;
    rig.pass_after(2 * 24 * 60).await;
    assert_says(
        &html(&rig, "report.html?from=2026-06-02").await,
        &[
            "Google was not asked on 5 of the period’s 7 days",
            "on 2 days (some of 6 June to 8 June 2026)",
        ],
    );
}

#[tokio::test]
async fn clicks_that_were_unknown_at_a_drop_are_not_passed_off_as_none() {
    let paths = numbered("p/p", 20);
    let rig = watched(&paths, json!({})).await;
    paths.iter().for_each(|path| rig.give_clicks(path, 10));
    rig.world()
        .fail(Service::Analytics, "", usize::MAX, Reply::html(500));
    rig.pass().await;
    rig.crawl(&paths[..2], Coverage::Crawled);
    rig.check(&[&paths[0], &paths[1]]).await;
    drop_and_confirm(&rig, &paths[..2], Coverage::Crawled).await;
    rig.world().faults.clear();
    rig.daily_passes(1).await;
    assert_says(
        &html(&rig, "report.html?from=2026-06-02").await,
        &["2 pages dropped", "no traffic figures up to 3 June 2026"],
    );
    rig.world()
        .fail(Service::Analytics, "", usize::MAX, Reply::html(500));
    rig.daily_passes(1).await;
    assert_says(
        &html(&rig, "report.html?from=2026-06-02").await,
        &["On 5 June 2026 Search Console gave no fresh traffic figures"],
    );
}

#[tokio::test]
async fn a_manual_check_does_not_make_a_day_without_a_run_a_watched_one() {
    let paths = numbered("p/p", 10);
    let rig = busy_site(&paths).await;
    for _ in 0..3 {
        rig.check(&[&paths[0]]).await;
        rig.host.clock.advance(TimeDelta::days(1));
    }
    rig.check(&[&paths[0]]).await;
    assert_says(
        &store(&rig, "2026-06-02", "2026-06-05").await["summary"].to_string(),
        &[
            "On 2 June 2026, 100.0%",
            "not asked on 3 of the period’s 4 days",
        ],
    );
}

#[tokio::test]
async fn one_failed_call_stays_out_of_the_opening() {
    let rig = busy_site(&numbered("p/p", 9)).await;
    rig.world()
        .fail(Service::Inspect, "/p/p0", usize::MAX, Reply::html(500));
    rig.daily_passes(1).await;
    assert_says(
        &html(&rig, "report.html?from=2026-06-02").await,
        &[
            "No drop was confirmed in the period.",
            "the last check of 1 page had brought no answer",
        ],
    );
}

#[tokio::test]
async fn a_site_is_not_healthy_while_the_few_pages_with_most_of_its_clicks_keep_failing() {
    let busiest = numbered("bad/p", 2);
    let paths = [busiest.clone(), numbered("p/p", 30)].concat();
    let rig = watched(&paths, json!({"live_checks": {"enabled": false}})).await;
    for path in &paths {
        rig.give_clicks(path, if busiest.contains(path) { 500 } else { 10 });
    }
    rig.pass().await;
    rig.world()
        .fail(Service::Inspect, "/bad/", usize::MAX, Reply::html(500));
    rig.daily_passes(1).await;
    assert_eq!(rig.health().await, "ok", "one day's failure may be chance");
    rig.daily_passes(1).await;
    assert_eq!(rig.health().await, "unknown");
    assert_says(
        &store(&rig, "2026-06-02", "2026-06-04").await["summary"].to_string(),
        &["no answer for the pages that earn most of the clicks"],
    );
    rig.world().faults.clear();
    rig.daily_passes(3).await;
    assert_eq!(rig.health().await, "ok");
}
