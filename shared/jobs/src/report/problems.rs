//! A site's problems: those that the jobs have stored, and those that its counters show.

use std::collections::BTreeMap;

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::problem::{Problem, ProblemCode};
use indexwatch_core::quota::Lane;
use indexwatch_core::tally::Tally;
use indexwatch_core::text::{count, thousands};
use indexwatch_core::time::{next_reset, rfc3339};
use indexwatch_store::items::{Site, Task, TaskKind, Topic};

use crate::quota::Allowance;
use crate::{Context, submit};

const STALLED_AFTER: TimeDelta = TimeDelta::hours(2);
/// Long enough for someone whose cron runs a pass once a day.
const IDLE_AFTER: TimeDelta = TimeDelta::hours(50);

pub struct Facts<'a> {
    pub context: &'a Context,
    pub site: &'a Site,
    pub tally: &'a Tally,
    pub tasks: &'a BTreeMap<String, Task>,
    pub inspection: &'a [Allowance],
    pub indexing: Option<&'a Allowance>,
    pub uncovered: u64,
    pub cycle_days: Option<u64>,
}

impl Facts<'_> {
    /// Those that need a person come first.
    pub async fn problems(&self) -> Result<Vec<Problem>> {
        let mut stored = self.site.state.problems.clone();
        // Whether a key is named and stored shows at once, without waiting for a refresh.
        stored.retain(|_, problem| problem.code != ProblemCode::NoCredential || !self.site.state.refresh_wanted);
        if (self.site.settings.credential.is_none() || self.site.state.refresh_wanted)
            && let Err(message) = self.context.account(self.site).await?
        {
            stored.insert(Topic::Access, Problem::new(ProblemCode::NoCredential, message));
        }
        if self.uncovered > 0 && self.uncovered >= self.tally.total() {
            let message = format!(
                "The key's properties ({}) cover none of the site's URLs: a URL-prefix property covers only its own scheme, host and folder. Give the key a domain property, or one for exactly that address.",
                self.site.property_names().join(", ")
            );
            stored.entry(Topic::Access).or_insert(Problem::new(ProblemCode::NoProperty, message));
        }
        let noticed = |code, number: u64, what: &str| {
            (number > 0).then(|| Problem::new(code, format!("{} {what}", count(number, "URL"))))
        };
        let derived = [
            self.stalled(),
            self.ration_short(),
            self.indexing_spent().await?,
            noticed(
                ProblemCode::InspectionFailed,
                self.tally.failing(),
                "got no verdict on the last call, and kept the earlier status. The queue gives each cause, and tries them first.",
            ),
            noticed(
                ProblemCode::UncoveredUrls,
                self.uncovered,
                "cannot be inspected: no property that the key can use covers them. Give it a domain property.",
            ),
            noticed(
                ProblemCode::RetiredButListed,
                self.tally.retired_but_listed(),
                "retired after three \"not found\" verdicts, but still in a sitemap. Take them out of it; until then they are checked monthly.",
            ),
        ];
        let mut problems: Vec<Problem> =
            stored.into_values().chain(self.refusals()).chain(derived.into_iter().flatten()).collect();
        problems.sort_by_key(|problem| !problem.needs_person);
        Ok(problems)
    }

    fn stalled(&self) -> Option<Problem> {
        let now = self.context.now();
        let stuck = self.tasks.iter().find_map(|(name, task)| {
            let since = task.open_since.filter(|since| now - *since > STALLED_AFTER)?;
            Some(format!("The {name} job has not finished since {}. Run a pass, and look in the logs and dead-letter queues if it stays so.", rfc3339(since)))
        });
        let idle = self
            .tasks
            .get(TaskKind::Refresh.name())
            .and_then(|task| task.started_at)
            .filter(|started| now - *started > IDLE_AFTER);
        let idle = idle.map(|started| {
            format!(
                "Nothing has run since {}. Keep `indexwatch serve` running, or call `indexwatch run` from cron.",
                rfc3339(started)
            )
        });
        stuck.or(idle).filter(|_| !self.site.settings.paused).map(|message| Problem::new(ProblemCode::Stalled, message))
    }

    fn ration_short(&self) -> Option<Problem> {
        let due = self.tally.due(self.context.today()).saturating_sub(self.tally.confirming() + self.uncovered);
        let room: u64 = self.inspection.iter().map(|it| u64::from(it.room(Lane::Automatic))).sum();
        // With several properties, the widest may be spent while a folder's still has room.
        let widest_spent = self.inspection.last().is_some_and(|widest| widest.room(Lane::Automatic) == 0);
        let waiting = if widest_spent { due } else { due.saturating_sub(room) };
        (waiting > 0 && !self.inspection.is_empty()).then(|| {
            let cycle =
                self.cycle_days.map_or(String::new(), |days| format!(" A full cycle takes {}.", count(days, "day")));
            Problem::new(
                ProblemCode::RationShort,
                format!(
                    "Today's ration ends before the queue does: {} of the due URLs must wait.{cycle}",
                    thousands(waiting)
                ),
            )
        })
    }

    fn refusals(&self) -> Vec<Problem> {
        let refusal = |allowance: &Allowance| {
            // A refusal that nothing has needed to probe for a day says nothing about today.
            let refusal =
                allowance.ledger.refusal.filter(|refusal| self.context.now() - refusal.at < TimeDelta::days(1))?;
            let message = format!(
                "Google refused inspections of {} at {}: another tool may share its quota. It is asked again within the hour.",
                allowance.scope,
                rfc3339(refusal.at)
            );
            Some(Problem::new(ProblemCode::QuotaRefused, message))
        };
        self.inspection.iter().filter_map(refusal).collect()
    }

    async fn indexing_spent(&self) -> Result<Option<Problem>> {
        let now = self.context.now();
        let Some(spent) = self.indexing.filter(|it| it.room(Lane::Automatic) == 0 || it.is_resting(now)) else {
            return Ok(None);
        };
        let waiting = !submit::indexing::queue(self.context, self.site, None, 20).await?.items.is_empty();
        let message = format!(
            "Today's Indexing API quota for the project {} is spent. The rest waits in the submit queue until {}.",
            spent.scope,
            rfc3339(next_reset(now))
        );
        Ok(waiting.then(|| Problem::new(ProblemCode::IndexingQuotaSpent, message)))
    }
}
