//! A run of the pipeline, and a preview of one.

use chrono::{DateTime, NaiveDate, Utc};
use indexwatch_core::audit::{self, Grade};
use indexwatch_core::publish::followed::Stuck;
use indexwatch_core::publish::{self, Class};
use indexwatch_core::record::ChangeKind;
use indexwatch_core::work::Progress;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::cadence::Week;
use super::lists::RequestItem;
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
    /// Files that match no page or several, and settings that cannot work.
    pub warnings: Vec<String>,
    /// The first 100 of all that are stuck, whichever run found them.
    pub stuck: Vec<StuckPage>,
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

/// A page that gets no further without a person.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct StuckPage {
    pub url: String,
    /// The number of its pull request.
    pub pull: Option<u64>,
    pub cause: String,
}

impl From<Stuck> for StuckPage {
    fn from(stored: Stuck) -> Self {
        Self {
            url: stored.subject,
            pull: stored.pull,
            cause: stored.cause,
        }
    }
}

/// What the settings make of the last few merged pull requests.
#[derive(Debug, Serialize, ToSchema)]
pub struct PublishPreview {
    /// Newest first.
    pub pulls: Vec<PreviewedPull>,
    pub warnings: Vec<String>,
    /// Why GitHub could not be read.
    pub errors: Vec<String>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct PreviewedPull {
    pub pull: Pull,
    pub files: Vec<PreviewedFile>,
    pub files_left_out: usize,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct PreviewedFile {
    pub file: String,
    #[schema(value_type = Option<names::ChangeKind>)]
    pub change: Option<ChangeKind>,
    pub url: Option<String>,
    #[schema(value_type = Option<names::Class>)]
    pub class: Option<Class>,
    /// Why it has no page.
    pub note: Option<String>,
}
