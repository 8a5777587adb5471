//! What people ask for: the changes behind the API's writing routes.

pub mod credentials;
mod import;
mod purge;
pub mod sites;
pub mod tokens;
pub mod urls;

use indexwatch_store::Partition;
use serde::de::DeserializeOwned;

use crate::Context;

/// Longer than any id that we make. The table would answer a very long key with an error of its own.
const MAX_ID_BYTES: usize = 40;

/// Why a request was not carried out, in words for the person who made it.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Conflict(String),
    /// An outside service failed.
    #[error("{0}")]
    Upstream(String),
    #[error(transparent)]
    Internal(#[from] anyhow::Error),
}

impl From<indexwatch_store::Error> for Refusal {
    fn from(error: indexwatch_store::Error) -> Self {
        Refusal::Internal(error.into())
    }
}

pub type Outcome<T> = Result<T, Refusal>;

/// A run or a check, by an id that a caller gave.
pub(crate) async fn recent<T: DeserializeOwned>(
    context: &Context,
    partition: Partition<T>,
    id: &str,
    what: &str,
) -> Outcome<T> {
    let stored = if id.len() < MAX_ID_BYTES {
        context.store.get(&partition.key(id)).await?
    } else {
        None
    };
    stored.ok_or_else(|| {
        Refusal::NotFound(format!(
            "the site has no {what} with that id; they are kept for 30 days"
        ))
    })
}
