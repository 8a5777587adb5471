//! The random revision that each write gives a document. It shows a writer that it has lost a race, or that
//! a write whose reply was lost has landed.

use crate::item::{Action, Guard, Item, Write, string, text};

const REVISION: &str = "rev";
/// The revisions before it, newest first, between spaces.
const EARLIER: &str = "was";
/// A writer looks for its own within seconds, and each one kept adds to the item's price.
const EARLIER_KEPT: usize = 4;

pub(crate) fn revise(item: &mut Item) {
    item.insert(REVISION.into(), string(format!("{:x}", fastrand::u64(..))));
}

pub(crate) fn is_revised(item: &Item) -> bool {
    item.contains_key(REVISION)
}

/// Newest first.
fn revisions(item: &Item) -> impl Iterator<Item = &str> {
    let earlier = text(item, EARLIER).split_whitespace();
    std::iter::once(text(item, REVISION)).chain(earlier)
}

fn guard_for(stored: Option<&Item>) -> Guard {
    match stored {
        None => Guard::Absent,
        Some(item) if !is_revised(item) => Guard::Unrevised,
        Some(item) => Guard::Revision(text(item, REVISION).to_owned()),
    }
}

/// Puts `item` in the place of `stored`, unless that has changed since it was read.
pub(crate) fn replace(stored: Option<&Item>, mut item: Item) -> Write {
    if let Some(stored) = stored {
        let earlier: Vec<&str> = revisions(stored).take(EARLIER_KEPT).collect();
        item.insert(EARLIER.into(), string(earlier.join(" ")));
    }
    Write(Action::Put(item, guard_for(stored)))
}

/// Deletes `stored`, unless it has changed since it was read.
pub(crate) fn remove(stored: Option<&Item>, key: Item) -> Write {
    Write(Action::Delete(key, guard_for(stored)))
}

/// Whether `stored` is `written`, or was made from it by a few later edits.
pub(crate) fn descends_from(stored: &Item, written: &Item) -> bool {
    revisions(stored).any(|revision| revision == text(written, REVISION))
}
