//! Reads one sitemap of any kind from a stream of bytes. The kind is told by content alone.

pub mod alerted;
mod collector;
mod contents;
pub mod date;
pub mod file;
pub mod habits;
pub mod listing;
mod sniff;
pub mod tree;
mod unpack;
mod xml;

use std::io::{BufReader, Cursor, Read};

use encoding_rs::UTF_8;
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::text::declared_encoding;
use collector::{Collector, read_lines};
pub use contents::*;
use sniff::Shape;
pub use unpack::unpack;

/// How far into a file its root element may start.
const HEAD_BYTES: u64 = 256 * 1024;
/// How far into a file its XML declaration may end.
const DECLARATION_BYTES: u64 = 8 * 1024;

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
