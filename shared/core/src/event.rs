//! Things that happened and that a person may want to hear of.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use crate::cause::Cause;
use crate::is_default;
use crate::problem::{Problem, ProblemCode};
use crate::status::Status;
use crate::time::Time;
use crate::url::digest;

/// In the order in which an alert tells them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum EventKind {
    AccessLost,
    Blind,
    Problem,
    AlertExpired,
    SitemapFailed,
    Incident,
    Unindexable,
    Dropped,
    CanonicalOverruled,
    AccessBack,
    BlindEnded,
    ProblemEnded,
    SitemapBack,
    Recovered,
    FirstIndexed,
    WatchlistComplete,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub id: String,
    pub at: Time,
    pub kind: EventKind,
    /// The page, or for an incident a folder that holds its pages.
    pub url: Option<String>,
    pub status: Option<Status>,
    pub detail: String,
    /// Clicks in 28 days.
    pub clicks: u32,
    pub priority: Option<u8>,
    /// What a look at the live page found.
    #[serde(default)]
    pub finding: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub cause: Option<Cause>,
    /// An incident's segment or, once the event is on its way to a destination, its page's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub segment: Option<String>,
    /// Only on its way into an e-mail: the recipients who have heard of it from another site.
    #[serde(default, skip_serializing_if = "is_default")]
    pub known_to: Vec<String>,
}

/// Ends the detail of a drop that is told without its second inspection.
pub const NOT_CONFIRMED: &str = "not confirmed, since further inspections of it fail";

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
            cause: None,
            segment: None,
            known_to: Vec::new(),
        }
    }

    /// An event of format 1 has only Google's words, at the start of its detail.
    pub fn cause(&self) -> Option<Cause> {
        self.cause
            .or_else(|| Some(Cause::of_words(self.status?, &self.detail)))
    }
}

impl EventKind {
    pub fn label(self) -> &'static str {
        match self {
            EventKind::AccessLost => "Access lost",
            EventKind::Blind => "Monitoring blind",
            EventKind::Problem => "Problem",
            EventKind::AlertExpired => "Alert given up",
            EventKind::SitemapFailed => "Sitemap failed",
            EventKind::Incident => "Incident",
            EventKind::Unindexable => "No longer indexable",
            EventKind::Dropped => "Dropped",
            EventKind::CanonicalOverruled => "Canonical overruled",
            EventKind::AccessBack => "Access back",
            EventKind::BlindEnded => "Monitoring back",
            EventKind::ProblemEnded => "Problem ended",
            EventKind::SitemapBack => "Sitemaps back",
            EventKind::Recovered => "Recovered",
            EventKind::FirstIndexed => "First indexed",
            EventKind::WatchlistComplete => "Watchlist complete",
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
                    format!("{}. {}", code.label(), problem.message_for_alerts()),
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

/// The event for access to Search Console having just been lost, or come back.
pub fn of_access(before: Option<&Problem>, after: Option<&Problem>, at: Time) -> Option<Event> {
    let is_loss = |problem: &&Problem| {
        matches!(
            problem.code,
            ProblemCode::AccessLost | ProblemCode::CredentialRejected | ProblemCode::ApiDisabled
        )
    };
    match (before.filter(is_loss), after.filter(is_loss)) {
        (None, Some(loss)) => Some(Event::new(
            EventKind::AccessLost,
            None,
            loss.message_for_alerts().to_owned(),
            at,
        )),
        // A lost key that is swapped for a useless one is not back.
        (Some(_), None) if after.is_none() => Some(Event::new(
            EventKind::AccessBack,
            None,
            "Search Console answers again".into(),
            at,
        )),
        _ => None,
    }
}
