//! The content codings that Googlebot takes. Servers send them unasked, so every fetch undoes them.
//!
//! reqwest's own decoding is not used: it would fail a sitemap whose gzip header is untrue, which the parser reads.

use std::io::Read;

use flate2::read::{GzDecoder, ZlibDecoder};
use indexwatch_core::text::clip;
use reqwest::header::{CONTENT_ENCODING, HeaderMap};

pub const ACCEPTED: &str = "gzip, deflate, br";
const MAX_LAYERS: usize = 4;

#[derive(Debug, thiserror::Error)]
pub enum CodingError {
    #[error("it is sent in the coding \"{0}\"; Googlebot takes {ACCEPTED}")]
    Unknown(String),
    #[error("it is compressed more than {MAX_LAYERS} times over")]
    TooManyLayers,
    #[error("it is not compressed as its Content-Encoding says ({0})")]
    Untrue(std::io::Error),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Coding {
    Gzip,
    Deflate,
    Brotli,
}

/// A reply's codings, in the order in which they were applied.
#[derive(Clone, Debug)]
pub struct Codings(Vec<Coding>);

impl Codings {
    pub fn of(headers: &HeaderMap) -> Result<Codings, CodingError> {
        let mut codings = Vec::new();
        for value in headers.get_all(CONTENT_ENCODING) {
            for name in String::from_utf8_lossy(value.as_bytes())
                .to_ascii_lowercase()
                .split(',')
                .map(str::trim)
            {
                match name {
                    // Servers that mean "not compressed" say so in all these ways.
                    "" | "identity" | "none" | "utf-8" | "utf8" => {}
                    "gzip" | "x-gzip" => codings.push(Coding::Gzip),
                    "deflate" => codings.push(Coding::Deflate),
                    "br" => codings.push(Coding::Brotli),
                    other => return Err(CodingError::Unknown(clip(other, 20))),
                }
            }
        }
        if codings.len() > MAX_LAYERS {
            return Err(CodingError::TooManyLayers);
        }
        Ok(Codings(codings))
    }

    /// For a reader that finds the innermost gzip by its bytes.
    pub fn leaving_gzip(self) -> Codings {
        Codings(
            self.0
                .into_iter()
                .skip_while(|coding| *coding == Coding::Gzip)
                .collect(),
        )
    }

    pub fn decoder<'a>(&self, body: impl Read + 'a) -> Box<dyn Read + 'a> {
        let mut reader: Box<dyn Read + 'a> = Box::new(body);
        for coding in self.0.iter().rev() {
            reader = match coding {
                Coding::Gzip => Box::new(GzDecoder::new(reader)),
                Coding::Deflate => Box::new(ZlibDecoder::new(reader)),
                Coding::Brotli => Box::new(brotli_decompressor::Decompressor::new(reader, 8192)),
            };
        }
        reader
    }

    /// The first `limit` bytes of the content. A body that we cut short ourselves is not `whole`, and may break off.
    pub fn decode(&self, body: &[u8], whole: bool, limit: usize) -> Result<Vec<u8>, CodingError> {
        let mut content = Vec::new();
        match self
            .decoder(body)
            .take(limit as u64)
            .read_to_end(&mut content)
        {
            Err(error) if !body.is_empty() && (whole || content.is_empty()) => {
                Err(CodingError::Untrue(error))
            }
            _ => Ok(content),
        }
    }
}
