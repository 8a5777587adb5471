//! What reading a sitemap gives: its entries, or the reason that it was refused.

use std::io;

use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

use super::date;
use crate::time::Time;

pub const MAX_BYTES: u64 = 100 * 1024 * 1024;

pub const MAX_ENTRIES: usize = 200_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[derive(Display, VariantArray)]
#[strum(serialize_all = "lowercase")]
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
