//! The table's keys and indexes. `infra/template.yaml` declares the same, and a test holds the two equal.

use serde_json::{Value, json};

pub const TTL_ATTRIBUTE: &str = "exp";

/// Each index is sparse and holds keys only, so an unchanged verdict writes to none.
#[derive(Clone, Copy)]
pub(crate) struct Index {
    pub name: &'static str,
    pub pk: &'static str,
    pub sk: &'static str,
}

/// URLs that are urgent, and do not wait for the plan.
pub(crate) const URGENT: Index = Index {
    name: "gsi2",
    pk: "g2pk",
    sk: "g2sk",
};
/// URLs to offer to the Indexing API.
pub(crate) const OFFERS: Index = Index {
    name: "gsi3",
    pk: "g3pk",
    sk: "g3sk",
};

/// Format 1 had this index too. The catalogue does its work, so a table that has it can lose it.
pub const DROPPED_INDEX: &str = "gsi1";

/// A `CreateTable` request, less the table's name.
pub fn definition() -> Value {
    let key = |pk: &str, sk: &str| json!([{"AttributeName": pk, "KeyType": "HASH"}, {"AttributeName": sk, "KeyType": "RANGE"}]);
    let indexes = [URGENT, OFFERS];
    let names = ["pk", "sk"]
        .into_iter()
        .chain(indexes.iter().flat_map(|index| [index.pk, index.sk]));
    json!({
        "BillingMode": "PAY_PER_REQUEST",
        "AttributeDefinitions": names.map(|name| json!({"AttributeName": name, "AttributeType": "S"})).collect::<Vec<_>>(),
        "KeySchema": key("pk", "sk"),
        "GlobalSecondaryIndexes": indexes.map(|index| {
            json!({"IndexName": index.name, "KeySchema": key(index.pk, index.sk), "Projection": {"ProjectionType": "KEYS_ONLY"}})
        }),
    })
}

/// The format of every item that this release writes.
pub const FORMAT: u32 = 2;
