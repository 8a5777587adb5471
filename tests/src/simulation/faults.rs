//! What DynamoDB and a dying process do, injected at the store's connector.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard};

use fastrand::Rng;
use indexwatch_local::table::{Reply, Table, Tap, refusal};
use serde_json::{Value, json};

/// A safeguard to take out, to show that the simulation would notice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sabotage {
    QuotaCondition,
    LeaseCheck,
}

pub struct State {
    pub random: Rng,
    pub active: bool,
    /// Writes until the process dies. After that no call of it reaches the table.
    pub writes_to_live: Option<u32>,
    pub dead: bool,
    old_index_reads: HashMap<Vec<u8>, Reply>,
}

pub struct Faults {
    state: Mutex<State>,
    sabotage: Option<Sabotage>,
}

impl Faults {
    pub fn new(seed: u64, sabotage: Option<Sabotage>) -> Self {
        let state = State {
            random: Rng::with_seed(seed),
            active: false,
            writes_to_live: None,
            dead: false,
            old_index_reads: HashMap::new(),
        };
        Self { state: Mutex::new(state), sabotage }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    fn sabotaged(&self, mut request: Value) -> Value {
        let partition = request["Item"]["pk"]["S"].as_str().unwrap_or_default();
        let unguarded = match self.sabotage {
            Some(Sabotage::QuotaCondition) => partition.starts_with("quota#"),
            Some(Sabotage::LeaseCheck) => partition.ends_with("#tasks"),
            None => false,
        };
        request.as_object_mut().unwrap().retain(|name, _| !unguarded || !name.contains("Expression"));
        request
    }
}

impl Tap for Faults {
    fn call(&self, table: &Table, operation: &str, body: &[u8]) -> Reply {
        let (request, state) = (self.sabotaged(serde_json::from_slice(body).unwrap()), &mut *self.state());
        let (send, death) = (
            || table.call(operation, request.to_string().as_bytes()),
            || refusal("ProcessDied", "the process has died"),
        );
        let is_write = operation.contains("Write") || operation == "PutItem";
        if state.dead {
            return death();
        }
        if let Some(left) = state.writes_to_live.filter(|_| is_write) {
            (state.writes_to_live, state.dead) = (left.checked_sub(1), left == 0);
            if state.dead {
                // Either just before the write or just after it.
                state.random.bool().then(send);
                return death();
            }
        }
        let reply = |document: Value| (200, document.to_string().into_bytes());
        match (operation, if state.active { state.random.u8(..100) } else { u8::MAX }) {
            (_, 0) => refusal("ProvisionedThroughputExceededException", "slow down"),
            ("PutItem", 1..4) => refusal("TransactionConflictException", "a transaction holds the item"),
            // The write lands, its reply is lost, and the SDK sends it again.
            ("PutItem" | "TransactWriteItems", 4..6) => (500, send().1),
            ("TransactWriteItems", 6..12) => {
                let error = json!({"__type": "com.amazonaws.dynamodb.v20120810#TransactionCanceledException", "CancellationReasons": [{"Code": "TransactionConflict"}]});
                (400, error.to_string().into_bytes())
            }
            ("BatchWriteItem", 1..20) => reply(json!({"UnprocessedItems": request["RequestItems"]})),
            ("BatchGetItem", 1..20) => reply(json!({"Responses": {}, "UnprocessedKeys": request["RequestItems"]})),
            ("Query", chance) if !request["IndexName"].is_null() => {
                let fresh = send();
                state.old_index_reads.insert(body.to_vec(), fresh.clone()).filter(|_| chance < 30).unwrap_or(fresh)
            }
            _ => send(),
        }
    }
}
