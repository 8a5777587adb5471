//! Counts the capacity that DynamoDB would bill, at the store's connector, indexes and transactions included.

use std::sync::Mutex;

use indexwatch_local::table::{Reply, Table, Tap};
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Units {
    pub writes: u64,
    pub reads: f64,
    pub requests: u64,
}

#[derive(Default)]
pub struct Meter(Mutex<Units>);

impl Meter {
    /// What has been used since the last call.
    pub fn take(&self) -> Units {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

fn size(item: &Value) -> u64 {
    let value = |typed: &Value| match (typed["S"].as_str(), typed["N"].as_str(), typed["B"].as_str()) {
        (Some(text), ..) => text.len(),
        (_, Some(digits), _) => digits.len() / 2 + 2,
        (.., encoded) => encoded.unwrap_or_default().len() * 3 / 4,
    };
    item.as_object().into_iter().flatten().map(|(name, typed)| (name.len() + value(typed)) as u64).sum()
}

fn stored(table: &Table, key: &Value) -> Value {
    let request = json!({"TableName": "indexwatch", "Key": {"pk": key["pk"], "sk": key["sk"]}});
    serde_json::from_slice::<Value>(&table.call("GetItem", request.to_string().as_bytes()).1).unwrap()["Item"].take()
}

fn each(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

impl Tap for Meter {
    fn call(&self, table: &Table, operation: &str, body: &[u8]) -> Reply {
        let request: Value = serde_json::from_slice(body).unwrap();
        let actions = each(&request["TransactItems"])
            .chain(each(&request["RequestItems"]["indexwatch"]))
            .flat_map(|action| action.as_object().unwrap().values());
        let keys: Vec<&Value> = actions
            .chain((operation == "PutItem").then_some(&request))
            .map(|it| it.get("Item").unwrap_or(&it["Key"]))
            .collect();
        let before: Vec<Value> = keys.iter().map(|key| stored(table, key)).collect();
        let reply = table.call(operation, body);
        let (answer, units) = (serde_json::from_slice::<Value>(&reply.1).unwrap(), &mut *self.0.lock().unwrap());
        for (key, before) in keys.iter().zip(before) {
            let after = stored(table, key);
            let moved = |name: &&str| before[name] != after[name];
            let indexes = ["g1sk", "g2sk", "g3sk"]
                .iter()
                .filter(|name| moved(name))
                .map(|name| u64::from(before.get(name).is_some()) + u64::from(after.get(name).is_some()));
            let price = if operation == "TransactWriteItems" { 2 } else { 1 };
            units.writes += price * size(&before).max(size(&after)).div_ceil(1024).max(1) + indexes.sum::<u64>();
        }
        let blocks = |bytes: u64| bytes.div_ceil(4096).max(1) as f64;
        units.reads += match operation {
            "GetItem" => blocks(size(&answer["Item"])),
            "BatchGetItem" => each(&request["RequestItems"]["indexwatch"]["Keys"]).count() as f64,
            "Query" => {
                blocks(each(&answer["Items"]).map(size).sum()) / if request["IndexName"].is_null() { 1.0 } else { 2.0 }
            }
            _ => 0.0,
        };
        units.requests += 1;
        reply
    }
}
