//! An item as DynamoDB holds it, the document inside it, and a change to it.

use std::collections::HashMap;

use aws_sdk_dynamodb::types::AttributeValue;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::schema::FORMAT;
use crate::{Error, Result, UnknownFields};

pub(crate) type Item = HashMap<String, AttributeValue>;

pub(crate) const VERSION: &str = "n";

/// One change to one item, to be made alone or in a transaction.
#[derive(Clone, Debug)]
pub struct Write(pub(crate) Action);

#[derive(Clone, Debug)]
pub(crate) enum Action {
    Put(Item, Guard),
    Delete(Item, Guard),
    /// Adds to counters; those that are guarded must hold the given amount, and are removed.
    Count {
        key: Item,
        add: Vec<(String, i64)>,
        clear: Vec<(String, i64)>,
    },
}

#[derive(Clone, Debug)]
pub(crate) enum Guard {
    None,
    Absent,
    Revision(String),
    /// For an item so damaged that it has lost its revision.
    Unrevised,
}

pub(crate) fn string(text: impl Into<String>) -> AttributeValue {
    AttributeValue::S(text.into())
}

pub(crate) fn number(value: impl ToString) -> AttributeValue {
    AttributeValue::N(value.to_string())
}

pub(crate) fn key_item(pk: &str, sk: &str) -> Item {
    [("pk".into(), string(pk)), ("sk".into(), string(sk))].into()
}

pub(crate) fn text<'a>(item: &'a Item, name: &str) -> &'a str {
    item.get(name)
        .and_then(|value| value.as_s().ok())
        .map_or("", String::as_str)
}

/// Our shapes hold no map with keys that JSON cannot spell, so this cannot fail.
pub(crate) fn to_text(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

/// The fields of a stored item that are not in `known`, the text of what was read from it.
pub(crate) fn unknown_fields(item: Option<&Item>, known: Option<&str>) -> UnknownFields {
    match item.zip(known) {
        Some((item, known)) => UnknownFields::between(text(item, "d"), known),
        None => UnknownFields::default(),
    }
}

pub(crate) fn check_format(item: &Item) -> Result<()> {
    match item
        .get("v")
        .and_then(|value| value.as_n().ok()?.parse().ok())
    {
        Some(format) if format > FORMAT => Err(Error::Newer(format)),
        _ => Ok(()),
    }
}

pub(crate) fn decode<T: DeserializeOwned>(item: &Item) -> Result<T> {
    check_format(item)?;
    serde_json::from_str(text(item, "d")).map_err(|error| {
        Error::Damaged(format!(
            "{} {}: {error}",
            text(item, "pk"),
            text(item, "sk")
        ))
    })
}

/// How often a URL's record has been written. Format 1 did not count.
pub(crate) fn version_of(item: &Item) -> u32 {
    let version = item.get(VERSION).and_then(|value| value.as_n().ok());
    version.and_then(|digits| digits.parse().ok()).unwrap_or(0)
}
