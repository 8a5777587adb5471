//! Reads a partition whose keys start with a time, by kind and period.

use indexwatch_api::log_query::LogQuery;
use indexwatch_api::paging::PageRequest;
use indexwatch_core::time::Time;
use indexwatch_jobs::Context;
use indexwatch_store::{Page, Partition};
use serde::de::DeserializeOwned;

use crate::paging::newest_first;
use crate::{Error, Result};

const READ_AT_ONCE: usize = 1000;

pub struct Log<T, Kind> {
    pub partition: Partition<T>,
    /// How the keys of that second start.
    pub key_at: fn(Time) -> String,
    pub kind_of: fn(&T) -> Kind,
}

impl<T: DeserializeOwned, Kind: DeserializeOwned + PartialEq> Log<T, Kind> {
    /// Newest first. A page is short only at the end, or if time ran out in search of a rare kind.
    pub async fn read(
        &self,
        context: &Context,
        query: &LogQuery,
        request: &PageRequest,
    ) -> Result<Page<(String, T)>> {
        let kinds: Vec<Kind> = query.kinds().map_err(Error::invalid)?;
        let period = query.period().map_err(Error::invalid)?;
        let mut range = newest_first(request);
        range.lowest = period.from.map(self.key_at);
        range.highest = period.to.map(|to| format!("{}~", (self.key_at)(to)));
        if kinds.is_empty() {
            return Ok(context.store.list(&self.partition, range).await?);
        }
        range.limit = READ_AT_ONCE;
        let mut items = Vec::new();
        loop {
            let page = context.store.list(&self.partition, range.clone()).await?;
            items.extend(
                page.items
                    .into_iter()
                    .filter(|(_, item)| kinds.contains(&(self.kind_of)(item))),
            );
            if items.len() > request.limit {
                items.truncate(request.limit);
                let next = items.last().map(|(key, _)| key.clone());
                return Ok(Page { items, next });
            }
            if page.next.is_none() || context.out_of_time() {
                return Ok(Page {
                    items,
                    next: page.next,
                });
            }
            range.after = page.next;
        }
    }
}
