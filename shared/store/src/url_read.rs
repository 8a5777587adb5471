//! Reads URLs: by id, by filter, and in the order of the two queues. Index results are always read again.

use std::collections::HashMap;

use indexwatch_core::time::Day;
use indexwatch_core::url::filter::{Filter, View};
use indexwatch_core::url::{Monitoring, SHARDS, UrlId, UrlRecord, normalise};
use serde::de::DeserializeOwned;

use crate::keys::SiteKeys;
use crate::schema::{FRONT, Index, NOTABLE, OFFERS};
use crate::table::text;
use crate::{Kept, Partition, Range, Result, Store};

/// How many records one page of a filtered list may read.
const SCAN_LIMIT: usize = 10_000;

#[derive(Debug)]
pub struct Page<T> {
    pub items: Vec<T>,
    pub next: Option<String>,
}

/// A URL's place in a queue index.
#[derive(Clone, Debug)]
pub struct FrontEntry {
    pub id: UrlId,
    pub key: String,
    /// Unix time from which it may be worked.
    pub ready_at: i64,
}

/// A reading of all of a site's records.
pub struct Scan<'a> {
    store: &'a Store,
    site: SiteKeys,
    /// Where it goes on; `None` at its end.
    from: Option<Option<String>>,
}

impl Scan<'_> {
    pub async fn next_page(&mut self) -> Result<Option<Vec<UrlRecord>>> {
        let Some(after) = self.from.take() else {
            return Ok(None);
        };
        let page = self.store.scan_urls(&self.site, after, 1000).await?;
        self.from = page.next.map(Some);
        Ok(Some(page.items))
    }
}

