//! The publish pipeline: its runs, the Request-indexing list and the week's cadence.

use chrono::{DateTime, NaiveDate, Utc};
use indexwatch_core::audit::{self, Grade};
use indexwatch_core::publish::{self, Class, cadence, requests};
use indexwatch_core::record::ChangeKind;
use indexwatch_core::work::Progress;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::names;

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NewPublishRun {
    /// Answer at once with what a run would report, and write and send nothing.
    pub dry_run: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct PublishRun {
    pub id: String,
    #[schema(value_type = names::Progress)]
    pub state: Progress,
    pub day: NaiveDate,
    pub dry_run: bool,
    /// The report's lines. Empty if there was nothing new to say, or while pages are awaited.
    pub report: Vec<String>,
    /// The first 100, failures first.
    pub pages: Vec<Published>,
    /// Pages that are not live yet. Later ticks try them again, and the report waits for them.
    pub waiting: Vec<String>,
    pub queue: Vec<RequestItem>,
    pub carried_over: usize,
    pub week: Option<Week>,
    /// Services that failed. The other steps went on.
    pub errors: Vec<String>,
}

/// One page's way through one run.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Published {
    pub url: String,
    /// Null for a page that is only checked: the home page after a template changed, or any page after its deploy.
    #[schema(value_type = Option<names::ChangeKind>)]
    pub change: Option<ChangeKind>,
    pub at: DateTime<Utc>,
    pub pull: Option<Pull>,
    #[schema(value_type = names::Class)]
    pub class: Class,
    pub tracked: bool,
    pub first_tried_at: Option<DateTime<Utc>>,
    /// Whether the change can be seen on the site; null until that is decided.
    pub live: Option<bool>,
    pub indexable: Option<bool>,
    /// The checks that did not pass, worst first.
    pub faults: Vec<PageCheck>,
    pub indexnow: Option<String>,
    pub google: Option<String>,
    pub request: Option<String>,
}

impl From<publish::Published> for Published {
    fn from(stored: publish::Published) -> Self {
        Self {
            url: stored.url,
            change: stored.change,
            at: stored.at,
            pull: stored.pull.map(Into::into),
            class: stored.class,
            tracked: stored.tracked,
            first_tried_at: stored.first_tried_at,
            live: stored.live,
            indexable: stored.indexable,
            faults: stored.faults.into_iter().map(Into::into).collect(),
            indexnow: stored.indexnow,
            google: stored.google,
            request: stored.request,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Pull {
    pub number: u64,
    pub title: String,
    pub link: String,
    pub merged_at: DateTime<Utc>,
}

impl From<publish::Pull> for Pull {
    fn from(stored: publish::Pull) -> Self {
        Self {
            number: stored.number,
            title: stored.title,
            link: stored.link,
            merged_at: stored.merged_at,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct PageCheck {
    pub id: String,
    pub agent: String,
    #[schema(value_type = names::Grade)]
    pub result: Grade,
    pub detail: String,
}

impl From<audit::Check> for PageCheck {
    fn from(stored: audit::Check) -> Self {
        Self {
            id: stored.id,
            agent: stored.agent,
            result: stored.result,
            detail: stored.detail,
        }
    }
}

#[derive(Debug, Default, Serialize, ToSchema)]
pub struct RequestQueue {
    /// The day on which the list was drawn up.
    pub day: Option<NaiveDate>,
    pub items: Vec<RequestItem>,
    pub carried_over: usize,
    /// Always null: the list is short.
    pub next_cursor: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct RequestItem {
    pub url: String,
    pub reason: String,
    /// Opens the page's result in Search Console, where the button is.
    pub link: String,
    pub requested: Option<Requested>,
}

impl From<requests::RequestItem> for RequestItem {
    fn from(stored: requests::RequestItem) -> Self {
        Self {
            url: stored.url,
            reason: stored.reason,
            link: stored.link,
            requested: stored.requested.map(Into::into),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Requested {
    pub by: String,
    pub at: DateTime<Utc>,
}

impl From<requests::Requested> for Requested {
    fn from(stored: requests::Requested) -> Self {
        Self {
            by: stored.by,
            at: stored.at,
        }
    }
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Done {
    /// The whole list, unless given.
    pub urls: Vec<String>,
    /// These stay on the list.
    pub failed: Vec<String>,
    /// For the changelog; the owner's name by default.
    pub by: Option<String>,
}

/// Limits that a person has lowered for one week.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Lowered {
    pub new_per_week: Option<u32>,
    pub refresh_per_week: Option<u32>,
    pub long_tail_batches_per_week: Option<u32>,
}

impl From<Lowered> for cadence::Lowered {
    fn from(request: Lowered) -> Self {
        Self {
            new_per_week: request.new_per_week,
            refresh_per_week: request.refresh_per_week,
            long_tail_batches_per_week: request.long_tail_batches_per_week,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, ToSchema)]
pub struct Week {
    pub monday: NaiveDate,
    pub new: Usage,
    pub refresh: Usage,
    pub long_tail_batches: Usage,
}

impl From<cadence::Week> for Week {
    fn from(stored: cadence::Week) -> Self {
        Self {
            monday: stored.monday,
            new: stored.new.into(),
            refresh: stored.refresh.into(),
            long_tail_batches: stored.long_tail_batches.into(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, ToSchema)]
pub struct Usage {
    pub used: u32,
    pub limit: u32,
}

impl From<cadence::Usage> for Usage {
    fn from(stored: cadence::Usage) -> Self {
        Self {
            used: stored.used,
            limit: stored.limit,
        }
    }
}

/// Where the pipeline stands.
#[derive(Debug)]
pub struct PipelineStatus {
    pub running: bool,
    /// The latest report. Empty for a read-only token: it names failures of the operator's services.
    pub report: Vec<String>,
    /// Pages that are not live yet.
    pub waiting: Vec<String>,
    pub queue: RequestQueue,
    pub week: Week,
}
