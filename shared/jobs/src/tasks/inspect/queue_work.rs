//! One turn's way through the inspection queue: which URLs are sent, which wait, and how far the plan has come.

use std::collections::HashSet;

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::plan::{Pick, Reason};
use indexwatch_core::quota::QuotaPart;
use indexwatch_core::record::Rank;

use indexwatch_core::url::UrlId;

use indexwatch_store::items::{PlanHeader, Site, Topic};

use super::sample;
use crate::day_plan::DayPlan;
use crate::inspection_queue::{Entry, Reader};
use crate::inspector::{Admission, Inspector, Purpose, Results, Risk};
use crate::lease::Ending;
use crate::quota::Allowance;
use crate::snapshot::snapshot;
use crate::task::Turn;
use crate::{Context, blindness};

const LOOK_UP_EVERY: TimeDelta = TimeDelta::seconds(30);

pub struct QueueWork<'a> {
    context: &'a Context,
    site: &'a Site,
    plan: &'a DayPlan,
    pass: &'a str,
    tried: HashSet<UrlId>,
    /// Automatic units left today, and how many of them are kept for the longest waiting and the sample.
    room: usize,
    kept_left: usize,
    /// How many calls of each risk may fail in this turn.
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
        rank if entry.is_urgent || rank == Rank::Alarm => Purpose::Urgent,
        _ => Purpose::Routine,
    }
}

/// What to do with the queue's next entry.
enum Move {
    Send(Purpose),
    PassOver,
    /// No further urgent URL may go today, but the plan's may.
    CloseUrgent,
    /// Routine work has had its share for now, but urgent URLs may go on.
    ClosePlan,
    Stop,
}

impl<'a> QueueWork<'a> {
    pub fn new(turn: Turn<'a>, plan: &'a DayPlan, allowances: &[Allowance]) -> Self {
        let failed = turn.site.state.failed_calls.on(turn.context.today());
        Self {
            context: turn.context,
            site: turn.site,
            plan,
            pass: turn.run_id(),
            tried: HashSet::new(),
            room: allowances
                .iter()
                .map(|allowance| allowance.room(QuotaPart::Automatic) as usize)
                .sum(),
            kept_left: plan.header.kept_left,
            retries_left: Risk::Retry.left(failed, allowances),
            first_tries_left: Risk::FirstTry.left(failed, allowances),
            first_tries: FirstTries::InOrder,
        }
    }

    pub async fn work(
        &mut self,
        inspector: &mut Inspector<'_>,
        probe_calls: usize,
    ) -> Result<Ending> {
        let state = &self.site.state;
        if state.problems.contains_key(&Topic::Google)
            || blindness::is_suspected(state, self.context.now())
        {
            inspector.probe(probe_calls).await?;
        }
        let ending = self.feed(inspector).await?;
        if ending != Ending::Done || self.first_tries != FirstTries::PutOff {
            return Ok(ending);
        }
        self.first_tries = FirstTries::Last;
        self.feed(inspector).await
    }

    /// Hands the queue's entries to the inspector until the queue, the quota or the time ends.
    async fn feed(&mut self, inspector: &mut Inspector<'_>) -> Result<Ending> {
        let mut reader = Reader::new(self.context, self.site, self.plan, None);
        let mut looked_up_at = self.context.now();
        while inspector.can_send(Purpose::Confirmation) {
            if self.context.now() - looked_up_at >= LOOK_UP_EVERY {
                if self.is_called_off().await? {
                    break;
                }
                looked_up_at = self.context.now();
                reader.rewind_urgent();
            }
            let Some(entry) = self
                .next(&mut reader, inspector.open_properties(Purpose::Routine))
                .await?
            else {
                break;
            };
            match self.move_for(&entry, inspector) {
                Move::Stop => break,
                Move::PassOver => {}
                Move::CloseUrgent => reader.close_urgent(),
                Move::ClosePlan => reader.close_plan(),
                Move::Send(purpose) => {
                    if self.must_wait(inspector, &mut reader, &entry).await? {
                        continue;
                    }
                    if self.send(inspector, &entry, purpose).await? == Admission::OutOfTime {
                        return Ok(Ending::OutOfTime);
                    }
                }
            }
        }
        Ok(Ending::Done)
    }

    /// The site has been paused or deleted since the turn began.
    async fn is_called_off(&self) -> Result<bool> {
        Ok(self
            .context
            .reload(self.site)
            .await?
            .is_none_or(|site| site.settings.paused))
    }

    fn move_for(&self, entry: &Entry, inspector: &Inspector<'_>) -> Move {
        let is_late_first_try =
            self.first_tries == FirstTries::Last && entry.record.verdict.is_none();
        let purpose = if is_late_first_try {
            Purpose::Routine
        } else {
            purpose(entry)
        };
        // Confirmations come first in the queue, so nothing after this entry could be paid for either.
        if purpose != Purpose::Confirmation && !inspector.can_send(Purpose::Urgent) {
            return Move::Stop;
        }
        if self.only_kept_left() && entry.rank() >= Rank::Changed && !entry.reason.has_quota_kept()
        {
            return Move::CloseUrgent;
        }
        if purpose == Purpose::Routine && !inspector.can_send(purpose) {
            return Move::ClosePlan;
        }
        if !self.is_ready(entry) {
            return Move::PassOver;
        }
        Move::Send(purpose)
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

    /// All that is left of today's budget is kept for the longest waiting and the sample.
    fn only_kept_left(&self) -> bool {
        (1..=self.kept_left).contains(&self.room)
    }

    /// The next entry, passing over routine picks that none of the `open` properties would take.
    async fn next(&mut self, reader: &mut Reader<'a>, open: u64) -> Result<Option<Entry>> {
        if open == 0 {
            return reader.next(&|_| true).await;
        }
        // The plan's bits mean nothing once the properties have changed.
        let bits_hold = self.plan.header.properties == self.site.property_names();
        let covered = move |pick: &Pick| !bits_hold || pick.coverage & open != 0;
        if self.only_kept_left() {
            let kept_for = move |pick: &Pick| {
                covered(pick) && (pick.reason.has_quota_kept() || pick.reason == Reason::Silent)
            };
            if let Some(entry) = reader.next(&kept_for).await? {
                return Ok(Some(entry));
            }
            // Those were inspected some other way, so their share is free again.
            self.kept_left = 0;
            *reader = Reader::new(self.context, self.site, self.plan, None);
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
            self.kept_left = self
                .kept_left
                .saturating_sub(usize::from(entry.reason.has_quota_kept()));
        }
        Ok(admission)
    }

    pub async fn save(&self, results: &Results) -> Result<()> {
        let context = self.context;
        let keys = self.site.keys();
        let plan = &self.plan.header;
        if self.tried.is_empty() && results.verdicts.is_empty() {
            return Ok(());
        }
        let answered = results
            .verdicts
            .iter()
            .map(|(record, _)| record.id())
            .collect();
        let head = Reader::new(context, self.site, self.plan, None)
            .head(&answered)
            .await?;
        let progress = |stored: &mut PlanHeader| {
            if stored.id == plan.id {
                stored.head = head;
                stored.kept_left = self.kept_left;
            }
        };
        context.store.modify(&keys.plan(), progress).await?;
        sample::record(context, self.site, plan, results).await?;
        if self.site.state.first_inspected_on.is_none() && !results.verdicts.is_empty() {
            context
                .update_state(self.site, |state| {
                    state.first_inspected_on = Some(context.today())
                })
                .await?;
        }
        snapshot(context, self.site).await
    }
}
