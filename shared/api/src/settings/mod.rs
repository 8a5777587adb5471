//! A site's settings as the API takes and shows them, and their way to and from the stored ones.

mod publish;
mod site;

use indexwatch_core::settings as stored;
use indexwatch_core::settings::InvalidSettings;
use serde_json::Value;

use crate::json::{InvalidJson, from_json};
pub use publish::*;

pub use site::*;

const MAX_SETTINGS_BYTES: usize = 200_000;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum SettingsError {
    #[error("a site is a JSON object with a `url`, of at most 200 KB")]
    NotASite,
    #[error(transparent)]
    Json(#[from] InvalidJson),
    #[error(transparent)]
    Invalid(#[from] InvalidSettings),
}

/// Reads a user's settings into the ones to store.
pub fn read(value: Value) -> Result<stored::Settings, SettingsError> {
    if !value.is_object() || value.to_string().len() > MAX_SETTINGS_BYTES {
        return Err(SettingsError::NotASite);
    }
    let is_reserve_given = value["inspection"].get("manual_reserve").is_some();
    let mut settings = stored::Settings::from(from_json::<Settings>(value)?);
    // The usual reserve would leave a low limit nothing for automatic work.
    let inspection = &mut settings.inspection;
    if !is_reserve_given && inspection.manual_reserve >= inspection.daily_limit {
        inspection.manual_reserve = inspection.daily_limit / 20;
    }
    Ok(settings.validated()?)
}
