//! A sliding window of inspections over a site's properties.

mod landing;

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_clients::credential::ServiceAccount;
use indexwatch_clients::google::Scope;

use indexwatch_core::property::covers;
use indexwatch_core::quota::{Denial, Lane, Limits};
use indexwatch_core::time::Time;
use indexwatch_core::url::{UrlId, UrlRecord};
use indexwatch_core::verdict::Status;
use indexwatch_store::items::{FailedCalls, QuotaKind, Site, Topic};
use tokio::task::JoinSet;
use tracing::Instrument;

use super::call::{Answer, Call};
use super::desk::{Desk, Purpose};
use super::failures::Risk;
use super::outage;
use crate::Context;
use crate::quota::Permits;

const FORBIDDEN_BEFORE_ASKING: u32 = 3;
/// So many first failures in a row, beyond those of one window, may be an outage, which would burn the day's quota.
const FAILURES_BEFORE_PROBE: u32 = 20;
/// The same while an outage stands, and when the work ends without a verdict.
const FEW_FAILURES: u32 = 3;
/// An outage is when this many URLs that should be answered are not.
pub const WITNESSES: usize = 5;
/// The project's ceiling is far off, so its units come in large blocks that cost few writes.
const PROJECT_BLOCK: (u32, TimeDelta) = (100, TimeDelta::seconds(30));

#[derive(Debug, PartialEq)]
pub enum Admission {
    Sent,
    /// Someone else has inspected it meanwhile.
    Done,
    NoRoom,
    OutOfTime,
}

#[derive(Default)]
pub struct Results {
    /// Each record as it was before its verdict.
    pub verdicts: Vec<(UrlRecord, Status)>,
    pub errors: HashMap<UrlId, String>,
    pub failed: u64,
    /// Those of them that count towards the share of failing URLs.
    pub failed_calls: FailedCalls,
    pub last_error: Option<String>,
    /// Google said that the quota is spent.
    pub over_quota: bool,
    /// Why the whole site was stopped.
    pub halted: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Queued,
    Witness,
}

struct Landed {
    call: Call,
    desk: usize,
    purpose: Purpose,
    answer: Result<Answer>,
}

pub struct Inspector<'a> {
    context: &'a Context,
    site: Arc<Site>,
    account: ServiceAccount,
    pass: String,
    pub desks: Vec<Desk>,
    project: Permits,
    window: JoinSet<Landed>,
    /// Calls to make once more, because their token or their unit had run out.
    again: Vec<(UrlRecord, Purpose)>,
    failures_in_a_row: u32,
    /// Which part of the quota a probe draws on.
    probes_for: Purpose,
    results: Results,
}

impl<'a> Inspector<'a> {
    pub fn new(
        context: &'a Context,
        site: &Site,
        account: ServiceAccount,
        desks: Vec<Desk>,
        pass: &str,
    ) -> Self {
        let project = Permits::new(
            QuotaKind::InspectionProject,
            &account.project,
            Lane::Manual,
            PROJECT_BLOCK.1,
        );
        let (site, pass, window) = (Arc::new(site.clone()), pass.to_owned(), JoinSet::new());
        Self {
            context,
            site,
            account,
            pass,
            desks,
            project,
            window,
            again: Vec::new(),
            failures_in_a_row: 0,
            probes_for: Purpose::Confirmation,
            results: Results::default(),
        }
    }

