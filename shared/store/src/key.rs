//! Typed keys: each knows the shape of the document that is stored under it.

use std::marker::PhantomData;

use indexwatch_core::time::Time;
use serde::Serialize;

use crate::item::{Action, Guard, Item, key_item, number, string, to_text};
use crate::schema::{FORMAT, TTL_ATTRIBUTE};
use crate::{Kept, Write, revision};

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
    pub(crate) irreplaceable: bool,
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
        revision::revise(&mut item);
        item
    }

    pub fn put(&self, value: &T) -> Write {
        Write(Action::Put(self.encode(value), Guard::None))
    }
}
