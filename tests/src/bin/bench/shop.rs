//! Fills a data folder with a large multilingual shop, for the benchmark of questions.

use std::collections::HashMap;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use chrono::TimeDelta;
use indexwatch_clients::Endpoints;
use indexwatch_core::record::{Origin, UrlRecord};
use indexwatch_core::status::Status;
use indexwatch_core::time::Time;
use indexwatch_core::url::UrlId;
use indexwatch_core::verdict::Verdict;
use indexwatch_local::Folder;
use indexwatch_local::stepped::{SteppedClock, SteppedHost};
use indexwatch_sandbox::{Known, Sandbox};
use indexwatch_service::{Actor, credentials, sites};
use indexwatch_tests::drops::verdict;
use serde_json::json;

const CHANGED: usize = 2000;
/// Search Analytics names no more.
const WITH_TRAFFIC: usize = 50_000;
const LANGUAGES: [&str; 3] = ["en", "de", "fr"];
const FOLDERS: [&str; 10] = [
    "products",
    "products",
    "products",
    "products",
    "products",
    "categories",
    "reviews",
    "reviews",
    "blog",
    "brands",
];
const ANSWERS: [(Status, &str); 6] = [
    (Status::NotIndexed, "Crawled - currently not indexed"),
    (Status::NotIndexed, "Discovered - currently not indexed"),
    (Status::Blocked, "Excluded by ‘noindex’ tag"),
    (Status::Indexed, "Submitted and indexed"),
    (Status::Indexed, "Submitted and indexed"),
    (Status::Indexed, "Submitted and indexed"),
];

fn answer(record: &mut UrlRecord, now: Time, random: &mut fastrand::Rng) {
    let (status, words) = ANSWERS[random.usize(..ANSWERS.len())];
    let verdict = Verdict {
        coverage: Some(words.to_owned()),
        crawled_at: Some(now - TimeDelta::seconds(random.i64(0..9_000_000))),
        link: Some(format!(
            "https://search.google.com/search-console/inspect?resource_id=sc-domain:shop.test&id={:032x}",
            random.u128(..)
        )),
        ..verdict(status)
    };
    record.inspected(verdict, now, None, 0);
}

/// The real plan task reads the traffic and builds the catalogue. Then 2,000 verdicts change, each in
/// a transaction of its own. It prints every URL's address, cause and traffic, with tabs between.
pub async fn fill(path: &Path, urls: usize) {
    let now = indexwatch_core::time::whole_seconds(chrono::Utc::now());
    let sandbox = Sandbox::start(move || now).await.unwrap();
    let mut endpoints = Endpoints::read(|name| sandbox.variable(name)).unwrap();
    endpoints.only_web_server = Some(sandbox.web_server().await.unwrap());
    let folder = Folder::open(path).unwrap();
    let host = SteppedHost::new(
        folder.table.store(None),
        Arc::new(folder.secrets()),
        endpoints,
        SteppedClock::at(now),
    );
    let key = sandbox.world().add_account("monitor", "project");
    sandbox
        .world()
        .grant(&key, "sc-domain:shop.test", "siteFullUser");
    let admin = Actor::admin(host.context());
    credentials::put(&admin, "key", &json!({"kind": "google", "key": key}))
        .await
        .unwrap();
    let settings = json!({"id": "s", "url": "http://shop.test/", "credential": "key", "inspection": {"daily_limit": 0}});
    sites::create(&admin, settings).await.unwrap();
    let store = &host.services.store;
    let keys = store.site("s").await.unwrap().unwrap().keys();

    let mut random = fastrand::Rng::with_seed(1);
    let mut records = HashMap::new();
    let mut ids = Vec::new();
    for n in 0..urls {
        let url = format!(
            "http://shop.test/{}/{}/a-page-with-a-descriptive-name-{n}",
            LANGUAGES[n % 3],
            FOLDERS[n % 10]
        );
        if n < WITH_TRAFFIC {
            let known = Known {
                daily_clicks: (500 / (n as u32 + 1)).max(1),
                ..Known::default()
            };
            sandbox.world().index.insert(url.clone(), known);
        }
        let checked_at = now - TimeDelta::seconds(random.i64(86_400..4_000_000));
        let mut record = UrlRecord::new(&url, Origin::Check, checked_at);
        answer(&mut record, checked_at, &mut random);
        ids.push(record.id());
        records.insert(record.id(), record);
    }
    let write = async |ids: &[UrlId], records: &HashMap<UrlId, UrlRecord>| {
        store
            .edit_urls(&keys, ids, now, |id, record, _| {
                *record = Some(records[&id].clone())
            })
            .await
            .unwrap();
    };
    write(&ids, &records).await;
    host.pass("s").await.unwrap();
    for id in ids.iter().step_by(urls / CHANGED) {
        answer(records.get_mut(id).unwrap(), now, &mut random);
        write(&[*id], &records).await;
    }

    let mut output = std::io::BufWriter::new(std::io::stdout());
    for id in ids {
        let record = &records[&id];
        let clicks = sandbox
            .world()
            .index
            .get(&record.url)
            .map_or(0, |known| 28 * known.daily_clicks);
        writeln!(
            output,
            "{}\t{}\t{clicks}\t{}",
            record.url,
            record.cause(),
            30 * clicks
        )
        .unwrap();
    }
}
