//! A site's problems: those that the jobs have stored, and those that its counters show.

use std::collections::BTreeMap;

use chrono::TimeDelta;
use indexwatch_core::cause::Cause;
use indexwatch_core::problem::{Problem, ProblemCode};
use indexwatch_core::quota::QuotaPart;
use indexwatch_core::record::Rank;
use indexwatch_core::status::Status;
use indexwatch_core::tally::Tally;
use indexwatch_core::text::{clip, count, thousands};
use indexwatch_core::time::{next_reset, rfc3339};
use indexwatch_core::work::TaskKind;
use indexwatch_jobs::quota::Allowance;
use indexwatch_jobs::tasks::indexing;
use indexwatch_jobs::{Context, planning};
use indexwatch_store::items::{PlanHeader, Site, TaskState, Topic};

use crate::Result;

const STALLED_AFTER: TimeDelta = TimeDelta::hours(2);
/// Long enough for someone whose cron runs a pass once a day.
const IDLE_AFTER: TimeDelta = TimeDelta::hours(50);

const SET_ASIDE_SHOWN_FOR: TimeDelta = TimeDelta::days(7);

pub struct Facts<'a> {
    pub context: &'a Context,
    pub site: &'a Site,
    pub tally: &'a Tally,
    pub tasks: &'a BTreeMap<String, TaskState>,
    pub plan: &'a PlanHeader,
    pub inspection: &'a [Allowance],
    pub indexing: Option<&'a Allowance>,
    pub uncovered: u64,
    pub cycle_days: Option<u64>,
}

