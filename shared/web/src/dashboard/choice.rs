//! The options of a filter's `select`.

pub struct Choice {
    pub value: String,
    pub label: String,
    pub is_chosen: bool,
}

/// A chosen value that is not on offer, such as several causes at once, is added so that it is kept.
pub fn choices<V: ToString, L: ToString>(
    offered: impl IntoIterator<Item = (V, L)>,
    chosen: Option<&str>,
    label_otherwise: &str,
) -> Vec<Choice> {
    let mut choices = Vec::new();
    for (value, label) in offered {
        let value = value.to_string();
        choices.push(Choice {
            is_chosen: chosen == Some(&value),
            value,
            label: label.to_string(),
        });
    }
    if let Some(value) = chosen
        && !choices.iter().any(|choice| choice.is_chosen)
    {
        choices.insert(
            0,
            Choice {
                value: value.to_owned(),
                label: label_otherwise.to_owned(),
                is_chosen: true,
            },
        );
    }
    choices
}
