//! Turns a stream into UTF-8, trusting its bytes over its label.

use std::io::{self, BufRead, Read};

use encoding_rs::{Decoder, Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

const CHUNK: u64 = 64 * 1024;
/// HTML wants its label in the first 1,024 bytes, but browsers honour a later one.
const META_WITHIN: usize = 16 * 1024;

enum Mode {
    Start,
    /// Only ASCII so far: the label is used if the first other bytes are not UTF-8.
    Labelled(&'static Encoding),
    /// UTF-8, with any stray byte read as Windows-1252.
    Lenient,
    Decoding(Decoder),
}

pub struct Utf8<R> {
    source: R,
    mode: Mode,
    raw: Vec<u8>,
    text: String,
    position: usize,
    ended: bool,
    /// Reported after the text that came before it, and on every later read.
    failure: Option<io::Error>,
}

impl<R: Read> Utf8<R> {
    pub fn new(source: R) -> Self {
        Self {
            source,
            mode: Mode::Start,
            raw: Vec::new(),
            text: String::new(),
            position: 0,
            ended: false,
            failure: None,
        }
    }

    #[cold]
    fn refill(&mut self) {
        match self.source.by_ref().take(CHUNK).read_to_end(&mut self.raw) {
            Ok(read) => self.ended = (read as u64) < CHUNK,
            Err(error) => (self.ended, self.failure) = (true, Some(error)),
        }
        self.text.clear();
        self.position = 0;
        self.choose_mode();
        if let Mode::Decoding(decoder) = &mut self.mode {
            self.text.reserve(decoder.max_utf8_buffer_length(self.raw.len()).unwrap_or_default());
            let (_, read, _) = decoder.decode_to_string(&self.raw, &mut self.text, self.ended);
            self.raw.drain(..read);
            return;
        }
        let mut rest = self.raw.as_slice();
        while !rest.is_empty() {
            let error = match str::from_utf8(rest) {
                Ok(text) => {
                    self.text.push_str(text);
                    rest = &[];
                    break;
                }
                Err(error) => error,
            };
            let (valid, invalid) = rest.split_at(error.valid_up_to());
            self.text.push_str(&String::from_utf8_lossy(valid));
            rest = invalid;
            if error.error_len().is_none() && !self.ended {
                break;
            }
            self.text.push_str(&WINDOWS_1252.decode_without_bom_handling(&rest[..1]).0);
            rest = &rest[1..];
        }
        self.raw = rest.to_vec();
    }

    fn choose_mode(&mut self) {
        if let Mode::Start = self.mode {
            self.mode = match (wide_encoding(&self.raw), label(&self.raw)) {
                (Some(wide), _) => Mode::Decoding(wide.new_decoder()),
                (None, Some(encoding)) => Mode::Labelled(encoding),
                (None, None) => Mode::Lenient,
            };
        }
        if let Mode::Labelled(encoding) = self.mode {
            match str::from_utf8(&self.raw) {
                Err(error) if error.error_len().is_some() => {
                    self.mode = Mode::Decoding(encoding.new_decoder_without_bom_handling());
                }
                Ok(text) if !text.is_ascii() => self.mode = Mode::Lenient,
                _ => {}
            }
        }
    }
}

fn wide_encoding(start: &[u8]) -> Option<&'static Encoding> {
    match start {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, 1..=0x7f, 0, ..] => Some(UTF_16LE),
        [0xfe, 0xff, ..] | [0, 1..=0x7f, 0, 1..=0x7f, ..] => Some(UTF_16BE),
        _ => None,
    }
}

/// The legacy encoding that the XML prolog names, if any.
fn label(start: &[u8]) -> Option<&'static Encoding> {
    let prolog = &start[memchr::memmem::find(start, b"<?xml ")?..];
    let prolog = &prolog[..memchr::memchr(b'>', prolog)?];
    let value = &prolog[memchr::memmem::find(prolog, b"encoding")?..];
    let name = value.split(|byte| matches!(byte, b'"' | b'\'')).nth(1)?;
    legacy(name)
}

/// The legacy encoding that a `meta` tag names, in its `charset` or its `content`.
fn meta_label(html: &[u8]) -> Option<&'static Encoding> {
    let start = String::from_utf8_lossy(&html[..html.len().min(META_WITHIN)]).to_ascii_lowercase();
    let name = start.split("<meta").skip(1).find_map(|rest| {
        let value = rest.split('>').next()?.split_once("charset")?.1.trim_start().strip_prefix('=')?;
        value.split(|c: char| c.is_whitespace() || "\"';/".contains(c)).find(|word| !word.is_empty())
    })?;
    legacy(name.as_bytes())
}

fn legacy(name: &[u8]) -> Option<&'static Encoding> {
    Encoding::for_label(name).filter(|encoding| encoding.is_ascii_compatible() && *encoding != UTF_8)
}

impl<R: Read> BufRead for Utf8<R> {
    #[inline]
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.position == self.text.len() && !self.ended {
            self.refill();
        }
        match &self.failure {
            Some(error) if self.position == self.text.len() => Err(io::Error::new(error.kind(), error.to_string())),
            _ => Ok(&self.text.as_bytes()[self.position..]),
        }
    }

    fn consume(&mut self, amount: usize) {
        self.position += amount;
    }
}

impl<R: Read> Read for Utf8<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.fill_buf()?.read(buffer)?;
        self.consume(read);
        Ok(read)
    }
}

/// Decodes a whole file of unknown encoding by the same rules.
pub fn decode(bytes: &[u8]) -> String {
    read_whole(Utf8::new(bytes))
}

/// Like [`decode`], with a `meta` tag as the label.
pub fn decode_html(bytes: &[u8]) -> String {
    let marked = Encoding::for_bom(bytes).is_some();
    let mode = meta_label(bytes).filter(|_| !marked).map_or(Mode::Start, Mode::Labelled);
    read_whole(Utf8 { mode, ..Utf8::new(bytes) })
}

fn read_whole(mut reader: Utf8<&[u8]>) -> String {
    let mut text = String::new();
    while !reader.ended {
        reader.refill();
        text.push_str(&reader.text);
    }
    text.trim_start_matches('\u{feff}').to_owned()
}
