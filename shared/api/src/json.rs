//! Reads a user's JSON, with an error that names the field at fault.

use serde::de::DeserializeOwned;
use serde_json::Value;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum InvalidJson {
    #[error("{0}")]
    Document(String),
    #[error("`{path}`: {cause}")]
    Field { path: String, cause: String },
}

pub fn from_json<T: DeserializeOwned>(value: Value) -> Result<T, InvalidJson> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let path = error.path().to_string();
        let cause = error.inner().to_string();
        if path == "." {
            InvalidJson::Document(cause)
        } else {
            InvalidJson::Field { path, cause }
        }
    })
}

impl InvalidJson {
    pub(crate) fn field(path: &str, cause: impl ToString) -> Self {
        InvalidJson::Field {
            path: path.to_owned(),
            cause: cause.to_string(),
        }
    }
}

/// One of a closed set of names. The error lists them.
pub(crate) fn read_name<T: DeserializeOwned>(field: &str, name: &str) -> Result<T, InvalidJson> {
    serde_json::from_value(Value::from(name.trim()))
        .map_err(|error| InvalidJson::field(field, error))
}

/// Any number of them, with commas between.
pub(crate) fn read_names<T: DeserializeOwned>(
    field: &str,
    names: Option<&str>,
) -> Result<Vec<T>, InvalidJson> {
    let names = names
        .unwrap_or_default()
        .split(',')
        .filter(|name| !name.trim().is_empty());
    names.map(|name| read_name(field, name)).collect()
}
