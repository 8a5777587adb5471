//! Each function's peak memory while they work a site of 1,000,000 URLs, one of whose sitemaps has 50 MB.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use chrono::Utc;
use indexwatch_core::time::quota_day;
use indexwatch_jobs::Lane;
use indexwatch_sandbox::{Coverage, Sandbox, Service, site};
use serde_json::{Value, json};

use crate::lambda::{Aws, Function};
use crate::targets::Targets;

const FILES: usize = 20;
const FILE_SIZE: usize = 50_000;
/// As many as IndexNow takes in one request.
const CHANGED: usize = 10_000;

struct Stack {
    aws: Arc<Aws>,
    functions: BTreeMap<&'static str, Function>,
}

impl Stack {
    async fn api(&mut self, method: &str, path: &str, body: Value) -> Value {
        let reply = self
            .functions
            .get_mut("api")
            .unwrap()
            .request(method, path, body)
            .await;
        serde_json::from_str(&reply).unwrap_or_default()
    }

    async fn deliver_messages(&mut self) {
        loop {
            let Some(message) = self.aws.queue.lock().unwrap().pop_front() else {
                return;
            };
            let name = if message.lane() == Lane::Check {
                "inspect"
            } else {
                message.lane().into_str()
            };
            let event =
                json!({"Records": [{"messageId": "1", "body": json!(message).to_string()}]});
            let reply = self.functions.get_mut(name).unwrap().invoke(event).await;
            assert_eq!(reply, json!({"batchItemFailures": []}), "{message:?}");
        }
    }

    /// Asks for some work, and ticks until it is done.
    async fn perform(&mut self, work: &str, body: Value) {
        let id = self.api("POST", &format!("/v1/sites/s/{work}"), body).await["id"].take();
        let path = format!("/v1/sites/s/{work}/{}", id.as_str().unwrap());
        for _ in 0..5 {
            self.deliver_messages().await;
            if self.api("GET", &path, Value::Null).await["state"] == "done" {
                return;
            }
            self.functions
                .get_mut("dispatch")
                .unwrap()
                .invoke(json!({}))
                .await;
        }
        panic!("{path} does not finish");
    }
}

/// The first file's addresses are long enough to make it 50 MB.
fn address(origin: &str, n: usize) -> String {
    let padding = if n < FILE_SIZE {
        "x".repeat(930)
    } else {
        String::new()
    };
    format!(
        "{origin}folder-{}/a-page-with-a-long-and-descriptive-name-{padding}{n}",
        n % 20
    )
}

fn serve_file(sandbox: &Sandbox, origin: &str, file: usize, changed: usize) -> usize {
    let today = chrono::Utc::now().to_rfc3339();
    let entry = |n| {
        (
            address(origin, file * FILE_SIZE + n),
            if n < changed { &today } else { "2026-01-01" },
        )
    };
    let text = site::urlset((0..FILE_SIZE).map(entry));
    sandbox
        .world()
        .serve(&format!("{origin}{file}.xml"), text)
        .reply
        .body
        .len()
}

/// Returns the Google key.
fn build_site(sandbox: &Sandbox, origin: &str) -> Value {
    let largest = (0..FILES)
        .map(|file| serve_file(sandbox, origin, file, 0))
        .max()
        .unwrap();
    println!(
        "{} URLs; the largest file has {} MB",
        FILES * FILE_SIZE,
        largest >> 20
    );
    let mut world = sandbox.world();
    world.serve(
        &format!("{origin}sitemap.xml"),
        site::index((0..FILES).map(|file| format!("{origin}{file}.xml"))),
    );
    world.serve(&format!("{origin}indexnow-key.txt"), "indexnow-key");
    // Search Analytics lists no more pages than these.
    for (rank, url) in (FILE_SIZE..2 * FILE_SIZE)
        .map(|n| address(origin, n))
        .enumerate()
    {
        world.crawl(&url, Coverage::Indexed);
        world.index.get_mut(&url).unwrap().daily_clicks = (500 / (rank as u32 + 1)).max(1);
        if rank < CHANGED {
            world.serve(&url, site::page(&url, "A page", "Article"));
        }
    }
    world.inspections_a_minute = usize::MAX;
    let key = world.add_account("monitor", "project");
    world.grant(&key, origin, "siteOwner");
    key
}

