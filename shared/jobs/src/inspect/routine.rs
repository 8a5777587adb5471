//! Works a site's queue for as long as its quota, the timer's pace and the deadline allow.

use std::collections::HashSet;

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::plan::{Pick, Reason};
use indexwatch_core::quota::{Lane, Limits};
use indexwatch_core::time::{day_number, quota_day};
use indexwatch_core::url::{Rank, UrlId, folder};
use indexwatch_core::verdict::Status;
use indexwatch_store::items::{PlanHeader, Progress, Run, Site, Task, Topic, Trigger};

use super::desk::{Desk, Purpose};
use super::failures::Risk;
use super::inspector::{Admission, Inspector, Results, WITNESSES};
use crate::queue::{Entry, Reader};
use crate::quota::{self, Allowance};
use crate::schedule::{Ending, pass};
use crate::{Context, access, blindness, planning};

const LOOK_UP_EVERY: TimeDelta = TimeDelta::seconds(30);
const REST_AFTER_OUTAGE: TimeDelta = TimeDelta::minutes(30);

/// The timer asks twice an hour for as long as an outage lasts, so it asks less each time.
const WITNESSES_ON_TIMER: usize = 2;

/// The limits that hold the timer's routine work to what the site may have spent of its share by this hour.
pub fn paced(context: &Context, site: &Site, allowance: &Allowance) -> Limits {
    // A site's first day of inspections is not paced: its owner is waiting.
    if site
        .state
        .first_inspected_on
        .is_none_or(|day| day == context.today())
    {
        return allowance.limits;
    }
    let released =
        Limits::paced(allowance.share(), context.now()).saturating_sub(allowance.own_use());
    Limits {
        reserve: allowance
            .limits
            .daily
            .saturating_sub(allowance.ledger.automatic + released)
            .max(allowance.limits.reserve),
        ..allowance.limits
    }
}

pub async fn work(context: &Context, site: &Site, task: &Task, token: &str) -> Result<Ending> {
    let Ok(account) = context.account(site).await? else {
        return access::review(context, site).await.map(|_| Ending::Done);
    };
    let mut run = pass::new_run(context, Trigger::Timer);
    let plan = match task.step {
        Some(_) => planning::ensure(context, site).await?,
        None => context.store.get_or_default(&site.keys().plan()).await?,
    };
    let sites = context.sites().await?;
    let mut allowances =
        Allowance::of_properties(context, site, &site.property_names(), &sites).await?;
    for allowance in &mut allowances {
        quota::claim(context, allowance, &sites).await?;
    }
    let failed = site.state.failed_calls.on(context.today());
    let retries_left = Risk::Retry.left(failed, &allowances);
    let first_tries_left = Risk::FirstTry.left(failed, &allowances);
    let room = allowances
        .iter()
        .map(|it| it.room(Lane::Automatic) as usize)
        .sum();
    // Someone who asks for a pass gets the whole ration, and a probe at once; the timer waits its turn.
    let desk = |allowance: Allowance| match task.step {
        Some(_) => Desk::unpaced(allowance),
        None => {
            let allowance = allowance.on_timer(context.now());
            Desk::on_timer(paced(context, site, &allowance), allowance, context.now())
        }
    };
    let pass_id = task.step.as_ref().map_or(token, |step| &step.pass);
    let mut inspector = Inspector::new(
        context,
        site,
        account,
        allowances.iter().cloned().map(desk).collect(),
        pass_id,
    );
    let mut slice = Slice {
        context,
        site,
        plan: &plan,
        pass: pass_id,
        tried: HashSet::new(),
        room,
        oldest_left: plan.oldest_left,
        retries_left,
        first_tries_left,
        first_tries: FirstTries::InOrder,
    };
    let witnesses = if task.step.is_some() {
        WITNESSES
    } else {
        WITNESSES_ON_TIMER
    };
    let outcome = slice.work(&mut inspector, witnesses).await;
    let (ending, results) = inspector.finish(outcome).await?;
    slice.save(&results).await?;
    // What it no longer needs is free for the other sites.
    for allowance in &mut allowances {
        quota::claim(context, allowance, &sites).await?;
    }
    let count = |run: &mut Run| {
        (run.inspected, run.failed) = (
            run.inspected + results.verdicts.len() as u64,
            run.failed + results.failed,
        )
    };
    if task.step.is_some() {
        pass::update_runs(context, site, count).await?;
    } else if !results.verdicts.is_empty() || results.failed > 0 {
        count(&mut run);
        (run.state, run.step, run.finished_at) = (Progress::Done, None, Some(context.now()));
        context
            .store
            .put(&site.keys().run(&run.id, context.now()), &run)
            .await?;
    }
    tracing::info!(
        metric.Inspections = results.verdicts.len(),
        failed = results.failed,
        "inspected"
    );
    let outage_stands =
        site.state.problems.contains_key(&Topic::Google) && results.verdicts.is_empty();
    Ok(if results.halted.is_some() || outage_stands {
        Ending::Rest(context.now() + REST_AFTER_OUTAGE)
    } else {
        ending
    })
}

