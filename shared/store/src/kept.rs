//! Carries fields that this binary does not know through a change, so that what a later release stored survives.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

/// A document as it was stored, beside what this binary made of it. Whatever is only in the first is unknown.
#[derive(Clone, Debug, Default)]
pub struct UnknownFields {
    stored: Value,
    known: Value,
}

impl UnknownFields {
    pub(crate) fn between(stored: &str, known: &str) -> Self {
        if stored == known {
            return Self::default();
        }
        let parse = |text| serde_json::from_str(text).unwrap_or_default();
        Self {
            stored: parse(stored),
            known: parse(known),
        }
    }

    pub(crate) fn add_to_text(&self, document: String) -> String {
        if self.stored.is_null() {
            return document;
        }
        let Ok(mut value) = serde_json::from_str(&document) else {
            return document;
        };
        carry(&self.stored, &self.known, &mut value);
        value.to_string()
    }

    /// The same fields, for a document that has this one under `name`.
    pub fn under(&self, name: &str) -> Self {
        Self {
            stored: serde_json::json!({name: self.stored}),
            known: serde_json::json!({name: self.known}),
        }
    }

    /// Those of the fields that are under `name`.
    pub fn of(&self, name: &str) -> Self {
        Self {
            stored: self.stored[name].clone(),
            known: self.known[name].clone(),
        }
    }
}

fn carry(stored: &Value, known: &Value, changed: &mut Value) {
    match (stored, known, changed) {
        (Value::Object(stored), Value::Object(known), Value::Object(changed)) => {
            for (name, value) in stored {
                match (known.get(name), changed.get_mut(name)) {
                    (Some(known), Some(changed)) => carry(value, known, changed),
                    (None, None) => _ = changed.insert(name.clone(), value.clone()),
                    _ => {}
                }
            }
        }
        // An element has no name, so it keeps its unknown fields only while its known ones stay the same.
        (Value::Array(stored), Value::Array(known), Value::Array(changed)) => {
            for (value, known) in stored
                .iter()
                .zip(known)
                .filter(|(value, known)| value != known)
            {
                if let Some(element) = changed.iter_mut().find(|element| *element == known) {
                    carry(value, known, element);
                }
            }
        }
        _ => {}
    }
}

/// A value that is written out again with the unknown fields that it was read with.
#[derive(Clone, Debug)]
pub struct Kept<T> {
    pub value: T,
    pub unknown: UnknownFields,
}

impl<T: Serialize> Kept<T> {
    /// For a value that was read from `stored` in a way of its own.
    pub fn from_parts(value: T, stored: Value) -> Self {
        let known = serde_json::to_value(&value).unwrap_or_default();
        let unknown = if stored == known {
            UnknownFields::default()
        } else {
            UnknownFields { stored, known }
        };
        Self { value, unknown }
    }
}

impl<T: Serialize> Serialize for Kept<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut document = serde_json::to_value(&self.value).map_err(serde::ser::Error::custom)?;
        carry(&self.unknown.stored, &self.unknown.known, &mut document);
        document.serialize(serializer)
    }
}

impl<'de, T: Serialize + DeserializeOwned> Deserialize<'de> for Kept<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let stored = Value::deserialize(deserializer)?;
        Ok(Self::from_parts(
            T::deserialize(&stored).map_err(serde::de::Error::custom)?,
            stored,
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unknown_fields_stay_and_known_ones_can_still_be_removed() {
        let stored = r#"{"a":1,"new":2,"map":{"x":{"n":1,"new":3},"y":{"n":2}},"list":[{"n":1},{"n":2,"new":4}]}"#;
        let known = r#"{"a":1,"map":{"x":{"n":1},"y":{"n":2}},"list":[{"n":1},{"n":2}]}"#;
        let changed = r#"{"map":{"x":{"n":9}},"list":[{"n":2}]}"#;
        assert_eq!(
            UnknownFields::between(stored, known).add_to_text(changed.into()),
            r#"{"map":{"x":{"n":9,"new":3}},"list":[{"n":2,"new":4}],"new":2}"#
        );
    }
}
