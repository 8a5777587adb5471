//! Writes that land, but pass for a lost race: the reply is lost, and someone else writes before the store looks.

use std::sync::{Arc, Mutex};

use indexwatch_core::record::UrlRecord;
use indexwatch_local::table::{Reply, Table, Tap, refusal};
use indexwatch_sandbox::Service;
use indexwatch_tests::Rig;
use serde_json::{Value, json};

/// Does that to the first document that contains `marker`.
struct Overtaker {
    marker: &'static str,
    overtaken: Mutex<Option<Value>>,
}

impl Overtaker {
    fn of(marker: &'static str) -> Arc<Self> {
        Arc::new(Self {
            marker,
            overtaken: Mutex::default(),
        })
    }

    fn marked_item(&self, request: &Value) -> Option<Value> {
        let actions = request["TransactItems"].as_array().into_iter().flatten();
        let mut items = actions
            .map(|action| &action["Put"]["Item"])
            .chain([&request["Item"]]);
        let is_marked = |item: &&Value| {
            let document = item["d"]["S"].as_str().unwrap_or_default();
            document.contains(self.marker)
        };
        items.find(is_marked).cloned()
    }

    fn stored_record(&self, rig: &Rig) -> UrlRecord {
        let item = self.overtaken.lock().unwrap().clone();
        let item = item.expect("no write was overtaken");
        let key = |name: &str| item[name]["S"].as_str().unwrap();
        let stored = rig.raw_item(key("pk"), key("sk"));
        serde_json::from_str(stored["d"]["S"].as_str().unwrap()).unwrap()
    }
}

impl Tap for Overtaker {
    fn call(&self, table: &Table, operation: &str, body: &[u8]) -> Reply {
        let reply = table.call(operation, body);
        let mut overtaken = self.overtaken.lock().unwrap();
        if reply.0 != 200 || overtaken.is_some() {
            return reply;
        }
        let Some(mut item) = self.marked_item(&serde_json::from_slice(body).unwrap()) else {
            return reply;
        };
        item["rev"]["S"] = "someone else's".into();
        let request = json!({"TableName": "indexwatch", "Item": item});
        assert_eq!(table.call("PutItem", request.to_string().as_bytes()).0, 200);
        *overtaken = Some(item);
        if operation == "PutItem" {
            return refusal("ConditionalCheckFailedException", "the guard failed");
        }
        let cancelled = json!({
            "__type": "com.amazonaws.dynamodb.v20120810#TransactionCanceledException",
            "CancellationReasons": [{"Code": "ConditionalCheckFailed"}],
        });
        (400, cancelled.to_string().into_bytes())
    }
}

#[tokio::test]
async fn an_answer_counts_once() {
    let overtaker = Overtaker::of(r#""verdicts":1"#);
    let rig = Rig::at(Rig::START, Some(overtaker.clone())).await;
    rig.indexed_pages("", 1);
    rig.add(json!({})).await;
    rig.pass().await;

    assert_eq!(rig.asked(Service::Inspect), ["p0"]);
    assert_eq!(overtaker.stored_record(&rig).verdicts, 1);
    rig.assert_totals("s").await;
}

#[tokio::test]
async fn a_failed_call_counts_once() {
    let overtaker = Overtaker::of(r#""count":1,"pass""#);
    let rig = Rig::at(Rig::START, Some(overtaker.clone())).await;
    rig.indexed_pages("", 2);
    let invalid = indexwatch_sandbox::Reply::google(400, "INVALID_ARGUMENT", "Invalid.");
    rig.world().fail(Service::Inspect, "/p1", 1, invalid);
    rig.add(json!({})).await;
    rig.pass().await;

    let failure = overtaker.stored_record(&rig).failure.unwrap();
    assert_eq!(failure.count, 1);
    rig.assert_totals("s").await;
}

#[tokio::test]
async fn a_failed_notice_counts_once() {
    let overtaker = Overtaker::of(r#""offer_setback":{"count":1"#);
    let rig = Rig::at(Rig::START, Some(overtaker.clone())).await;
    rig.world()
        .grant(&rig.key, "sc-domain:example.test", "siteOwner");
    rig.indexed_pages("", 1);
    rig.add(json!({"indexing_api": {"mode": "all", "acknowledge_risk": true}}))
        .await;
    rig.pass().await;
    rig.list("sitemap.xml", &["p0", "new"]);
    let internal = indexwatch_sandbox::Reply::google(500, "INTERNAL", "Internal error.");
    rig.world()
        .fail(Service::Publish, "/new", usize::MAX, internal);
    rig.pass_after(60).await;

    let failures = overtaker.stored_record(&rig).offer_failures.unwrap();
    assert_eq!(failures.count, 1);
}
