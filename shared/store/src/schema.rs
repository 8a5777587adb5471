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

/// URLs that are out of Google's index, removed or retired: the few among the many.
pub(crate) const NOTABLE: Index = Index {
    name: "gsi1",
    pk: "g1pk",
    sk: "g1sk",
};
/// URLs at the front of the inspection queue.
pub(crate) const FRONT: Index = Index {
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

/// A `CreateTable` request, less the table's name.
pub fn definition() -> Value {
    let key = |pk: &str, sk: &str| json!([{"AttributeName": pk, "KeyType": "HASH"}, {"AttributeName": sk, "KeyType": "RANGE"}]);
    let indexes = [NOTABLE, FRONT, OFFERS];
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
