//! A sliding window of inspections over a site's properties.

mod answers;

use std::sync::Arc;

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_clients::google::Account;
use indexwatch_clients::google::Scope;
use indexwatch_core::property::covers;
use indexwatch_core::quota::{Denial, Limits, QuotaKind, QuotaPart};
use indexwatch_core::record::UrlRecord;
use indexwatch_core::time::Time;
use indexwatch_store::items::{Site, Topic};
use tokio::task::JoinSet;
use tracing::Instrument;

use super::call::{Answer, Call};
use super::failures::Risk;
use super::outage;
use super::property_quota::{PropertyQuota, Purpose};
use super::results::Results;
use super::verdicts::Unsaved;
use crate::Context;
use crate::quota::Permits;

const FORBIDDEN_BEFORE_ASKING: u32 = 3;
/// So many first failures in a row, beyond those of one window, may be an outage, which would burn the day's quota.
const FAILURES_BEFORE_PROBE: u32 = 20;
/// So many failures are enough to probe while an outage stands, and when the work ends without a verdict.
const FEW_FAILURES: u32 = 3;
/// An outage is when this many URLs that should be answered are not.
pub const PROBE_CALLS: usize = 5;
/// The project's ceiling is far off, so its units come in large blocks that cost few writes.
const PROJECT_BLOCK_UNITS: u32 = 100;
const PROJECT_BLOCK_LIFE: TimeDelta = TimeDelta::seconds(30);

#[derive(Debug, PartialEq)]
pub enum Admission {
    Sent,
    /// Someone else has inspected it meanwhile.
    Done,
    NoRoom,
    OutOfTime,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Queued,
    Probe,
}

/// What came of trying to start a call.
enum Start {
    Settled(Admission),
    /// So many calls have failed that a probe must come first.
    NeedsProbe,
}

struct Completed {
    call: Call,
    property_quota: usize,
    purpose: Purpose,
    answer: Result<Answer>,
}

pub struct Inspector<'a> {
    context: &'a Context,
    site: Arc<Site>,
    account: Account,
    pass: String,
    pub property_quotas: Vec<PropertyQuota>,
    project: Permits,
    window: JoinSet<Completed>,
    /// Calls to make once more, because their token or their unit had run out.
    again: Vec<(UrlRecord, Purpose)>,
    failures_in_a_row: u32,
    /// Which part of the quota a probe draws on.
    probes_for: Purpose,
    unsaved: Unsaved,
    results: Results,
}

impl<'a> Inspector<'a> {
    pub fn new(
        context: &'a Context,
        site: &Site,
        account: Account,
        property_quotas: Vec<PropertyQuota>,
        pass: &str,
    ) -> Self {
        let project = Permits::new(
            QuotaKind::InspectionProject,
            &account.project,
            QuotaPart::Manual,
            PROJECT_BLOCK_LIFE,
        );
        let site = Arc::new(site.clone());
        let pass = pass.to_owned();
        let window = JoinSet::new();
        Self {
            context,
            site,
            account,
            pass,
            property_quotas,
            project,
            window,
            again: Vec::new(),
            failures_in_a_row: 0,
            probes_for: Purpose::Confirmation,
            unsaved: Unsaved::default(),
            results: Results::default(),
        }
    }

    fn has_room(&self, property_quota: &PropertyQuota, purpose: Purpose) -> bool {
        property_quota.is_open(purpose) && self.results.halted.is_none()
    }

    /// Whether any property can still take such a call.
    pub fn can_send(&self, purpose: Purpose) -> bool {
        self.property_quotas
            .iter()
            .any(|property_quota| self.has_room(property_quota, purpose))
    }

    /// Those that can, as the bits that a pick's `coverage` has.
    pub fn open_properties(&self, purpose: Purpose) -> u64 {
        let mut bits = 0;
        for (index, property_quota) in self.property_quotas.iter().enumerate() {
            bits |= u64::from(self.has_room(property_quota, purpose)) << index;
        }
        bits
    }