struct Slice<'a> {
    context: &'a Context,
    site: &'a Site,
    plan: &'a PlanHeader,
    pass: &'a str,
    tried: HashSet<UrlId>,
    /// Automatic units left today, and how many of them are kept for the longest waiting.
    room: usize,
    oldest_left: usize,
    /// How many calls of each risk may fail in this slice.
    retries_left: u32,
    first_tries_left: u32,
    first_tries: FirstTries,
}

/// How URLs that have never had a verdict are treated.
#[derive(Clone, Copy, PartialEq)]
enum FirstTries {
    InOrder,
    /// Too many have failed today, so they are passed over.
    PutOff,
    /// The rest of the queue has had its turn, and they get what is left.
    Last,
}

fn purpose(entry: &Entry) -> Purpose {
    match entry.rank() {
        Rank::Confirm => Purpose::Confirmation,
        rank if entry.in_front || rank == Rank::Alarm => Purpose::Urgent,
        _ => Purpose::Routine,
    }
}

impl<'a> Slice<'a> {
    async fn work(&mut self, inspector: &mut Inspector<'_>, witnesses: usize) -> Result<Ending> {
        let state = &self.site.state;
        if state.problems.contains_key(&Topic::Google)
            || blindness::is_suspected(state, self.context.now())
        {
            inspector.probe(witnesses).await?;
        }
        let ending = self.feed(inspector).await?;
        if ending != Ending::Done || self.first_tries != FirstTries::PutOff {
            return Ok(ending);
        }
        self.first_tries = FirstTries::Last;
        self.feed(inspector).await
    }

    async fn feed(&mut self, inspector: &mut Inspector<'_>) -> Result<Ending> {
        let (context, mut looked_up) = (self.context, self.context.now());
        let mut reader = Reader::new(context, self.site, self.plan, None);
        while inspector.open(Purpose::Confirmation) != 0 {
            if context.now() - looked_up >= LOOK_UP_EVERY {
                if context
                    .reload(self.site)
                    .await?
                    .is_none_or(|site| site.settings.paused)
                {
                    break;
                }
                looked_up = context.now();
                reader.rewind_front();
            }
            let Some(entry) = self
                .next(&mut reader, inspector.open(Purpose::Routine))
                .await?
            else {
                break;
            };
            let is_late_first_try =
                self.first_tries == FirstTries::Last && entry.record.verdict.is_none();
            let purpose = if is_late_first_try {
                Purpose::Routine
            } else {
                purpose(&entry)
            };
            if purpose != Purpose::Confirmation && inspector.open(Purpose::Urgent) == 0 {
                break;
            }
            if self.only_oldest_left()
                && entry.rank() >= Rank::Changed
                && entry.reason != Reason::OldestFirst
            {
                reader.close_front();
            } else if purpose == Purpose::Routine && inspector.open(purpose) == 0 {
                reader.close_plan();
            } else if !self.is_ready(&entry)
                || self.must_wait(inspector, &mut reader, &entry).await?
            {
                continue;
            } else if self.send(inspector, &entry, purpose).await? == Admission::OutOfTime {
                return Ok(Ending::More);
            }
        }
        Ok(Ending::Done)
    }

