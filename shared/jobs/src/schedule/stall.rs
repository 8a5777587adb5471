//! Notices work that is handed out again and again and never gets anywhere, which leaves a site as blind as an outage.

use std::collections::HashMap;

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::problem::{Problem, ProblemCode};
use indexwatch_core::time::rfc3339;
use indexwatch_store::items::{Site, Task, TaskKind, Topic};

use crate::Context;

const STALLED_AFTER: TimeDelta = TimeDelta::hours(6);
/// A task that was merely left open while the machine was off has had no such attempts.
const MIN_ATTEMPTS: u32 = 3;

pub async fn review(context: &Context, site: &Site, tasks: &HashMap<String, Task>) -> Result<()> {
    let stalled = |kind: TaskKind| {
        let task = tasks.get(kind.name())?;
        let fruitless = task
            .fruitless
            .filter(|fruitless| fruitless.attempts >= MIN_ATTEMPTS)?;
        if task.started_at? - fruitless.since < STALLED_AFTER {
            return None;
        }
        let message = format!(
            "The {kind} job has not finished once since {}, so drops may go unseen. Look in the logs and dead-letter queues.",
            rfc3339(fruitless.since)
        );
        Some(Problem::new(ProblemCode::Stalled, message))
    };
    let concern = [TaskKind::Refresh, TaskKind::Plan, TaskKind::Inspect]
        .into_iter()
        .find_map(stalled);
    if site.state.concerns.get(&Topic::Progress) != concern.as_ref() {
        context
            .update_state(site, |state| {
                state.set_concern(Topic::Progress, concern.clone())
            })
            .await?;
    }
    Ok(())
}
