//! A query for URLs, as a watchlist or a share link gives it in one text.

use indexwatch_api::json::from_json;
use indexwatch_api::url_query::UrlQuery;
use serde_json::Value;

use crate::{Error, Result};

pub fn read_filter(text: &str) -> Result<UrlQuery> {
    let pairs = url::form_urlencoded::parse(text.trim().trim_start_matches('?').as_bytes());
    let mut fields = serde_json::Map::new();
    for (name, value) in pairs.into_owned().filter(|(_, value)| !value.is_empty()) {
        if fields.insert(name, value.into()).is_some() {
            return Err(Error::invalid(
                "`filter` names a field twice; give several values with commas",
            ));
        }
    }
    from_json(Value::Object(fields)).map_err(|error| Error::Invalid(format!("`filter`: {error}")))
}
