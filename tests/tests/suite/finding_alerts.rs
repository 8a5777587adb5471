//! What destinations hear of a finding, from its first drop to its end.

use indexwatch_sandbox::{Coverage, Service};
use indexwatch_tests::url;
use serde_json::{Value, json};

use crate::findings::{drop_and_confirm, outlines, watched};
use crate::{numbered, sorted, starting_with};

fn events_in(bodies: &[Value], kind: &str) -> usize {
    let groups = bodies
        .iter()
        .flat_map(|body| body["data"]["groups"].as_array().unwrap());
    groups
        .filter(|group| group["kind"] == kind)
        .map(|group| group["events"].as_array().unwrap().len())
        .sum()
}

#[tokio::test]
async fn one_loss_mutes_no_other_and_a_finding_comes_again_with_its_trouble() {
    let tags = numbered("en/tags/t", 45);
    let categories = numbered("en/c/c", 8);
    let rig = watched(&[tags.clone(), categories.clone()].concat(), json!({})).await;
    categories
        .iter()
        .for_each(|path| rig.give_clicks(path, 100));
    rig.pass().await;
    drop_and_confirm(&rig, &tags, Coverage::Crawled).await;
    let first = rig.hooked_findings();
    assert_eq!(
        outlines(&first),
        ["dropped /*/tags/ crawled_not_indexed 45"]
    );

    drop_and_confirm(&rig, &categories, Coverage::Noindex).await;
    let bodies = rig.hooked();
    let finding = &bodies[0]["data"]["findings"][0];
    assert_eq!(
        (&finding["severity"], &finding["clicks"]),
        (&json!("critical"), &json!(22_400))
    );
    assert_eq!((bodies.len(), events_in(&bodies, "dropped")), (1, 8));

    rig.crawl(&tags, Coverage::Indexed);
    rig.daily_passes(1).await;
    let ended = rig.hooked_findings();
    assert_eq!(
        (&ended[0]["id"], &ended[0]["state"], ended.len()),
        (&first[0]["id"], &json!("resolved"), 1)
    );
    assert_eq!(
        rig.all("findings?state=resolved").await[0]["id"],
        first[0]["id"]
    );

    drop_and_confirm(&rig, &tags, Coverage::Crawled).await;
    let again = rig.hooked_findings();
    assert_eq!(
        (&again[0]["id"], &again[0]["development"]),
        (&first[0]["id"], &json!("began"))
    );
    assert!(again[0]["since"].as_str() > first[0]["since"].as_str());

    rig.crawl(&tags, Coverage::Indexed);
    rig.daily_passes(5).await;
    rig.hooked();
    drop_and_confirm(&rig, &tags, Coverage::Noindex).await;
    assert_eq!(
        outlines(&rig.hooked_findings()),
        ["dropped /*/tags/ noindex 45"]
    );
}

#[tokio::test]
async fn a_small_segment_of_a_large_site_is_sampled_whole() {
    let small = numbered("small/p", 15);
    let settings = json!({
        "segments": [{"name": "small", "paths": ["/small/**"]}],
        "inspection": {"daily_limit": 100, "manual_reserve": 100},
        "live_checks": {"enabled": false},
    });
    let rig = watched(&[small.clone(), numbered("p", 24_000)].concat(), settings).await;
    rig.pass().await;
    rig.check(&small.iter().map(String::as_str).collect::<Vec<_>>())
        .await;
    rig.host.clock.advance(chrono::TimeDelta::hours(2));
    rig.crawl(&small, Coverage::Crawled);
    rig.check(&["small/p0", "small/p1", "small/p2"]).await;
    rig.asked(Service::Inspect);
    rig.pass().await;
    assert_eq!(
        sorted(rig.asked(Service::Inspect)),
        sorted(small[3..].to_vec())
    );
}

#[tokio::test]
async fn drops_that_the_quota_cannot_confirm_are_counted_and_told() {
    let paths = numbered("shop/p", 60);
    let rig = watched(
        &paths,
        json!({"inspection": {"daily_limit": 70, "manual_reserve": 10}}),
    )
    .await;
    paths.iter().for_each(|path| rig.give_clicks(path, 1));
    rig.pass().await;
    drop_and_confirm(&rig, &paths, Coverage::Noindex).await;
    let told = rig.hooked_findings();
    assert_eq!(
        [
            &told[0]["urls"],
            &told[0]["unconfirmed"],
            &told[0]["clicks"]
        ],
        [60, 55, 60 * 28]
    );
    rig.assert_totals("s").await;
}

#[tokio::test]
async fn a_whole_segment_is_sized_at_once_and_told_in_a_few_messages_that_lose_no_event() {
    let paths = numbered("shop/p", 120);
    let rig = watched(&paths, json!({"live_checks": {"enabled": false}})).await;
    rig.pass().await;
    rig.daily_passes(3).await;
    rig.host.clock.advance(chrono::TimeDelta::hours(2));
    rig.crawl(&paths, Coverage::Crawled);
    rig.check(&["shop/p0"]).await;
    for _ in 0..10 {
        rig.tick_after(5).await;
    }
    let first = rig.hooked();
    let finding = &first[0]["data"]["findings"][0];
    assert_eq!(
        (first.len(), &finding["urls"], &finding["estimated_urls"]),
        (1, &json!(13), &json!(120))
    );

    // The rest are found a few at a time.
    for some in paths.chunks(20) {
        rig.check(&some.iter().map(String::as_str).collect::<Vec<_>>())
            .await;
        rig.tick_for(1).await;
    }
    rig.tick_for(1).await;
    assert_eq!(rig.hooked(), [] as [Value; 0], "they are no news");
    rig.tick_after(24 * 60).await;
    rig.tick_for(1).await;
    assert_eq!(
        events_in(&first, "dropped") + events_in(&rig.hooked(), "dropped"),
        120
    );

    for some in paths.chunks(30) {
        rig.crawl(some, Coverage::Indexed);
        rig.check(&some.iter().map(String::as_str).collect::<Vec<_>>())
            .await;
        rig.tick_for(2).await;
    }
    let recovery = rig.hooked();
    assert_eq!(
        (recovery.len(), events_in(&recovery, "recovered")),
        (2, 120)
    );
    assert_eq!(
        recovery[1]["data"]["findings"][0]["development"],
        "resolved"
    );
    assert_eq!(rig.health().await, "ok");
}

