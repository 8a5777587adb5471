//! What a crawler finds in a page's HTML, without running its JavaScript.

use scraper::{ElementRef, Html, Node};
use serde_json::Value;

/// Googlebot reads no more of a page than this.
pub const MAX_PAGE_BYTES: usize = 2 * 1024 * 1024;
/// HTML parsing slows with the square of the nesting depth, so a page made to nest is cut short.
const MAX_TAGS: usize = 30_000;
const MAX_DEPTH: usize = 2000;
/// Elements that need no end tag.
const SELF_ENDING: &str = "area br col dd dt hr img input li link meta option p source td th tr wbr";
/// The parser leaves the markup inside the last four unparsed, so it would count as text.
const UNSEEN: [&str; 10] =
    ["script", "style", "template", "svg", "head", "title", "noscript", "iframe", "noembed", "noframes"];

#[derive(Debug, Default)]
pub struct Page {
    pub title: Option<String>,
    /// Each meta tag's name or property, in lower case, with its content.
    pub meta: Vec<(String, String)>,
    pub base: Option<String>,
    pub canonicals: Vec<String>,
    pub h1_count: usize,
    pub headings: Vec<String>,
    pub links: Vec<String>,
    /// The `datetime` of each `time` element.
    pub times: Vec<String>,
    pub text: String,
    /// The types that `itemtype` attributes name.
    microdata: Vec<String>,
    pub json_ld: Vec<Value>,
    pub json_ld_errors: Vec<String>,
}

fn squeeze<'a>(parts: impl Iterator<Item = &'a str>) -> String {
    parts.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}

/// The object's types, without any `schema:` or address before them.
pub fn types(object: &Value) -> Vec<&str> {
    let named = object["@type"].as_array().map_or(std::slice::from_ref(&object["@type"]), Vec::as_slice);
    named.iter().filter_map(|name| name.as_str()?.rsplit(['/', ':']).next()).collect()
}

fn objects(value: &Value) -> Vec<&Value> {
    match value {
        Value::Array(items) => items.iter().flat_map(objects).collect(),
        Value::Object(fields) => [value].into_iter().chain(fields.values().flat_map(objects)).collect(),
        _ => Vec::new(),
    }
}

/// The page up to the tag that is one too many, or by a rough count too deep.
fn within_limits(bytes: &[u8]) -> &[u8] {
    let mut open: Vec<&[u8]> = Vec::new();
    for (tags, start) in memchr::memchr_iter(b'<', bytes).enumerate() {
        if tags == MAX_TAGS || open.len() > MAX_DEPTH {
            return &bytes[..start];
        }
        let closes = bytes.get(start + 1) == Some(&b'/');
        let rest = &bytes[start + 1 + usize::from(closes)..];
        let name = &rest[..rest.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count()];
        let is_named = |other: &[u8]| other.eq_ignore_ascii_case(name);
        if closes {
            open.truncate(open.iter().rposition(|other| is_named(other)).unwrap_or(open.len()));
        } else if !name.is_empty() && !SELF_ENDING.split(' ').any(|other| is_named(other.as_bytes())) {
            open.push(name);
        }
    }
    bytes
}

impl Page {
    pub fn parse(bytes: &[u8]) -> Page {
        let html = Html::parse_document(&crate::charset::decode_html(within_limits(bytes)));
        let (mut page, mut words) = (Page::default(), Vec::new());
        let mut stack = vec![(html.tree.root(), true, false)];
        while let Some((node, visible, in_head)) = stack.pop() {
            let name = node.value().as_element().map_or("", |element| element.name());
            match (node.value(), ElementRef::wrap(node)) {
                (Node::Text(text), _) if visible => words.push(&**text),
                (_, Some(element)) => page.note(element, in_head),
                _ => {}
            }
            if !matches!(name, "svg" | "template") {
                stack.extend(
                    node.children()
                        .rev()
                        .map(|child| (child, visible && !UNSEEN.contains(&name), in_head || name == "head")),
                );
            }
        }
        page.text = squeeze(words.into_iter());
        page
    }

