//! Tells from a file's first bytes what it is and where its content starts.

use encoding_rs::Encoding;
use memchr::memmem;
use quick_xml::events::Event;

use super::{Error, Kind};
use crate::text::encoding_named;

/// The encoding that the XML declaration names. Junk may come before it.
pub fn declared_encoding(head: &[u8]) -> Option<&'static Encoding> {
    let start = memmem::find(head, b"<?xml")?;
    let mut buffer = Vec::new();
    match quick_xml::Reader::from_reader(&head[start..]).read_event_into(&mut buffer) {
        Ok(Event::Decl(declaration)) => encoding_named(declaration.encoding()?.ok()?.as_bytes()),
        _ => None,
    }
}

pub enum Shape {
    /// Everything before `start` is skipped, so a DTD is never read.
    Xml {
        kind: Kind,
        start: usize,
    },
    Text,
}

pub fn shape(head: &[u8]) -> Result<Shape, Error> {
    let mut position = 0;
    let mut in_html = false;
    let mut saw_html = false;
    while let Some(offset) = memchr::memchr(b'<', &head[position..]) {
        let start = position + offset;
        let tag = &head[start + 1..];
        position = start + 1;
        if tag.starts_with(b"!--") {
            position += memmem::find(tag, b"-->").unwrap_or(tag.len());
            continue;
        }
        let length = tag
            .iter()
            .take(64)
            .skip(1)
            .take_while(|byte| byte.is_ascii_alphanumeric() || b":-_.".contains(byte))
            .count();
        let name =
            String::from_utf8_lossy(tag.get(..=length).unwrap_or_default()).to_ascii_lowercase();
        let kind = match name.rsplit(':').next().unwrap_or_default() {
            "urlset" => Kind::Urlset,
            "sitemapindex" => Kind::Index,
            "rss" | "feed" | "rdf" => Kind::Feed,
            "html" | "head" | "body" => {
                in_html = true;
                saw_html = true;
                continue;
            }
            "!doctype"
                if tag
                    .get(9..13)
                    .is_some_and(|word| word.eq_ignore_ascii_case(b"html")) =>
            {
                in_html = true;
                saw_html = true;
                continue;
            }
            "/html" | "?xml" => {
                in_html = false;
                continue;
            }
            _ => continue,
        };
        if !in_html {
            return Ok(Shape::Xml { kind, start });
        }
    }
    let text = head
        .strip_prefix(b"\xef\xbb\xbf")
        .unwrap_or(head)
        .trim_ascii_start();
    // PHP prints its warnings, before any list, as `<br />` and `<b>`.
    let markup = text.starts_with(b"<") && !text.starts_with(b"<b") && !text.starts_with(b"<!--");
    match text {
        [] => Err(Error::Empty),
        _ if saw_html => Err(Error::Html),
        [0, 1..=0x7f, 0, ..] | [1..=0x7f, 0, 1..=0x7f, 0, ..] => Err(Error::NotUtf8),
        _ if markup => Err(Error::NotASitemap),
        _ => Ok(Shape::Text),
    }
}
