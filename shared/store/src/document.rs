//! Typed items: a JSON document under a key, changed by compare-and-swap.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::item::{Item, decode, text, to_text, unknown_fields};
use crate::retries::Retries;
use crate::{Key, Page, Partition, Range, Result, Store, Write, revision};

impl Store {
    pub async fn get<T: DeserializeOwned>(&self, key: &Key<T>) -> Result<Option<T>> {
        self.read_under(key, self.get_item(key.item()).await?.as_ref())
    }

    fn read_under<T: DeserializeOwned>(
        &self,
        key: &Key<T>,
        item: Option<&Item>,
    ) -> Result<Option<T>> {
        let Some(item) = item else { return Ok(None) };
        match self.read(item)? {
            None if key.irreplaceable => decode(item).map(Some),
            value => Ok(value),
        }
    }

    pub async fn get_or_default<T: DeserializeOwned + Default>(&self, key: &Key<T>) -> Result<T> {
        Ok(self.get(key).await?.unwrap_or_default())
    }

    /// Writes over whatever is there, unread. [`Store::replace`] keeps unknown fields.
    pub async fn put<T: Serialize>(&self, key: &Key<T>, value: &T) -> Result<()> {
        self.commit(&[key.put(value)]).await.map(drop)
    }

    pub async fn replace<T: Serialize + DeserializeOwned + Clone>(
        &self,
        key: &Key<T>,
        value: &T,
    ) -> Result<()> {
        self.update(key, |stored| *stored = Some(value.clone()))
            .await
    }

    /// Sort keys with their documents, and the key to go on from if there are more.
    pub async fn list<T: DeserializeOwned>(
        &self,
        partition: &Partition<T>,
        range: Range,
    ) -> Result<Page<(String, T)>> {
        let (items, more) = self.query_items(None, &partition.pk, &range).await?;
        let mut page = Page {
            items: Vec::with_capacity(items.len()),
            next: None,
        };
        for item in &items {
            page.items.extend(
                self.read(item)?
                    .map(|value| (text(item, "sk").to_owned(), value)),
            );
        }
        if more {
            page.next = items.last().map(|item| text(item, "sk").to_owned());
        }
        Ok(page)
    }

    pub async fn values<T: DeserializeOwned>(
        &self,
        partition: &Partition<T>,
        range: Range,
    ) -> Result<Vec<T>> {
        Ok(self
            .list(partition, range)
            .await?
            .items
            .into_iter()
            .map(|(_, value)| value)
            .collect())
    }

    /// Applies `change` atomically; it may be called more than once. Nothing is written if nothing changes.
    pub async fn update<T: Serialize + DeserializeOwned, R>(
        &self,
        key: &Key<T>,
        mut change: impl FnMut(&mut Option<T>) -> R,
    ) -> Result<R> {
        self.update_with(key, |value, _| change(value)).await
    }

    /// Like [`Store::update`], for a document that starts as its default.
    pub async fn modify<T: Serialize + DeserializeOwned + Default + PartialEq, R>(
        &self,
        key: &Key<T>,
        mut change: impl FnMut(&mut T) -> R,
    ) -> Result<R> {
        self.update(key, |stored| {
            let mut value = stored.take().unwrap_or_default();
            let result = change(&mut value);
            *stored = Some(value).filter(|value| *value != T::default());
            result
        })
        .await
    }

    /// Like [`Store::update`], with further writes in the same transaction.
    pub async fn update_with<T: Serialize + DeserializeOwned, R>(
        &self,
        key: &Key<T>,
        mut change: impl FnMut(&mut Option<T>, &mut Vec<Write>) -> R,
    ) -> Result<R> {
        let mut retries = Retries::new();
        loop {
            let stored = self.get_item(key.item()).await?;
            let mut value = self.read_under(key, stored.as_ref())?;
            let mut writes = Vec::new();
            let before = value.as_ref().map(to_text);
            let result = change(&mut value, &mut writes);
            let after = value.as_ref().map(to_text);
            if writes.is_empty() && after == before {
                return Ok(result);
            }
            let unknown = unknown_fields(stored.as_ref(), before.as_deref());
            let item = after.map(|document| key.item_holding(unknown.add_to_text(document)));
            writes.push(match item {
                Some(item) => revision::replace(stored.as_ref(), item),
                None => revision::remove(stored.as_ref(), key.item()),
            });
            if self.commit(&writes).await? {
                return Ok(result);
            }
            retries.wait().await?;
        }
    }

    /// Deletes some of a partition's items, and returns how many.
    pub async fn clear_some<T>(&self, partition: &Partition<T>) -> Result<usize> {
        let (items, _) = self
            .query_items(None, &partition.pk, &Range::first(200))
            .await?;
        self.write_all(
            items
                .iter()
                .map(|item| partition.key(text(item, "sk")).delete())
                .collect(),
        )
        .await?;
        Ok(items.len())
    }
}
