//! Finds a page's record whatever its spelling. One that is not stored under its page's id has an alias there.

use std::collections::HashMap;

use indexwatch_core::record::UrlRecord;
use indexwatch_core::url::UrlId;

use crate::item::text;
use crate::keys::SiteKeys;
use crate::{Range, Result, Store};

impl Store {
    pub async fn has_aliases(&self, site: &SiteKeys) -> Result<bool> {
        Ok(!self
            .query_items(None, &site.aliases().pk, &Range::first(1))
            .await?
            .0
            .is_empty())
    }

    /// The id of each page's record, where that is not the page's own id.
    async fn aliases(&self, site: &SiteKeys, pages: &[UrlId]) -> Result<HashMap<UrlId, UrlId>> {
        let mut aliases = HashMap::new();
        // Most sites have none, and one query then saves a read for each page.
        if pages.is_empty() || !self.has_aliases(site).await? {
            return Ok(aliases);
        }
        let mut pages = pages.to_vec();
        pages.sort();
        pages.dedup();
        for item in self
            .get_items(
                pages
                    .iter()
                    .map(|page| site.aliases().key(page).item())
                    .collect(),
            )
            .await?
        {
            aliases.extend(
                text(&item, "sk")
                    .parse::<UrlId>()
                    .ok()
                    .zip(self.read(&item)?),
            );
        }
        Ok(aliases)
    }

    /// For each page in turn, the id that its record has or, if it has none, the page's own.
    pub async fn record_ids(&self, site: &SiteKeys, pages: &[UrlId]) -> Result<Vec<UrlId>> {
        let aliases = self.aliases(site, pages).await?;
        Ok(pages
            .iter()
            .map(|page| *aliases.get(page).unwrap_or(page))
            .collect())
    }

    /// The records of those pages that have one, by page id.
    pub async fn pages(
        &self,
        site: &SiteKeys,
        pages: &[UrlId],
    ) -> Result<HashMap<UrlId, UrlRecord>> {
        let ids = self.record_ids(site, pages).await?;
        let mut records = self.urls(site, &ids).await?;
        Ok(pages
            .iter()
            .zip(&ids)
            .filter_map(|(page, id)| Some((*page, records.remove(id)?)))
            .collect())
    }

    /// The record of the page at a normalised address, in any spelling.
    pub async fn page(&self, site: &SiteKeys, url: &str) -> Result<Option<UrlRecord>> {
        Ok(self
            .pages(site, &[UrlId::of_page(url)])
            .await?
            .into_values()
            .next())
    }
}
