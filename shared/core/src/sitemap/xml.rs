//! Pulls entries out of URL sets, indexes, RSS and Atom, forgiving what generators get wrong.

use std::io::{self, BufReader, Read};

use quick_xml::Reader;
use quick_xml::events::{BytesRef, BytesStart, Event};

use super::collector::Collector;
use super::contents::{Error, Kind, MAX_ENTRIES};
use crate::url::MAX_LOC_BYTES;

const MAX_DEPTH_IN_ENTRY: usize = 100;
/// The reader holds a text, tag or comment whole. A feed's entry may carry an article with its images.
const MAX_PIECE_BYTES: u64 = 16 * 1024 * 1024;
/// HTML that leaks into XML, and is never closed.
const VOID_ELEMENTS: [&str; 5] = ["br", "hr", "img", "meta", "input"];

#[derive(Clone, Copy)]
enum Field {
    Loc,
    Permalink,
    Modified,
    Published,
    Priority,
}

pub fn read(kind: Kind, text: impl Read, found: &mut Collector) -> Result<(), Error> {
    // A buffer of its own spares each small read the layers below.
    let mut reader = Reader::from_reader(BufReader::with_capacity(32 * 1024, text.take(0)));
    let config = reader.config_mut();
    config.allow_dangling_amp = true;
    config.allow_unmatched_ends = true;
    config.check_end_names = false;
    let mut walk = Walk {
        kind,
        found,
        root: String::new(),
        prefixes: Vec::new(),
        closed: false,
        went_on: false,
        entry: Draft::default(),
    };
    let mut buffer = Vec::new();
    let mut unclosed = 0_usize;
    loop {
        buffer.clear();
        reader.get_mut().get_mut().set_limit(MAX_PIECE_BYTES);
        match reader.read_event_into(&mut buffer) {
            _ if reader.get_ref().get_ref().limit() == 0 => return Err(Error::PieceTooLarge),
            Ok(Event::Start(tag)) => {
                unclosed += 1;
                if unclosed > 2 * MAX_ENTRIES {
                    return Err(Error::TooDeep);
                }
                walk.open(&tag)?;
            }
            Ok(Event::Empty(tag)) => {
                walk.open(&tag)?;
                walk.close(tag.name().0)?;
            }
            Ok(Event::End(tag)) => {
                unclosed = unclosed.saturating_sub(1);
                walk.close(tag.name().0)?;
            }
            Ok(Event::Text(text)) => walk.entry.append(&text),
            Ok(Event::CData(text)) => walk.entry.append(&text),
            Ok(Event::GeneralRef(reference)) => walk.entry.append_reference(&reference),
            Ok(Event::Eof) if walk.is_whole() => return Ok(()),
            Ok(Event::Eof) => {
                return walk.stop("the file is cut off before its closing tag".into());
            }
            Ok(_) => {}
            Err(quick_xml::Error::Io(error))
                if !walk.is_whole() || walk.went_on || spoils_the_file(&error) =>
            {
                return walk.found.interrupted(&error);
            }
            Err(_) if walk.is_whole() => return Ok(()),
            Err(error) => return walk.stop(format!("the XML breaks off ({error})")),
        }
    }
}

/// A stream may break off after the root's end, but not be too large or fail gzip's checks.
fn spoils_the_file(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        io::ErrorKind::FileTooLarge | io::ErrorKind::InvalidInput
    )
}

/// The entry being read. Its strings are reused from one entry to the next.
#[derive(Default)]
struct Draft {
    /// Names of the open elements, the entry's own first, and where each starts. Empty between entries.
    names: String,
    starts: Vec<usize>,
    field: Option<Field>,
    values: [String; 5],
    news: bool,
}

impl Draft {
    fn value(&self, field: Field) -> &str {
        self.values[field as usize].trim_end()
    }

    fn either(&self, first: Field, second: Field) -> &str {
        Some(self.value(first))
            .filter(|value| !value.is_empty())
            .unwrap_or(self.value(second))
    }

    fn append(&mut self, text: &str) {
        if let (Some(field), 2) = (self.field, self.starts.len()) {
            let value = &mut self.values[field as usize];
            let text = if value.is_empty() {
                text.trim_start()
            } else {
                text
            };
            if value.len() <= MAX_LOC_BYTES {
                value.push_str(text);
            }
        }
    }

    fn append_reference(&mut self, reference: &BytesRef) {
        match &**reference {
            _ if self.field.is_none() => {}
            "amp" => self.append("&"),
            // An unknown name, a DTD's included, stays as written.
            name => self.append(&html_escape::decode_html_entities(&format!("&{name};"))),
        }
    }

    fn push(&mut self, name: &str) {
        self.starts.push(self.names.len());
        self.names.push_str(name);
    }

    fn depth_of(&self, name: &str) -> Option<usize> {
        let end = |depth: usize| {
            self.starts
                .get(depth + 1)
                .copied()
                .unwrap_or(self.names.len())
        };
        (0..self.starts.len())
            .rev()
            .find(|&depth| self.names[self.starts[depth]..end(depth)].eq_ignore_ascii_case(name))
    }
}

struct Walk<'a> {
    kind: Kind,
    found: &'a mut Collector,
    root: String,
    /// Prefixes that mean the format's own namespace, so that `image:loc` is never a page.
    prefixes: Vec<String>,
    closed: bool,
    /// Entries followed the root's end, so that end says nothing about where the file ends.
    went_on: bool,
    entry: Draft,
}

