//! Fetches what is needed to judge a live page.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use futures::StreamExt;
use indexwatch_clients::fetch::{Fetched, Fetcher};
use indexwatch_core::audit::{
    CRAWLERS, Evidence, Fetch, Response, RobotsFile, Surroundings, Unreachable, is_refusal,
};
use indexwatch_core::page::{MAX_PAGE_BYTES, Page};
use indexwatch_core::robots::{self, Robots};
use indexwatch_core::sitemap::Kind;
use indexwatch_core::text::decode;
use indexwatch_core::url::{normalise, same_page};
use url::Url;

use crate::download::{Download, Validators, download};

const MAX_LINKS: usize = 25;
const MAX_SITEMAPS: usize = 50;
const MAX_LLMS_BYTES: usize = 5 * 1024 * 1024;

/// Remembers what the pages of one run share, so that a menu's links are tried once.
pub struct Auditor<'a> {
    fetcher: &'a Fetcher,
    faults: HashMap<Url, Option<String>>,
    llms_txt: HashMap<Url, Option<String>>,
}

impl<'a> Auditor<'a> {
    pub fn new(fetcher: &'a Fetcher) -> Self {
        Self {
            fetcher,
            faults: HashMap::new(),
            llms_txt: HashMap::new(),
        }
    }

    async fn fetch(&self, url: &Url, headers: &[(&str, &str)]) -> Fetch {
        let fetched = self.fetcher.get(url, headers, MAX_PAGE_BYTES).await;
        fetched.map(response_of).map_err(|error| Unreachable {
            cause: error.to_string(),
        })
    }

    async fn robots(&self, url: &Url) -> RobotsFile {
        let address = url.join("/robots.txt").unwrap_or(url.clone());
        let file = match self.fetcher.get(&address, &[], robots::MAX_BYTES).await {
            Ok(file) => file,
            Err(cause) => return RobotsFile::Unreachable(cause.to_string()),
        };
        match (file.status, file.body) {
            (200..=299, Ok(body)) => RobotsFile::Read(Robots::parse(&body)),
            (200..=299, Err(cause)) => RobotsFile::Unreachable(cause.to_string()),

            (status @ (401 | 403 | 406), _) => RobotsFile::Refused(status),
            (status @ (429 | 500..), _) => RobotsFile::Failing(status),
            _ => RobotsFile::Read(Robots::default()),
        }
    }

    /// The page and robots.txt: enough to tell whether it can be indexed.
    pub async fn look(&self, url: &Url) -> Evidence {
        let mut as_crawlers = Vec::new();
        for (_, agent) in CRAWLERS {
            as_crawlers.push(self.fetch(url, &[("user-agent", agent)]).await);
        }
        let as_ourselves = if as_crawlers.iter().any(is_refusal) {
            Some(self.fetch(url, &[]).await)
        } else {
            None
        };
        let robots = self.robots(url).await;
        Evidence {
            url: url.clone(),
            as_crawlers,
            as_ourselves,
            robots,
            surroundings: None,
        }
    }

    /// Adds the image, the links and llms.txt to the evidence.
    pub async fn look_around(&mut self, evidence: &mut Evidence, in_sitemap: Option<bool>) {
        let Some(Response {
            url,
            page,
            unreadable: None,
            ..
        }) = evidence.googlebot_copy()
        else {
            return;
        };
        let image = page.meta("og:image").map(|image| page.resolve(url, image));
        let internal = |link: &Url| {
            link.origin() == url.origin() && link != url && !link.path().starts_with("/cdn-cgi/")
        };
        let mut seen = BTreeSet::new();
        let links: Vec<Url> = page
            .links
            .iter()
            .filter_map(|link| page.resolve(url, link))
            .filter(|link| internal(link) && seen.insert(link.clone()))
            .take(MAX_LINKS)
            .collect();
        let fetcher = self.fetcher;
        let untried = links
            .iter()
            .chain(image.iter().flatten())
            .filter(|link| !self.faults.contains_key(link))
            .cloned();
        let tries: Vec<_> = untried
            .map(|link| async move { (fault(fetcher, &link).await, link) })
            .collect();
        let tried: Vec<_> = futures::stream::iter(tries)
            .buffer_unordered(5)
            .collect()
            .await;
        self.faults
            .extend(tried.into_iter().map(|(fault, link)| (link, fault)));
        let fault_of = |link: &Url| self.faults.get(link).cloned().flatten();
        let image_fault = image
            .and_then(|image| image.map_or(Some("no address".into()), |image| fault_of(&image)))
            .map(|fault| format!("its OG image does not load ({fault})"));
        let broken_links = links
            .iter()
            .filter_map(|link| Some(format!("{} ({})", link.path(), fault_of(link)?)))
            .collect();
        let llms_txt = self.llms_txt(url).await;
        evidence.surroundings = Some(Surroundings {
            image_fault,
            links_tried: links.len(),
            broken_links,
            in_sitemap,
            llms_txt,
        });
    }

