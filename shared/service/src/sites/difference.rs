//! What differs between two versions of a site's settings, as JSON.

use serde_json::{Map, Value};

/// The part of the merge patch `wanted` that would change `before`.
pub fn changes(before: &Value, wanted: &Value) -> Option<Value> {
    let (Value::Object(_), Value::Object(fields)) = (before, wanted) else {
        if before == wanted {
            return None;
        }
        return Some(wanted.clone());
    };
    let mut changed = Map::new();
    for (name, value) in fields {
        changed.extend(changes(&before[name], value).map(|change| (name.clone(), change)));
    }
    if changed.is_empty() {
        return None;
    }
    Some(Value::Object(changed))
}

/// The settings that differ, such as `inspection.daily_limit`. Only those that `after` has are compared.
pub fn paths(before: &Value, after: &Value) -> Vec<String> {
    let Value::Object(fields) = after else {
        return Vec::new();
    };
    let mut differing = Vec::new();
    for (name, value) in fields {
        if before[name].is_object() && value.is_object() {
            differing.extend(
                paths(&before[name], value)
                    .iter()
                    .map(|path| format!("{name}.{path}")),
            );
        } else if before[name] != *value {
            differing.push(name.clone());
        }
    }
    differing
}

/// A setting that `wanted` changes from `shown`, and that has meanwhile been given a third value.
pub fn clash(shown: &Value, wanted: &Value, current: &Value) -> Option<String> {
    paths(shown, wanted).into_iter().find(|path| {
        let [shown, wanted, current] = [shown, wanted, current]
            .map(|settings| path.split('.').fold(settings, |value, name| &value[name]));
        current != shown && current != wanted
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_both_have_changed_clashes() {
        let shown = json!({"a": {"x": 1, "y": 2}, "b": null, "c": [1]});
        let wanted = json!({"a": {"x": 5, "y": 2}, "b": null, "c": [1]});
        assert_eq!(changes(&shown, &wanted), Some(json!({"a": {"x": 5}})));
        assert_eq!(changes(&shown, &shown), None);
        let clash_with = |current| clash(&shown, &wanted, &current);
        assert_eq!(
            clash_with(json!({"a": {"x": 1, "y": 9}, "b": {"z": 1}})),
            None
        );
        assert_eq!(clash_with(json!({"a": {"x": 5}})), None);
        assert_eq!(clash_with(json!({"a": {"x": 7}})).unwrap(), "a.x");
        assert_eq!(clash_with(json!({"a": null})).unwrap(), "a.x");
    }
}
