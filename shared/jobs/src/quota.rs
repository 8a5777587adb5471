//! Takes units from the ledgers in the table before each call, and returns those that were never sent.

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::quota::{Denial, Grant, Lane, Ledger, Limits, Refusal};
use indexwatch_core::settings::IndexingMode;
use indexwatch_core::time::Time;
use indexwatch_store::items::{QuotaKind, Site};
use indexwatch_store::{Key, keys};

use crate::Context;

/// Short, because a unit counts towards the minute from when its grant ends.
pub const GRANT_LIFE: TimeDelta = TimeDelta::seconds(3);

/// One of Google's allowances as it stands, with the limits that all its users agree to.
#[derive(Clone, Debug)]
pub struct Allowance {
    pub kind: QuotaKind,
    pub scope: String,
    pub limits: Limits,
    /// The sites that draw on it.
    pub sharers: u32,
    pub ledger: Ledger,
}

impl Allowance {
    pub fn room(&self, lane: Lane) -> u32 {
        self.ledger.room(lane, self.limits)
    }

    /// Google has refused, and it is too early to ask again.
    pub fn is_resting(&self, now: Time) -> bool {
        self.ledger.refusal.is_some_and(|refusal| now < refusal.probe_at)
    }

    pub fn permits(&self, lane: Lane) -> Permits {
        Permits { tolerated: self.ledger.refusal, ..Permits::new(self.kind, &self.scope, lane, GRANT_LIFE) }
    }

    pub async fn of_properties(
        context: &Context,
        site: &Site,
        names: &[String],
        sites: &[Site],
    ) -> Result<Vec<Allowance>> {
        let mut allowances = Vec::new();
        for name in names {
            let uses = |other: &&Site| {
                other.settings.properties.contains(name) || other.state.properties.iter().any(|it| it.name == *name)
            };
            let others: Vec<&Site> = sites.iter().filter(|other| other.uid != site.uid).filter(uses).collect();
            let limits = others.iter().fold(site.settings.inspection.limits(), |limits, other| {
                limits.strictest(other.settings.inspection.limits())
            });
            let sharers = 1 + others.iter().filter(|other| !other.settings.paused).count() as u32;
            allowances.push(Self::load(context, QuotaKind::Inspection, name, limits, sharers).await?);
        }
        Ok(allowances)
    }

    pub async fn of_site(context: &Context, site: &Site) -> Result<Vec<Allowance>> {
        Self::of_properties(context, site, &site.property_names(), &context.sites().await?).await
    }

    /// `None` while the site does not use the Indexing API.
    pub async fn of_indexing(context: &Context, site: &Site, sites: &[Site]) -> Result<Option<Allowance>> {
        let project_of =
            |site: &Site| site.state.project.clone().filter(|_| site.settings.indexing_api.mode != IndexingMode::Off);
        let Some(project) = project_of(site) else { return Ok(None) };
        let sharers = sites.iter().filter(|other| project_of(other).as_ref() == Some(&project));
        let daily = sharers.chain([site]).map(|site| site.settings.indexing_api.daily_limit).min().unwrap_or(0);
        Ok(Some(Self::load(context, QuotaKind::Indexing, &project, Limits::indexing(daily), 1).await?))
    }

    async fn load(context: &Context, kind: QuotaKind, scope: &str, limits: Limits, sharers: u32) -> Result<Allowance> {
        let ledger = context.store.get_or_default(&keys::ledger(kind, scope)).await?.at(context.now());
        Ok(Allowance { kind, scope: scope.to_owned(), limits, sharers, ledger })
    }

    pub async fn set_refusal(&self, context: &Context, refusal: Option<Refusal>) -> Result<()> {
        Ok(context.store.modify(&keys::ledger(self.kind, &self.scope), |ledger| ledger.refusal = refusal).await?)
    }
}

/// Units held by one worker. It must call [`Permits::release`] when it is done.
pub struct Permits {
    key: Key<Ledger>,
    lane: Lane,
    life: TimeDelta,
    /// The refusal that this worker is probing. Any other stops it.
    tolerated: Option<Refusal>,
    held: Option<Grant>,
}

impl Permits {
    pub fn new(kind: QuotaKind, scope: &str, lane: Lane, life: TimeDelta) -> Self {
        Self { key: keys::ledger(kind, scope), lane, life, tolerated: None, held: None }
    }

    /// Makes sure that a unit is at hand, taking up to `block` if not. Returns how many are.
    pub async fn ensure(&mut self, context: &Context, limits: Limits, block: u32) -> Result<Result<u32, Denial>> {
        if let Some(held) =
            self.held.filter(|held| held.units > 0 && context.now() + TimeDelta::seconds(1) < held.until)
        {
            return Ok(Ok(held.units));
        }
        let (stale, id) = (self.held.take(), fastrand::u32(..));
        let taken = context.store.modify(&self.key, |stored| {
            let now = context.now();
            stale.into_iter().for_each(|grant| stored.give_back(grant));
            if stored.refusal.is_some() && stored.refusal != self.tolerated {
                return Err(Denial::DaySpent);
            }
            let mut ledger = stored.clone().at(now);
            let wanted = Grant { id, lane: self.lane, units: block.max(1), day: ledger.day, until: now + self.life };
            ledger.take(wanted, limits, now).inspect(|_| *stored = ledger)
        });
        let taken = taken.await?;
        self.held = taken.ok();
        Ok(taken.map(|grant| grant.units))
    }

    /// Uses up units that `ensure` promised. They must be sent before the time returned.
    pub fn spend(&mut self, units: u32) -> Option<Time> {
        let held = self.held.as_mut()?;
        held.units = held.units.checked_sub(units)?;
        Some(held.until)
    }

    pub async fn release(&mut self, context: &Context) -> Result<()> {
        if let Some(grant) = self.held.take().filter(|grant| grant.units > 0) {
            context.store.modify(&self.key, |ledger| ledger.give_back(grant)).await?;
        }
        Ok(())
    }
}
