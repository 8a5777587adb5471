//! Takes units from a ledger in the table before each call, and returns those that were never sent.

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::quota::{Denial, Grant, Ledger, Limits, QuotaKind, QuotaPart, Refusal};
use indexwatch_core::time::Time;
use indexwatch_store::{Key, keys};

use super::allowance::Allowance;
use super::sharing::Sharing;
use crate::Context;

/// Short, because a unit counts towards the minute from when its grant ends.
pub const GRANT_LIFE: TimeDelta = TimeDelta::seconds(3);

/// Units held by one worker. It must call [`Permits::release`] when it is done.
pub struct Permits {
    key: Key<Ledger>,
    part: QuotaPart,
    life: TimeDelta,
    /// The refusal that this worker is probing. Any other stops it.
    tolerated: Option<Refusal>,
    shared: Option<Shared>,
    held: Option<Grant>,
}

/// A daily budget that other sites draw on too.
struct Shared {
    sharing: Sharing,
    daily_budget: u32,
}

impl Permits {
    pub fn new(kind: QuotaKind, scope: &str, part: QuotaPart, life: TimeDelta) -> Self {
        Self {
            key: keys::ledger(kind, scope),
            part,
            life,
            tolerated: None,
            shared: None,
            held: None,
        }
    }

    pub fn of(allowance: &Allowance, part: QuotaPart) -> Self {
        let mut permits = Self::new(allowance.kind, &allowance.scope, part, GRANT_LIFE);
        permits.tolerated = allowance.ledger.refusal;
        if part == QuotaPart::Automatic && !allowance.sharing.others.is_empty() {
            permits.shared = Some(Shared {
                sharing: allowance.sharing.clone(),
                daily_budget: allowance.limits.daily_budget(),
            });
        }
        permits
    }

    fn claimant(&self) -> Option<&str> {
        self.shared
            .as_ref()
            .map(|shared| shared.sharing.site.as_str())
    }

    /// Makes sure that a unit is at hand, taking up to `block` if not. Returns how many are.
    pub async fn ensure(
        &mut self,
        context: &Context,
        limits: Limits,
        block: u32,
    ) -> Result<Result<u32, Denial>> {
        let is_usable = |held: &Grant| {
            let left = held.until - context.now();
            held.units > 0 && left > TimeDelta::seconds(1) && left <= self.life
        };
        if let Some(held) = self.held.filter(is_usable) {
            return Ok(Ok(held.units));
        }
        let stale = self.held.take();
        let id = fastrand::u32(..);
        let taken = context.store.modify(&self.key, |stored| {
            let now = context.now();
            stale
                .into_iter()
                .for_each(|grant| stored.give_back(grant, self.claimant()));
            if stored.refusal.is_some() && stored.refusal != self.tolerated {
                return Err(Denial::DaySpent);
            }
            let mut ledger = stored.clone().at(now);
            let wanted = Grant {
                id,
                part: self.part,
                units: block.max(1),
                day: ledger.day,
                until: now + self.life,
            };
            let taken = self.take(&mut ledger, wanted, limits, now);
            // What a clock that went back has changed must be stored even after a denial, or it would be denied again.
            if taken.is_ok() || stored.is_ahead_of(now) {
                *stored = ledger;
            }
            taken
        });
        let taken = taken.await?;
        self.held = taken.ok();
        Ok(taken.map(|grant| grant.units))
    }

    fn take(
        &self,
        ledger: &mut Ledger,
        wanted: Grant,
        limits: Limits,
        now: Time,
    ) -> Result<Grant, Denial> {
        let Some(Shared {
            sharing,
            daily_budget,
        }) = &self.shared
        else {
            return ledger.take(wanted, limits, now);
        };
        let units = wanted.units.min(sharing.room(ledger, *daily_budget));
        if units == 0 {
            return Err(Denial::DaySpent);
        }
        let grant = ledger.take(Grant { units, ..wanted }, limits, now)?;
        ledger.claims.entry(sharing.site.clone()).or_default().used += grant.units;
        Ok(grant)
    }

    /// Uses up units that `ensure` promised. They must be sent before the time returned.
    pub fn spend(&mut self, units: u32) -> Option<Time> {
        let held = self.held.as_mut()?;
        held.units = held.units.checked_sub(units)?;
        Some(held.until)
    }

    pub async fn release(&mut self, context: &Context) -> Result<()> {
        if let Some(grant) = self.held.take().filter(|grant| grant.units > 0) {
            context
                .store
                .modify(&self.key, |ledger| ledger.give_back(grant, self.claimant()))
                .await?;
        }
        Ok(())
    }
}
