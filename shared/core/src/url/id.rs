//! A URL's id. It is public, and the key of the URL's record.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::identity;

pub const SHARDS: u8 = 16;

/// The first 128 bits of the SHA-256 of a URL's WHATWG serialisation, without its fragment.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct UrlId(pub [u8; 16]);

impl UrlId {
    /// `url` must come from [`normalise`].
    pub fn of(url: &str) -> Self {
        let mut id = [0; 16];
        id.copy_from_slice(&Sha256::digest(url)[..16]);
        Self(id)
    }

    /// What all spellings of a page share: the id of its standard spelling. Sitemaps' lists and traffic go by this,
    /// while a record keeps the id of the spelling that it was first stored under.
    pub fn of_page(url: &str) -> Self {
        Self::of(&identity::standard_spelling(url))
    }

    /// Like [`UrlId::of_page`] for the address that has this id. Most need no second hash.
    pub fn page(self, url: &str) -> Self {
        match identity::standard_spelling(url) {
            Cow::Borrowed(_) => self,
            Cow::Owned(standard) => Self::of(&standard),
        }
    }

    pub fn shard(self) -> u8 {
        self.0[0] >> 4
    }

    /// A number in `0..1` that is fixed for one `salt` and unrelated to anything about the page.
    pub fn lot(self, salt: i32) -> f64 {
        let mut mixed = (u128::from_be_bytes(self.0) as u64)
            .wrapping_add((salt as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        for factor in [0xbf58_476d_1ce4_e5b9, 0x94d0_49bb_1331_11eb] {
            mixed = (mixed ^ (mixed >> 31)).wrapping_mul(factor);
        }
        (mixed >> 11) as f64 / (1_u64 << 53) as f64
    }

    pub fn pack(ids: &[UrlId]) -> Vec<u8> {
        ids.iter().flat_map(|id| id.0).collect()
    }

    pub fn unpack(bytes: &[u8]) -> Vec<UrlId> {
        bytes.as_chunks().0.iter().map(|id| UrlId(*id)).collect()
    }
}

impl fmt::Display for UrlId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:032x}", u128::from_be_bytes(self.0))
    }
}

impl fmt::Debug for UrlId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl FromStr for UrlId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut id = [0; 16];
        hex::decode_to_slice(text, &mut id).map_err(|_| "a URL's id is 32 hexadecimal digits")?;
        Ok(Self(id))
    }
}

impl TryFrom<String> for UrlId {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<UrlId> for String {
    fn from(id: UrlId) -> String {
        id.to_string()
    }
}

/// 128 bits of SHA-256, in hex.
pub fn digest(bytes: &[u8]) -> String {
    hex::encode(&Sha256::digest(bytes)[..16])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::url::address::{folder, normalise};

    #[test]
    fn an_id_ignores_spelling_and_fragment() {
        let id = UrlId::of(normalise("HTTPS://Example.com:443#top").unwrap().as_str());
        assert_eq!(id.to_string(), "0f115db062b7c0dd030b16878c99dea5");
    }

    #[test]
    fn a_folder_is_the_first_directory() {
        assert_eq!(folder("https://a.com/blog/x/y"), "https://a.com/blog/");
        assert_eq!(folder("https://a.com/about?next=/x/"), "https://a.com/");
    }
}
