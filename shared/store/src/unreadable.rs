//! Items that cannot be read. Such an item reads as absent and is noted, until a job sets it aside.

use indexwatch_core::quota::Ledger;
use indexwatch_core::time::Day;
use serde::de::DeserializeOwned;

use crate::item::{Item, decode, key_item};
use crate::{Error, Partition, Result, Store, Unreadable, keys, revision};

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
        let write = if keys::is_daily_ledger(&found.pk) {
            let ledger = Partition::new(&found.pk).key(&found.sk);
            revision::replace(Some(&item), ledger.encode(&Ledger::spent_on(today)))
        } else {
            revision::remove(Some(&item), key_item(&found.pk, &found.sk))
        };
        self.commit(&[write]).await?;
        self.unreadable.notes().remove(&key);
        Ok(())
    }
}
