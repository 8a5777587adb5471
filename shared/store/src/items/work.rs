use chrono::{DateTime, Utc};
use indexwatch_core::is_default;
use indexwatch_core::time::Time;
use indexwatch_core::url::{ChangeKind, UrlId};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

indexwatch_core::named_enum! {
    /// The kinds of work of which a site runs one at a time.
    pub enum TaskKind {
        Refresh = "refresh",
        Plan = "plan",
        Indexnow = "indexnow",
        Resubmit = "resubmit",
        Inspect = "inspect",
        Indexing = "indexing",
        Notify = "notify",
        Publish = "publish",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lease {
    /// Only the message that carries this may do the work.
    pub token: String,
    /// The process that made or claimed it.
    pub holder: String,
    pub until: Time,
    pub claimed: bool,
}

/// One step of one pass.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub pass: String,
    pub index: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Task {
    pub lease: Option<Lease>,
    /// What the present or last lease was for; `None` for the timer.
    pub step: Option<Step>,
    /// Since when work has been handed out without being finished.
    pub open_since: Option<Time>,
    pub started_at: Option<Time>,
    pub finished_at: Option<Time>,
    /// The timer leaves it alone until then.
    pub resume_at: Option<Time>,
    pub fan_out: Option<FanOut>,
    #[serde(skip_serializing_if = "is_default")]
    pub fruitless: Option<Fruitless>,
}

/// Times running that a task has been handed out again without having got anywhere.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fruitless {
    pub since: Time,
    pub attempts: u32,
}

/// A refresh under way: one level of sitemap files at a time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FanOut {
    pub refresh: String,
    pub wave: u32,
    pub pending: u32,
    /// How long failing files have kept this refresh's readers waiting.
    #[serde(default)]
    pub seconds_lost: u32,
}

/// Everything that is due, done once and unpaced, on request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pass {
    pub step: Step,
    /// The runs that end with it: a request during a pass starts it again and joins it.
    pub runs: Vec<String>,
}

indexwatch_core::named_enum! {
    pub enum Trigger {
        Request = "request",
        First = "first",
        Timer = "timer",
    }
}

indexwatch_core::named_enum! {
    pub enum Progress {
        Running = "running",
        Done = "done",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Run {
    pub id: String,
    pub trigger: Trigger,
    pub state: Progress,
    pub step: Option<TaskKind>,
    pub started_at: DateTime<Utc>,
    pub finished_at: Option<DateTime<Utc>>,
    pub inspected: u64,
    /// Calls that brought no verdict.
    pub failed: u64,
    pub submitted: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub id: String,
    pub requested_at: Time,
    pub finished_at: Option<Time>,
    pub lease: Option<Lease>,
    pub urls: Vec<CheckedUrl>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckedUrl {
    pub id: UrlId,
    /// Its count of verdicts when the check was asked for. One more, and it is done.
    pub verdicts: u32,
    pub error: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unsent {
    pub url: String,
    pub kind: ChangeKind,
    pub at: Time,
}
