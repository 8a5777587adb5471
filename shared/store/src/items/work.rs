//! Work under way: leases, each task's state, passes and checks.

use indexwatch_core::is_default;
use indexwatch_core::record::ChangeKind;
use indexwatch_core::time::Time;
use indexwatch_core::url::UrlId;
use indexwatch_core::work::{Progress, TaskKind, Trigger};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lease {
    /// Only the message that carries this may do the work.
    pub token: String,
    /// The process that made or claimed it.
    pub holder: String,
    pub until: Time,
    pub claimed: bool,
}

/// One step of one run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StepId {
    #[serde(rename = "pass")]
    pub run: String,
    pub index: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TaskState {
    pub lease: Option<Lease>,
    /// What the present or last lease was for; `None` for the timer.
    pub step: Option<StepId>,
    /// Since when work has been handed out without being finished.
    pub open_since: Option<Time>,
    pub started_at: Option<Time>,
    pub finished_at: Option<Time>,
    /// The timer leaves it alone until then.
    pub resume_at: Option<Time>,
    pub fan_out: Option<FanOut>,
    #[serde(rename = "fruitless", skip_serializing_if = "is_default")]
    pub unfinished: Option<UnfinishedAttempts>,
}

impl TaskState {
    pub fn has_finished(&self, step: &StepId) -> bool {
        self.step.as_ref() == Some(step) && self.open_since.is_none()
    }

    pub fn is_dated_after(&self, time: Time) -> bool {
        self.started_at.max(self.finished_at).max(self.open_since) > Some(time)
    }
}

/// Times running that a task has been handed out again without having got anywhere.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct UnfinishedAttempts {
    pub since: Time,
    pub attempts: u32,
}

/// A refresh under way: one level of sitemap files at a time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FanOut {
    pub refresh: String,
    #[serde(rename = "wave")]
    pub batch: u32,
    pub pending: u32,
    /// How long failing files have kept this refresh's readers waiting.
    #[serde(default)]
    pub seconds_lost: u32,
}

/// Everything that is due, done once and unpaced, on request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pass {
    pub step: StepId,
    /// The runs that end with it: a request during a pass starts it again and joins it.
    pub runs: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub id: String,
    pub trigger: Trigger,
    pub state: Progress,
    pub step: Option<TaskKind>,
    pub started_at: Time,
    pub finished_at: Option<Time>,
    pub inspected: u64,
    /// Calls that brought no verdict.
    pub failed: u64,
    pub submitted: u64,
}

impl Run {
    pub fn finish(&mut self, now: Time) {
        self.state = Progress::Done;
        self.step = None;
        self.finished_at.get_or_insert(now);
    }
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
