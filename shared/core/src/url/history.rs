//! A URL's timeline. Entries live beside the record, which stays small.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::submission::Submission;
use super::{ChangeKind, UrlRecord};
use crate::time::Time;
use crate::verdict::Status;

crate::named_enum! {
    /// In the order in which entries of the same second are shown.
    pub enum HistoryKind {
        Seen = "seen",
        Changed = "changed",
        Published = "published",
        Submitted = "submitted",
        Requested = "requested",
        Crawled = "crawled",
        Verdict = "verdict",
        LiveCheck = "live_check",
        Edited = "edited",
        Removed = "removed",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct HistoryEntry {
    pub at: DateTime<Utc>,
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

/// Oldest first: the stored entries, with those that the record and Google's replies imply.
pub fn timeline(record: &UrlRecord, mut entries: Vec<HistoryEntry>) -> Vec<HistoryEntry> {
    let crawl_of = |entry: &HistoryEntry| {
        crate::verdict::Verdict::read(&record.url, entry.reply.as_ref()?)?.crawled_at
    };
    let mut crawls: Vec<Time> = entries
        .iter()
        .filter_map(crawl_of)
        .chain(record.crawled_at())
        .collect();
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
