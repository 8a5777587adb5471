//! Typed items: a JSON document under a key, changed by compare-and-swap.

use std::marker::PhantomData;

use indexwatch_core::time::Time;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::schema::TTL_ATTRIBUTE;
use crate::table::{ATTEMPTS, Action, Guard, Item, key_item, number, pause, string, text};
use crate::{Error, FORMAT, Kept, Result, Store, UnknownFields, Write};

pub struct Partition<T> {
    pub(crate) pk: String,
    irreplaceable: bool,
    shape: PhantomData<fn() -> T>,
}

impl<T> Partition<T> {
    pub(crate) fn new(pk: impl Into<String>) -> Self {
        Self {
            pk: pk.into(),
            irreplaceable: false,
            shape: PhantomData,
        }
    }

    /// An item of it that cannot be read is an error, where any other reads as absent.
    pub(crate) fn irreplaceable(self) -> Self {
        Self {
            irreplaceable: true,
            ..self
        }
    }

    /// The same items, with the fields that this binary does not know.
    pub fn whole(self) -> Partition<Kept<T>> {
        Partition {
            pk: self.pk,
            irreplaceable: self.irreplaceable,
            shape: PhantomData,
        }
    }

    pub fn key(&self, sk: impl ToString) -> Key<T> {
        let irreplaceable = self.irreplaceable;
        Key {
            pk: self.pk.clone(),
            sk: sk.to_string(),
            expires: None,
            irreplaceable,
            shape: PhantomData,
        }
    }
}

pub struct Key<T> {
    irreplaceable: bool,
    pk: String,
    sk: String,
    expires: Option<Time>,
    shape: PhantomData<fn() -> T>,
}

impl<T> Key<T> {
    /// What is written under this key may be deleted after `time`. It can linger for days beyond.
    pub fn expiring(self, time: Time) -> Self {
        Self {
            expires: Some(time),
            ..self
        }
    }

    pub(crate) fn item(&self) -> Item {
        key_item(&self.pk, &self.sk)
    }

    pub(crate) fn versioned_item(&self) -> Item {
        let mut item = self.item();
        item.insert("v".into(), number(FORMAT));
        item.extend(
            self.expires
                .map(|time| (TTL_ATTRIBUTE.into(), number(time.timestamp()))),
        );
        item
    }

    pub fn delete(&self) -> Write {
        Write(Action::Delete(self.item(), Guard::None))
    }
}

impl<T: Serialize> Key<T> {
    pub(crate) fn encode(&self, value: &T) -> Item {
        self.item_holding(to_text(value))
    }

    pub(crate) fn item_holding(&self, document: String) -> Item {
        let mut item = self.versioned_item();
        item.insert("d".into(), string(document));
        item.insert("rev".into(), string(format!("{:x}", fastrand::u64(..))));
        item
    }

    pub fn put(&self, value: &T) -> Write {
        Write(Action::Put(self.encode(value), Guard::None))
    }
}

/// Our shapes hold no map with keys that JSON cannot spell, so this cannot fail.
pub(crate) fn to_text(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

/// The fields of a stored item that are not in `known`, the text of what was read from it.
pub(crate) fn unknown_fields(item: Option<&Item>, known: Option<&str>) -> UnknownFields {
    match item.zip(known) {
        Some((item, known)) => UnknownFields::between(text(item, "d"), known),
        None => UnknownFields::default(),
    }
}

pub(crate) fn check_format(item: &Item) -> Result<()> {
    match item
        .get("v")
        .and_then(|value| value.as_n().ok()?.parse().ok())
    {
        Some(format) if format > FORMAT => Err(Error::Newer(format)),
        _ => Ok(()),
    }
}

pub(crate) fn decode<T: DeserializeOwned>(item: &Item) -> Result<T> {
    check_format(item)?;
    serde_json::from_str(text(item, "d")).map_err(|error| {
        Error::Damaged(format!(
            "{} {}: {error}",
            text(item, "pk"),
            text(item, "sk")
        ))
    })
}

pub(crate) fn guard_for(item: Option<&Item>) -> Guard {
    match item {
        None => Guard::Absent,
        Some(item) if !item.contains_key("rev") => Guard::Unrevised,
        Some(item) => Guard::Revision(text(item, "rev").to_owned()),
    }
}

/// A stretch of one partition.
#[derive(Clone, Debug, Default)]
pub struct Range {
    pub prefix: String,
    /// Start beyond this sort key.
    pub after: Option<String>,
    pub backwards: bool,
    pub limit: usize,
}

impl Range {
    pub fn all() -> Self {
        Self::first(usize::MAX)
    }

    pub fn first(limit: usize) -> Self {
        Self {
            limit,
            ..Self::default()
        }
    }

    pub fn last(limit: usize) -> Self {
        Self {
            backwards: true,
            ..Self::first(limit)
        }
    }

    pub fn under(self, prefix: impl Into<String>) -> Self {
        Self {
            prefix: prefix.into(),
            ..self
        }
    }

    pub fn after(self, after: Option<String>) -> Self {
        Self { after, ..self }
    }
}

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
    ) -> Result<crate::Page<(String, T)>> {
        let (items, more) = self.query_items(None, &partition.pk, &range).await?;
        let mut page = crate::Page {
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
        let mut stored = self.get_item(key.item()).await?;
        for attempt in 1..=ATTEMPTS {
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
            let (guard, revision) = (
                guard_for(stored.as_ref()),
                item.as_ref().map(|item| text(item, "rev").to_owned()),
            );
            writes.push(Write(match item {
                Some(item) => Action::Put(item, guard),
                None => Action::Delete(key.item(), guard),
            }));
            if self.commit(&writes).await? {
                return Ok(result);
            }
            pause(attempt).await;
            stored = self.get_item(key.item()).await?;
            // The SDK repeats a write whose reply was lost, and the repeat fails its own guard.
            if stored
                .as_ref()
                .is_some_and(|item| Some(text(item, "rev")) == revision.as_deref())
            {
                return Ok(result);
            }
        }
        Err(Error::Contended)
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
