//! Counts the capacity that DynamoDB would bill, at the store's connector, indexes and transactions included.

use std::collections::BTreeMap;
use std::sync::Mutex;

use indexwatch_local::table::{Reply, Table, Tap};
use serde_json::{Value, json};

const INDEX_KEYS: [&str; 2] = ["g2sk", "g3sk"];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Units {
    pub writes: f64,
    pub reads: f64,
    pub requests: f64,
}

impl Units {
    pub fn add(&mut self, other: Units, share: f64) {
        self.writes += other.writes * share;
        self.reads += other.reads * share;
        self.requests += other.requests * share;
    }
}

#[derive(Default)]
pub struct Meter(Mutex<BTreeMap<String, Units>>);

impl Meter {
    /// What has been used since the last call, by the kind of partition that each request named first.
    pub fn take_by_kind(&self) -> BTreeMap<String, Units> {
        std::mem::take(&mut self.0.lock().unwrap())
    }

    pub fn take(&self) -> Units {
        let mut total = Units::default();
        self.take_by_kind()
            .into_values()
            .for_each(|units| total.add(units, 1.0));
        total
    }
}

fn kind(request: &Value, written: Option<&Value>) -> String {
    let key = written
        .or(request.get("Key"))
        .unwrap_or(&request["RequestItems"]["indexwatch"]["Keys"][0]);
    let partition = key["pk"]["S"]
        .as_str()
        .or(request["ExpressionAttributeValues"][":pk"]["S"].as_str());
    match partition.unwrap_or_default().split('#').collect::<Vec<_>>()[..] {
        _ if request["IndexName"].is_string() => "indexes",
        ["quota", ..] => "quota",
        [_, shard] if shard.len() == 2 && request["KeyConditionExpression"].is_string() => {
            "urls, in order"
        }
        [_, shard] if shard.len() == 2 => "urls",
        [.., name] => name,
        [] => "",
    }
    .to_owned()
}

/// The bytes that DynamoDB would bill for storing the table, with its 100 for each item and index entry.
pub fn stored_bytes(table: &Table) -> u64 {
    let mut request = json!({"TableName": "indexwatch"});
    let mut bytes = 0;
    loop {
        let mut page: Value =
            serde_json::from_slice(&table.call("Scan", request.to_string().as_bytes()).1).unwrap();
        for item in each(&page["Items"]) {
            bytes += size(item)
                + 100
                + 250
                    * INDEX_KEYS
                        .iter()
                        .filter(|name| item.get(name).is_some())
                        .count() as u64;
        }
        request["ExclusiveStartKey"] = page["LastEvaluatedKey"].take();
        if request["ExclusiveStartKey"].is_null() {
            return bytes;
        }
    }
}

fn size(item: &Value) -> u64 {
    let value = |typed: &Value| match (
        typed["S"].as_str(),
        typed["N"].as_str(),
        typed["B"].as_str(),
    ) {
        (Some(text), ..) => text.len(),
        (_, Some(digits), _) => digits.len() / 2 + 2,
        (.., encoded) => encoded.unwrap_or_default().len() * 3 / 4,
    };
    item.as_object()
        .into_iter()
        .flatten()
        .map(|(name, typed)| (name.len() + value(typed)) as u64)
        .sum()
}

fn stored(table: &Table, key: &Value) -> Value {
    let request = json!({"TableName": "indexwatch", "Key": {"pk": key["pk"], "sk": key["sk"]}});
    serde_json::from_slice::<Value>(&table.call("GetItem", request.to_string().as_bytes()).1)
        .unwrap()["Item"]
        .take()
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
        let answer = serde_json::from_slice::<Value>(&reply.1).unwrap();
        let mut kinds = self.0.lock().unwrap();
        let units = kinds
            .entry(kind(&request, keys.first().copied()))
            .or_default();
        for (key, before) in keys.iter().zip(before) {
            let after = stored(table, key);
            let moved = |name: &&str| before[name] != after[name];
            let indexes = INDEX_KEYS.iter().filter(|name| moved(name)).map(|name| {
                u64::from(before.get(name).is_some()) + u64::from(after.get(name).is_some())
            });
            let price = if operation == "TransactWriteItems" {
                2
            } else {
                1
            };
            units.writes += (price * size(&before).max(size(&after)).div_ceil(1024).max(1)
                + indexes.sum::<u64>()) as f64;
        }
        let blocks = |bytes: u64| bytes.div_ceil(4096).max(1) as f64;
        units.reads += match operation {
            "GetItem" => blocks(size(&answer["Item"])),
            "BatchGetItem" => each(&request["RequestItems"]["indexwatch"]["Keys"]).count() as f64,
            "Query" => {
                blocks(each(&answer["Items"]).map(size).sum())
                    / if request["IndexName"].is_null() {
                        1.0
                    } else {
                        2.0
                    }
            }
            _ => 0.0,
        };
        units.requests += 1.0;
        reply
    }
}
