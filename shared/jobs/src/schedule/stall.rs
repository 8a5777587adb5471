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
const WHERE_TO_LOOK: &str = "Look in the logs, and on AWS in the dead-letter queue.";

pub async fn review(
    context: &Context,
    site: &Site,
    tasks: &HashMap<String, TaskState>,
) -> Result<()> {
    let stalled_since = |kind: TaskKind| {
        let task = tasks.get(kind.into_str())?;
        let unfinished = task
            .unfinished
            .filter(|unfinished| unfinished.attempts >= MIN_ATTEMPTS)?;
        if task.started_at? - unfinished.since < STALLED_AFTER {
            return None;
        }
        Some(rfc3339(unfinished.since))
    };
    let watching = [
        TaskKind::Refresh,
        TaskKind::Plan,
        TaskKind::Inspect,
        TaskKind::Review,
    ];
    let of_watching = watching.into_iter().find_map(|kind| {
        let message = format!(
            "The {kind} job has not finished once since {}, so drops may go unseen. {WHERE_TO_LOOK}",
            stalled_since(kind)?
        );
        Some(Problem::new(ProblemCode::Stalled, message))
    });
    let of_publishing = stalled_since(TaskKind::Publish).map(|since| {
        let message = format!(
            "No publish run has finished since {since}, so merged pages wait. None is lost. {WHERE_TO_LOOK}"
        );
        Problem::new(ProblemCode::PublishStalled, message)
    });
    for (topic, problem) in [
        (Topic::Progress, of_watching),
        (Topic::Publish, of_publishing),
    ] {
        if site.state.lasting_problems.get(&topic) != problem.as_ref() {
            let note = context.update_state(site, |state| {
                // That of the watching jobs is derived afresh when it is read.
                if topic == Topic::Publish {
                    state.set_problem(topic, problem.clone());
                }
                state.set_lasting_problem(topic, problem.clone());
            });
            note.await?;
        }
    }
    Ok(())
}