impl Facts<'_> {
    /// Those that need a person come first.
    pub async fn problems(&self) -> Result<Vec<Problem>> {
        let mut stored = self.site.state.problems.clone();
        if self.site.state.unreadable.is_some() {
            return Ok(stored.into_values().collect());
        }
        // Once we are blind, that says more than the latest failure does.
        if !stored.contains_key(&Topic::Access)
            && let Some(blind) = self.site.state.lasting_problems.get(&Topic::Google)
        {
            stored.insert(Topic::Google, blind.clone());
        }
        // Whether a key is named and stored shows at once, without waiting for a refresh.
        stored.retain(|_, problem| {
            problem.code != ProblemCode::NoCredential || !self.site.state.refresh_wanted
        });
        if (self.site.settings.credential.is_none() || self.site.state.refresh_wanted)
            && let Err(fault) = self.context.account(self.site).await?
        {
            stored.insert(
                Topic::Access,
                Problem::new(ProblemCode::NoCredential, fault.to_string()),
            );
        }
        if let Some(problem) = planning::nothing_covered(self.site, self.plan) {
            stored.entry(Topic::Access).or_insert(problem);
        }
        let noticed = |code, number: u64, what: &str| {
            if number == 0 {
                return None;
            }
            Some(Problem::new(
                code,
                format!("{} {what}", count(number, "URL")),
            ))
        };
        let derived = [
            self.stalled(),
            self.daily_budget_short(),
            self.indexing_spent().await?,
            self.failing_urls().await?,
            self.not_found(),
            self.expired_alerts(),
            self.clock_went_back(),
            self.set_aside(),
            noticed(
                ProblemCode::UncoveredUrls,
                self.uncovered,
                "cannot be inspected: no property that the key can use covers them. Give it a domain property.",
            ),
            noticed(
                ProblemCode::RetiredButListed,
                self.tally.retired_but_listed(),
                "retired by an earlier release, but still in a sitemap. The next run watches them again.",
            ),
        ];
        let mut problems: Vec<Problem> = stored
            .into_values()
            .chain(self.refusals())
            .chain(derived.into_iter().flatten())
            .collect();
        problems.sort_by_key(|problem| !problem.needs_person);
        Ok(problems)
    }

    async fn failing_urls(&self) -> Result<Option<Problem>> {
        // In an outage, the URLs are not to blame.
        if self.tally.failing() == 0 || self.site.state.problems.contains_key(&Topic::Google) {
            return Ok(None);
        }
        let store = &self.context.store;
        let keys = self.site.keys();
        let urgent = store
            .urgent_urls(&keys, Some(Rank::Retry(0).key()), 1)
            .await?
            .items;
        let records = store
            .urls(
                &keys,
                &urgent.iter().map(|entry| entry.id).collect::<Vec<_>>(),
            )
            .await?;
        let example = records
            .values()
            .filter(|record| record.is_failing())
            .find_map(|record| {
                Some(format!(
                    ", such as {} ({})",
                    clip(record.address(), 200),
                    record.failure.as_ref()?.cause
                ))
            });
        let message = format!(
            "{} of {} got no verdict on the last call{}; `indexwatch urls {} --view inspection_failed` lists them. They keep their status, and are tried less and less often. If it lasts, inspect one in Search Console, and take any that Google cannot inspect out of the sitemap.",
            count(self.tally.failing(), "URL"),
            thousands(self.tally.total()),
            example.unwrap_or_default(),
            self.site.id()
        );
        Ok(Some(Problem::new(ProblemCode::InspectionFailed, message)))
    }

    fn not_found(&self) -> Option<Problem> {
        let pages = self.tally.get(Status::NotFound.into_str());
        if pages == 0 {
            return None;
        }
        let message = format!(
            "Google gets a 404 or a soft 404 for {}; `indexwatch urls {} --status not_found` lists them. {}",
            count(pages, "watched URL"),
            self.site.id(),
            Cause::NotFound.next_step()
        );
        Some(Problem::new(ProblemCode::PagesNotFound, message))
    }

    fn expired_alerts(&self) -> Option<Problem> {
        let expired = self
            .site
            .state
            .expired_alerts
            .filter(|expired| expired.is_recent(self.context.now()))?;
        let message = format!(
            "After 30 days of attempts, {} never arrived; the last was given up at {}. `indexwatch events {}` lists what they were about.",
            count(expired.messages, "alert"),
            rfc3339(expired.last_at),
            self.site.id()
        );
        Some(Problem::new(ProblemCode::AlertExpired, message))
    }

    fn clock_went_back(&self) -> Option<Problem> {
        self.site
            .state
            .repair
            .as_ref()
            .filter(|repair| repair.clock_went_back)?;
        let message = "Stored dates lie ahead of this machine's clock. If the clock is wrong, set it. If it is right, the next run mends the dates and the totals.";
        Some(Problem::new(ProblemCode::ClockWentBack, message))
    }

    fn set_aside(&self) -> Option<Problem> {
        let last = self.site.state.last_set_aside.as_ref();
        let last =
            last.filter(|last| (self.context.now() - last.at).abs() < SET_ASIDE_SHOWN_FOR)?;
        let message = format!(
            "A stored item could not be read at {} ({}). It was set aside, and backups hold a copy. A listed URL is imported again; if more follow, check the disk and restore a backup.",
            rfc3339(last.at),
            last.cause
        );
        Some(Problem::new(ProblemCode::UnreadableItem, message))
    }

    fn stalled(&self) -> Option<Problem> {
        if self.site.settings.paused {
            return None;
        }
        let now = self.context.now();
        let stuck = self.tasks.iter().find_map(|(name, task)| {
            // A failing publish run hides no drop, and has a problem of its own.
            if name == TaskKind::Publish.into_str() {
                return None;
            }
            let since = task.open_since.filter(|since| now - *since > STALLED_AFTER)?;
            Some(format!("The {name} job has not finished since {}. Press \"Run now\", or use `indexwatch run`. If it stays so, look in the logs, and on AWS in the dead-letter queue.", rfc3339(since)))
        });
        let idle = self
            .tasks
            .get(TaskKind::Refresh.into_str())
            .and_then(|task| task.started_at)
            .filter(|started| now - *started > IDLE_AFTER);
        let idle = idle.map(|started| {
            format!(
                "Nothing has run since {}. Keep `indexwatch serve` running, or call `indexwatch run` from cron.",
                rfc3339(started)
            )
        });
        let told = self
            .site
            .state
            .lasting_problems
            .get(&Topic::Progress)
            .map(|lasting_problem| lasting_problem.message.clone());
        let message = stuck.or(idle).or(told)?;
        Some(Problem::new(ProblemCode::Stalled, message))
    }

    fn daily_budget_short(&self) -> Option<Problem> {
        let due = self
            .tally
            .due(self.context.today())
            .saturating_sub(self.tally.confirming() + self.uncovered);
        let room: u64 = self
            .inspection
            .iter()
            .map(|it| u64::from(it.room(QuotaPart::Automatic)))
            .sum();
        // With several properties, the widest may be spent while a folder's still has room.
        let widest_spent = self
            .inspection
            .last()
            .is_some_and(|widest| widest.room(QuotaPart::Automatic) == 0);
        let waiting = if widest_spent {
            due
        } else {
            due.saturating_sub(room)
        };
        if waiting == 0 || self.inspection.is_empty() {
            return None;
        }
        let cycle = self.cycle_days.map_or(String::new(), |days| {
            format!(" A full cycle takes {}.", count(days, "day"))
        });
        let message = format!(
            "Today's budget ends before the queue does: {} of the due URLs must wait.{cycle}",
            thousands(waiting)
        );
        Some(Problem::new(ProblemCode::DailyBudgetShort, message))
    }

    fn refusals(&self) -> Vec<Problem> {
        let refusal = |allowance: &Allowance| {
            // A refusal that nothing has needed to probe for a day says nothing about today.
            let refusal = allowance
                .ledger
                .refusal
                .filter(|refusal| (self.context.now() - refusal.at).abs() < TimeDelta::days(1))?;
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
        let Some(spent) = self
            .indexing
            .filter(|it| it.room(QuotaPart::Automatic) == 0 || it.is_resting(now))
        else {
            return Ok(None);
        };
        if indexing::queue(self.context, self.site, None, 20)
            .await?
            .items
            .is_empty()
        {
            return Ok(None);
        }
        let message = format!(
            "Today's Indexing API quota for the project {} is spent. The rest waits in the submit queue until {}.",
            spent.scope,
            rfc3339(next_reset(now))
        );
        Ok(Some(Problem::new(ProblemCode::IndexingQuotaSpent, message)))
    }
}