    /// The narrowest that covers the URL.
    fn property_with_room(&self, url: &str, purpose: Purpose) -> Option<usize> {
        let takes_it = |property_quota| {
            self.has_room(property_quota, purpose) && covers(&property_quota.allowance.scope, url)
        };
        self.property_quotas.iter().position(takes_it)
    }

    fn in_outage(&self) -> bool {
        self.site.state.problems.contains_key(&Topic::Google) && self.results.verdicts.is_empty()
    }

    fn suspects_outage(&self) -> bool {
        let window = self.site.settings.inspection.concurrency;
        let limit = if self.in_outage() {
            FEW_FAILURES
        } else {
            FAILURES_BEFORE_PROBE + window
        };
        self.failures_in_a_row >= limit
    }

    /// Whether `limit` calls of this risk have failed. It first waits for those under way, if they could decide that.
    pub async fn has_failed(&mut self, risk: Risk, limit: u32) -> Result<bool> {
        loop {
            let failed = *risk.count(&mut self.results.failed_calls);
            if failed >= limit {
                return Ok(true);
            }
            if failed + (self.window.len() as u32) < limit {
                return Ok(false);
            }
            self.complete_one().await?;
        }
    }

    /// Waits for a place in the window and a unit of quota, then starts the call.
    pub async fn admit(&mut self, queued: &UrlRecord, purpose: Purpose) -> Result<Admission> {
        if purpose == Purpose::Manual {
            self.probes_for = purpose;
        }
        loop {
            match self.start(queued, purpose, Role::Queued).await? {
                Start::Settled(admission) => return Ok(admission),
                Start::NeedsProbe => self.probe(PROBE_CALLS).await?,
            }
        }
    }

    /// Asks about up to `calls` URLs that should be answered, one at a time, and halts the work if none is.
    pub async fn probe(&mut self, calls: usize) -> Result<()> {
        let verdicts_before = self.results.verdicts.len();
        while !self.window.is_empty() {
            self.complete_one().await?;
        }
        // Or the probe could pick a URL that has just been answered and still looks due.
        self.unsaved.save(self.context, &self.site).await?;
        let failures_before = self.results.failed;
        let mut probe_urls = outage::probe_urls(self.context, &self.site).await?;
        probe_urls.retain(|record| !self.results.errors.contains_key(&record.id()));
        for probe_url in probe_urls {
            if self.results.verdicts.len() > verdicts_before
                || self.results.failed >= failures_before + calls as u64
            {
                break;
            }
            self.start(&probe_url, self.probes_for, Role::Probe).await?;
            self.complete_one().await?;
        }
        let has_answered = self.results.verdicts.len() > verdicts_before;
        // A refusal or lost access accounts for the failures, and has a problem of its own.
        let has_other_cause = self
            .property_quotas
            .iter()
            .any(|property_quota| property_quota.stopped.is_some());
        // If no URL could be probed, it is an outage only if nothing at all has been answered.
        let has_evidence =
            self.results.failed > failures_before || self.results.verdicts.is_empty();
        if !has_answered && has_evidence && !has_other_cause && self.results.halted.is_none() {
            self.results.halted = self.results.last_error.clone();
        }
        self.failures_in_a_row = 0;
        Ok(())
    }