pub async fn run(binaries: &Path, targets: &mut Targets) {
    let sandbox = Sandbox::start(chrono::Utc::now).await.unwrap();
    let origin = format!("http://{}/", sandbox.web_server().await.unwrap());
    let key = build_site(&sandbox, &origin);
    let (aws, mut environment) = Aws::start().await;
    environment.extend(
        sandbox
            .variables()
            .into_iter()
            .map(|(name, value)| (name.to_owned(), value)),
    );
    let mut stack = Stack {
        aws,
        functions: BTreeMap::new(),
    };
    for name in [
        "ingest", "dispatch", "inspect", "submit", "notify", "publish", "api",
    ] {
        stack.functions.insert(
            name,
            Function::start(&binaries.join(name), &environment).await,
        );
    }
    let hook =
        json!({"kind": "webhook", "url": format!("http://{}/hooks/alerts", sandbox.services)});
    stack.api("PUT", "/v1/credentials/hook", hook).await;
    stack
        .api(
            "PUT",
            "/v1/credentials/key",
            json!({"kind": "google", "key": key}),
        )
        .await;
    let settings = json!({
        "id": "s", "url": origin, "credential": "key", "inspection": {"per_minute": 100_000},
        "indexnow": {"key": "indexnow-key"}, "alerts": {"webhook": "hook"},
    });
    stack.api("POST", "/v1/sites", settings).await;
    stack.perform("runs", json!({})).await;
    serve_file(&sandbox, &origin, 1, CHANGED);
    let dearest: Vec<String> = (FILE_SIZE..FILE_SIZE + 20)
        .map(|n| address(&origin, n))
        .collect();
    dearest.iter().for_each(|url| {
        sandbox.world().index.get_mut(url).unwrap().canonical = Some(origin.clone())
    });
    stack.perform("checks", json!({"urls": dearest})).await;
    stack.perform("runs", json!({})).await;
    stack.perform("publish", json!({})).await;
    for page in [
        "urls?limit=1000",
        "urls?q=nothing",
        "urls?sort=-clicks",
        "breakdown",
        "findings",
        "unlisted",
        "queue?limit=1000",
        "export.csv",
        "sitemaps",
        "request-queue",
    ] {
        stack
            .api("GET", &format!("/v1/sites/s/{page}"), Value::Null)
            .await;
    }
    let asked_at = Instant::now();
    let report = stack
        .api(
            "POST",
            "/v1/sites/s/reports",
            json!({"to": quota_day(Utc::now())}),
        )
        .await;
    println!("a report for a client: {:.1?}", asked_at.elapsed());
    assert_eq!(report["total"], FILES * FILE_SIZE);
    assert_eq!(
        stack.api("GET", "/v1/sites/s/urls", Value::Null).await["total"],
        FILES * FILE_SIZE
    );
    assert_eq!(
        stack.api("GET", "/v1/sites/s/stats", Value::Null).await["total"],
        FILES * FILE_SIZE
    );
    for service in [
        Service::Inspect,
        Service::Analytics,
        Service::Indexnow,
        Service::Webhook,
    ] {
        assert!(
            !sandbox.world().calls_to(service).is_empty(),
            "{service:?} was never called"
        );
    }
    for (name, function) in &stack.functions {
        let peak = function.peak_megabytes();
        println!("{name}: {peak} MB");
        targets.at_most(
            &format!("the memory of {name} in MB"),
            peak as f64,
            limit_of(name),
        );
    }
}

/// In megabytes, as in infra/template.yaml.
fn limit_of(function: &str) -> f64 {
    match function {
        "dispatch" | "api" => 512.0,
        "ingest" => 256.0,
        _ => 128.0,
    }
}
