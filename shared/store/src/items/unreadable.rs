//! The copy that is kept of an item which could not be read.

use indexwatch_core::text::clip;
use serde::{Deserialize, Serialize};

use crate::item::{Item, text};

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
