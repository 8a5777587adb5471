//! Items that cannot be read. Such an item reads as absent and is noted here, until a job sets it aside.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexwatch_core::quota::Ledger;
use indexwatch_core::text::clip;
use indexwatch_core::time::Day;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::document::{decode, guard_for};
use crate::table::{Action, Item, key_item, text};
use crate::{Error, Partition, Result, Store, Write, keys};

/// Bounds the memory of a process that only reads. What is not noted is met again.
const MAX_NOTED: usize = 200;
/// Leaves room for the escapes that the text gains as part of another document.
const MAX_COPIED_CHARACTERS: usize = 50_000;

/// What is left of an item that could not be read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unreadable {
    pub pk: String,
    pub sk: String,
    pub cause: String,
    pub text: String,
}

impl Unreadable {
    pub(crate) fn of(item: &Item, cause: &str) -> Self {
        Self {
            pk: text(item, "pk").to_owned(),
            sk: text(item, "sk").to_owned(),
            cause: clip(cause, 300),
            text: text(item, "d")
                .chars()
                .take(MAX_COPIED_CHARACTERS)
                .collect(),
        }
    }

    /// The uid of the site that it belongs to.
    pub fn owner(&self) -> Option<&str> {
        self.pk
            .split_once('#')
            .map(|(uid, _)| uid)
            .filter(|uid| *uid != "quota")
    }

    pub fn is_url(&self) -> bool {
        self.pk
            .split_once('#')
            .is_some_and(|(_, name)| name.len() == 2 && name.starts_with('u'))
    }
}

type Notes = BTreeMap<(String, String), (Item, Unreadable)>;

#[derive(Clone, Default)]
pub(crate) struct Notebook(Arc<Mutex<Notes>>);

impl Notebook {
    fn notes(&self) -> MutexGuard<'_, Notes> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn note(&self, item: &Item, cause: &str) {
        // A site is never set aside: it stays where it is, and says what is wrong with it.
        if text(item, "pk") == keys::sites().pk {
            return;
        }
        let found = Unreadable::of(item, cause);
        let mut notes = self.notes();
        let key = (found.pk.clone(), found.sk.clone());
        if notes.len() < MAX_NOTED && notes.insert(key, (item.clone(), found)).is_none() {
            tracing::warn!(
                "a stored item cannot be read, and is passed over: {}",
                clip(cause, 300)
            );
        }
    }
}

impl Store {
    /// `None` if the item is damaged. One of a newer format is still an error, since it must not be replaced.
    pub(crate) fn read<T: DeserializeOwned>(&self, item: &Item) -> Result<Option<T>> {
        match decode(item) {
            Err(Error::Damaged(cause)) => {
                self.unreadable.note(item, &cause);
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    /// What this process has met and not yet set aside.
    pub fn unreadable(&self) -> Vec<Unreadable> {
        self.unreadable
            .notes()
            .values()
            .map(|(_, found)| found.clone())
            .collect()
    }

    /// Keeps a copy, and clears the item's place unless a sound item has taken it.
    pub async fn set_aside(&self, found: &Unreadable, today: Day) -> Result<()> {
        let key = (found.pk.clone(), found.sk.clone());
        let Some((item, _)) = self.unreadable.notes().get(&key).cloned() else {
            return Ok(());
        };
        self.commit(&[keys::unreadable(found).put(found)]).await?;
        let guard = guard_for(Some(&item));
        let action = if keys::is_daily_ledger(&found.pk) {
            Action::Put(
                Partition::new(&found.pk)
                    .key(&found.sk)
                    .encode(&Ledger::spent_on(today)),
                guard,
            )
        } else {
            Action::Delete(key_item(&found.pk, &found.sk), guard)
        };
        self.commit(&[Write(action)]).await?;
        self.unreadable.notes().remove(&key);
        Ok(())
    }
}
