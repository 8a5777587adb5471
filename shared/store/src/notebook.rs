//! The unreadable items that a process has met, until a job sets them aside.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexwatch_core::text::clip;

use crate::item::{Item, text};
use crate::{Unreadable, keys};

/// Bounds the memory of a process that only reads. What is not noted is met again.
const MAX_NOTED: usize = 200;

type Notes = BTreeMap<(String, String), (Item, Unreadable)>;

#[derive(Clone, Default)]
pub(crate) struct Notebook(Arc<Mutex<Notes>>);

impl Notebook {
    pub fn notes(&self) -> MutexGuard<'_, Notes> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn note(&self, item: &Item, cause: &str) {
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