    async fn start(&mut self, queued: &UrlRecord, purpose: Purpose, role: Role) -> Result<Start> {
        let context = self.context;
        let concurrency = self.site.settings.inspection.concurrency;
        loop {
            while let Some(completed) = self.window.try_join_next() {
                self.complete(completed?).await?;
            }
            if role == Role::Queued && self.suspects_outage() {
                return Ok(Start::NeedsProbe);
            }
            let Some(index) = self.property_with_room(&queued.url, purpose) else {
                return Ok(Start::Settled(Admission::NoRoom));
            };
            let goes_one_by_one = self.property_quotas[index].probing || self.in_outage();
            let width = if goes_one_by_one {
                1
            } else {
                concurrency as usize
            };
            if self.window.len() >= width {
                self.complete_one().await?;
                continue;
            }
            if context.out_of_time() {
                return Ok(Start::Settled(Admission::OutOfTime));
            }
            let wanted = |record: &UrlRecord| {
                record.verdicts == queued.verdicts
                    && (purpose == Purpose::Manual || record.due_at().is_some())
            };
            let held = context
                .store
                .hold_url(&self.site.keys(), queued.id())
                .await?;
            let Some(held) = held.filter(|held| wanted(&held.record)) else {
                return Ok(Start::Settled(Admission::Done));
            };
            let token = match context
                .clients
                .google
                .token(&self.account, Scope::Read, context.now())
                .await
            {
                Ok(token) => token,
                Err(error) => {
                    self.halt(&error).await?;
                    continue;
                }
            };
            let taken = match self
                .project
                .ensure(context, Limits::INSPECTION_PROJECT, PROJECT_BLOCK_UNITS)
                .await?
            {
                Ok(_) => {
                    self.property_quotas[index]
                        .take(context, purpose, concurrency.div_ceil(2))
                        .await?
                }
                Err(Denial::DaySpent) => return Ok(Start::Settled(Admission::NoRoom)),
                Err(wait) => Err(wait),
            };
            match taken {
                Ok(until) => {
                    let until = self
                        .project
                        .spend(1)
                        .map_or(until, |project| project.min(until));
                    let property = self.property_quotas[index].allowance.scope.clone();
                    let call = Call {
                        context: context.clone(),
                        site: self.site.clone(),
                        pass: self.pass.clone(),
                        property,
                        token,
                        held,
                        until,
                        is_probe: role == Role::Probe,
                    };
                    let flight = async move {
                        Completed {
                            answer: call.make().await,
                            call,
                            property_quota: index,
                            purpose,
                        }
                    };
                    self.window.spawn(flight.in_current_span());
                    return Ok(Start::Settled(Admission::Sent));
                }
                Err(Denial::DaySpent) => {}
                Err(Denial::WaitUntil(time)) => self.wait_until(time).await?,
            }
        }
    }

    async fn wait_until(&mut self, time: Time) -> Result<()> {
        if self.window.is_empty() {
            self.unsaved.save(self.context, &self.site).await?;
            self.context.wait_until(time).await;
        } else if let Ok(Some(completed)) = tokio::time::timeout(
            (time - self.context.now()).to_std().unwrap_or_default(),
            self.window.join_next(),
        )
        .await
        {
            self.complete(completed?).await?;
        }
        Ok(())
    }

    /// Waits for the calls under way and returns unsent units, also when `outcome` is an error.
    pub async fn finish<T>(mut self, outcome: Result<T>) -> Result<(T, Results)> {
        let mut drained = if outcome.is_ok() {
            self.drain().await
        } else {
            Ok(())
        };
        while !self.window.is_empty() {
            drained = drained.and(self.complete_one().await);
        }
        drained = drained.and(self.unsaved.save(self.context, &self.site).await);
        for property_quota in &mut self.property_quotas {
            property_quota.release(self.context).await?;
        }
        self.project.release(self.context).await?;
        drained?;
        outage::record(self.context, &self.site, &self.results).await?;
        Ok((outcome?, self.results))
    }

    async fn drain(&mut self) -> Result<()> {
        while !self.window.is_empty() || !self.again.is_empty() {
            match self.again.pop() {
                Some((record, purpose)) => self.admit(&record, purpose).await.map(drop)?,
                None => self.complete_one().await?,
            }
        }
        for index in 0..self.property_quotas.len() {
            // With fewer due URLs than the threshold, no answer has led to a question about access.
            if (1..FORBIDDEN_BEFORE_ASKING).contains(&self.property_quotas[index].forbidden) {
                self.ask_about_access(index).await?;
            }
        }
        let failures = self
            .failures_in_a_row
            .max(self.results.failed_calls.first_tries);
        if self.results.verdicts.is_empty()
            && self.results.halted.is_none()
            && failures >= FEW_FAILURES
        {
            self.probe(PROBE_CALLS).await?;
        }
        Ok(())
    }
}
