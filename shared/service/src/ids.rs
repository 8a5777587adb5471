//! Ids that callers give.

use indexwatch_jobs::Context;
use indexwatch_store::Partition;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

/// Longer than any id that we make. The table would answer a very long key with an error of its own.
pub const MAX_ID_BYTES: usize = 40;

/// A run or a check, which are kept only for a time.
pub async fn recent<T: DeserializeOwned>(
    context: &Context,
    partition: Partition<T>,
    id: &str,
    what: &str,
) -> Result<T> {
    let stored = if id.len() < MAX_ID_BYTES {
        context.store.get(&partition.key(id)).await?
    } else {
        None
    };
    stored.ok_or_else(|| {
        Error::NotFound(format!(
            "the site has no {what} with that id; they are kept for 30 days"
        ))
    })
}
