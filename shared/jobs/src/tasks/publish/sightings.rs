//! Makes one page of all that pull requests and sitemaps have said about a URL.

use std::collections::BTreeMap;

use anyhow::Result;
use indexwatch_core::publish::{Class, Published, Pull, slash_twin};
use indexwatch_core::record::{ChangeKind, UrlRecord};
use indexwatch_core::time::Time;
use indexwatch_core::url::UrlId;
use indexwatch_store::items::Site;

use crate::Context;

/// One sign that a page has changed.
pub struct Sighting {
    pub url: String,
    /// `None` for a page that is only to be checked, such as the home page after a template changed.
    pub change: Option<ChangeKind>,
    pub at: Time,
    /// `None` if a sitemap reported it.
    pub pull: Option<Pull>,
}

impl Sighting {
    pub fn of_pull(url: String, change: Option<ChangeKind>, pull: Pull) -> Self {
        Self {
            url,
            change,
            at: pull.merged_at,
            pull: Some(pull),
        }
    }

    /// A pull request says more than the sitemap does, and a real change more than a template's.
    fn adds_to(&self, earlier: &Published) -> bool {
        if self.change.is_none() {
            return false;
        }
        if self.pull.is_some() || earlier.change.is_none() {
            return true;
        }
        earlier.pull.is_none() && earlier.at < self.at
    }

    /// What the two changes come to.
    fn change_after(&self, earlier: &Published) -> Option<ChangeKind> {
        match (earlier.change, self.change) {
            (Some(ChangeKind::New), Some(ChangeKind::Changed)) => Some(ChangeKind::New),
            // The file was renamed, and kept its address.
            (Some(ChangeKind::Removed), Some(ChangeKind::New)) if earlier.pull == self.pull => {
                Some(ChangeKind::Changed)
            }
            _ => self.change,
        }
    }

    /// While GitHub was down, the sitemap may have reported this very change.
    fn was_reported(&self, record: &UrlRecord) -> bool {
        record.change.is_some_and(|change| {
            change.reported && change.at > self.at && Some(change.kind) == self.change
        })
    }
}

pub async fn merge(
    context: &Context,
    site: &Site,
    pages: &mut BTreeMap<String, Published>,
    mut sighting: Sighting,
) -> Result<()> {
    if sighting.pull.is_some()
        && let Some(record) = known_page(context, site, &sighting.url).await?
    {
        if sighting.was_reported(&record) && !pages.contains_key(&record.url) {
            return Ok(());
        }
        sighting.url = record.url;
    }
    let mut was_new = false;
    if let Some(earlier) = pages.get(&sighting.url) {
        if !sighting.adds_to(earlier) {
            return Ok(());
        }
        sighting.change = sighting.change_after(earlier);
        was_new = earlier.class == Class::New;
    }
    let Sighting {
        url,
        change,
        at,
        pull,
    } = sighting;
    let mut page = Published::new(&site.settings, &url, change, at, pull);
    if page.class == Class::New && !was_new && was_published_before(context, site, &url).await? {
        page.class = Class::Refresh;
    }
    pages.insert(url, page);
    Ok(())
}

/// A route may differ from the sitemap by a final slash, and the sitemap knows best.
async fn known_page(context: &Context, site: &Site, url: &str) -> Result<Option<UrlRecord>> {
    let keys = site.keys();
    match context.store.page(&keys, url).await? {
        Some(record) => Ok(Some(record)),
        None => Ok(context.store.page(&keys, &slash_twin(url)).await?),
    }
}

async fn was_published_before(context: &Context, site: &Site, url: &str) -> Result<bool> {
    let key = site.keys().last_published().key(UrlId::of(url));
    Ok(context.store.get(&key).await?.is_some())
}
