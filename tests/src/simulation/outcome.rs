//! How a run ends: with a count of what happened, or with a broken promise.

use std::collections::BTreeMap;

/// How often each kind of thing happened.
pub type Tally = BTreeMap<&'static str, u64>;
pub type Outcome<T = ()> = Result<T, BrokenPromise>;

/// What the product did that it promises not to.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BrokenPromise(pub(super) String);

pub fn promise(kept: bool, broken: impl FnOnce() -> String) -> Outcome {
    if kept {
        return Ok(());
    }
    Err(BrokenPromise(broken()))
}
