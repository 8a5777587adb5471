//! Writes that land, but look like a lost race: the reply is lost, and someone else edits the item before the repeat.

use std::sync::{Arc, Mutex};

use futures::future::BoxFuture;
use indexwatch_core::quota::{Ledger, QuotaKind};
use indexwatch_core::record::UrlRecord;
use indexwatch_local::table::{Reply, Table, Tap, refusal};
use indexwatch_sandbox::Service;
use indexwatch_store::keys::{self, SiteKeys};
use indexwatch_store::{Key, Store};
use indexwatch_tests::Rig;
use serde_json::{Value, json};

/// Someone else's edits to an item that has just been written.
type Rival = fn(Store, Value) -> BoxFuture<'static, ()>;

/// Does that to the first document that contains `marker`.
struct Overtaker {
    marker: &'static str,
    rival: Rival,
    overtaken: Mutex<Option<Value>>,
}

impl Overtaker {
    fn of(marker: &'static str, rival: Rival) -> Arc<Self> {
        Arc::new(Self {
            marker,
            rival,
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
        record_in(&rig.raw_item(key("pk"), key("sk")))
    }
}

impl Tap for Overtaker {
    fn call(&self, table: &Table, operation: &str, body: &[u8]) -> Reply {
        let reply = table.call(operation, body);
        let mut overtaken = self.overtaken.lock().unwrap();
        if reply.0 != 200 || overtaken.is_some() {
            return reply;
        }
        let Some(item) = self.marked_item(&serde_json::from_slice(body).unwrap()) else {
            return reply;
        };
        let edits = (self.rival)(table.store(None), item.clone());
        let run = || tokio::runtime::Runtime::new().unwrap().block_on(edits);
        std::thread::spawn(run).join().unwrap();
        *overtaken = Some(item);
        // What the SDK's own repeat is told when it meets the rival. The store then sends the write afresh.
        refusal("TransactionConflictException", "the item is being written")
    }
}

fn record_in(item: &Value) -> UrlRecord {
    serde_json::from_str(item["d"]["S"].as_str().unwrap()).unwrap()
}

fn note_indexnow_status(store: Store, item: Value) -> BoxFuture<'static, ()> {
    Box::pin(async move {
        let (uid, _) = item["pk"]["S"].as_str().unwrap().split_once('#').unwrap();
        let keys = SiteKeys::new(uid);
        let record = record_in(&item);
        let edit = store.edit_url(&keys, record.id(), record.first_seen, |record, _| {
            record.as_mut().unwrap().indexnow_status = Some(200);
        });
        edit.await.unwrap();
    })
}

fn ledger() -> Key<Ledger> {
    keys::ledger(QuotaKind::Inspection, "sc-domain:example.test")
}

async fn spend(store: &Store, units: u32) {
    let change = |ledger: &mut Ledger| ledger.manual += units;
    store.modify(&ledger(), change).await.unwrap();
}

fn spend_ten_four_times(store: Store, _: Value) -> BoxFuture<'static, ()> {
    Box::pin(async move {
        for _ in 0..4 {
            spend(&store, 10).await;
        }
    })
}

#[tokio::test]
async fn a_change_to_any_document_is_made_once() {
    let overtaker = Overtaker::of(r#""manual":1"#, spend_ten_four_times);
    let store = Table::in_memory().unwrap().store(Some(overtaker));
    spend(&store, 1).await;

    assert_eq!(store.get_or_default(&ledger()).await.unwrap().manual, 41);
}

#[tokio::test]
async fn an_answer_counts_once() {
    let overtaker = Overtaker::of(r#""verdicts":1"#, note_indexnow_status);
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
    let overtaker = Overtaker::of(r#""count":1,"pass""#, note_indexnow_status);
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
    let overtaker = Overtaker::of(r#""offer_setback":{"count":1"#, note_indexnow_status);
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