    /// The properties that can still take such a call, as bits.
    pub fn open(&self, purpose: Purpose) -> u64 {
        let open = self
            .desks
            .iter()
            .enumerate()
            .filter(|(_, desk)| desk.is_open(purpose) && self.results.halted.is_none());
        open.fold(0, |mask, (index, _)| mask | 1 << index)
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
            self.land_one().await?;
        }
    }

    /// Waits for a place in the window and a unit of quota, then starts the call.
    pub async fn admit(&mut self, queued: &UrlRecord, purpose: Purpose) -> Result<Admission> {
        if purpose == Purpose::Manual {
            self.probes_for = purpose;
        }
        loop {
            match self.start(queued, purpose, Role::Queued).await? {
                Some(admission) => return Ok(admission),
                None => self.probe(WITNESSES).await?,
            }
        }
    }

    /// Asks about up to `calls` URLs that should be answered, one at a time, and halts the work if none is.
    pub async fn probe(&mut self, calls: usize) -> Result<()> {
        let answered = self.results.verdicts.len();
        while !self.window.is_empty() {
            self.land_one().await?;
        }
        let failed = self.results.failed;
        let mut witnesses = outage::witnesses(self.context, &self.site).await?;
        witnesses.retain(|record| !self.results.errors.contains_key(&record.id()));
        for witness in witnesses {
            if self.results.verdicts.len() > answered
                || self.results.failed >= failed + calls as u64
            {
                break;
            }
            self.start(&witness, self.probes_for, Role::Witness).await?;
            self.land_one().await?;
        }
        let is_explained = self.desks.iter().any(|desk| desk.stopped.is_some());
        // If no witness could be asked, it is an outage only if nothing at all has been answered.
        let is_shown = self.results.failed > failed || self.results.verdicts.is_empty();
        if self.results.verdicts.len() == answered
            && is_shown
            && !is_explained
            && self.results.halted.is_none()
        {
            self.results.halted = self.results.last_error.clone();
        }
        self.failures_in_a_row = 0;
        Ok(())
    }

    /// `None` if so many calls have failed that a probe must come first.
    async fn start(
        &mut self,
        queued: &UrlRecord,
        purpose: Purpose,
        role: Role,
    ) -> Result<Option<Admission>> {
        let (context, concurrency) = (self.context, self.site.settings.inspection.concurrency);
        loop {
            while let Some(landed) = self.window.try_join_next() {
                self.land(landed?).await?;
            }
            if role == Role::Queued && self.suspects_outage() {
                return Ok(None);
            }
            let open = self.open(purpose);
            let Some(index) = (0..self.desks.len()).find(|&index| {
                open >> index & 1 == 1 && covers(&self.desks[index].allowance.scope, &queued.url)
            }) else {
                return Ok(Some(Admission::NoRoom));
            };
            if self.window.len()
                >= if self.desks[index].probing || self.in_outage() {
                    1
                } else {
                    concurrency as usize
                }
            {
                self.land_one().await?;
                continue;
            }
            if context.out_of_time() {
                return Ok(Some(Admission::OutOfTime));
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
                return Ok(Some(Admission::Done));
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
                .ensure(context, Limits::INSPECTION_PROJECT, PROJECT_BLOCK.0)
                .await?
            {
                Ok(_) => {
                    self.desks[index]
                        .take(context, purpose, concurrency.div_ceil(2))
                        .await?
                }
                Err(Denial::DaySpent) => return Ok(Some(Admission::NoRoom)),
                Err(wait) => Err(wait),
            };
            match taken {
                Ok(until) => {
                    let until = self
                        .project
                        .spend(1)
                        .map_or(until, |project| project.min(until));
                    let property = self.desks[index].allowance.scope.clone();
                    let call = Call {
                        context: context.clone(),
                        site: self.site.clone(),
                        pass: self.pass.clone(),
                        property,
                        token,
                        held,
                        until,
                        is_witness: role == Role::Witness,
                    };
                    let flight = async move {
                        Landed {
                            answer: call.make().await,
                            call,
                            desk: index,
                            purpose,
                        }
                    };
                    self.window.spawn(flight.in_current_span());
                    return Ok(Some(Admission::Sent));
                }
                Err(Denial::DaySpent) => {}
                Err(Denial::WaitUntil(time)) => self.wait_until(time).await?,
            }
        }
    }

    async fn wait_until(&mut self, time: Time) -> Result<()> {
        if self.window.is_empty() {
            self.context.wait_until(time).await;
        } else if let Ok(Some(landed)) = tokio::time::timeout(
            (time - self.context.now()).to_std().unwrap_or_default(),
            self.window.join_next(),
        )
        .await
        {
            self.land(landed?).await?;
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
            drained = drained.and(self.land_one().await);
        }
        for desk in &mut self.desks {
            desk.release(self.context).await?;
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
                None => self.land_one().await?,
            }
        }
        for index in 0..self.desks.len() {
            // A site of one or two due URLs never reaches "a few".
            if (1..FORBIDDEN_BEFORE_ASKING).contains(&self.desks[index].forbidden) {
                self.ask_about_access(index).await?;
            }
        }
        if self.results.verdicts.is_empty() && self.failures_in_a_row >= FEW_FAILURES {
            self.probe(WITNESSES).await?;
        }
        Ok(())
    }
}