    async fn llms_txt(&mut self, url: &Url) -> Option<String> {
        let root = url.join("/").ok()?;
        if !self.llms_txt.contains_key(&root) {
            let mut texts = Vec::new();
            for name in ["llms.txt", "llms-full.txt"] {
                let Ok(file) = self
                    .fetcher
                    .get(&root.join(name).ok()?, &[], MAX_LLMS_BYTES)
                    .await
                else {
                    continue;
                };
                // Some sites answer every address with their HTML shell.
                texts.extend(
                    file.content()
                        .map(decode)
                        .filter(|text| !text.trim_start().starts_with('<')),
                );
            }
            let text = if texts.is_empty() {
                None
            } else {
                Some(texts.join("\n"))
            };
            self.llms_txt.insert(root.clone(), text);
        }
        self.llms_txt[&root].clone()
    }

    /// For a page of a site that we do not watch. `None` if it was not found and some files could not be read.
    pub async fn search_sitemaps(&self, evidence: &Evidence) -> Option<bool> {
        let named = if let RobotsFile::Read(robots) = &evidence.robots {
            robots.sitemaps(&evidence.url)
        } else {
            Vec::new()
        };
        let mut files = if named.is_empty() {
            vec![evidence.url.join("/sitemap.xml").ok()?]
        } else {
            named
        };
        let mut complete = true;
        for index in 0..MAX_SITEMAPS {
            let Some(file) = files.get(index) else {
                return if complete { Some(false) } else { None };
            };
            match download(
                self.fetcher,
                file,
                &Validators::default(),
                Duration::from_secs(30),
            )
            .await
            {
                Download::Read(sitemap, _) => {
                    complete &= sitemap.damage.is_none() && !sitemap.has_undecodable;
                    let mut listed = sitemap
                        .entries
                        .iter()
                        .filter_map(|entry| normalise(&entry.loc));
                    if sitemap.kind == Kind::Index {
                        files.extend(
                            listed
                                .take(MAX_SITEMAPS)
                                .filter(|child| !files.contains(child))
                                .collect::<Vec<_>>(),
                        );
                    } else if listed.any(|url| same_page(url.as_str(), evidence.url.as_str())) {
                        return Some(true);
                    }
                }
                Download::Failed(_) => complete = false,
                _ => {}
            }
        }
        None
    }
}

pub(crate) fn response_of(reply: Fetched) -> Response {
    let mut page = Page::parse(
        reply.body.as_deref().unwrap_or_default(),
        reply.content_type(),
    );
    page.refresh = reply
        .header_values("refresh")
        .into_iter()
        .next()
        .or(page.refresh);
    Response {
        robots_headers: reply.header_values("x-robots-tag"),
        link_headers: reply.header_values("link"),
        url: normalise(reply.url.as_str()).unwrap_or(reply.url),
        status: reply.status,
        page,
        unreadable: reply.body.err().map(|error| error.to_string()),
    }
}

async fn fault(fetcher: &Fetcher, url: &Url) -> Option<String> {
    match fetcher.get(url, &[], 0).await {
        // A login or a rate limit says nothing against the link.
        Ok(reply) if reply.status < 400 || matches!(reply.status, 401 | 429) => None,
        Ok(reply) => Some(reply.status.to_string()),
        Err(cause) => Some(cause.to_string()),
    }
}
