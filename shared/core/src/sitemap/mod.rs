//! Reads one sitemap of any kind from a stream of bytes. The kind is told by content alone.

pub mod date;
pub mod file;
pub mod habits;
pub mod listing;
mod sniff;
mod unpack;
mod xml;

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs::UTF_8;
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::text::{clip, count, declared_encoding, is_undecodable};
use crate::time::Time;
use sniff::Shape;

pub const MAX_BYTES: u64 = 100 * 1024 * 1024;
pub const MAX_ENTRIES: usize = 200_000;
pub const MAX_LOC_BYTES: usize = 8192;
/// All are held at once. Google reads files of up to 50 MB.
const MAX_ADDRESS_BYTES: usize = 64 * 1024 * 1024;
/// How far into a file its root element may start.
const HEAD_BYTES: u64 = 256 * 1024;
/// How far into a file its XML declaration may end.
const DECLARATION_BYTES: u64 = 8 * 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(as = SitemapKind)]
pub enum Kind {
    Urlset,
    Index,
    Text,
    Feed,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Entry {
    pub loc: String,
    #[serde(serialize_with = "date::serialize")]
    pub lastmod: Option<Time>,
    /// The sitemap's `priority`, in hundredths.
    #[serde(skip)]
    pub priority: Option<u8>,
}

#[derive(Debug, Serialize)]
pub struct Sitemap {
    pub kind: Kind,
    pub entries: Vec<Entry>,
    pub warnings: Vec<String>,
    /// Why entries may be missing. Such a file must remove nothing.
    #[serde(skip)]
    pub damage: Option<String>,
    /// Some addresses could not be decoded, so any URL that seems to have left may be one of them.
    #[serde(skip)]
    pub has_undecodable: bool,
    /// A news sitemap, which lists only the last two days.
    #[serde(skip)]
    pub news: bool,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the file is empty; check the job that writes it")]
    Empty,
    #[error(
        "this is an HTML page, not a sitemap; check the address, and that no login or firewall is in the way"
    )]
    Html,
    #[error(
        "this is not a sitemap: it has no urlset, sitemapindex, rss or feed element, and no line that is a URL"
    )]
    NotASitemap,
    #[error(
        "the file is not UTF-8, and has no byte-order mark to say what it is; save it as UTF-8"
    )]
    NotUtf8,
    #[error("the file is over 100 MB unpacked; split it and list the parts in a sitemap index")]
    TooLarge,
    #[error(
        "a single text, tag or comment in the file is over 16 MB; check the job that writes it"
    )]
    PieceTooLarge,
    #[error(
        "the file's addresses alone come to over 64 MB; split it and list the parts in a sitemap index"
    )]
    AddressesTooLarge,
    #[error("the file has over 200,000 entries; split it and list the parts in a sitemap index")]
    TooManyEntries,
    #[error("the file is nested too deeply to be a sitemap; check the job that writes it")]
    TooDeep,
    #[error("the file could not be read ({0}); check that it is served whole")]
    Unreadable(String),
}

impl From<&io::Error> for Error {
    fn from(error: &io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::FileTooLarge => Error::TooLarge,
            _ => Error::Unreadable(error.to_string()),
        }
    }
}

pub fn parse(source: impl Read) -> Result<Sitemap, Error> {
    parse_served(source, "")
}

/// A byte-order mark decides the encoding, then the XML declaration, then the `Content-Type` header.
pub fn parse_served(source: impl Read, content_type: &str) -> Result<Sitemap, Error> {
    let mut bytes = unpack::unpack(source)?;
    let mut start = Vec::new();
    // The stream repeats a failure, so it is met again below, after the bytes that came before it.
    _ = bytes
        .by_ref()
        .take(DECLARATION_BYTES)
        .read_to_end(&mut start);
    let encoding = sniff::declared_encoding(&start)
        .or(declared_encoding(content_type))
        .unwrap_or(UTF_8);
    let decoder = DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding))
        .bom_override(true)
        .build(Cursor::new(start).chain(bytes));
    let mut text = BufReader::new(decoder);
    let mut head = Vec::new();
    let failure = text.by_ref().take(HEAD_BYTES).read_to_end(&mut head).err();
    let shape = sniff::shape(&head).map_err(|error| failure.as_ref().map_or(error, Error::from))?;
    let mut head = Cursor::new(head);
    let mut found = Collector::default();
    let outcome = match shape {
        Shape::Xml { kind, start } => {
            head.set_position(start as u64);
            xml::read(kind, head.chain(text), &mut found).map(|()| kind)
        }
        Shape::Text => read_lines(head.chain(text), &mut found).map(|()| Kind::Text),
    };
    Ok(found.finish(outcome?))
}

fn read_lines(mut text: impl BufRead, found: &mut Collector) -> Result<(), Error> {
    let mut line = Vec::new();
    loop {
        let chunk = match text.fill_buf() {
            Ok([]) => break,
            Ok(chunk) => chunk,
            Err(error) => {
                found.interrupted(&error)?;
                line.clear();
                break;
            }
        };
        let end = memchr::memchr2(b'\n', b'\r', chunk);
        let part = &chunk[..end.unwrap_or(chunk.len())];
        if line.len() <= MAX_LOC_BYTES {
            line.extend_from_slice(part);
        }
        let used = part.len() + usize::from(end.is_some());
        text.consume(used);
        if end.is_some() {
            found.add_line(&line)?;
            line.clear();
        }
    }
    found.add_line(&line)?;
    match (
        found.entries.is_empty() && found.undecodable.count == 0,
        found.damage.take(),
    ) {
        (true, Some(damage)) => Err(Error::Unreadable(damage)),
        (true, None) => Err(Error::NotASitemap),
        (false, damage) => {
            found.damage = damage;
            Ok(())
        }
    }
}

