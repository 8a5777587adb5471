//! What must hold of the sitemap parser on any bytes.

use std::collections::HashSet;
use std::io::{self, Read};

use indexwatch_core::sitemap::{self, Error, Sitemap};
use indexwatch_core::url::{MAX_LOC_BYTES, normalise};

/// Gives a few bytes at a time, as a slow network does.
struct Trickle<'a>(&'a [u8]);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(1 + self.0.len() % 7);
        self.0.read(&mut buffer[..length])
    }
}

struct BrokenConnection;

impl Read for BrokenConnection {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::ErrorKind::ConnectionReset.into())
    }
}

/// Only a file that is read whole may remove URLs.
fn whole(outcome: &Result<Sitemap, Error>) -> Option<&[sitemap::Entry]> {
    outcome
        .as_ref()
        .ok()
        .filter(|file| file.damage.is_none())
        .map(|file| file.entries.as_slice())
}

pub fn sitemap(bytes: &[u8]) -> bool {
    let outcome = sitemap::parse(bytes);
    assert_eq!(
        whole(&sitemap::parse(Trickle(bytes))),
        whole(&outcome),
        "the size of the packets matters"
    );
    let Ok(file) = &outcome else { return false };
    let mut seen = HashSet::new();
    for entry in &file.entries {
        assert!(
            entry.loc.len() <= MAX_LOC_BYTES && seen.insert(&entry.loc),
            "{entry:?}"
        );
        // A backup is refused unless its URLs are in their standard spelling.
        if let Some(url) = normalise(&entry.loc) {
            assert_eq!(normalise(url.as_str()).as_ref(), Some(&url), "{entry:?}");
        }
    }
    let start = &bytes[..bytes.len() * 2 / 3];
    if let (Some(part), Some(all)) = (
        whole(&sitemap::parse(start.chain(BrokenConnection))),
        whole(&outcome),
    ) {
        assert!(
            all.starts_with(part),
            "a file that was cut off says something else"
        );
        // A break just after the root's end cannot be told from a server's wrong Content-Length.
        let text = String::from_utf8_lossy(start);
        let root_is_open =
            text.starts_with("<urlset>") && !text[8..].to_ascii_lowercase().contains("urlset");
        assert!(
            !root_is_open || text.contains('\0'),
            "a file that was cut off passes for whole"
        );
    }
    true
}
