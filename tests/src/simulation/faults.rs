//! What DynamoDB and a dying process do, injected at the store's connector.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use fastrand::Rng;
use indexwatch_local::table::{Reply, Table, Tap, refusal};
use serde_json::{Value, json};
use tokio::sync::Notify;

use super::outcome::Tally;

/// A safeguard to take out, to show that the simulation would notice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sabotage {
    QuotaCondition,
    LeaseCheck,
    /// Neither a URL nor its site remembers failed calls, so retries never back off or run out.
    FailureMemory,
    /// A file does not remember its habits.
    ChurnMemory,
    /// A site does not remember how grave its findings are.
    FindingMemory,
    /// A report does not remember that it has been tried, so nobody looks whether it arrived.
    PostingMemory,
}

#[derive(Default)]
pub struct State {
    random: Rng,
    pub active: bool,
    /// Writes and outside calls until the process dies.
    pub to_live: Option<u32>,
    pub dead: bool,
    /// The uids of the sites whose URLs or totals were written since they were last checked.
    pub changed_sites: HashSet<String>,
    pub injected: Tally,
    old_index_reads: HashMap<Value, Value>,
}

pub struct Faults {
    state: Mutex<State>,
    sabotage: Option<Sabotage>,
    pub death: Notify,
}

impl Faults {
    pub fn new(seed: u64, sabotage: Option<Sabotage>) -> Self {
        let state = State {
            random: Rng::with_seed(seed),
            ..State::default()
        };
        Self {
            state: Mutex::new(state),
            sabotage,
            death: Notify::new(),
        }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn note(&self, fault: &'static str) {
        *self.state().injected.entry(fault).or_default() += 1;
    }

    /// Counts down the process's life. True if this was its last act.
    pub fn dies_of(&self, act: &'static str) -> bool {
        let last = self.state().to_live == Some(0);
        if last {
            self.note(act);
            self.death.notify_waiters();
        }
        let state = &mut *self.state();
        state.to_live = state.to_live.and_then(|left| left.checked_sub(1));
        state.dead = state.dead || last;
        last
    }

    fn sabotaged(&self, body: &[u8]) -> Option<Vec<u8>> {
        let text = String::from_utf8_lossy(body);
        let (start, end) = match self.sabotage? {
            Sabotage::QuotaCondition => ("quota#", ""),
            Sabotage::LeaseCheck => ("", "#tasks"),
            Sabotage::FailureMemory => {
                let forgetful = text.replace(r#"\"count\":2,\"pass"#, r#"\"count\":1,\"pass"#);
                return Some(forgetful.replace("failed_calls", "forgotten").into());
            }
            Sabotage::FindingMemory => {
                let forgetful = text.replace(r#"\"critical\":"#, r#"\"forgotten\":"#);
                return Some(
                    forgetful
                        .replace(r#"\"warning\":"#, r#"\"overlooked\":"#)
                        .into(),
                );
            }
            Sabotage::PostingMemory if !text.contains("#evenings") => return None,
            Sabotage::PostingMemory => {
                return Some(text.replace("first_tried_at", "forgotten").into());
            }
            Sabotage::ChurnMemory => {
                return Some(text.replace("churned_running", "forgotten").into());
            }
        };
        let mut request = serde_json::from_slice::<Value>(body).ok()?;
        let partition = request["Item"]["pk"]["S"].as_str()?;
        let unguarded = partition.starts_with(start) && partition.ends_with(end);
        request
            .as_object_mut()?
            .retain(|name, _| !unguarded || !name.contains("Expression"));
        Some(request.to_string().into_bytes())
    }

    /// One of DynamoDB's own faults with its name, or else the table's reply.
    fn answer(
        &self,
        operation: &str,
        body: &[u8],
        send: impl Fn() -> Reply,
    ) -> (Option<&'static str>, Reply) {
        let state = &mut *self.state();
        let reply = |status, document: Value| (status, document.to_string().into_bytes());
        let items = || serde_json::from_slice::<Value>(body).unwrap()["RequestItems"].take();
        let (fault, reply) = match (
            operation,
            if state.active {
                state.random.u8(..100)
            } else {
                u8::MAX
            },
        ) {
            (_, 0) => (
                "throttling",
                refusal("ProvisionedThroughputExceededException", "slow down"),
            ),
            ("PutItem", 1..4) => (
                "conflicts",
                refusal(
                    "TransactionConflictException",
                    "a transaction holds the item",
                ),
            ),
            // The write lands, its reply is lost, and the SDK sends it again.
            ("PutItem" | "TransactWriteItems", 4..6) => ("lost replies", (500, send().1)),
            ("TransactWriteItems", 6..12) => {
                let kind = "com.amazonaws.dynamodb.v20120810#TransactionCanceledException";
                (
                    "conflicts",
                    reply(
                        400,
                        json!({"__type": kind, "CancellationReasons": [{"Code": "TransactionConflict"}]}),
                    ),
                )
            }
            ("BatchWriteItem", 1..20) => (
                "unprocessed items",
                reply(200, json!({"UnprocessedItems": items()})),
            ),
            ("BatchGetItem", 1..20) => (
                "unprocessed items",
                reply(200, json!({"UnprocessedKeys": items()})),
            ),
            ("Query", chance) if String::from_utf8_lossy(body).contains("\"IndexName\"") => {
                // Compared as JSON, because the order of the fields differs from one run to the next.
                let fresh = send();
                let json = |bytes: &[u8]| serde_json::from_slice::<Value>(bytes).unwrap();
                match state.old_index_reads.insert(json(body), json(&fresh.1)) {
                    Some(old) if chance < 30 && old != json(&fresh.1) => {
                        ("stale index reads", reply(200, old))
                    }
                    _ => return (None, fresh),
                }
            }
            _ => return (None, send()),
        };
        (Some(fault), reply)
    }
}

/// The uids in a request's keys of URLs (`UID#u0` to `UID#uf`) and of totals.
fn sites_named(request: &str) -> impl Iterator<Item = String> {
    let keys = request.split('"').filter_map(|text| text.split_once('#'));
    keys.filter(|(_, name)| *name == "totals" || (name.len() == 2 && name.starts_with('u')))
        .map(|key| key.0.to_owned())
}

impl Tap for Faults {
    fn call(&self, table: &Table, operation: &str, body: &[u8]) -> Reply {
        let sabotaged = self.sabotaged(body);
        let body = sabotaged.as_deref().unwrap_or(body);
        let send = || table.call(operation, body);
        let death = || refusal("ProcessDied", "the process has died");
        if self.state().dead {
            return death();
        }
        let is_write = operation.contains("Write") || operation == "PutItem";
        if is_write {
            self.state()
                .changed_sites
                .extend(sites_named(&String::from_utf8_lossy(body)));
        }
        if is_write && self.dies_of("crashes at a write") {
            // Either just before the write or just after it.
            let is_sent = self.state().random.bool();
            if is_sent {
                send();
            }
            return death();
        }
        let (fault, reply) = self.answer(operation, body, send);
        fault.into_iter().for_each(|fault| self.note(fault));
        reply
    }

    /// Uneven, so that jobs which run side by side overtake each other.
    fn delay(&self) -> Duration {
        Duration::from_millis(self.state().random.u64(1..8))
    }
}
