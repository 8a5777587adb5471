//! What a reader may cause, and what the service allows without any HTTP in front of it.

use std::sync::{Arc, Mutex};

use chrono::TimeDelta;
use indexwatch_api::paging::PageRequest;
use indexwatch_local::table::{Reply, Table, Tap};
use indexwatch_service::{Error, Service, activity, backup, sites, stats};
use indexwatch_tests::{Rig, TOKEN};
use serde_json::{Value, json};

use crate::NONE;
use crate::api::routes;

#[derive(Default)]
struct Writes(Mutex<Vec<String>>);

impl Tap for Writes {
    fn call(&self, table: &Table, operation: &str, body: &[u8]) -> Reply {
        if !["GetItem", "BatchGetItem", "Query"].contains(&operation) {
            self.0
                .lock()
                .unwrap()
                .push(format!("{operation} {}", String::from_utf8_lossy(body)));
        }
        table.call(operation, body)
    }
}

#[tokio::test]
async fn no_get_writes_even_when_the_plan_is_out_of_date() {
    let writes = Arc::new(Writes::default());
    let rig = Rig::at(Rig::START, Some(writes.clone())).await;
    rig.indexed_pages("", 3);
    rig.add(json!({})).await;
    rig.pass().await;
    rig.host.clock.advance(TimeDelta::days(1));
    let id = rig.page("p0").await["id"].take();
    assert!(
        !std::mem::take(&mut *writes.0.lock().unwrap()).is_empty(),
        "the pass wrote"
    );

    for (method, path) in routes("s", id.as_str().unwrap()) {
        // The metadata call spends quota, which must be counted.
        if method == "GET" && !path.ends_with("/metadata") {
            rig.send("GET", &path, Value::Null).await;
        }
    }
    assert_eq!(rig.all("queue").await.len(), 3);
    assert_eq!(*writes.0.lock().unwrap(), NONE);
}

#[tokio::test]
async fn the_service_itself_keeps_a_reader_to_its_own_results() {
    let rig = Rig::new().await;
    rig.add(json!({"credential": null})).await;
    rig.add(json!({"id": "other"})).await;
    let token = rig
        .ok(
            "POST",
            "/v1/tokens",
            json!({"name": "client", "sites": ["s"]}),
        )
        .await["token"]
        .take();
    let service = Service::new(
        rig.host.services.clone(),
        Arc::new(TOKEN.to_owned()),
        TimeDelta::minutes(1),
    );
    assert!(service.sign_in("iw_client_wrong").await.unwrap().is_none());
    let reader = service
        .sign_in(token.as_str().unwrap())
        .await
        .unwrap()
        .unwrap();

    assert!(matches!(
        reader.site("other").await,
        Err(Error::NotFound(_))
    ));
    assert!(matches!(
        backup::page(&reader, &PageRequest::first(10)).await,
        Err(Error::ReadOnly)
    ));
    let own = reader.site("s").await.unwrap();
    assert!(matches!(
        activity::start_run(&own).await,
        Err(Error::ReadOnly)
    ));
    assert!(matches!(sites::delete(&own).await, Err(Error::ReadOnly)));
    let problems = stats::get(&own).await.unwrap().problems;
    assert_eq!(
        problems[0].message,
        "No Google key. Whoever runs this monitor can see the details."
    );
}
