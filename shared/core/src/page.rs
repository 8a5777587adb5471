//! What a crawler finds in a page's HTML, without running its JavaScript.

use encoding_rs::{Encoding, UTF_8};
use scraper::{ElementRef, Html, Node};
use serde_json::Value;

use crate::text::{declared_encoding, encoding_named};

/// Googlebot reads no more of a page than this.
pub const MAX_PAGE_BYTES: usize = 2 * 1024 * 1024;
/// HTML parsing slows with the square of the nesting depth, so a page made to nest is cut short.
const MAX_TAGS: usize = 30_000;
const MAX_DEPTH: usize = 2000;
/// Elements that need no end tag.
const SELF_ENDING: &str =
    "area br col dd dt hr img input li link meta option p source td th tr wbr";
/// The parser leaves the markup inside the last four unparsed, so it would count as text.
const UNSEEN: [&str; 10] = [
    "script", "style", "template", "svg", "head", "title", "noscript", "iframe", "noembed",
    "noframes",
];
/// What every page of a site repeats, its error pages too.
const FURNITURE: [&str; 4] = ["nav", "header", "footer", "aside"];
/// Google ignores a canonical that has any of these, since it then names an alternate version.
pub const ALTERNATE_ATTRIBUTES: [&str; 4] = ["hreflang", "lang", "media", "type"];

#[derive(Debug, Default)]
pub struct Page {
    pub title: Option<String>,
    /// Each meta tag's name or property, in lower case, with its content.
    pub meta: Vec<(String, String)>,
    pub base: Option<String>,
    pub canonicals: Vec<String>,
    /// The `Refresh` header, or else the content of the first `<meta http-equiv="refresh">`.
    pub refresh: Option<String>,
    /// What a `meta` tag declares.
    encoding: Option<&'static Encoding>,
    pub first_h1: Option<String>,
    pub h1_count: usize,
    pub headings: Vec<String>,
    pub links: Vec<String>,
    /// The `datetime` of each `time` element.
    pub times: Vec<String>,
    pub text: String,
    /// Characters of text outside links, menus, headers, footers and sidebars.
    pub own_characters: usize,
    /// The types that `itemtype` attributes name.
    microdata: Vec<String>,
    pub json_ld: Vec<Value>,
    pub json_ld_errors: Vec<String>,
}

fn squeeze<'a>(parts: impl Iterator<Item = &'a str>) -> String {
    parts
        .flat_map(str::split_whitespace)
        .collect::<Vec<_>>()
        .join(" ")
}

/// The object's types, without any `schema:` or address before them.
pub fn types(object: &Value) -> Vec<&str> {
    let named = object["@type"]
        .as_array()
        .map_or(std::slice::from_ref(&object["@type"]), Vec::as_slice);
    named
        .iter()
        .filter_map(|name| name.as_str()?.rsplit(['/', ':']).next())
        .collect()
}

fn objects(value: &Value) -> Vec<&Value> {
    match value {
        Value::Array(items) => items.iter().flat_map(objects).collect(),
        Value::Object(fields) => [value]
            .into_iter()
            .chain(fields.values().flat_map(objects))
            .collect(),
        _ => Vec::new(),
    }
}

/// The page up to the tag that is one too many, or by a rough count too deep.
fn within_limits(html: &str) -> &str {
    let bytes = html.as_bytes();
    let mut open: Vec<&[u8]> = Vec::new();
    for (tags, start) in memchr::memchr_iter(b'<', bytes).enumerate() {
        if tags == MAX_TAGS || open.len() > MAX_DEPTH {
            return &html[..start];
        }
        let closes = bytes.get(start + 1) == Some(&b'/');
        let rest = &bytes[start + 1 + usize::from(closes)..];
        let name = &rest[..rest
            .iter()
            .take_while(|byte| byte.is_ascii_alphanumeric())
            .count()];
        let is_named = |other: &[u8]| other.eq_ignore_ascii_case(name);
        if closes {
            open.truncate(
                open.iter()
                    .rposition(|other| is_named(other))
                    .unwrap_or(open.len()),
            );
        } else if !name.is_empty()
            && !SELF_ENDING
                .split(' ')
                .any(|other| is_named(other.as_bytes()))
        {
            open.push(name);
        }
    }
    html
}

