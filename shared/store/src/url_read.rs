//! Reads URLs: by id, all in turn, and in the order of the two queues. Index results are always read again.

use std::collections::HashMap;

use indexwatch_core::record::UrlRecord;
use indexwatch_core::time::Time;
use indexwatch_core::url::{SHARDS, UrlId};
use serde::de::DeserializeOwned;

use crate::item::text;
use crate::keys::SiteKeys;
use crate::schema::{Index, OFFERS, URGENT};
use crate::{Kept, Page, Partition, Range, Result, Store};

/// A URL's place in a queue index.
#[derive(Clone, Debug)]
pub struct QueueEntry {
    pub id: UrlId,
    pub key: String,
    /// Unix time from which it may be worked.
    pub ready_at: i64,
}

impl QueueEntry {
    pub fn is_ready(&self, now: Time) -> bool {
        self.ready_at <= now.timestamp()
    }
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

    pub async fn urgent_urls(
        &self,
        site: &SiteKeys,
        after: Option<String>,
        limit: usize,
    ) -> Result<Page<QueueEntry>> {
        self.index_page(URGENT, site, Range::first(limit).after(after))
            .await
    }

    pub async fn offers(
        &self,
        site: &SiteKeys,
        after: Option<String>,
        limit: usize,
    ) -> Result<Page<QueueEntry>> {
        self.index_page(OFFERS, site, Range::first(limit).after(after))
            .await
    }

    async fn index_page(
        &self,
        index: Index,
        site: &SiteKeys,
        range: Range,
    ) -> Result<Page<QueueEntry>> {
        let (items, more) = self.query_items(Some(index), site.uid(), &range).await?;
        let entries = items.iter().filter_map(|item| {
            let key = text(item, index.sk);
            let ready_at = key.rsplit('#').next()?.parse().unwrap_or(0);
            Some(QueueEntry {
                id: text(item, "sk").parse().ok()?,
                key: key.to_owned(),
                ready_at,
            })
        });
        let items: Vec<_> = entries.collect();
        let next = match items.last() {
            Some(last) if more => Some(last.key.clone()),
            _ => None,
        };
        Ok(Page { items, next })
    }
}
