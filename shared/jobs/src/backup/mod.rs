//! Everything but secrets, as records that do not depend on the table or on the engine behind it.
//!
//! The records are a stored shape. Leases, plans and pending deliveries are left out: they are made again.

mod file;
mod read;
mod write;

use indexwatch_core::estimate::Draws;
use indexwatch_core::event::Event;
use indexwatch_core::publish::Published;
use indexwatch_core::publish::requests::Candidate;
use indexwatch_core::quota::Ledger;
use indexwatch_core::settings::Settings;
use indexwatch_core::sitemap::file::{File, Source};
use indexwatch_core::time::{Day, Time};
use indexwatch_core::url::history::HistoryEntry;
use indexwatch_core::url::submission::Submission;
use indexwatch_core::url::{UrlId, UrlRecord, normalise, same_page};
use indexwatch_store::items::{
    CredentialInfo, Evening, Pipeline, QuotaKind, Snapshot, Token, Touch,
};
use indexwatch_store::{Kept, Unreadable};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

pub use file::{Contents, Writer, records, verify};
pub use read::page;
pub use write::restore;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Record {
    /// Only its public facts, so that a restore can say which secrets to store again.
    Credential {
        credential: CredentialInfo,
    },
    Site {
        #[serde(deserialize_with = "whole_settings")]
        settings: Box<Kept<Settings>>,
        created_at: Time,
        sources: Vec<Source>,
        first_inspected_on: Option<Day>,
        #[serde(deserialize_with = "through_json")]
        draws: Draws,
    },
    Quota {
        kind: QuotaKind,
        scope: String,
        ledger: Ledger,
    },
    Sitemap {
        site: String,
        file: Box<File>,
    },
    /// Some of the URLs that a sitemap listed.
    Listed {
        site: String,
        sitemap: String,
        ids: Vec<UrlId>,
    },
    Url {
        site: String,
        record: Box<Kept<UrlRecord>>,
    },
    History {
        site: String,
        id: UrlId,
        entry: HistoryEntry,
    },
    Event {
        site: String,
        event: Event,
    },
    Submission {
        site: String,
        submission: Submission,
    },
    Snapshot {
        site: String,
        snapshot: Snapshot,
    },
    Pipeline {
        site: String,
        #[serde(deserialize_with = "through_json")]
        pipeline: Pipeline,
    },
    /// A line of the changelog, or without a key a page that is still to be reported.
    Published {
        site: String,
        key: Option<String>,
        page: Box<Published>,
    },
    Touch {
        site: String,
        id: UrlId,
        touch: Touch,
    },
    Request {
        site: String,
        candidate: Candidate,
    },
    Report {
        site: String,
        key: String,
        report: Box<Evening>,
    },
    /// The site is whole, and its jobs may start.
    SiteEnd {
        site: String,
    },
    Token {
        token: Token,
    },
    /// What is left of an item that could not be read. It is for a person to look at, and is not restored.
    Unreadable {
        item: Unreadable,
    },
}

impl Record {
    /// Reads one record, and refuses any that the jobs could not have written.
    pub fn read(value: Value) -> Result<Record, String> {
        if !has_sane_dates(&value) {
            return Err("a date is outside the years 0 to 9999".into());
        }
        let record = indexwatch_core::settings::from_json(value)?;
        match &record {
            Record::Site { settings, .. } => {
                // `Settings::read` would make up a missing id, but the record is stored as it is.
                indexwatch_core::settings::check_name("the site id", &settings.value.id)?;
                Settings::read(serde_json::to_value(&settings.value).unwrap_or_default())
                    .map(drop)?
            }
            Record::Url { record, .. } => check_url(&record.value)?,
            Record::Sitemap { file, .. } if normalise(&file.url).is_none() => {
                return Err("a sitemap has no web address".into());
            }
            Record::Event { event, .. } if event.id.len() > 64 => {
                return Err("an event's id is malformed".into());
            }
            Record::Published { key: Some(key), .. } | Record::Report { key, .. }
                if !(10..100).contains(&key.len()) =>
            {
                return Err("a key is malformed".into());
            }
            Record::Published { page, .. } if normalise(&page.url).is_none() => {
                return Err("a published page has no web address".into());
            }
            Record::Token { token } => {
                indexwatch_core::settings::check_name("the token's name", &token.name)?
            }
            _ => {}
        }
        Ok(record)
    }
}

fn check_url(record: &UrlRecord) -> Result<(), String> {
    let is_normalised = |text: &str| normalise(text).is_some_and(|url| url.as_str() == text);
    if !is_normalised(&record.url)
        || !is_normalised(record.address())
        || !same_page(&record.url, record.address())
    {
        return Err("a URL is not in its standard spelling".into());
    }
    if record.sitemap.as_ref().is_some_and(|id| id.len() != 12) {
        return Err("a sitemap id is malformed".into());
    }
    if record
        .priority
        .is_some_and(|priority| !(1..=100).contains(&priority))
    {
        return Err("a priority is outside 1 to 100".into());
    }
    Ok(())
}

fn whole_settings<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Box<Kept<Settings>>, D::Error> {
    let stored = Value::deserialize(deserializer)?;
    let settings =
        indexwatch_core::settings::from_storage(&stored).map_err(serde::de::Error::custom)?;
    Ok(Box::new(Kept::from_parts(settings, stored)))
}

/// serde buffers the fields of a tagged enum, and then no longer reads a map's key "1" as a number.
fn through_json<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    deserializer: D,
) -> Result<T, D::Error> {
    serde_json::from_value(Value::deserialize(deserializer)?).map_err(serde::de::Error::custom)
}

/// Arithmetic on the far ends of the calendar would overflow.
fn has_sane_dates(value: &Value) -> bool {
    match value {
        Value::String(text) if text.trim_start().starts_with(['+', '-']) => {
            text.parse::<Time>().is_err() && text.parse::<Day>().is_err()
        }
        Value::Array(items) => items.iter().all(has_sane_dates),
        Value::Object(fields) => fields
            .iter()
            .all(|(name, value)| name == "reply" || has_sane_dates(value)),
        _ => true,
    }
}
