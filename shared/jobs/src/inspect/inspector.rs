//! A sliding window of inspections over a site's properties, and what it does when Google refuses.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_clients::credential::ServiceAccount;
use indexwatch_clients::google::{GoogleError, Scope};
use indexwatch_core::problem::{Problem, ProblemCode};
use indexwatch_core::property::covers;
use indexwatch_core::quota::{Denial, Lane, Limits, Refusal};
use indexwatch_core::time::Time;
use indexwatch_core::url::{UrlId, UrlRecord};
use indexwatch_core::verdict::Status;
use indexwatch_store::items::{QuotaKind, Site, Topic};
use tokio::task::JoinSet;
use tracing::Instrument;

use super::call::{Answer, Call};
use super::desk::{Desk, Purpose};
use crate::quota::Permits;
use crate::{Context, access};

const FORBIDDEN_BEFORE_ASKING: u32 = 3;
/// So many first failures in a row mean an outage, which would otherwise burn the day's quota.
const FAILURES_BEFORE_HALT: u32 = 25;
/// While an outage stands, calls go one at a time, and this many failures end the attempt.
const FAILURES_OF_A_PROBE: u64 = 5;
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
    /// Why the whole site was stopped.
    pub halted: Option<String>,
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
    results: Results,
}

impl<'a> Inspector<'a> {
    pub fn new(context: &'a Context, site: &Site, account: ServiceAccount, desks: Vec<Desk>, pass: &str) -> Self {
        let project = Permits::new(QuotaKind::InspectionProject, &account.project, Lane::Manual, PROJECT_BLOCK.1);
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
            results: Results::default(),
        }
    }

    /// The properties that can still take such a call, as bits.
    pub fn open(&self, purpose: Purpose) -> u64 {
        let open =
            self.desks.iter().enumerate().filter(|(_, desk)| desk.is_open(purpose) && self.results.halted.is_none());
        open.fold(0, |mask, (index, _)| mask | 1 << index)
    }

    fn in_outage(&self) -> bool {
        self.site.state.problems.contains_key(&Topic::Google) && self.results.verdicts.is_empty()
    }

    /// Waits for a place in the window and a unit of quota, then starts the call.
    pub async fn admit(&mut self, queued: &UrlRecord, purpose: Purpose) -> Result<Admission> {
        let (context, concurrency) = (self.context, self.site.settings.inspection.concurrency);
        loop {
            while let Some(landed) = self.window.try_join_next() {
                self.land(landed?).await?;
            }
            let open = self.open(purpose);
            let Some(index) = (0..self.desks.len())
                .find(|&index| open >> index & 1 == 1 && covers(&self.desks[index].allowance.scope, &queued.url))
            else {
                return Ok(Admission::NoRoom);
            };
            if self.window.len() >= if self.desks[index].probing || self.in_outage() { 1 } else { concurrency as usize }
            {
                self.land_one().await?;
                continue;
            }
            if context.out_of_time() {
                return Ok(Admission::OutOfTime);
            }
            let wanted = |record: &UrlRecord| {
                record.verdicts == queued.verdicts && (purpose == Purpose::Manual || record.due_at().is_some())
            };
            let held = context.store.hold_url(&self.site.keys(), queued.id()).await?;
            let Some(held) = held.filter(|held| wanted(&held.record)) else {
                return Ok(Admission::Done);
            };
            let token = match context.clients.google.token(&self.account, Scope::Read, context.now()).await {
                Ok(token) => token,
                Err(error) => {
                    self.halt(&error).await?;
                    continue;
                }
            };
            let taken = match self.project.ensure(context, Limits::INSPECTION_PROJECT, PROJECT_BLOCK.0).await? {
                Ok(_) => self.desks[index].take(context, purpose, concurrency.div_ceil(2)).await?,
                Err(Denial::DaySpent) => return Ok(Admission::NoRoom),
                Err(wait) => Err(wait),
            };
            match taken {
                Ok(until) => {
                    let until = self.project.spend(1).map_or(until, |project| project.min(until));
                    let property = self.desks[index].allowance.scope.clone();
                    let call = Call {
                        context: context.clone(),
                        site: self.site.clone(),
                        pass: self.pass.clone(),
                        property,
                        token,
                        held,
                        until,
                    };
                    let flight = async move { Landed { answer: call.make().await, call, desk: index, purpose } };
                    self.window.spawn(flight.in_current_span());
                    return Ok(Admission::Sent);
                }
                Err(Denial::DaySpent) => {}
                Err(Denial::WaitUntil(time)) => self.wait_until(time).await?,
            }
        }
    }

    async fn wait_until(&mut self, time: Time) -> Result<()> {
        if self.window.is_empty() {
            self.context.wait_until(time).await;
        } else if let Ok(Some(landed)) =
            tokio::time::timeout((time - self.context.now()).to_std().unwrap_or_default(), self.window.join_next())
                .await
        {
            self.land(landed?).await?;
        }
        Ok(())
    }

    async fn land_one(&mut self) -> Result<()> {
        match self.window.join_next().await {
            Some(landed) => self.land(landed?).await,
            None => Ok(()),
        }
    }

    async fn land(&mut self, Landed { call, desk: index, purpose, answer }: Landed) -> Result<()> {
        let (desk, record) = (&mut self.desks[index], call.held.record);
        let error = match answer? {
            Answer::Verdict(status) => {
                (desk.forbidden, desk.answered, self.failures_in_a_row) = (0, true, 0);
                if std::mem::take(&mut desk.probing) {
                    desk.allowance.set_refusal(self.context, None).await?;
                }
                self.results.errors.remove(&record.id());
                self.results.verdicts.push((record, status));
                return Ok(());
            }
            Answer::NotSent => {
                self.again.push((record, purpose));
                return Ok(());
            }
            Answer::Failed(error) => error,
        };
        self.results.failed += 1;
        let repeated = self.results.errors.insert(record.id(), error.to_string()).is_some();
        match &error {
            GoogleError::Quota { .. } if desk.stopped.is_some() => {}
            GoogleError::Quota { .. } => {
                desk.stop_for_refusal();
                desk.allowance.set_refusal(self.context, Some(Refusal::new(self.context.now()))).await?;
            }
            GoogleError::ApiDisabled => self.halt(&error).await?,
            _ => {
                self.failures_in_a_row += u32::from(record.failure.as_ref().is_none_or(|failure| failure.count == 0));
                desk.forbidden += u32::from(matches!(error, GoogleError::Forbidden(_)));
                if matches!(error, GoogleError::Forbidden(_)) && desk.forbidden % 20 == FORBIDDEN_BEFORE_ASKING {
                    self.ask_about_access(index).await?;
                }
                if error == GoogleError::TokenExpired && !repeated {
                    self.again.push((record, purpose));
                }
                let probe_failed = self.in_outage() && self.results.failed >= FAILURES_OF_A_PROBE;
                if probe_failed
                    || self.failures_in_a_row >= FAILURES_BEFORE_HALT + self.site.settings.inspection.concurrency
                {
                    self.results.halted.get_or_insert(error.to_string());
                }
            }
        }
        Ok(())
    }

    async fn ask_about_access(&mut self, index: usize) -> Result<()> {
        let desk = &mut self.desks[index];
        // One or two 403s on a site that has had verdicts are about those URLs, whatever the permission.
        let answers =
            desk.answered || (self.site.state.first_inspected_on.is_some() && desk.forbidden < FORBIDDEN_BEFORE_ASKING);
        if desk.stopped.is_none()
            && access::confirm_loss(self.context, &self.site, &self.account, &desk.allowance.scope, answers).await?
        {
            desk.stopped = Some(format!("access to {} is lost", desk.allowance.scope));
        }
        Ok(())
    }

    async fn halt(&mut self, error: &GoogleError) -> Result<()> {
        if self.results.halted.replace(error.to_string()).is_none() && !matches!(error, GoogleError::Transient(_)) {
            access::review(self.context, &self.site).await?;
        }
        Ok(())
    }

    /// Waits for the calls under way and returns unsent units, also when `outcome` is an error.
    pub async fn finish<T>(mut self, outcome: Result<T>) -> Result<(T, Results)> {
        let mut drained = if outcome.is_ok() { self.drain().await } else { Ok(()) };
        while !self.window.is_empty() {
            drained = drained.and(self.land_one().await);
        }
        for desk in &mut self.desks {
            desk.release(self.context).await?;
        }
        self.project.release(self.context).await?;
        drained?;
        self.report_outage().await?;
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
        Ok(())
    }

    async fn report_outage(&mut self) -> Result<()> {
        let (results, explained) = (&self.results, self.desks.iter().any(|desk| desk.stopped.is_some()));
        let all_failed =
            !explained && (self.in_outage() || (results.verdicts.is_empty() && self.failures_in_a_row >= 3));
        let cause = results.halted.as_ref().or(results.errors.values().next().filter(|_| all_failed));
        if cause.is_none() && (self.in_outage() || !self.site.state.problems.contains_key(&Topic::Google)) {
            return Ok(());
        }
        let problem = cause.map(|cause| {
            let message = format!(
                "Inspections are failing ({cause}). No status was changed, and they are tried again on the next pass."
            );
            Problem::new(ProblemCode::GoogleUnreachable, message)
        });
        let update = self.context.update_state(&self.site, |state| {
            let explained = state.problems.contains_key(&Topic::Access);
            state.set_problem(Topic::Google, problem.clone().filter(|_| !explained));
        });
        update.await.map(drop)
    }
}
