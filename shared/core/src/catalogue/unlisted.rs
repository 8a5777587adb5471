//! The pages that Google shows and that we do not watch.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::table::{Catalogue, Entry, SiteTraffic};
use crate::record::Monitoring;
use crate::traffic::PageCounts;
use crate::url::UrlId;

#[derive(Clone, Debug, PartialEq)]
pub struct Unlisted {
    pub url: String,
    pub traffic: PageCounts,
    pub has_left_the_sitemaps: bool,
}

impl Unlisted {
    /// Most clicks first.
    pub fn order(&self) -> (Reverse<u32>, Reverse<u32>, &str) {
        (
            Reverse(self.traffic.clicks),
            Reverse(self.traffic.impressions),
            &self.url,
        )
    }
}

/// Finds those that have no record, and those that have left the sitemaps, as a site's pages go by.
/// A retired page is left out, since someone chose that or Google no longer finds it.
pub struct UnlistedSearch<'a> {
    traffic: &'a SiteTraffic,
    /// By page id.
    addresses: HashMap<UrlId, String>,
    /// A page may have a record in another spelling too.
    known: HashSet<UrlId>,
    removed: HashSet<UrlId>,
}

impl<'a> UnlistedSearch<'a> {
    pub fn new(traffic: &'a SiteTraffic) -> Self {
        let addresses = traffic
            .unknown_addresses
            .iter()
            .map(|url| (UrlId::of_page(url), url.clone()));
        Self {
            traffic,
            addresses: addresses.collect(),
            known: HashSet::new(),
            removed: HashSet::new(),
        }
    }

    pub fn add(&mut self, url: &str, entry: &Entry) {
        if entry.traffic == PageCounts::default() {
            return;
        }
        let page = entry.id.page(url);
        // Its traffic is of the last 28 days, and so outlasts a drop.
        let was_seen_to_go = entry.facts.status.is_out() && entry.facts.has_changed;
        let is_still_shown = !entry.facts.has_left_the_site && !was_seen_to_go;
        if entry.facts.monitoring == Monitoring::Removed && is_still_shown {
            self.addresses.insert(page, url.to_owned());
            self.removed.insert(page);
        } else {
            self.known.insert(page);
        }
    }

    pub fn finish(self) -> Vec<Unlisted> {
        let mut unlisted = Vec::new();
        for (page, url) in self.addresses {
            let traffic = self.traffic.of_page(page);
            if !self.known.contains(&page) && traffic != PageCounts::default() {
                unlisted.push(Unlisted {
                    url,
                    traffic,
                    has_left_the_sitemaps: self.removed.contains(&page),
                });
            }
        }
        unlisted.sort_by(|one, other| one.order().cmp(&other.order()));
        unlisted
    }
}

impl Catalogue {
    pub fn unlisted(&self) -> Vec<Unlisted> {
        let mut search = UnlistedSearch::new(&self.traffic);
        for (place, entry) in self.entries.iter().enumerate() {
            search.add(self.address(place), entry);
        }
        search.finish()
    }
}
