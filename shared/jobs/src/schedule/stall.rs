//! Notices work that is handed out again and again and never gets anywhere, which leaves a site as blind as an outage.

use std::collections::HashMap;

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::problem::{Problem, ProblemCode};
use indexwatch_core::time::rfc3339;
use indexwatch_core::work::TaskKind;
use indexwatch_store::items::{Site, TaskState, Topic};

use crate::Context;

const STALLED_AFTER: TimeDelta = TimeDelta::hours(6);
/// A task that was merely left open while the machine was off has had no such attempts.
const MIN_ATTEMPTS: u32 = 3;

pub async fn review(
    context: &Context,
    site: &Site,
    tasks: &HashMap<String, TaskState>,
) -> Result<()> {
    let stalled = |kind: TaskKind| {
        let task = tasks.get(kind.into_str())?;
        let unfinished = task
            .unfinished
            .filter(|unfinished| unfinished.attempts >= MIN_ATTEMPTS)?;
        if task.started_at? - unfinished.since < STALLED_AFTER {
            return None;
        }
        let message = format!(
            "The {kind} job has not finished once since {}, so drops may go unseen. Look in the logs, and on AWS in the dead-letter queue.",
            rfc3339(unfinished.since)
        );
        Some(Problem::new(ProblemCode::Stalled, message))
    };
    let lasting_problem = [
        TaskKind::Refresh,
        TaskKind::Plan,
        TaskKind::Inspect,
        TaskKind::Review,
    ]
    .into_iter()
    .find_map(stalled);
    if site.state.lasting_problems.get(&Topic::Progress) != lasting_problem.as_ref() {
        context
            .update_state(site, |state| {
                state.set_lasting_problem(Topic::Progress, lasting_problem.clone())
            })
            .await?;
    }
    Ok(())
}