fn names_an_alternate(link: ElementRef) -> bool {
    ALTERNATE_ATTRIBUTES
        .iter()
        .any(|name| link.attr(name).is_some())
}

/// Where in the document a node is.
#[derive(Clone, Copy, Default)]
struct Place {
    unseen: bool,
    in_head: bool,
    in_furniture: bool,
}

impl Place {
    fn inside(self, element: &str) -> Place {
        Place {
            unseen: self.unseen || UNSEEN.contains(&element),
            in_head: self.in_head || element == "head",
            in_furniture: self.in_furniture || element == "a" || FURNITURE.contains(&element),
        }
    }
}

impl Page {
    /// A byte-order mark decides the encoding, then the `Content-Type` header, then a `meta` tag.
    pub fn parse(bytes: &[u8], content_type: &str) -> Page {
        if let Some(encoding) = declared_encoding(content_type) {
            return Page::read(bytes, encoding);
        }
        let page = Page::read(bytes, UTF_8);
        match page.encoding {
            Some(encoding) if encoding != UTF_8 => Page::read(bytes, encoding),
            _ => page,
        }
    }

    fn read(bytes: &[u8], encoding: &'static Encoding) -> Page {
        let html = Html::parse_document(within_limits(&encoding.decode(bytes).0));
        let mut page = Page::default();
        let mut words = Vec::new();
        let mut stack = vec![(html.tree.root(), Place::default())];
        while let Some((node, place)) = stack.pop() {
            let name = node
                .value()
                .as_element()
                .map_or("", |element| element.name());
            match (node.value(), ElementRef::wrap(node)) {
                (Node::Text(text), _) if !place.unseen => {
                    words.push(&**text);
                    if !place.in_furniture {
                        page.own_characters += text.trim().chars().count();
                    }
                }
                (_, Some(element)) => page.note(element, place.in_head),
                _ => {}
            }
            if !matches!(name, "svg" | "template") {
                stack.extend(
                    node.children()
                        .rev()
                        .map(|child| (child, place.inside(name))),
                );
            }
        }
        page.text = squeeze(words.into_iter());
        page
    }

