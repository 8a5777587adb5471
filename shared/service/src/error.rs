//! Why a request was not carried out, in words for the person who made it.

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Invalid(String),
    #[error("this token is read-only; use the admin token")]
    ReadOnly,
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Conflict(String),
    /// The same request is likely to work in a moment.
    #[error("{0}")]
    Busy(&'static str),
    /// An outside service failed.
    #[error("{0}")]
    Upstream(String),
    /// The table failed. What it says is safe to show.
    #[error(transparent)]
    Storage(#[from] indexwatch_store::Error),
    /// Its cause is only for the log.
    #[error(transparent)]
    Internal(anyhow::Error),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn invalid(cause: impl ToString) -> Self {
        Error::Invalid(cause.to_string())
    }

    pub(crate) fn conflict(cause: impl ToString) -> Self {
        Error::Conflict(cause.to_string())
    }

    pub(crate) fn internal(cause: impl Into<anyhow::Error>) -> Self {
        Error::Internal(cause.into())
    }
}

impl From<anyhow::Error> for Error {
    fn from(error: anyhow::Error) -> Self {
        match error.downcast() {
            Ok(storage) => Error::Storage(storage),
            Err(other) => Error::Internal(other),
        }
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Error::internal(error)
    }
}
