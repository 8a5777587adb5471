//! Makes one page of all that pull requests and sitemaps have said about a URL.

use std::collections::BTreeMap;

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::publish::followed::FollowedPage;
use indexwatch_core::publish::{Class, Published, Pull};
use indexwatch_core::record::{ChangeKind, UrlRecord};
use indexwatch_core::time::Time;
use indexwatch_core::url::UrlId;
use indexwatch_store::items::Site;

use super::followed::Followed;
use super::visitor::known_page;
use crate::Context;

/// GitHub's clock is not ours.
const CLOCKS_DIFFER_BY: TimeDelta = TimeDelta::minutes(5);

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

    fn into_page(self, site: &Site) -> Published {
        Published::new(&site.settings, &self.url, self.change, self.at, self.pull)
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
        let Some(change) = record.change else {
            return false;
        };
        // A page is new only once, so here the two times need not be in order.
        let earliest = match change.kind {
            ChangeKind::New => self.at - CLOCKS_DIFFER_BY,
            ChangeKind::Changed | ChangeKind::Removed => self.at,
        };
        change.reported && change.at > earliest && Some(change.kind) == self.change
    }
}

/// The pages that await a report.
pub struct Pending {
    pub pages: BTreeMap<String, Published>,
    /// Changes that have been reported already, and whose pull request has come to light only now.
    pub attributed: Vec<Published>,
}

impl Pending {
    pub async fn add(
        &mut self,
        context: &Context,
        site: &Site,
        followed: &Followed,
        mut sighting: Sighting,
    ) -> Result<()> {
        if sighting.pull.is_some()
            && let Some(record) = known_page(context, site, &sighting.url).await?
        {
            sighting.url.clone_from(&record.url);
            if sighting.was_reported(&record) && !self.pages.contains_key(&record.url) {
                self.attributed.push(sighting.into_page(site));
                return Ok(());
            }
        }
        let mut was_new = false;
        if let Some(earlier) = self.pages.get(&sighting.url) {
            if !sighting.adds_to(earlier) {
                return Ok(());
            }
            sighting.change = sighting.change_after(earlier);
            was_new = earlier.class == Class::New;
        }
        let mut page = sighting.into_page(site);
        let under_way = followed.find(&page.url).filter(|it| it.is_open());
        if let Some(under_way) = under_way
            && under_way.is_new
            && matches!(page.change, Some(ChangeKind::New | ChangeKind::Changed))
        {
            continue_as_new(&mut page, under_way);
        } else if page.class == Class::New
            && !was_new
            && was_published_before(context, site, &page.url).await?
        {
            page.class = Class::Refresh;
        }
        self.pages.insert(page.url.clone(), page);
        Ok(())
    }
}

/// Until Google has indexed a new page, a change to it is part of publishing it.
fn continue_as_new(page: &mut Published, under_way: &FollowedPage) {
    if page.class == Class::Refresh {
        page.class = under_way.class.min(page.class);
    }
    if under_way.live_at.is_some() {
        page.first_at = under_way.merged_at;
    } else if page.pull.is_none() {
        page.pull.clone_from(&under_way.pull);
    }
}

async fn was_published_before(context: &Context, site: &Site, url: &str) -> Result<bool> {
    let key = site.keys().last_published().key(UrlId::of(url));
    Ok(context.store.get(&key).await?.is_some())
}