    /// Whether URLs like this one have failed for their whole share of the day.
    async fn must_wait(
        &mut self,
        inspector: &mut Inspector<'_>,
        reader: &mut Reader<'a>,
        entry: &Entry,
    ) -> Result<bool> {
        match Risk::of(&entry.record) {
            Some(Risk::Retry) if entry.rank() != Rank::Confirm => {
                let is_spent = inspector.has_failed(Risk::Retry, self.retries_left).await?;
                if is_spent {
                    reader.skip_retries();
                }
                Ok(is_spent)
            }
            Some(Risk::FirstTry) if self.first_tries != FirstTries::Last => {
                if inspector
                    .has_failed(Risk::FirstTry, self.first_tries_left)
                    .await?
                {
                    self.first_tries = FirstTries::PutOff;
                }
                Ok(self.first_tries == FirstTries::PutOff)
            }
            _ => Ok(false),
        }
    }

    /// All that is left of today's ration is kept for the longest waiting.
    fn only_oldest_left(&self) -> bool {
        (1..=self.oldest_left).contains(&self.room)
    }

    /// The next entry, passing over routine picks that none of the `open` properties would take.
    async fn next(&mut self, reader: &mut Reader<'a>, open: u64) -> Result<Option<Entry>> {
        if open == 0 {
            return reader.next(&|_| true).await;
        }
        // The plan's bits mean nothing once the properties have changed.
        let bits_hold = self.plan.properties == self.site.property_names();
        let covered = move |pick: &Pick| !bits_hold || pick.coverage & open != 0;
        if self.only_oldest_left() {
            let kept_for = move |pick: &Pick| {
                covered(pick) && matches!(pick.reason, Reason::OldestFirst | Reason::Silent)
            };
            if let Some(entry) = reader.next(&kept_for).await? {
                return Ok(Some(entry));
            }
            // The longest waiting were inspected some other way, so their share is free again.
            (self.oldest_left, *reader) =
                (0, Reader::new(self.context, self.site, self.plan, None));
        }
        reader.next(&covered).await
    }

    fn is_ready(&self, entry: &Entry) -> bool {
        let failed_here = entry
            .record
            .failure
            .as_ref()
            .is_some_and(|failure| failure.count > 0 && failure.pass == self.pass);
        !failed_here
            && !self.tried.contains(&entry.record.id())
            && entry
                .record
                .due_at()
                .is_some_and(|due| due <= self.context.now())
    }

    async fn send(
        &mut self,
        inspector: &mut Inspector<'_>,
        entry: &Entry,
        purpose: Purpose,
    ) -> Result<Admission> {
        let admission = inspector.admit(&entry.record, purpose).await?;
        if admission == Admission::Sent {
            self.tried.insert(entry.record.id());
            self.room = self.room.saturating_sub(1);
            self.oldest_left = self
                .oldest_left
                .saturating_sub(usize::from(entry.reason == Reason::OldestFirst));
        }
        Ok(admission)
    }

    async fn save(&self, results: &Results) -> Result<()> {
        let (context, keys, plan) = (self.context, self.site.keys(), self.plan);
        if self.tried.is_empty() && results.verdicts.is_empty() {
            return Ok(());
        }
        let answered = results
            .verdicts
            .iter()
            .map(|(record, _)| record.id())
            .collect();
        let head = Reader::new(context, self.site, plan, None)
            .head(&answered)
            .await?;
        let progress = |stored: &mut PlanHeader| {
            if stored.id == plan.id {
                (stored.head, stored.oldest_left) = (head, self.oldest_left);
            }
        };
        context.store.modify(&keys.plan(), progress).await?;
        // Whatever the reason for a call, it counts towards the sample if the URL's lot fell in it.
        let day = day_number(plan.day);
        let drawn = results.verdicts.iter().filter(|(record, _)| {
            record.is_active()
                && record.id().lot(day) < plan.sample_below
                && record.checked_at.is_none_or(|at| quota_day(at) < plan.day)
        });
        let main_folder = |url: &str| {
            plan.folders
                .iter()
                .map(|it| it.0.as_str())
                .find(|it| *it == folder(url))
                .unwrap_or_default()
        };
        let drawn: Vec<_> = drawn
            .map(|(record, status)| (main_folder(&record.url), *status == Status::Indexed))
            .collect();
        context
            .store
            .modify(&keys.draws(), |draws| {
                drawn
                    .iter()
                    .for_each(|(folder, indexed)| draws.add(day, folder, *indexed))
            })
            .await?;
        if self.site.state.first_inspected_on.is_none() && !results.verdicts.is_empty() {
            context
                .update_state(self.site, |state| {
                    state.first_inspected_on = Some(context.today())
                })
                .await?;
        }
        planning::snapshot(context, self.site).await
    }
}
