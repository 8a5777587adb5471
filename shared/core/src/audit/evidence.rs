//! What was fetched of a live page, under each crawler's name.

use ::url::Url;

use crate::page::Page;
use crate::robots::Robots;

/// No reply came.
#[derive(Debug)]
pub struct Unreachable {
    pub cause: String,
}

#[derive(Debug)]
pub struct Response {
    /// Where the redirects ended.
    pub url: Url,
    pub status: u16,
    pub robots_headers: Vec<String>,
    pub link_headers: Vec<String>,
    pub page: Page,
    /// Why the body could not be read, in which case `page` is empty.
    pub unreadable: Option<String>,
}

pub type Fetch = Result<Response, Unreachable>;

pub enum RobotsFile {
    Read(Robots),
    /// A 429 or a 5xx, which crawlers take as "keep out".
    Failing(u16),
    /// A 401, 403 or 406. Crawlers take it as "no rules", if they get the same.
    Refused(u16),
    Unreachable(String),
}

/// What the page points at, and what points at it. `None` means that there was nothing to look at.
#[derive(Default)]
pub struct Surroundings {
    /// What is wrong with the OG image, if anything.
    pub image_fault: Option<String>,
    pub links_tried: usize,
    pub broken_links: Vec<String>,
    pub in_sitemap: Option<bool>,
    pub llms_txt: Option<String>,
}

pub struct Evidence {
    pub url: Url,
    /// In the order of [`CRAWLERS`].
    pub as_crawlers: Vec<Fetch>,
    /// Under our own name, if a crawler's was refused.
    pub as_ourselves: Option<Fetch>,
    pub robots: RobotsFile,
    pub surroundings: Option<Surroundings>,
}

pub(super) fn is_ok(fetch: &Fetch) -> Option<&Response> {
    fetch
        .as_ref()
        .ok()
        .filter(|response| response.status == 200)
}

/// How firewalls turn a crawler's name away.
pub fn is_refusal(fetch: &Fetch) -> bool {
    fetch.as_ref().map_or(true, |response| {
        matches!(response.status, 401 | 403 | 406 | 429 | 503)
    })
}