    fn note(&mut self, element: ElementRef, in_head: bool) {
        let attribute = |name| element.attr(name).map(|value| value.trim().to_owned());
        let has_word = |name, word: &str| {
            element.attr(name).is_some_and(|it| {
                it.split_whitespace()
                    .any(|it| it.eq_ignore_ascii_case(word))
            })
        };
        self.microdata.extend(
            element
                .attr("itemtype")
                .and_then(|kind| kind.trim().rsplit('/').next())
                .map(str::to_owned),
        );
        match element.value().name() {
            "title" if self.title.is_none() => self.title = Some(squeeze(element.text())),
            "meta" => {
                let names = ["name", "property", "http-equiv"]
                    .into_iter()
                    .filter_map(attribute);
                self.meta.extend(
                    names.filter_map(|name| Some((name.to_lowercase(), attribute("content")?))),
                );
                if has_word("http-equiv", "refresh") && self.refresh.is_none() {
                    self.refresh = attribute("content");
                }
                self.encoding = self.encoding.or_else(|| match attribute("charset") {
                    Some(label) => encoding_named(label.as_bytes()),
                    None if has_word("http-equiv", "content-type") => {
                        declared_encoding(&attribute("content")?)
                    }
                    None => None,
                });
            }
            "base" if self.base.is_none() => self.base = attribute("href"),
            "link" if in_head && has_word("rel", "canonical") && !names_an_alternate(element) => {
                self.canonicals.extend(attribute("href"));
            }
            "a" => self.links.extend(attribute("href")),
            "time" => self.times.extend(attribute("datetime")),
            name @ ("h1" | "h2" | "h3" | "h4") => {
                self.h1_count += usize::from(name == "h1");
                self.headings.push(squeeze(element.text().take(20)));
                if name == "h1" && self.first_h1.is_none() {
                    self.first_h1 = self.headings.last().cloned();
                }
            }
            "script"
                if attribute("type")
                    .is_some_and(|kind| kind.to_lowercase().starts_with("application/ld+json")) =>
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

    pub fn refreshes_at_once(&self) -> bool {
        let content = self.refresh.as_deref().unwrap_or_default();
        // Browsers read only the whole seconds.
        let mut seconds = content.chars().take_while(char::is_ascii_digit);
        seconds.all(|digit| digit == '0')
    }

    /// The address in a meta refresh such as `0; URL='/new'`. Without one, the page only reloads itself.
    pub fn refresh_target(&self) -> Option<&str> {
        let content = self.refresh.as_deref()?;
        let is_delay = |c: char| c.is_ascii_digit() || c == '.';
        if !content.starts_with(is_delay) {
            return None;
        }
        let mut target = content
            .trim_start_matches(is_delay)
            .strip_prefix([';', ',', ' '])?;
        target = target.trim_start_matches([';', ',', ' ']);
        if let Some((name, address)) = target.split_once('=')
            && name.trim().eq_ignore_ascii_case("url")
        {
            target = address;
        }
        Some(target.trim().trim_matches(['\'', '"'])).filter(|target| !target.is_empty())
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
        self.objects()
            .into_iter()
            .any(|object| types(object).contains(&wanted))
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

    const IN_WINDOWS_1251: &[u8] = b"<title>\xcc\xe8\xf0</title>";

    fn title(parts: &[&[u8]], content_type: &str) -> String {
        Page::parse(&parts.concat(), content_type).title.unwrap()
    }

    #[test]
    fn a_meta_tag_names_the_encoding() {
        for meta in [
            "<meta charset=windows-1251>",
            "<meta name=a content=b><META CHARSET = 'Windows-1251'/>",
            r#"<meta http-equiv="Content-Type" content="text/html; charset=windows-1251">"#,
        ] {
            assert_eq!(
                title(&[meta.as_bytes(), IN_WINDOWS_1251], "text/html"),
                "Мир",
                "{meta}"
            );
        }
    }

    #[test]
    fn a_mark_beats_the_header_which_beats_the_meta_tag() {
        let header = "text/html; charset=\"Windows-1251\"";
        assert_eq!(
            title(&[b"<meta charset=utf-8>", IN_WINDOWS_1251], header),
            "Мир"
        );
        assert_eq!(
            title(&["\u{feff}<title>Мир</title>".as_bytes()], header),
            "Мир"
        );
        assert_eq!(
            title(
                &["<title>Мир</title>".as_bytes()],
                "text/html; charset=utf-16"
            ),
            "Мир"
        );
    }

    #[test]
    fn only_a_refresh_with_an_address_has_a_target() {
        for (content, target) in [
            ("0; URL=/new", Some("/new")),
            ("5;url = '/new?a=b'", Some("/new?a=b")),
            ("0, /new?a=b", Some("/new?a=b")),
            ("300", None),
            ("300; url=", None),
            ("soon; url=/new", None),
        ] {
            let html = format!("<meta HTTP-EQUIV=Refresh content=\"{content}\">");
            assert_eq!(
                Page::parse(html.as_bytes(), "").refresh_target(),
                target,
                "{content}"
            );
        }
    }

    #[test]
    fn fallback_markup_is_not_text() {
        let html =
            b"<p>Seen</p><noscript><img src=pixel.gif></noscript><iframe><p>No frames</p></iframe>";
        assert_eq!(Page::parse(html, "").text, "Seen");
    }
}
