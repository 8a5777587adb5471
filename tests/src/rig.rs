//! The real jobs, store and router against the sandbox, on a clock that moves when told to.

use std::sync::{Arc, MutexGuard};
use std::time::Duration;

use axum::Router;
use axum::http::{HeaderMap, Request};
use chrono::TimeDelta;
use indexwatch_clients::Endpoints;
use indexwatch_core::record::view::View;
use indexwatch_core::url::UrlId;
use indexwatch_jobs::Clock;
use indexwatch_local::FileSecrets;
use indexwatch_local::stepped::{SteppedClock, SteppedHost};
use indexwatch_local::table::{Reply, Table, Tap};
use indexwatch_sandbox::{Coverage, Sandbox, Service, World, site};
use indexwatch_service::Service as Calls;
use serde_json::{Value, json};
use strum::VariantArray;
use tower::ServiceExt;

pub const TOKEN: &str = "example-token";
pub const WEBHOOK: &str = "http://hooks.test/alerts";
const ORIGIN: &str = "http://example.test";

/// The most that a paused runtime's clock jumps while all wait. Replies on loopback need the turns in between.
pub const CLOCK_STRIDE: Duration = Duration::from_millis(50);

pub async fn keep_clock_in_stride() {
    loop {
        tokio::time::sleep(CLOCK_STRIDE).await;
    }
}

/// A paused clock does not wait for other threads.
struct OnThisThread;

impl Tap for OnThisThread {
    fn call(&self, table: &Table, operation: &str, body: &[u8]) -> Reply {
        table.call(operation, body)
    }
}

/// A page of the usual site.
pub fn url(path: &str) -> String {
    format!("{ORIGIN}/{path}")
}

/// Text as the value of a query's parameter.
pub fn encoded(text: &str) -> String {
    text.bytes().map(|byte| format!("%{byte:02X}")).collect()
}

pub struct Rig {
    pub sandbox: Sandbox,
    pub host: SteppedHost,
    pub router: Router,
    pub table: Table,
    /// The key of the credential "key", which has Full permission on `sc-domain:example.test`.
    pub key: Value,
    _secrets: tempfile::TempDir,
}

pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
    pub json: Value,
}

impl Rig {
    /// Ten in the morning, Pacific time, on a Tuesday.
    pub const START: &str = "2026-06-02T17:00:00Z";

    pub async fn new() -> Rig {
        Rig::at(Rig::START, None).await
    }

    pub async fn at(start: &str, tap: Option<Arc<dyn Tap>>) -> Rig {
        Rig::on(SteppedClock::at(start.parse().unwrap()), tap).await
    }

    /// For a test on a paused runtime, in which waits and time-outs take simulated time.
    pub async fn with_running_clock(start: &str) -> Rig {
        tokio::spawn(keep_clock_in_stride());
        Rig::on(
            SteppedClock::running_from(start.parse().unwrap()),
            Some(Arc::new(OnThisThread)),
        )
        .await
    }

    pub async fn on(clock: Arc<SteppedClock>, tap: Option<Arc<dyn Tap>>) -> Rig {
        let ticking = clock.clone();
        let sandbox = Sandbox::start(move || ticking.now()).await.unwrap();

        let mut endpoints = Endpoints::read(|name| sandbox.variable(name)).unwrap();
        endpoints.only_web_server = Some(sandbox.web_server().await.unwrap());
        let table = Table::in_memory().unwrap();
        let secrets = tempfile::tempdir().unwrap();
        let host = SteppedHost::new(
            table.store(tap),
            Arc::new(FileSecrets(secrets.path().into())),
            endpoints,
            clock,
        );
        let calls = Calls::new(
            host.services.clone(),
            Arc::new(TOKEN.to_owned()),
            TimeDelta::minutes(15),
        );
        let key = sandbox.world().add_account("monitor", "project");
        sandbox
            .world()
            .grant(&key, "sc-domain:example.test", "siteFullUser");
        let rig = Rig {
            sandbox,
            host,
            router: indexwatch_web::router(calls),
            table,
            key,
            _secrets: secrets,
        };
        rig.ok(
            "PUT",
            "/v1/credentials/key",
            json!({"kind": "google", "key": rig.key}),
        )
        .await;
        rig
    }

