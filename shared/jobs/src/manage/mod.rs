//! What people ask for: the changes behind the API's writing routes.

pub mod credentials;
pub mod sites;
pub mod tokens;
pub mod urls;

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
