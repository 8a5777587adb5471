//! Fetches a page from the live site, and tells whether it has been deployed.

use std::collections::HashMap;

use anyhow::Result;
use indexwatch_core::audit::{Check, Evidence, GOOGLEBOT, Grade, Response};
use indexwatch_core::publish::followed::Fault;
use indexwatch_core::publish::slash_twin;
use indexwatch_core::record::UrlRecord;
use indexwatch_core::url::{origin, same_page};
use indexwatch_store::items::Site;
use url::Url;

use crate::Context;
use crate::audit::Auditor;

const NO_SUCH_PAGE: &str = "indexwatch-asks-for-no-such-page";

/// Enough to tell two pages apart, and the same from one fetch to the next.
#[derive(PartialEq)]
struct Face {
    title: Option<String>,
    heading: Option<String>,
    canonicals: Vec<String>,
}

impl Face {
    fn of(response: &Response) -> Option<Face> {
        if response.status != 200 || response.unreadable.is_some() {
            return None;
        }
        Some(Face {
            title: response.page.title.clone(),
            heading: response.page.first_h1.clone(),
            canonicals: response.page.canonicals.clone(),
        })
    }
}

/// What one look at a page has found.
pub struct Glance {
    pub is_live: bool,
    /// `None` if we could not tell.
    pub indexable: Option<bool>,
    /// The checks that did not pass, worst first.
    pub faults: Vec<Check>,
}

pub struct Visitor<'a> {
    context: &'a Context,
    site: &'a Site,
    pub auditor: Auditor<'a>,
    /// By origin: what a host shows for an address that it does not have, unless that is an error.
    stand_ins: HashMap<String, Option<Face>>,
}

/// A route may differ from the sitemap by a final slash, and the sitemap knows best.
pub async fn known_page(context: &Context, site: &Site, url: &str) -> Result<Option<UrlRecord>> {
    let keys = site.keys();
    match context.store.page(&keys, url).await? {
        Some(record) => Ok(Some(record)),
        None => Ok(context.store.page(&keys, &slash_twin(url)).await?),
    }
}

pub fn own_check(id: &str, result: Grade, detail: &str) -> Check {
    Check {
        id: id.into(),
        agent: GOOGLEBOT.into(),
        result,
        detail: detail.into(),
    }
}

/// Where the redirects ended.
pub fn landing(evidence: &Evidence) -> Option<&Response> {
    evidence
        .googlebot_copy()
        .or(evidence.as_crawlers.first()?.as_ref().ok())
}

impl<'a> Visitor<'a> {
    pub fn new(context: &'a Context, site: &'a Site) -> Self {
        Self {
            context,
            site,
            auditor: Auditor::new(&context.clients.fetcher),
            stand_ins: HashMap::new(),
        }
    }

    /// In the sitemap's spelling, which may be the only one that the site answers.
    pub async fn fetch(&self, url: &str) -> Result<Evidence> {
        let record = known_page(self.context, self.site, url).await?;
        let address = Url::parse(record.as_ref().map_or(url, UrlRecord::address))?;
        Ok(self.auditor.look(&address).await)
    }

    pub async fn is_listed(&self, evidence: &Evidence) -> Result<bool> {
        let keys = self.site.keys();
        let record = self
            .context
            .store
            .page(&keys, evidence.url.as_str())
            .await?;
        Ok(record.is_some_and(|record| record.sitemap.is_some()))
    }

    /// Some hosts answer every unknown address with 200 and their home page.
    pub async fn is_stand_in(&mut self, evidence: &Evidence) -> Result<bool> {
        let Some(face) = landing(evidence).and_then(Face::of) else {
            return Ok(false);
        };
        // A sitemap comes from the same build, so what it lists is deployed even if only JavaScript draws it.
        let is_home = same_page(evidence.url.as_str(), &self.site.settings.url);
        if is_home || self.is_listed(evidence).await? {
            return Ok(false);
        }
        let origin = origin(evidence.url.as_str());
        if !self.stand_ins.contains_key(origin) {
            let unknown = self.auditor.look(&evidence.url.join(NO_SUCH_PAGE)?).await;
            self.stand_ins
                .insert(origin.to_owned(), landing(&unknown).and_then(Face::of));
        }
        Ok(self.stand_ins[origin].as_ref() == Some(&face))
    }

    pub async fn judge(&mut self, evidence: &Evidence) -> Result<Glance> {
        if self.is_stand_in(evidence).await? {
            let detail = "is not live: it shows what the site shows for any unknown address";
            return Ok(Glance {
                is_live: false,
                indexable: Some(false),
                faults: vec![own_check("status", Grade::Fail, detail)],
            });
        }
        let status = landing(evidence).map(|response| response.status);
        let is_live = status.is_some_and(|status| !matches!(status, 404 | 410 | 500..));
        let audit = evidence.judge(&self.site.settings.publish.checks, self.context.now());
        let mut faults = audit.faults();
        if !is_live && let Some(status) = faults.first_mut() {
            status.detail = format!("is not live: it {}", status.detail);
        }
        // Every name was turned away, so a firewall may be refusing our address and not Google's.
        let is_walled = matches!(status, Some(401 | 403));
        Ok(Glance {
            is_live,
            indexable: if is_walled { None } else { audit.indexable },
            faults,
        })
    }

    /// A quick look, without the page's image and links.
    pub async fn glance(&mut self, url: &str) -> Result<Glance> {
        let evidence = self.fetch(url).await?;
        self.judge(&evidence).await
    }

    /// What is wrong with a page that was sound. One failed fetch is no fault, so it looks twice.
    pub async fn confirmed_fault(&mut self, url: &str) -> Result<Option<Fault>> {
        let mut glance = self.glance(url).await?;
        if glance.indexable == Some(false) {
            glance = self.glance(url).await?;
        }
        // No answer at all may be our own network's fault.
        let is_live = glance.is_live || glance.indexable.is_none();
        let now = self.context.now();
        Ok(Fault::of(is_live, glance.indexable, &glance.faults, now))
    }

    /// Whether the address has a page of its own, and neither an error nor a redirect to another.
    pub async fn has_page_at(&mut self, url: &str) -> Result<bool> {
        let evidence = self.fetch(url).await?;
        let is_own = landing(&evidence).is_some_and(|response| {
            let landed = response.url.as_str();
            response.status == 200
                && (same_page(landed, url) || same_page(landed, &slash_twin(url)))
        });
        Ok(is_own && !self.is_stand_in(&evidence).await?)
    }
}
