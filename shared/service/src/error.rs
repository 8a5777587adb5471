//! Why a request was not carried out, in words for the person who made it.

use indexwatch_api::json::InvalidJson;
use indexwatch_api::settings::SettingsError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Invalid(String),
    /// As `Invalid`, for one field, which a form can mark.
    #[error("{message}")]
    InvalidField { field: String, message: String },
    #[error("this token is read-only; ask an admin for one with a higher role")]
    ReadOnly,
    #[error("only an admin may do that, and this token is an editor's")]
    AdminOnly,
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

    pub(crate) fn at<'a>(field: impl Into<Option<&'a str>>, cause: impl ToString) -> Self {
        match field.into() {
            Some(field) => Error::InvalidField {
                field: field.to_owned(),
                message: cause.to_string(),
            },
            None => Error::invalid(cause),
        }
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

impl From<SettingsError> for Error {
    fn from(error: SettingsError) -> Self {
        let field = match &error {
            SettingsError::Invalid(invalid) => invalid.field(),
            SettingsError::Json(InvalidJson::Field { path, .. }) => Some(path.as_str()),
            SettingsError::Json(InvalidJson::Document(_)) | SettingsError::NotASite => None,
        };
        Error::at(field, &error)
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Error::internal(error)
    }
}
