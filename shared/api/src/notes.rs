//! Dated notes, which a site's charts show.

use chrono::NaiveDate;
use indexwatch_core::people;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewNote {
    pub day: NaiveDate,
    /// Up to 500 characters.
    pub text: String,
}

#[derive(Clone, Serialize, ToSchema)]
pub struct Note {
    pub id: String,
    pub day: NaiveDate,
    pub text: String,
    /// The name of the token that wrote it.
    pub by: String,
}

impl From<people::Note> for Note {
    fn from(stored: people::Note) -> Self {
        Self {
            id: stored.id,
            day: stored.day,
            text: stored.text,
            by: stored.by,
        }
    }
}
