//! A backup's records. They are a stored shape. Leases, plans and the catalogue are left out, and made again.
//! Undelivered alerts are left out too, and are not sent after a restore.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use indexwatch_api::json::{InvalidJson, from_json};
use indexwatch_core::estimate::Draws;
use indexwatch_core::event::Event;
use indexwatch_core::fetching::MAX_ORIGINS;
use indexwatch_core::finding::Finding;
use indexwatch_core::live::LiveChanges;
use indexwatch_core::people::{Change, Note};
use indexwatch_core::publish::Published;
use indexwatch_core::publish::followed::FollowedPage;
use indexwatch_core::publish::matching::UnmatchedFile;
use indexwatch_core::quota::{Ledger, QuotaKind};
use indexwatch_core::record::history::HistoryEntry;
use indexwatch_core::record::submission::Submission;
use indexwatch_core::record::{PRIORITIES, UrlRecord};
use indexwatch_core::segment::AutomaticSegments;
use indexwatch_core::settings::{InvalidSettings, Settings};
use indexwatch_core::sitemap::file::{File, Source};
use indexwatch_core::time::{Day, Time};
use indexwatch_core::url::{UrlId, normalise, same_page};
use indexwatch_core::watchlist::{MAX_ITEMS, Watchlist};
use indexwatch_jobs::tasks::live::memory;
use indexwatch_store::items::{
    ClientReport, CredentialInfo, LastPublished, ListChange, Pipeline, PublishReport, ReportPage,
    SegmentDraws, SegmentSnapshot, ShareLink, Snapshot, Token,
};
use indexwatch_store::{Kept, Unreadable};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::Result;
use crate::ids::MAX_ID_BYTES;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Record {
    /// Only its public facts, so that a restore can say which secrets to store again.
    Credential {
        credential: CredentialInfo,
    },
    Site {
        settings: Box<Kept<Settings>>,
        created_at: Time,
        sources: Vec<Source>,
        first_inspected_on: Option<Day>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        unreported_from: Option<Day>,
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
    /// The automatic segments could not be found again as they were, and trends go by their names.
    Segments {
        site: String,
        automatic: AutomaticSegments,
        #[serde(deserialize_with = "through_json")]
        draws: SegmentDraws,
    },
    SegmentSnapshot {
        site: String,
        snapshot: SegmentSnapshot,
    },
    /// For its note, and so that nobody is told of it twice.
    Finding {
        site: String,
        finding: Box<Finding>,
    },
    LivePart {
        site: String,
        part: LivePart,
    },
    /// It comes after the parts that it names.
    LiveChanges {
        site: String,
        origins: Vec<String>,
        changes: Box<LiveChanges>,
    },
    /// Its URLs and their outcomes are in their own records.
    Watchlist {
        site: String,
        list: Box<Watchlist>,
    },
    ListChange {
        site: String,
        key: String,
        change: ListChange,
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
    #[serde(rename = "touch")]
    LastPublished {
        site: String,
        id: UrlId,
        touch: LastPublished,
    },
    #[serde(rename = "request")]
    Followed {
        site: String,
        #[serde(rename = "candidate")]
        page: Box<FollowedPage>,
    },
    UnmatchedFile {
        site: String,
        file: Box<UnmatchedFile>,
    },
    Report {
        site: String,
        key: String,
        report: Box<PublishReport>,
    },
    Note {
        site: String,
        note: Note,
    },
    Change {
        site: String,
        change: Change,
    },
    ClientReport {
        site: String,
        report: Box<ClientReport>,
        page: ReportPage,
    },
    ShareLink {
        site: String,
        link: ShareLink,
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

/// A stretch of the pages that live checks fetch, of a host's robots.txt rules, or of the pages that those have come to block.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LivePart {
    pub name: String,
    pub start: usize,
    pub base64: String,
}

#[derive(Debug, thiserror::Error)]
pub enum InvalidRecord {
    #[error("it is not JSON")]
    NotJson,
    #[error(transparent)]
    Shape(#[from] InvalidJson),
    #[error(transparent)]
    Settings(#[from] InvalidSettings),
    /// It has the shape of a record, but no job could have written it.
    #[error("{0}")]
    Impossible(&'static str),
}

impl Record {
    /// Reads one record, and refuses any that the jobs could not have written.
    pub fn read(value: Value) -> Result<Record, InvalidRecord> {
        if !has_sane_dates(&value) {
            return Err(InvalidRecord::Impossible(
                "a date is outside the years 0 to 9999",
            ));
        }
        let record = from_json(value)?;
        match &record {
            Record::Site { settings, .. } => {
                // Validating would make up a missing id, but the record is stored as it is.
                indexwatch_core::settings::check_name("the site id", &settings.value.id)?;
                settings.value.clone().validated()?;
            }
            Record::Url { record, .. } => check_url(&record.value)?,
            Record::Sitemap { file, .. } if normalise(&file.url).is_none() => {
                return Err(InvalidRecord::Impossible("a sitemap has no web address"));
            }
            Record::Event { event, .. } if event.id.len() > 64 => {
                return Err(InvalidRecord::Impossible("an event's id is malformed"));
            }
            Record::Published { key: Some(key), .. }
            | Record::Note {
                note: Note { id: key, .. },
                ..
            }
            | Record::Change {
                change: Change { id: key, .. },
                ..
            }
            | Record::Report { key, .. }
            | Record::ListChange { key, .. }
                if !(10..100).contains(&key.len()) =>
            {
                return Err(InvalidRecord::Impossible("a key is malformed"));
            }
            Record::Followed { page, .. } if normalise(&page.url).is_none() => {
                return Err(InvalidRecord::Impossible(
                    "a followed page has no web address",
                ));
            }
            Record::Published { page, .. } if normalise(&page.url).is_none() => {
                return Err(InvalidRecord::Impossible(
                    "a published page has no web address",
                ));
            }
            Record::Segments { automatic, .. } if automatic.segments.len() > 1000 => {
                return Err(InvalidRecord::Impossible("a site has too many segments"));
            }
            Record::LivePart { part, .. }
                if !memory::is_blob_name(&part.name) || STANDARD.decode(&part.base64).is_err() =>
            {
                return Err(InvalidRecord::Impossible(
                    "a part of the live checks is malformed",
                ));
            }
            Record::LiveChanges { origins, .. } if origins.len() > MAX_ORIGINS => {
                return Err(InvalidRecord::Impossible("live checks have too many hosts"));
            }
            Record::Watchlist { list, .. } => check_list(list)?,
            Record::ListChange {
                change: ListChange::Join { name, items, .. },
                ..
            } => {
                indexwatch_core::settings::check_name("a watchlist's name", name)?;
                if !items.iter().all(|item| is_normalised(&item.url)) {
                    return Err(InvalidRecord::Impossible(
                        "a URL is not in its standard spelling",
                    ));
                }
            }
            Record::ClientReport { report, .. } if !is_report_id(&report.id) => {
                return Err(InvalidRecord::Impossible("a report's id is malformed"));
            }
            Record::ShareLink { link, .. } => {
                indexwatch_core::settings::check_name("a link's name", &link.name)?
            }
            Record::Token { token } => {
                indexwatch_core::settings::check_name("the token's name", &token.name)?
            }
            _ => {}
        }
        Ok(record)
    }
}

fn is_report_id(id: &str) -> bool {
    id.len() < MAX_ID_BYTES && indexwatch_core::settings::check_name("", id).is_ok()
}

fn is_normalised(text: &str) -> bool {
    normalise(text).is_some_and(|url| url.as_str() == text)
}

fn check_list(list: &Watchlist) -> Result<(), InvalidRecord> {
    indexwatch_core::settings::check_name("a watchlist's name", &list.name)?;
    let sizes = [list.to_follow, list.received, list.queued, list.left_out];
    if sizes.iter().any(|size| *size > MAX_ITEMS) {
        return Err(InvalidRecord::Impossible("a watchlist has too many URLs"));
    }
    Ok(())
}

fn check_url(record: &UrlRecord) -> Result<(), InvalidRecord> {
    if !is_normalised(&record.url)
        || !is_normalised(record.address())
        || !same_page(&record.url, record.address())
    {
        return Err(InvalidRecord::Impossible(
            "a URL is not in its standard spelling",
        ));
    }
    if record.sitemap.as_ref().is_some_and(|id| id.len() != 12) {
        return Err(InvalidRecord::Impossible("a sitemap id is malformed"));
    }
    if record
        .priority
        .is_some_and(|priority| !PRIORITIES.contains(&priority))
    {
        return Err(InvalidRecord::Impossible("a priority is outside 1 to 100"));
    }
    Ok(())
}

/// serde buffers the fields of a tagged enum, and then no longer reads a map's key "1" as a number.
fn through_json<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    deserializer: D,
) -> Result<T, D::Error> {
    serde_json::from_value(Value::deserialize(deserializer)?).map_err(serde::de::Error::custom)
}

/// Fields in which people write what they like, even something that reads as a date.
const FREE_TEXT: [&str; 7] = ["text", "note", "detail", "name", "segment", "title", "by"];

/// Arithmetic on the far ends of the calendar would overflow.
fn has_sane_dates(value: &Value) -> bool {
    match value {
        Value::String(text) if text.trim_start().starts_with(['+', '-']) => {
            text.parse::<Time>().is_err() && text.parse::<Day>().is_err()
        }
        Value::Array(items) => items.iter().all(has_sane_dates),
        Value::Object(fields) => fields.iter().all(|(name, value)| {
            let is_free_text = value.is_string() && FREE_TEXT.contains(&name.as_str());
            name == "reply" || is_free_text || has_sane_dates(value)
        }),
        _ => true,
    }
}
