//! 1,000 inspections through the real job and a file-backed store, against an ideal window on the same latencies.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use indexwatch_clients::Endpoints;
use indexwatch_jobs::Context;
use indexwatch_local::{Folder, Host};
use indexwatch_sandbox::{Sandbox, site};
use indexwatch_service::{Actor, activity, credentials, sites};
use serde_json::json;

use crate::targets::Targets;

const URLS: usize = 1000;
const IN_FLIGHT: usize = 50;
const TARGET: f64 = 1.15;

pub async fn run(targets: &mut Targets) {
    for seed in 1..=3 {
        let mut random = fastrand::Rng::with_seed(seed);
        let latency = |_| {
            Duration::from_millis(
                if random.u8(..50) == 0 {
                    random.u64(40_000..75_000)
                } else {
                    random.u64(3000..7000)
                } / 20,
            )
        };
        let latencies: Vec<Duration> = (0..URLS).map(latency).collect();
        let mut slots = [Duration::ZERO; IN_FLIGHT];
        latencies
            .iter()
            .for_each(|latency| *slots.iter_mut().min().unwrap() += *latency);
        let ideal = slots.into_iter().max().unwrap();
        let batches: Duration = latencies
            .chunks(IN_FLIGHT)
            .map(|batch| batch.iter().max().unwrap())
            .sum();
        let ours = measure(latencies).await;
        println!(
            "seed {seed}: ideal {ideal:.2?}; ours {:.3} times that; fixed batches {:.1} times",
            ours.div_duration_f64(ideal),
            batches.div_duration_f64(ideal)
        );
        targets.at_most(
            "our time against the ideal",
            ours.div_duration_f64(ideal),
            TARGET,
        );
    }
}

/// From the first request to the last reply.
async fn measure(latencies: Vec<Duration>) -> Duration {
    let sandbox = Sandbox::start(chrono::Utc::now).await.unwrap();
    let folder = tempfile::tempdir().unwrap();
    let origin = format!("http://{}/", sandbox.web_server().await.unwrap());
    let flights = Arc::new(Mutex::new(Vec::new()));
    let key = {
        let mut world = sandbox.world();
        let log = flights.clone();
        world.inspections_a_minute = usize::MAX;
        world.latency = Box::new(move |call| {
            log.lock().unwrap().push((Instant::now(), latencies[call]));
            latencies[call]
        });
        world.serve(
            &format!("{origin}sitemap.xml"),
            site::urlset((0..URLS).map(|n| (format!("{origin}{n}"), ""))),
        );
        let key = world.add_account("monitor", "project");
        world.grant(&key, &origin, "siteFullUser");
        key
    };

    let endpoints = Endpoints::read(|name| sandbox.variable(name)).unwrap();
    let host = Host::start(
        Folder::open(folder.path()).unwrap(),
        Endpoints {
            allow_private_hosts: true,
            ..endpoints
        },
    )
    .unwrap();
    let admin = Actor::admin(Context::new(
        host.services.clone(),
        chrono::TimeDelta::minutes(5),
    ));
    credentials::put(&admin, "key", &json!({"kind": "google", "key": key}))
        .await
        .unwrap();
    let settings = json!({"id": "bench", "url": origin, "credential": "key", "inspection": {"concurrency": IN_FLIGHT, "per_minute": 1_000_000}});
    sites::create(&admin, settings).await.unwrap();
    activity::start_run(&admin.site("bench").await.unwrap())
        .await
        .unwrap();
    host.idle().await;
    let flights = flights.lock().unwrap();
    assert_eq!(flights.len(), URLS);
    flights
        .iter()
        .map(|(start, latency)| *start + *latency)
        .max()
        .unwrap()
        - flights[0].0
}