    fn note(&mut self, element: ElementRef, in_head: bool) {
        let attribute = |name| element.attr(name).map(|value| value.trim().to_owned());
        let has_word = |name, word: &str| {
            element.attr(name).is_some_and(|it| it.split_whitespace().any(|it| it.eq_ignore_ascii_case(word)))
        };
        self.microdata
            .extend(element.attr("itemtype").and_then(|kind| kind.trim().rsplit('/').next()).map(str::to_owned));
        match element.value().name() {
            "title" if self.title.is_none() => self.title = Some(squeeze(element.text())),
            "meta" => {
                let names = ["name", "property", "http-equiv"].into_iter().filter_map(attribute);
                self.meta.extend(names.filter_map(|name| Some((name.to_lowercase(), attribute("content")?))));
            }
            "base" if self.base.is_none() => self.base = attribute("href"),
            "link" if in_head && has_word("rel", "canonical") => self.canonicals.extend(attribute("href")),
            "a" => self.links.extend(attribute("href")),
            "time" => self.times.extend(attribute("datetime")),
            name @ ("h1" | "h2" | "h3" | "h4") => {
                self.h1_count += usize::from(name == "h1");
                self.headings.push(squeeze(element.text().take(20)));
            }
            "script"
                if attribute("type").is_some_and(|kind| kind.to_lowercase().starts_with("application/ld+json")) =>
            {
                match serde_json::from_str::<Value>(&element.text().collect::<String>()) {
                    Ok(value) => self.json_ld.push(value),
                    Err(error) => self.json_ld_errors.push(error.to_string()),
                }
            }
            _ => {}
        }
    }

    /// An address in the page, which was fetched from `url`, as a whole one.
    pub fn resolve(&self, url: &::url::Url, address: &str) -> Option<::url::Url> {
        let base = self.base.as_ref().and_then(|base| url.join(base).ok());
        crate::url::normalise(base.as_ref().unwrap_or(url).join(address).ok()?.as_str())
    }

    pub fn meta(&self, name: &str) -> Option<&str> {
        self.meta
            .iter()
            .find(|(found, content)| found == name && !content.is_empty())
            .map(|(_, content)| content.as_str())
    }

    /// Every JSON-LD object, at any depth.
    pub fn objects(&self) -> Vec<&Value> {
        self.json_ld.iter().flat_map(objects).collect()
    }

    pub fn has_type(&self, wanted: &str) -> bool {
        self.objects().into_iter().any(|object| types(object).contains(&wanted))
    }

    /// Google's policy allows the Indexing API for job postings and live broadcasts only.
    pub fn suits_indexing_api(&self) -> bool {
        ["JobPosting", "BroadcastEvent"]
            .iter()
            .any(|kind| self.has_type(kind) || self.microdata.iter().any(|found| found == kind))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_meta_tag_names_the_encoding_unless_the_bytes_are_utf8() {
        for meta in [
            "<meta charset=windows-1251>",
            "<meta name=a content=b><META CHARSET = 'Windows-1251'/>",
            r#"<meta http-equiv="Content-Type" content="text/html; charset=windows-1251">"#,
        ] {
            for title in [b"\xcc\xe8\xf0".as_slice(), "Мир".as_bytes()] {
                let html = [meta.as_bytes(), b"<title>".as_slice(), title, b"</title>".as_slice()].concat();
                assert_eq!(Page::parse(&html).title.as_deref(), Some("Мир"), "{meta}");
            }
        }
    }

    #[test]
    fn fallback_markup_is_not_text() {
        let html = b"<p>Seen</p><noscript><img src=pixel.gif></noscript><iframe><p>No frames</p></iframe>";
        assert_eq!(Page::parse(html).text, "Seen");
    }
}
