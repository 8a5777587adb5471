//! Things that happened and that a person may want to hear of.

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::problem::{Problem, ProblemCode};
use crate::time::Time;
use crate::url::{UrlRecord, digest};
use crate::verdict::Status;

crate::named_enum! {
    /// In the order in which an alert tells them.
    pub enum EventKind {
        AccessLost = "access_lost",
        Blind = "blind",
        Problem = "problem",
        AlertExpired = "alert_expired",
        SitemapFailed = "sitemap_failed",
        Incident = "incident",
        Unindexable = "unindexable",
        Dropped = "dropped",
        CanonicalOverruled = "canonical_overruled",
        AccessBack = "access_back",
        BlindEnded = "blind_ended",
        ProblemEnded = "problem_ended",
        SitemapBack = "sitemap_back",
        Recovered = "recovered",
        FirstIndexed = "first_indexed",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Event {
    pub id: String,
    pub at: DateTime<Utc>,
    pub kind: EventKind,
    /// The page, or for an incident the folder.
    pub url: Option<String>,
    pub status: Option<Status>,
    pub detail: String,
    /// Clicks in 28 days.
    pub clicks: u32,
    pub priority: Option<u8>,
    /// What a look at the live page found.
    #[serde(default)]
    pub finding: Option<String>,
}

impl Event {
    pub fn new(kind: EventKind, url: Option<&str>, detail: String, at: Time) -> Self {
        let id = digest(format!("{kind} {url:?} {detail} {at}").as_bytes())[..16].to_owned();
        Self {
            id,
            at,
            kind,
            url: url.map(str::to_owned),
            status: None,
            detail,
            clicks: 0,
            priority: None,
            finding: None,
        }
    }

    pub fn of_page(kind: EventKind, record: &UrlRecord, clicks: u32, at: Time) -> Self {
        let mut detail = record
            .coverage()
            .unwrap_or(record.status().label())
            .to_owned();
        if let Some(canonical) = record
            .google_canonical()
            .filter(|_| record.canonical_overruled())
        {
            detail = format!("{detail}; Google's canonical is {canonical}");
        }
        let clicks = record.fall.map_or(clicks, |fall| fall.clicks);
        Self {
            status: Some(record.status()),
            clicks,
            priority: record.priority,
            ..Self::new(kind, Some(&record.url), detail, at)
        }
    }
}

/// Brings `told` into line with the problems that stand, and returns an event for each that has begun or ended.
/// One that needed a person has not ended just because its latest failure was a passing one.
pub fn tell_once(told: &mut BTreeSet<ProblemCode>, standing: &[Problem], at: Time) -> Vec<Event> {
    let mut events = Vec::new();
    for problem in standing.iter().filter(|problem| problem.needs_person) {
        if told.insert(problem.code) {
            let (kind, detail) = match problem.code {
                ProblemCode::GoogleUnreachable => (EventKind::Blind, problem.message.clone()),
                code => (
                    EventKind::Problem,
                    format!("{}. {}", code.label(), problem.message),
                ),
            };
            events.push(Event::new(kind, None, detail, at));
        }
    }
    for code in told.extract_if(.., |code| {
        standing.iter().all(|problem| problem.code != *code)
    }) {
        let (kind, detail) = match code {
            ProblemCode::GoogleUnreachable => (
                EventKind::BlindEnded,
                "Google gives verdicts again".to_owned(),
            ),
            code => (
                EventKind::ProblemEnded,
                format!("No longer so: {}", code.label()),
            ),
        };
        events.push(Event::new(kind, None, detail, at));
    }
    events
}

/// The events for problems with access or sitemaps that have just begun or ended.
pub fn of_problems(before: &[Problem], after: &[Problem], at: Time) -> Vec<Event> {
    use ProblemCode::*;
    let access = [AccessLost, CredentialRejected, ApiDisabled].as_slice();
    // A lost key that is swapped for a useless one is not back, and the loss has been told already.
    let unusable = |problems: &[Problem]| {
        problems
            .iter()
            .any(|it| matches!(it.code, NoProperty | NoCredential | GoogleUnreachable))
    };
    let sitemaps = [SitemapFailed, WrongHost].as_slice();
    let topics = [
        (
            access,
            EventKind::AccessLost,
            EventKind::AccessBack,
            "Search Console answers again",
        ),
        (
            sitemaps,
            EventKind::SitemapFailed,
            EventKind::SitemapBack,
            "Each sitemap is read again, or is gone and its URLs removed",
        ),
    ];
    let mut events = Vec::new();
    for (codes, began, ended, relief) in topics {
        let standing = |problems: &[Problem]| {
            let found = problems
                .iter()
                .filter(|problem| codes.contains(&problem.code));
            found
                .map(|problem| problem.message.clone())
                .collect::<Vec<_>>()
                .join(" ")
        };
        match (standing(before).is_empty(), standing(after)) {
            (true, message) if !message.is_empty() => {
                events.push(Event::new(began, None, message, at))
            }
            (false, message) if message.is_empty() && !(codes == access && unusable(after)) => {
                events.push(Event::new(ended, None, relief.to_owned(), at))
            }
            _ => {}
        }
    }
    events
}
