//! Takes a file's entries one by one, keeps the sound ones, and counts what had to be left out.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::io::{self, BufRead};

use super::contents::{Entry, Error, Kind, MAX_ENTRIES, Sitemap};
use super::date;
use crate::text::{clip, count, is_undecodable};
use crate::url::MAX_LOC_BYTES;

/// All are held at once. Google reads files of up to 50 MB.
const MAX_ADDRESS_BYTES: usize = 64 * 1024 * 1024;

#[derive(Default)]
pub struct Collector {
    pub entries: Vec<Entry>,
    /// Each entry's place, by the hash of its address. Copies of the addresses would double the memory.
    seen: HashMap<u64, usize>,
    address_bytes: usize,
    duplicates: u64,
    invalid: Flaws,
    undecodable: Flaws,
    bad_dates: Flaws,
    pub news_entries: usize,
    pub declares_news: bool,
    pub damage: Option<String>,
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
        if self.count == 0 {
            return None;
        }
        Some(format!(
            "{} {fate}, such as \"{}\"",
            count(self.count, noun),
            self.first
        ))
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

    pub fn add(&mut self, loc: &str, lastmod: &str, priority: &str) -> Result<(), Error> {
        let loc = trim(loc);
        let lastmod = trim(lastmod);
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
    pub fn interrupted(&mut self, error: &io::Error) -> Result<(), Error> {
        if Error::from(error) == Error::TooLarge {
            return Err(Error::TooLarge);
        }
        self.damage = Some(format!("the file is cut off ({error})"));
        Ok(())
    }

    pub fn finish(self, kind: Kind) -> Sitemap {
        let warnings = [
            self.damage.as_ref().map(|damage| format!("{damage}; entries may be missing")),
            self.undecodable.warning("item", "could not be decoded").map(|warning| {
                format!("{warning}; save the file as UTF-8 or declare its encoding. Until then it removes no URL")
            }),
            self.invalid.warning("item", "left out for want of an absolute http or https address"),
            self.bad_dates.warning("unreadable date", "ignored"),
        ];
        let mut warnings: Vec<String> = warnings.into_iter().flatten().collect();
        if self.duplicates > 0 {
            warnings.push(format!("{} left out", count(self.duplicates, "duplicate")));
        }
        if self.entries.len() > 50_000 {
            warnings.push("Google reads at most 50,000 entries a file; split it".to_owned());
        }
        if self.entries.is_empty() {
            warnings.push("the file lists nothing".to_owned());
        }
        let news = self.news_entries >= self.entries.len()
            && (self.declares_news || self.news_entries > 0);
        Sitemap {
            kind,
            entries: self.entries,
            warnings,
            damage: self.damage,
            has_undecodable: self.undecodable.count > 0,
            news,
        }
    }
}

/// A text sitemap, with one address a line.
pub fn read_lines(mut text: impl BufRead, found: &mut Collector) -> Result<(), Error> {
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

fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\0'))
}

fn is_web_address(loc: &str) -> bool {
    let after = |scheme: &str| {
        let (start, rest) = loc.split_at_checked(scheme.len())?;
        if start.eq_ignore_ascii_case(scheme) {
            Some(rest)
        } else {
            None
        }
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