impl Walk<'_> {
    fn is_whole(&self) -> bool {
        self.closed && self.entry.starts.is_empty()
    }

    fn open(&mut self, tag: &BytesStart) -> Result<(), Error> {
        let name = tag.name().0;
        let (prefix, local) = name
            .bytes()
            .position(|byte| byte == b':')
            .map_or(("", name), |at| (&name[..at], &name[at + 1..]));
        let is = |wanted: &str| local.eq_ignore_ascii_case(wanted);
        if self.root.is_empty() || (self.closed && name == self.root) {
            self.open_root(tag, prefix);
            return Ok(());
        }
        let own = prefix.is_empty() || self.prefixes.iter().any(|known| known == prefix);
        let starts_entry = own
            && match self.kind {
                Kind::Feed => is("item") || is("entry"),
                Kind::Index => is("sitemap"),
                _ => is("url"),
            };
        match self.entry.starts.len() {
            0 if starts_entry => self.went_on |= self.closed,
            0 => return Ok(()),
            // The entry before lacks its closing tag.
            1 if starts_entry && !self.entry.value(Field::Loc).is_empty() => self.finish_entry()?,
            MAX_DEPTH_IN_ENTRY => return Err(Error::TooDeep),
            _ if VOID_ELEMENTS
                .iter()
                .any(|void| name.eq_ignore_ascii_case(void)) =>
            {
                return Ok(());
            }
            1 => {
                self.entry.news |= is("news");
                let field = if self.kind == Kind::Feed {
                    self.feed_field(tag, local, own)
                } else {
                    sitemap_field(local, own)
                };
                self.entry.field = field.filter(|&field| self.entry.value(field).is_empty());
            }
            _ => {}
        }
        self.entry.push(name);
        Ok(())
    }

    fn open_root(&mut self, tag: &BytesStart, prefix: &str) {
        self.root = tag.name().0.to_owned();
        self.closed = false;
        self.prefixes = vec![prefix.to_owned()];
        for attribute in tag.html_attributes().with_checks(false).take(100).flatten() {
            self.found.declares_news |= attribute.value.contains("sitemap-news");
            if let Some(prefix) = attribute.key.0.strip_prefix("xmlns:")
                && attribute.value.contains("sitemaps.org/schemas/sitemap/")
            {
                self.prefixes.push(prefix.to_owned());
            }
        }
    }

    fn feed_field(&mut self, tag: &BytesStart, local: &str, own: bool) -> Option<Field> {
        let attribute = |name: &str| {
            let found = tag
                .html_attributes()
                .with_checks(false)
                .flatten()
                .find(|it| it.key.0.eq_ignore_ascii_case(name));
            found.map(|it| html_escape::decode_html_entities(&it.value).into_owned())
        };
        match local.to_ascii_lowercase().as_str() {
            "link" if own => {
                let Some(href) = attribute("href") else {
                    return Some(Field::Loc);
                };
                if attribute("rel").is_none_or(|rel| rel == "alternate") {
                    // An entry may offer several forms of itself; the HTML one is the page.
                    let html = attribute("type").is_none_or(|kind| kind.contains("html"));
                    let field = if html { Field::Loc } else { Field::Permalink };
                    if self.entry.value(field).is_empty() {
                        href.trim()
                            .clone_into(&mut self.entry.values[field as usize]);
                    }
                }
                None
            }
            "guid" if own && attribute("isPermaLink").is_none_or(|flag| flag == "true") => {
                Some(Field::Permalink)
            }
            "updated" | "modified" | "pubdate" if own => Some(Field::Modified),
            "published" | "issued" | "date" | "updated" => Some(Field::Published),
            _ => None,
        }
    }

    fn close(&mut self, name: &str) -> Result<(), Error> {
        match self.entry.depth_of(name) {
            Some(0) => self.finish_entry()?,
            Some(depth) => {
                self.entry.names.truncate(self.entry.starts[depth]);
                self.entry.starts.truncate(depth);
                if depth <= 1 {
                    self.entry.field = None;
                }
            }
            None if name.eq_ignore_ascii_case(&self.root) => {
                if !self.entry.starts.is_empty() {
                    self.finish_entry()?;
                }
                self.closed = true;
            }
            None => {}
        }
        Ok(())
    }

    fn finish_entry(&mut self) -> Result<(), Error> {
        let entry = &mut self.entry;
        if let Some(Field::Loc) = entry.field.take() {
            self.found.damage = Some("an address is not closed; write any < in it as &lt;".into());
        } else {
            let loc = entry.either(Field::Loc, Field::Permalink);
            let date = entry.either(Field::Modified, Field::Published);
            self.found.add(loc, date, entry.value(Field::Priority))?;
        }
        self.found.news_entries += usize::from(std::mem::take(&mut entry.news));
        entry.values.iter_mut().for_each(String::clear);
        entry.names.clear();
        entry.starts.clear();
        Ok(())
    }

    fn stop(self, damage: String) -> Result<(), Error> {
        self.found.damage = Some(damage);
        Ok(())
    }
}

fn sitemap_field(local: &str, own: bool) -> Option<Field> {
    let fields = [
        ("loc", Field::Loc),
        ("lastmod", Field::Modified),
        ("priority", Field::Priority),
    ];
    fields
        .into_iter()
        .find(|(name, _)| own && local.eq_ignore_ascii_case(name))
        .map(|(_, field)| field)
}
