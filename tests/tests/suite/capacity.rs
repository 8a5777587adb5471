//! Counts of capacity units are exact, so tests can hold them to their budgets.

use std::sync::Arc;

use indexwatch_sandbox::Service;
use indexwatch_tests::Rig;
use indexwatch_tests::meter::Meter;
use serde_json::json;

async fn metered(pages: usize, daily_limit: u32) -> (Rig, Arc<Meter>, Vec<String>) {
    let meter = Arc::new(Meter::default());
    let rig = Rig::at(Rig::START, Some(meter.clone())).await;
    let paths = rig.indexed_pages("articles/a-page-with-a-name-of-the-usual-length-", pages);
    rig.add(json!({"inspection": {"daily_limit": daily_limit}}))
        .await;
    meter.take();
    rig.pass().await;
    (rig, meter, paths)
}

async fn refresh(rig: &Rig) {
    rig.host.clock.advance(chrono::TimeDelta::hours(1));
    indexwatch_jobs::schedule::tick(&rig.host.context(), indexwatch_jobs::schedule::Duty::Ingest)
        .await
        .unwrap();
    rig.host.drain().await.unwrap();
}

#[tokio::test]
async fn a_refresh_pays_only_for_what_changed() {
    let (rig, meter, mut paths) = metered(2000, 0).await;
    let import = meter.take().writes;
    refresh(&rig).await;
    let unchanged = meter.take().writes;
    paths
        .iter_mut()
        .take(20)
        .for_each(|path| *path += "@2026-06-02");
    rig.list("sitemap.xml", &paths);
    refresh(&rig).await;
    let one_percent = meter.take().writes;
    println!("write units: import {import}, unchanged {unchanged}, 1% changed {one_percent}");
    assert!(
        unchanged <= 5.0 && one_percent <= import * 0.03,
        "{import} {unchanged} {one_percent}"
    );
}

#[tokio::test]
async fn an_unchanged_verdict_costs_at_most_three_write_units() {
    let (rig, meter, _) = metered(200, 2000).await;
    // The second day also clears the first verdicts from the catalogue's log.
    rig.daily_passes(1).await;
    meter.take();
    rig.asked(Service::Inspect);
    rig.daily_passes(1).await;
    let writes = meter.take().writes;
    println!("write units for a pass of 200 inspections: {writes}");
    assert_eq!(rig.asked(Service::Inspect).len(), 200);
    assert!(writes <= 600.0, "{writes}");
}

#[tokio::test]
async fn reads_do_not_grow_with_the_site() {
    let mut reads = Vec::new();
    for pages in [500, 2500] {
        let (rig, meter, _) = metered(pages, 0).await;
        rig.get("urls").await;
        meter.take();
        rig.tick_after(1).await;
        for path in [
            "stats",
            "urls?limit=20&sort=-clicks",
            "breakdown",
            "segments",
            "queue?limit=20",
        ] {
            rig.get(path).await;
        }
        let used = meter.take();
        assert_eq!(used.writes, 0.0);
        reads.push(used.reads);
    }
    // A page of the queue reads one blob of the plan, which is full only on the larger site.
    assert!(reads[1] <= reads[0] + 3.0, "{reads:?}");
}