#[tokio::test]
async fn when_one_page_is_back_the_others_are_inspected_soon() {
    let paths = numbered("shop/p", 20);
    let rig = watched(&paths, json!({})).await;
    rig.pass().await;
    drop_and_confirm(&rig, &paths[..8], Coverage::Noindex).await;
    rig.crawl(&paths, Coverage::Indexed);
    rig.host.clock.advance(chrono::TimeDelta::minutes(10));
    rig.check(&["shop/p0"]).await;
    rig.asked(Service::Inspect);
    rig.tick_for(2).await;
    assert_eq!(starting_with("shop/", &rig.asked(Service::Inspect)), 7);
    assert_eq!(rig.all("findings").await, [] as [Value; 0]);
}

#[tokio::test]
async fn a_destination_that_is_added_later_hears_of_open_findings_and_the_first_does_not_again() {
    let paths = numbered("p", 6);
    let rig = watched(&paths, json!({})).await;
    rig.pass().await;
    drop_and_confirm(&rig, &paths[..3], Coverage::NotFound).await;
    assert_eq!(rig.hooked().len(), 1);
    rig.world().channels.insert("C1".into());
    let slack = json!({"kind": "slack", "token": indexwatch_sandbox::World::SLACK_TOKEN});
    rig.ok("PUT", "/v1/credentials/slack", slack).await;
    rig.ok(
        "PATCH",
        "",
        json!({"alerts": {"slack": {"credential": "slack", "channel": "C1"}}}),
    )
    .await;
    rig.tick_after(5).await;
    let [message] = &crate::alerts::told(&rig)[..] else {
        panic!("one message")
    };
    for words in [
        "Critical: 3 pages",
        "Not found (404)",
        &url("p0"),
        "Next: ",
        "indexwatch urls s --finding dropped-not-found-",
    ] {
        assert!(message.contains(words), "{words}: {message}");
    }
    assert_eq!(rig.hooked(), [] as [Value; 0]);
}

#[tokio::test]
async fn renaming_a_segment_ends_no_finding() {
    let paths = numbered("shop/p", 10);
    let rig = watched(&paths, json!({})).await;
    rig.pass().await;
    drop_and_confirm(&rig, &paths[..5], Coverage::Noindex).await;
    rig.hooked();
    rig.ok(
        "PATCH",
        "",
        json!({"segments": [{"name": "shop", "paths": ["/shop/**"]}]}),
    )
    .await;
    rig.pass_after(61).await;
    assert_eq!(outlines(&rig.hooked_findings()), ["dropped shop noindex 5"]);
}

#[tokio::test]
async fn a_segment_that_drops_before_its_first_verdicts_is_one_drop_and_is_sized() {
    let paths = numbered("shop/p", 200);
    let rig = watched(&paths, json!({"inspection": {"daily_limit": 0}})).await;
    paths.iter().for_each(|path| rig.give_clicks(path, 1));
    rig.pass().await;
    rig.host.clock.advance(chrono::TimeDelta::hours(3));
    rig.crawl(&paths, Coverage::Crawled);
    let limits = json!({"inspection": {"daily_limit": 100, "manual_reserve": 80}});
    rig.ok("PATCH", "", limits).await;
    rig.pass().await;
    rig.pass_after(31).await;
    let told = rig.hooked_findings();
    assert_eq!(outlines(&told), ["dropped /shop/ crawled_not_indexed 32"]);
    assert_eq!(told[0]["estimated_urls"], 200);
    assert_eq!(rig.all("findings").await.len(), 1);
    rig.assert_totals("s").await;
}

#[tokio::test]
async fn the_end_of_a_finding_names_what_is_still_open_in_its_segment() {
    let paths = numbered("shop/p", 10);
    let rig = watched(&paths, json!({})).await;
    rig.pass().await;
    drop_and_confirm(&rig, &paths[..5], Coverage::ServerError).await;
    rig.hooked();
    drop_and_confirm(&rig, &paths[..5], Coverage::Noindex).await;
    let told = rig.hooked_findings();
    let ended = told.iter().find(|it| it["state"] == "resolved").unwrap();
    let last_words = ended["details"][1].as_str().unwrap();
    assert!(
        last_words.starts_with("Still open there: 5 pages in /shop/"),
        "{last_words}"
    );
}

#[tokio::test]
async fn spare_quota_counts_a_segments_loss_in_full_by_the_next_day() {
    let paths = [numbered("shop/p", 100), numbered("blog/p", 20)].concat();
    let rig = watched(&paths, json!({"live_checks": {"enabled": false}})).await;
    rig.pass().await;
    rig.daily_passes(2).await;
    rig.crawl(&paths[..15], Coverage::Crawled);
    rig.check(&paths[..5].iter().map(String::as_str).collect::<Vec<_>>())
        .await;
    rig.pass_after(31).await;
    rig.asked(Service::Inspect);
    rig.daily_passes(1).await;
    assert_eq!(rig.all("findings").await[0]["urls"], 15);
    assert!(
        rig.asked(Service::Inspect)
            .iter()
            .all(|path| path.starts_with("shop/"))
    );
}