impl Store {
    pub fn every_url(&self, site: SiteKeys) -> Scan<'_> {
        Scan {
            store: self,
            site,
            from: Some(None),
        }
    }

    pub async fn urls(&self, site: &SiteKeys, ids: &[UrlId]) -> Result<HashMap<UrlId, UrlRecord>> {
        let mut ids = ids.to_vec();
        ids.sort();
        ids.dedup();
        let items = self
            .get_items(ids.iter().map(|id| site.url(*id).item()).collect())
            .await?;
        let mut records = HashMap::with_capacity(items.len());
        for item in &items {
            records.extend(
                self.read::<UrlRecord>(item)?
                    .map(|record| (record.id(), record)),
            );
        }
        Ok(records)
    }

    /// Every record, in the order of the ids.
    pub async fn scan_urls(
        &self,
        site: &SiteKeys,
        after: Option<String>,
        limit: usize,
    ) -> Result<Page<UrlRecord>> {
        self.scan_shards(|shard| site.urls(shard), after, limit)
            .await
    }

    /// Like [`Store::scan_urls`], with the fields that this binary does not know.
    pub async fn scan_whole_urls(
        &self,
        site: &SiteKeys,
        after: Option<String>,
        limit: usize,
    ) -> Result<Page<Kept<UrlRecord>>> {
        self.scan_shards(|shard| site.urls(shard).whole(), after, limit)
            .await
    }

    async fn scan_shards<T: DeserializeOwned>(
        &self,
        partition: impl Fn(u8) -> Partition<T>,
        after: Option<String>,
        limit: usize,
    ) -> Result<Page<T>> {
        let first = after
            .as_deref()
            .and_then(|id| id.parse::<UrlId>().ok())
            .map_or(0, UrlId::shard);
        let mut items = Vec::new();
        for shard in first..SHARDS {
            let page = self
                .list(
                    &partition(shard),
                    Range::first(limit - items.len()).after(after.clone()),
                )
                .await?;
            let last = page.items.last().map(|(id, _)| id.clone());
            items.extend(page.items.into_iter().map(|(_, record)| record));
            if page.next.is_some() {
                return Ok(Page {
                    items,
                    next: page.next,
                });
            }
            if items.len() == limit && shard + 1 < SHARDS {
                return Ok(Page { items, next: last });
            }
        }
        Ok(Page { items, next: None })
    }

    /// A page may be short, even empty, and still have a cursor.
    pub async fn find_urls(
        &self,
        site: &SiteKeys,
        filter: &Filter,
        today: Day,
        mut after: Option<String>,
        limit: usize,
    ) -> Result<Page<UrlRecord>> {
        if let Some(url) = &filter.url {
            let Some(url) = normalise(url) else {
                return Ok(Page {
                    items: Vec::new(),
                    next: None,
                });
            };
            let as_spelt = self.get(&site.url(UrlId::of(url.as_str()))).await?;
            let candidates = as_spelt
                .into_iter()
                .chain(self.page(site, url.as_str()).await?);
            let found = candidates
                .filter(|record| filter.holds(record, today))
                .take(1);
            return Ok(Page {
                items: found.collect(),
                next: None,
            });
        }
        let (mut items, mut scanned, mut step) = (Vec::new(), 0, limit + 1);
        let (prefix, mut last_key) = (notable_prefix(filter), None);
        while scanned < SCAN_LIMIT {
            let page = match &prefix {
                Some(prefix) => {
                    self.notable(site, Range::first(step).under(prefix).after(after))
                        .await?
                }
                None => {
                    let page = self.scan_urls(site, after, step).await?;
                    Page {
                        items: page
                            .items
                            .into_iter()
                            .map(|record| (record.id().to_string(), record))
                            .collect(),
                        next: page.next,
                    }
                }
            };
            for (key, record) in page
                .items
                .into_iter()
                .filter(|(_, record)| filter.holds(record, today))
            {
                if items.len() == limit {
                    return Ok(Page {
                        items,
                        next: last_key,
                    });
                }
                items.push(record);
                last_key = Some(key);
            }
            (after, scanned, step) = (page.next, scanned + step, (step * 2).min(1000));
            if after.is_none() {
                break;
            }
        }
        Ok(Page { items, next: after })
    }

    async fn notable(&self, site: &SiteKeys, range: Range) -> Result<Page<(String, UrlRecord)>> {
        let page = self.index_page(NOTABLE, site, range).await?;
        let mut records = self
            .urls(
                site,
                &page.items.iter().map(|entry| entry.id).collect::<Vec<_>>(),
            )
            .await?;
        let items = page
            .items
            .into_iter()
            .filter_map(|entry| Some((entry.key, records.remove(&entry.id)?)))
            .collect();
        Ok(Page {
            items,
            next: page.next,
        })
    }

    pub async fn front(
        &self,
        site: &SiteKeys,
        after: Option<String>,
        limit: usize,
    ) -> Result<Page<FrontEntry>> {
        self.index_page(FRONT, site, Range::first(limit).after(after))
            .await
    }

    pub async fn offers(
        &self,
        site: &SiteKeys,
        after: Option<String>,
        limit: usize,
    ) -> Result<Page<FrontEntry>> {
        self.index_page(OFFERS, site, Range::first(limit).after(after))
            .await
    }

    async fn index_page(
        &self,
        index: Index,
        site: &SiteKeys,
        range: Range,
    ) -> Result<Page<FrontEntry>> {
        let (items, more) = self.query_items(Some(index), site.uid(), &range).await?;
        let entries = items.iter().filter_map(|item| {
            let key = text(item, index.sk);
            let ready_at = key.rsplit('#').next()?.parse().unwrap_or(0);
            Some(FrontEntry {
                id: text(item, "sk").parse().ok()?,
                key: key.to_owned(),
                ready_at,
            })
        });
        let items: Vec<_> = entries.collect();
        Ok(Page {
            next: items.last().filter(|_| more).map(|entry| entry.key.clone()),
            items,
        })
    }
}

/// Where in the sparse index the filter's URLs are, if they are all there.
fn notable_prefix(filter: &Filter) -> Option<String> {
    let monitoring = filter.monitoring();
    let only_out = matches!(
        filter.view,
        Some(View::RecentlyDropped | View::NeverCrawled)
    );
    match filter.status {
        Some(status) if status.is_out() || monitoring != Monitoring::Active => {
            Some(format!("{monitoring}#{status}#"))
        }
        None if only_out || monitoring != Monitoring::Active => Some(format!("{monitoring}#")),
        _ => None,
    }
}
