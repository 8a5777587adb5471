//! What has been done for a site: its passes, manual checks, events, submissions and people's changes.

use chrono::{DateTime, Utc};
use indexwatch_core::cause::Cause;
use indexwatch_core::event::{self, EventKind};
use indexwatch_core::people::{self, Subject};
use indexwatch_core::record::submission::{self, Channel, SubmissionOutcome};
use indexwatch_core::status::Status;
use indexwatch_core::work::{Progress, TaskKind, Trigger};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::names;
use crate::urls::UrlView;

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Run {
    pub id: String,
    #[schema(value_type = names::Trigger)]
    pub trigger: Trigger,
    #[schema(value_type = names::Progress)]
    pub state: Progress,
    #[schema(value_type = Option<names::TaskKind>)]
    pub step: Option<TaskKind>,
    pub started_at: DateTime<Utc>,
    pub finished_at: Option<DateTime<Utc>>,
    pub inspected: u64,
    /// Calls that brought no verdict.
    pub failed: u64,
    pub submitted: u64,
}

/// The most URLs that one check takes.
pub const MAX_CHECKED: usize = 100;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewCheck {
    /// Up to 100. One that no sitemap lists is added to the site.
    pub urls: Vec<String>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct CheckView {
    pub id: String,
    #[schema(value_type = names::Progress)]
    pub state: Progress,
    pub requested_at: DateTime<Utc>,
    pub finished_at: Option<DateTime<Utc>>,
    pub items: Vec<CheckItem>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct CheckItem {
    #[serde(flatten)]
    pub url: UrlView,
    /// A verdict has come since the check was asked for. If not, `status` is the earlier one.
    pub answered: bool,
    pub error: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Event {
    pub id: String,
    pub at: DateTime<Utc>,
    #[schema(value_type = names::EventKind)]
    pub kind: EventKind,
    /// The page, or for an incident a folder that holds its pages.
    pub url: Option<String>,
    #[schema(value_type = Option<names::Status>)]
    pub status: Option<Status>,
    pub detail: String,
    /// Clicks in 28 days.
    pub clicks: u32,
    pub priority: Option<u8>,
    /// What a look at the live page found.
    pub finding: Option<String>,
    #[schema(value_type = Option<names::Cause>)]
    pub cause: Option<Cause>,
    /// For an incident.
    pub segment: Option<String>,
}

impl From<event::Event> for Event {
    fn from(stored: event::Event) -> Self {
        Self {
            cause: stored.cause(),
            segment: if stored.kind == EventKind::Incident {
                stored.segment
            } else {
                None
            },
            id: stored.id,
            at: stored.at,
            kind: stored.kind,
            url: stored.url,
            status: stored.status,
            detail: stored.detail,
            clicks: stored.clicks,
            priority: stored.priority,
            finding: stored.finding,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Submission {
    pub at: DateTime<Utc>,
    #[schema(value_type = names::Channel)]
    pub channel: Channel,
    pub url: String,
    pub reason: String,
    #[schema(value_type = names::SubmissionOutcome)]
    pub outcome: SubmissionOutcome,
    /// The HTTP status, if a reply came.
    pub status: Option<u16>,
    pub reply: String,
}

impl From<submission::Submission> for Submission {
    fn from(stored: submission::Submission) -> Self {
        Self {
            at: stored.at,
            channel: stored.channel,
            url: stored.url,
            reason: stored.reason,
            outcome: stored.outcome,
            status: stored.status,
            reply: stored.reply,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Change {
    pub at: DateTime<Utc>,
    /// The name of the token that made it. The installation's own is `admin`.
    pub by: String,
    #[schema(value_type = names::ChangeSubject)]
    pub kind: Subject,
    pub detail: String,
}

impl From<people::Change> for Change {
    fn from(stored: people::Change) -> Self {
        Self {
            at: stored.at,
            by: stored.by,
            kind: stored.kind,
            detail: stored.detail,
        }
    }
}
