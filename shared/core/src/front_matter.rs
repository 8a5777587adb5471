//! What a page's source says about its own address: YAML, TOML, or Hugo's bare JSON.

use gray_matter::Matter;
use gray_matter::engine::{TOML, YAML};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::is_default;
use crate::text::clip;

const MAX_VALUE_CHARACTERS: usize = 300;
const MAX_FOLDERS: usize = 10;
/// YAML's aliases multiply, so a few lines of them can fill the memory.
const MAX_ALIASES: usize = 12;

type Fields = Map<String, Value>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FrontMatter {
    #[serde(skip_serializing_if = "is_default")]
    pub slug: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub url: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub permalink: Option<String>,
    /// Docusaurus puts it in the file name's place.
    #[serde(skip_serializing_if = "is_default")]
    pub id: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub title: Option<String>,
    /// What generators make folders of: its categories, and the parts of its date.
    #[serde(skip_serializing_if = "is_default")]
    pub folders: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub is_draft: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub is_unpublished: bool,
}

impl FrontMatter {
    /// Front matter that cannot be read says nothing, and the file's name speaks for it.
    pub fn read(source: &str) -> FrontMatter {
        let fields = fields(source.trim_start_matches('\u{feff}')).unwrap_or_default();
        // Hugo reads names in any case.
        let fields: Fields = fields
            .into_iter()
            .map(|(name, value)| (name.to_lowercase(), value))
            .collect();
        let field = |name: &str| fields.get(name).and_then(text_of);
        let is_one_of = |name: &str, words: [&str; 2]| {
            field(name).is_some_and(|value| words.contains(&value.to_lowercase().as_str()))
        };
        FrontMatter {
            slug: field("slug"),
            url: field("url"),
            permalink: field("permalink"),
            id: field("id"),
            title: field("title"),
            folders: folders(&fields),
            is_draft: is_one_of("draft", ["true", "yes"]),
            is_unpublished: is_one_of("published", ["false", "no"]),
        }
    }

    /// The whole address, if it names one. A `url` without a slash before it is often a link to elsewhere.
    pub fn address(&self) -> Option<String> {
        if let Some(permalink) = &self.permalink {
            if permalink.contains("://") {
                return Some(permalink.clone());
            }
            let has_placeholders = permalink.contains(':');
            if !has_placeholders {
                return Some(format!("/{}", permalink.trim_start_matches('/')));
            }
        }
        self.url.clone().filter(|url| url.starts_with('/'))
    }
}

fn fields(source: &str) -> Option<Fields> {
    if source.starts_with('{') {
        let mut values = serde_json::Deserializer::from_str(source).into_iter();
        return values.next()?.ok();
    }
    if source.starts_with("+++") {
        let mut matter = Matter::<TOML>::new();
        matter.delimiter = "+++".into();
        return matter.parse(source).ok()?.data;
    }
    if has_too_many_aliases(source) {
        return None;
    }
    Matter::<YAML>::new().parse(source).ok()?.data
}

fn has_too_many_aliases(source: &str) -> bool {
    let block = source
        .lines()
        .skip(1)
        .take_while(|line| line.trim_end() != "---");
    let mut has_anchor = false;
    let mut aliases = 0;
    for line in block {
        has_anchor |= line.matches('&').count() > line.matches("& ").count();
        aliases += line.matches('*').count();
    }
    has_anchor && aliases > MAX_ALIASES
}

fn text_of(value: &Value) -> Option<String> {
    let text = match value {
        Value::String(text) => text.trim().to_owned(),
        Value::Number(_) | Value::Bool(_) => value.to_string(),
        _ => return None,
    };
    if text.is_empty() {
        return None;
    }
    Some(clip(&text, MAX_VALUE_CHARACTERS))
}

fn folders(fields: &Fields) -> Vec<String> {
    let mut folders = Vec::new();
    if let Some(date) = fields.get("date").and_then(text_of) {
        folders.extend(date.split(['-', 'T', ' ']).take(3).map(str::to_owned));
    }
    folders.extend(fields.get("category").and_then(text_of));
    match fields.get("categories") {
        Some(Value::Array(categories)) => folders.extend(categories.iter().filter_map(text_of)),
        Some(words) => {
            let words = text_of(words).unwrap_or_default();
            folders.extend(words.split_whitespace().map(str::to_owned));
        }
        None => {}
    }
    folders.truncate(MAX_FOLDERS);
    folders
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_format_says_the_same() {
        let expected = FrontMatter {
            slug: Some("knots".into()),
            folders: ["2026", "03", "04", "news"].map(String::from).into(),
            is_draft: true,
            ..FrontMatter::default()
        };
        for source in [
            "---\nSlug: 'knots' # a note\ndraft: True\ndate: 2026-03-04\ncategories: news\n---\nslug: text",
            "\u{feff}---\r\nslug: >\r\n  knots\r\ndraft: yes\r\ndate: 2026-03-04 10:00\r\ncategory: news\r\n---",
            "+++\nslug = \"knots\"\ndraft = true\ndate = 2026-03-04T10:00:00Z\ncategories = [\"news\"]\n[a]\nslug = \"b\"\n+++",
            "{\"slug\": \"knots\", \"draft\": true, \"date\": \"2026-03-04\", \"categories\": [\"news\"]}\nText",
        ] {
            assert_eq!(FrontMatter::read(source), expected, "{source}");
        }
    }

    #[test]
    fn what_cannot_be_read_says_nothing() {
        let mut bomb = "---\nslug: a\nl0: &l0 [a, a]\n".to_owned();
        for level in 1..40 {
            bomb += &format!("l{level}: &l{level} [*l{0}, *l{0}]\n", level - 1);
        }
        bomb += "---";
        for source in ["slug: a", "---\nslug: [\n---", "---\n- a\n---", "{", &bomb] {
            assert_eq!(FrontMatter::read(source), FrontMatter::default());
        }
    }
}
