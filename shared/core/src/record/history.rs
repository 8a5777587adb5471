//! A URL's timeline. Entries live beside the record, which stays small.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::{Display, IntoStaticStr, VariantArray};

use super::fields::{ChangeKind, UrlRecord};
use super::submission::Submission;
use crate::status::Status;
use crate::time::Time;

/// In the order in which entries of the same second are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum HistoryKind {
    Seen,
    Changed,
    Published,
    Submitted,
    Requested,
    Crawled,
    Verdict,
    LiveCheck,
    Edited,
    Removed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HistoryEntry {
    pub at: Time,
    pub kind: HistoryKind,
    pub detail: String,
    /// For a verdict, its number among the URL's verdicts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub order: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
    /// Google's whole reply, for a verdict.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reply: Option<Value>,
    /// The name of the token, if a person did it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
}

impl HistoryEntry {
    pub fn new(at: Time, kind: HistoryKind, detail: impl Into<String>) -> Self {
        Self {
            at,
            kind,
            detail: detail.into(),
            order: None,
            status: None,
            reply: None,
            by: None,
        }
    }

    pub fn edited(at: Time, detail: impl Into<String>, by: &str) -> Self {
        Self {
            by: Some(by.to_owned()),
            ..Self::new(at, HistoryKind::Edited, detail)
        }
    }

    pub fn verdict(at: Time, record: &UrlRecord, reply: Value) -> Self {
        let detail = record.coverage().unwrap_or(record.status().label());
        Self {
            order: Some(record.verdicts),
            status: Some(record.status()),
            reply: Some(reply),
            ..Self::new(at, HistoryKind::Verdict, detail)
        }
    }

    pub fn submitted(submission: &Submission) -> Self {
        let Submission {
            at,
            channel,
            outcome,
            reason,
            ..
        } = submission;
        Self::new(
            *at,
            HistoryKind::Submitted,
            format!("{channel}: {outcome} ({reason})"),
        )
    }
}

/// Oldest first: the stored entries, with those that the record implies and the crawls that Google has reported.
pub fn timeline(
    record: &UrlRecord,
    mut entries: Vec<HistoryEntry>,
    mut crawls: Vec<Time>,
) -> Vec<HistoryEntry> {
    crawls.extend(record.crawled_at());
    crawls.sort();
    crawls.dedup();
    entries.extend(
        crawls
            .into_iter()
            .map(|at| HistoryEntry::new(at, HistoryKind::Crawled, "Google crawled the page")),
    );
    entries.push(HistoryEntry::new(
        record.first_seen,
        HistoryKind::Seen,
        "First seen",
    ));
    if let Some(change) = record.change.filter(|change| change.at > record.first_seen) {
        entries.push(match change.kind {
            ChangeKind::New => HistoryEntry::new(change.at, HistoryKind::Changed, "Listed again"),
            ChangeKind::Changed => {
                HistoryEntry::new(change.at, HistoryKind::Changed, "The page changed")
            }
            ChangeKind::Removed => {
                HistoryEntry::new(change.at, HistoryKind::Removed, "Left the site")
            }
        });
    }
    entries.sort_by_key(|entry| (entry.at, entry.kind));
    entries
}