    pub fn world(&self) -> MutexGuard<'_, World> {
        self.sandbox.world()
    }

    pub async fn request(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: String,
    ) -> Answer {
        let request = headers.iter().fold(
            Request::builder().method(method).uri(path),
            |request, (name, value)| request.header(*name, *value),
        );
        let (head, body) = self
            .router
            .clone()
            .oneshot(request.body(body).unwrap())
            .await
            .unwrap()
            .into_parts();
        let text = String::from_utf8(axum::body::to_bytes(body, usize::MAX).await.unwrap().into())
            .unwrap();
        Answer {
            status: head.status.as_u16(),
            headers: head.headers,
            json: serde_json::from_str(&text).unwrap_or_default(),
            text,
        }
    }

    /// A path without a first slash is one of the site "s".
    pub async fn send(&self, method: &str, path: &str, body: Value) -> Answer {
        let path = if path.starts_with('/') {
            path.to_owned()
        } else {
            format!("/v1/sites/s/{path}")
                .trim_end_matches('/')
                .to_owned()
        };
        self.request(
            method,
            &path,
            &[("authorization", &format!("Bearer {TOKEN}"))],
            if body.is_null() {
                String::new()
            } else {
                body.to_string()
            },
        )
        .await
    }

    pub async fn ok(&self, method: &str, path: &str, body: Value) -> Value {
        let answer = self.send(method, path, body).await;
        assert!(answer.status < 300, "{method} {path}: {}", answer.text);
        answer.json
    }

    pub async fn get(&self, path: &str) -> Value {
        self.ok("GET", path, Value::Null).await
    }

    /// The `Cookie` header of an admin who has signed in to the dashboard.
    pub async fn cookie(&self) -> String {
        let signed_in = self
            .request("POST", "/signin", &[], format!("token={TOKEN}"))
            .await;
        let cookie = signed_in.headers["set-cookie"].to_str().unwrap();
        cookie.split(';').next().unwrap().to_owned()
    }

    /// Every item of a list, read in small pages.
    pub async fn all(&self, path: &str) -> Vec<Value> {
        let mut items = Vec::new();
        let mut cursor = String::new();
        loop {
            let page = self
                .get(&format!(
                    "{path}{}limit=37&cursor={cursor}",
                    if path.contains('?') { '&' } else { '?' }
                ))
                .await;
            items.extend(page["items"].as_array().unwrap().clone());
            let Some(next) = page["next_cursor"].as_str() else {
                return items;
            };
            cursor = next.to_owned();
        }
    }

    /// One text field of each item, with the usual site's origin left out.
    pub async fn column(&self, path: &str, field: &str) -> Vec<String> {
        self.all(path)
            .await
            .iter()
            .map(|item| {
                item[field]
                    .as_str()
                    .unwrap_or_default()
                    .replace(&url(""), "")
            })
            .collect()
    }

    pub async fn page(&self, path: &str) -> Value {
        self.get(&format!("urls/{}", UrlId::of(&url(path)))).await
    }

    pub async fn edit(&self, path: &str, patch: Value) -> Value {
        self.ok("PATCH", &format!("urls/{}", UrlId::of(&url(path))), patch)
            .await
    }

    /// The problem with this code, which must be there.
    pub async fn problem(&self, code: &str) -> Value {
        let problems = self.get("stats").await["problems"].take();
        let found = problems
            .as_array()
            .unwrap()
            .iter()
            .find(|problem| problem["code"] == code);
        found
            .unwrap_or_else(|| panic!("no {code} in {problems}"))
            .clone()
    }

    /// The message of a problem that must be there, and must not need a person.
    pub async fn notice(&self, code: &str) -> String {
        let problem = self.problem(code).await;
        assert_eq!(problem["needs_person"], false, "{problem}");
        problem["message"].as_str().unwrap().to_owned()
    }

    pub async fn problems(&self) -> Vec<String> {
        self.get("stats").await["problems"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["code"].as_str().unwrap().to_owned())
            .collect()
    }

    /// Adds the site "s", unless the settings name another.
    pub async fn add(&self, settings: Value) {
        let mut site = json!({"id": "s", "url": url(""), "credential": "key"});
        site.as_object_mut()
            .unwrap()
            .extend(settings.as_object().unwrap().clone());
        self.ok("POST", "/v1/sites", site).await;
    }

    /// Serves a sitemap of paths. `path@date` gives a `lastmod`.
    pub fn list(&self, file: &str, paths: &[impl AsRef<str>]) {
        let entries = paths
            .iter()
            .map(|entry| {
                entry
                    .as_ref()
                    .split_once('@')
                    .unwrap_or((entry.as_ref(), "2026-01-01"))
            })
            .map(|(path, date)| (url(path), date));
        self.world().serve(&url(file), site::urlset(entries));
    }

    pub fn crawl(&self, paths: &[impl AsRef<str>], coverage: Coverage) {
        paths
            .iter()
            .for_each(|path| self.world().crawl(&url(path.as_ref()), coverage));
    }

    /// Lists `count` indexed pages in /sitemap.xml, and returns their paths.
    pub fn indexed_pages(&self, folder: &str, count: usize) -> Vec<String> {
        let paths: Vec<String> = (0..count).map(|n| format!("{folder}p{n}")).collect();
        self.list("sitemap.xml", &paths);
        self.crawl(&paths, Coverage::Indexed);
        paths
    }

    pub fn give_clicks(&self, path: &str, daily: u32) {
        self.world().index.get_mut(&url(path)).unwrap().daily_clicks = daily;
    }

    pub async fn pass(&self) {
        self.host.pass("s").await.unwrap();
    }

    pub async fn pass_after(&self, minutes: i64) {
        self.host.clock.advance(TimeDelta::minutes(minutes));
        self.pass().await;
    }

    pub async fn daily_passes(&self, days: usize) {
        for _ in 0..days {
            self.pass_after(24 * 60).await;
        }
    }

    pub async fn tick_after(&self, minutes: i64) {
        self.host.clock.advance(TimeDelta::minutes(minutes));
        self.host.tick().await.unwrap();
    }

    /// Lets the timer work for some hours. A first tick may only make the day's plan, so each hour has two.
    pub async fn tick_for(&self, hours: usize) {
        for _ in 0..hours * 2 {
            self.tick_after(30).await;
        }
    }

    /// Stores a signed webhook as the credential "hook".
    pub async fn add_webhook(&self) {
        self.world().serve(WEBHOOK, "ok");
        self.ok(
            "PUT",
            "/v1/credentials/hook",
            json!({"kind": "webhook", "url": WEBHOOK, "secret": "whsec_c2VjcmV0"}),
        )
        .await;
    }

    /// The bodies that the webhook has acknowledged since the last time.
    pub fn hooked(&self) -> Vec<Value> {
        let calls: Vec<_> = self
            .world()
            .calls
            .extract_if(.., |call| call.url == WEBHOOK)
            .collect();
        calls
            .iter()
            .filter(|call| call.status == 200)
            .map(|call| serde_json::from_str(&call.body).unwrap())
            .collect()
    }

    /// Each event in those bodies as its kind, followed by its path if it has one.
    pub fn hooked_events(&self) -> Vec<String> {
        let bodies = self.hooked();
        let groups = bodies
            .iter()
            .flat_map(|body| body["data"]["groups"].as_array().unwrap());
        let describe = |event: &Value| {
            let path = event["url"]
                .as_str()
                .unwrap_or_default()
                .replace(&url(""), "");
            format!("{} {path}", event["kind"].as_str().unwrap())
                .trim_end()
                .to_owned()
        };
        groups
            .flat_map(|group| group["events"].as_array().unwrap())
            .map(describe)
            .collect()
    }

    /// The findings in those bodies.
    pub fn hooked_findings(&self) -> Vec<Value> {
        let bodies = self.hooked();
        bodies
            .iter()
            .flat_map(|body| body["data"]["findings"].as_array().unwrap().clone())
            .collect()
    }

    pub async fn health(&self) -> Value {
        self.get("stats").await["health"].take()
    }

    /// Changes an item's document behind the store's back.
    pub fn rewrite_item(&self, pk: &str, sk: &str, change: impl FnOnce(&str) -> String) {
        let mut item = self.raw_item(pk, sk);
        item["d"]["S"] = change(item["d"]["S"].as_str().unwrap()).into();
        let request = json!({"TableName": "indexwatch", "Item": item});
        assert_eq!(
            self.table.call("PutItem", request.to_string().as_bytes()).0,
            200
        );
    }

    pub fn raw_item(&self, pk: &str, sk: &str) -> Value {
        let request = json!({"TableName": "indexwatch", "Key": {"pk": {"S": pk}, "sk": {"S": sk}}});
        let reply = self.table.call("GetItem", request.to_string().as_bytes()).1;
        serde_json::from_slice::<Value>(&reply).unwrap()["Item"].take()
    }

    pub async fn check(&self, paths: &[&str]) -> Value {
        let accepted = self
            .ok(
                "POST",
                "checks",
                json!({"urls": paths.iter().map(|path| url(path)).collect::<Vec<_>>()}),
            )
            .await;
        self.host.drain().await.unwrap();
        self.get(&format!("checks/{}", accepted["id"].as_str().unwrap()))
            .await["items"]
            .take()
    }

    /// The paths that a service has been asked about since the last time, in order.
    pub fn asked(&self, service: Service) -> Vec<String> {
        self.world()
            .calls
            .extract_if(.., |call| call.service == service)
            .map(|call| call.url.replace(&url(""), ""))
            .collect()
    }

    /// Restores a backup into an empty store, whose own backup must then say the same.
    pub async fn assert_backup_restores(&self) {
        let records = self.all("/v1/backup").await;
        let copy = Rig::at(&self.host.clock.now().to_rfc3339(), None).await;
        for batch in records.chunks(200) {
            copy.ok("POST", "/v1/restore", json!({"records": batch}))
                .await;
        }
        // Credentials are stored by hand, and a site's quotas are listed once it has found its properties.
        let lasting = |records: Vec<Value>| {
            records
                .into_iter()
                .filter(|it| it["type"] != "credential" && it["type"] != "quota")
                .collect::<Vec<_>>()
        };
        assert_eq!(lasting(copy.all("/v1/backup").await), lasting(records));
    }

    /// Holds every number in a site's stats against the list behind it.
    pub async fn assert_totals(&self, site: &str) {
        let stats = self.get(&format!("/v1/sites/{site}/stats")).await;
        let mut totals = vec![
            ("urls".to_owned(), &stats["total"]),
            ("queue".to_owned(), &stats["due"]),
        ];
        totals.extend(
            ["removed", "retired"].map(|state| (format!("urls?monitoring={state}"), &stats[state])),
        );
        totals.push((
            "urls?monitoring=watchlist".to_owned(),
            &stats["expected_out"],
        ));
        let lists = self.all(&format!("/v1/sites/{site}/watchlists")).await;
        for list in &lists {
            let urls = format!("urls?watchlist={}", list["name"].as_str().unwrap());
            for (field, name) in [("by_outcome", "outcome"), ("by_miss", "miss")] {
                for (value, total) in list[field].as_object().unwrap() {
                    totals.push((format!("{urls}&{name}={value}"), total));
                }
            }
            totals.push((urls, &list["total"]));
        }
        totals.extend(View::VARIANTS.iter().map(|view| {
            (
                format!("urls?view={view}"),
                &stats["views"][view.into_str()],
            )
        }));
        for (field, name) in [("by_status", "status"), ("by_tier", "tier")] {
            totals.extend(
                stats[field]
                    .as_object()
                    .unwrap()
                    .iter()
                    .map(|(value, total)| (format!("urls?{name}={value}"), total)),
            );
        }
        totals.extend(stats["folders"].as_array().unwrap().iter().map(|it| {
            (
                format!(
                    "urls?folder={}",
                    it["folder"].as_str().unwrap().replace('%', "%25")
                ),
                &it["total"],
            )
        }));
        let segments = self.all(&format!("/v1/sites/{site}/segments")).await;
        let in_segments: u64 = segments
            .iter()
            .map(|it| it["total"].as_u64().unwrap())
            .sum();
        assert_eq!(stats["total"], in_segments, "{site}: the segments");
        for segment in &segments {
            totals.push((
                format!(
                    "urls?segment={}",
                    encoded(segment["name"].as_str().unwrap())
                ),
                &segment["total"],
            ));
        }
        let findings = self.all(&format!("/v1/sites/{site}/findings")).await;
        for finding in &findings {
            let list = finding["filter"]
                .as_str()
                .map_or("unlisted".to_owned(), |filter| format!("urls?{filter}"));
            totals.push((list, &finding["urls"]));
        }
        for (list, total) in totals {
            let path = format!("/v1/sites/{site}/{list}");
            assert_eq!(*total, self.all(&path).await.len(), "{site}: {list}");
            if list != "queue" {
                assert_eq!(*total, self.get(&path).await["total"], "{site}: {list}");
            }
        }
    }
}
