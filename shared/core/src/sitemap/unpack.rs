//! Peels off gzip, found by its magic bytes, and caps what comes out of every layer.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use flate2::bufread::GzDecoder;

use super::{Error, MAX_BYTES};

const MAGIC: [u8; 2] = [0x1f, 0x8b];
const MAX_LAYERS: usize = 4;

pub fn unpack<'a>(source: impl Read + 'a) -> Result<Box<dyn Read + 'a>, Error> {
    let mut stream: Box<dyn Read + 'a> = Box::new(Capped::new(source));
    for _ in 0..=MAX_LAYERS {
        let mut start = Vec::new();
        stream
            .by_ref()
            .take(16)
            .read_to_end(&mut start)
            .map_err(|error| Error::from(&error))?;
        // A script that prints a blank line or a BOM before its output does so before gzip too.
        let unpadded = start
            .strip_prefix(b"\xef\xbb\xbf")
            .unwrap_or(&start)
            .trim_ascii_start();
        if !unpadded.starts_with(&MAGIC) {
            return Ok(Box::new(Cursor::new(start).chain(stream)));
        }
        let packed = BufReader::new(Cursor::new(unpadded.to_vec()).chain(stream));
        stream = Box::new(Capped::new(Members(Some(GzDecoder::new(packed)))));
    }
    Err(Error::TooDeep)
}

/// Reads gzip members one after another and, unlike `MultiGzDecoder`, ignores whatever trails them.
struct Members<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Read for Members<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let read = member.read(buffer)?;
            if read > 0 || buffer.is_empty() {
                return Ok(read);
            }
            let more = member.get_mut().fill_buf()?.first() == Some(&MAGIC[0]);
            let finished = self.0.take();
            if more {
                self.0 = finished.map(|member| GzDecoder::new(member.into_inner()));
            }
        }
        Ok(0)
    }
}

/// Fails past the size limit. Once it has failed it fails on every read, so a broken file never seems to just end.
struct Capped<R> {
    inner: R,
    left: u64,
    failure: Option<(io::ErrorKind, String)>,
}

impl<R: Read> Capped<R> {
    fn new(inner: R) -> Self {
        Self {
            inner,
            left: MAX_BYTES,
            failure: None,
        }
    }

    fn read_within_limit(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.inner.read(buffer)?;
        self.left = self
            .left
            .checked_sub(read as u64)
            .ok_or(io::ErrorKind::FileTooLarge)?;
        Ok(read)
    }
}

impl<R: Read> Read for Capped<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some((kind, cause)) = &self.failure {
            return Err(io::Error::new(*kind, cause.clone()));
        }
        self.read_within_limit(buffer)
            .inspect_err(|error| self.failure = Some((error.kind(), error.to_string())))
    }
}