/// Gathers entries, and counts what had to be left out.
#[derive(Default)]
struct Collector {
    entries: Vec<Entry>,
    /// Each entry's place, by the hash of its address. Copies of the addresses would double the memory.
    seen: HashMap<u64, usize>,
    address_bytes: usize,
    duplicates: u64,
    invalid: Flaws,
    undecodable: Flaws,
    bad_dates: Flaws,
    news_entries: usize,
    declares_news: bool,
    damage: Option<String>,
}

#[derive(Default)]
struct Flaws {
    count: u64,
    first: String,
}

impl Flaws {
    fn note(&mut self, text: &str) {
        if self.count == 0 {
            self.first = clip(text, 80);
        }
        self.count += 1;
    }

    fn warning(&self, noun: &str, fate: &str) -> Option<String> {
        (self.count > 0).then(|| {
            format!(
                "{} {fate}, such as \"{}\"",
                count(self.count, noun),
                self.first
            )
        })
    }
}

impl Collector {
    fn add_line(&mut self, line: &[u8]) -> Result<(), Error> {
        let line = String::from_utf8_lossy(line);
        match trim(&line) {
            "" => Ok(()),
            line => self.add(line, "", ""),
        }
    }

    fn add(&mut self, loc: &str, lastmod: &str, priority: &str) -> Result<(), Error> {
        let (loc, lastmod) = (trim(loc), trim(lastmod));
        let is_ascii = loc.is_ascii();
        if !is_ascii && is_undecodable(loc) && loc.contains("://") {
            self.undecodable.note(loc);
            return Ok(());
        }
        if !is_web_address(loc) {
            self.invalid.note(loc);
            return Ok(());
        }
        let place = *self
            .seen
            .entry(self.seen.hasher().hash_one(loc))
            .or_insert(self.entries.len());
        if self
            .entries
            .get(place)
            .is_some_and(|earlier| earlier.loc == loc)
        {
            self.duplicates += 1;
            return Ok(());
        }
        if self.entries.len() == MAX_ENTRIES {
            return Err(Error::TooManyEntries);
        }
        // Once encoded, each byte outside ASCII takes three.
        self.address_bytes += loc.len()
            + if is_ascii {
                0
            } else {
                2 * loc.bytes().filter(|byte| !byte.is_ascii()).count()
            };
        if self.address_bytes > MAX_ADDRESS_BYTES {
            return Err(Error::AddressesTooLarge);
        }
        let date = date::parse(lastmod);
        if date.is_none() && !lastmod.is_empty() {
            self.bad_dates.note(lastmod);
        }
        let priority = priority
            .trim()
            .parse::<f32>()
            .ok()
            .filter(|value| (0.0..=1.0).contains(value));
        let priority = priority.map(|value| (value * 100.0).round() as u8);

        self.entries.push(Entry {
            loc: loc.to_owned(),
            lastmod: date,
            priority,
        });
        Ok(())
    }

    /// A stream that breaks off keeps what came before it; one past the size limit keeps nothing.
    fn interrupted(&mut self, error: &io::Error) -> Result<(), Error> {
        if Error::from(error) == Error::TooLarge {
            return Err(Error::TooLarge);
        }
        self.damage = Some(format!("the file is cut off ({error})"));
        Ok(())
    }

    fn finish(self, kind: Kind) -> Sitemap {
        let warnings = [
            self.damage.as_ref().map(|damage| format!("{damage}; entries may be missing")),
            self.undecodable.warning("item", "could not be decoded").map(|warning| {
                format!("{warning}; save the file as UTF-8 or declare its encoding. Until then it removes no URL")
            }),
            self.invalid.warning("item", "left out for want of an absolute http or https address"),
            self.bad_dates.warning("unreadable date", "ignored"),
            (self.duplicates > 0).then(|| format!("{} left out", count(self.duplicates, "duplicate"))),
            (self.entries.len() > 50_000).then(|| "Google reads at most 50,000 entries a file; split it".to_owned()),
            self.entries.is_empty().then(|| "the file lists nothing".to_owned()),
        ];
        let news = self.news_entries >= self.entries.len()
            && (self.declares_news || self.news_entries > 0);
        Sitemap {
            kind,
            entries: self.entries,
            warnings: warnings.into_iter().flatten().collect(),
            damage: self.damage,
            has_undecodable: self.undecodable.count > 0,
            news,
        }
    }
}

fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\0'))
}

fn is_web_address(loc: &str) -> bool {
    let after = |scheme: &str| {
        loc.get(..scheme.len())?
            .eq_ignore_ascii_case(scheme)
            .then(|| &loc[scheme.len()..])
    };
    let Some(rest) = after("https://").or_else(|| after("http://")) else {
        return false;
    };
    let host = &rest[..rest
        .bytes()
        .position(|byte| matches!(byte, b'/' | b'?' | b'#'))
        .unwrap_or(rest.len())];
    // Nearly every host is a plain name, and a full parse of each address would double the time.
    let plain_name = host
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'-'))
        && host.ends_with(|c: char| c.is_ascii_alphabetic());
    loc.len() <= MAX_LOC_BYTES && !host.is_empty() && (plain_name || ::url::Url::parse(loc).is_ok())
}
