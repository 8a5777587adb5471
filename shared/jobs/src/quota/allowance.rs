//! Google's allowances as one site sees them: their limits, their ledgers, and the site's share.

use anyhow::Result;
use indexwatch_core::quota::{CLOCK_SLACK, Ledger, Limits, QuotaKind, QuotaPart, Refusal};
use indexwatch_core::settings::IndexingMode;
use indexwatch_core::time::Time;
use indexwatch_store::items::Site;
use indexwatch_store::{Error, keys};

use super::sharing::Sharing;
use crate::Context;

/// One of Google's allowances as it stands, with the limits that all its users agree to.
#[derive(Clone, Debug)]
pub struct Allowance {
    pub kind: QuotaKind,
    pub scope: String,
    pub limits: Limits,
    pub ledger: Ledger,
    /// The stored ledger is of a later day.
    pub clock_went_back: bool,
    pub(super) sharing: Sharing,
}

impl Allowance {
    /// What the site may still use today.
    pub fn room(&self, part: QuotaPart) -> u32 {
        self.room_under(part, self.limits)
    }

    pub fn room_under(&self, part: QuotaPart, limits: Limits) -> u32 {
        let room = self.ledger.room(part, limits);
        match part {
            QuotaPart::Automatic => {
                room.min(self.sharing.room(&self.ledger, self.limits.daily_budget()))
            }
            QuotaPart::Confirmation | QuotaPart::Manual => room,
        }
    }

    /// The site's part of today's budget.
    pub fn share(&self) -> u32 {
        self.sharing.share(&self.ledger, self.limits.daily_budget())
    }

    /// Its part on a day when it needs all that it can get. Today's is smaller if it left some to the other sites.
    pub fn full_share(&self) -> u32 {
        self.share()
            .max(self.sharing.equal_part(self.limits.daily_budget()))
    }

    /// What the site has used of its share.
    pub fn own_use(&self) -> u32 {
        self.sharing.own_use(&self.ledger)
    }

    /// At the end of the day the timer may use what was kept for other sites, since it would otherwise be lost.
    pub fn on_timer(mut self, now: Time) -> Self {
        self.sharing.lapsed = Limits::is_catching_up(now);
        self
    }

    /// Google has refused, and it is too early to ask again.
    pub fn is_resting(&self, now: Time) -> bool {
        self.ledger
            .refusal
            .is_some_and(|refusal| now < refusal.probe_at && refusal.at <= now + CLOCK_SLACK)
    }

    pub async fn of_properties(
        context: &Context,
        site: &Site,
        names: &[String],
        sites: &[Site],
    ) -> Result<Vec<Allowance>> {
        let mut allowances = Vec::new();
        for name in names {
            let has_it = |other: &Site| other.state.properties.iter().any(|it| it.name == *name);
            let others = || sites.iter().filter(|other| other.uid != site.uid);
            let users =
                others().filter(|other| has_it(other) || other.settings.properties.contains(name));
            let limits = users.fold(site.settings.inspection.limits(), |limits, other| {
                limits.strictest(other.settings.inspection.limits())
            });
            // A site on its first pass may be a moment away from finding the property.
            let is_about_to = |other: &Site| is_starting(other) && may_come_to_use(other, name);
            let sharing = Sharing::new(
                site,
                others().filter(|other| has_it(other) || is_about_to(other)),
            );
            allowances
                .push(Self::load(context, QuotaKind::Inspection, name, limits, sharing).await?);
        }
        Ok(allowances)
    }

    pub async fn of_site(context: &Context, site: &Site) -> Result<Vec<Allowance>> {
        Self::of_properties(
            context,
            site,
            &site.property_names(),
            &context.sites().await?,
        )
        .await
    }

    /// `None` while the site does not use the Indexing API.
    pub async fn of_indexing(
        context: &Context,
        site: &Site,
        sites: &[Site],
    ) -> Result<Option<Allowance>> {
        let project_of = |site: &Site| match site.settings.indexing_api.mode {
            IndexingMode::Off => None,
            _ => site.state.project.clone(),
        };
        let Some(project) = project_of(site) else {
            return Ok(None);
        };
        let users = || {
            sites.iter().filter(|other| {
                other.uid != site.uid && project_of(other).as_ref() == Some(&project)
            })
        };
        let daily = users()
            .chain([site])
            .map(|site| site.settings.indexing_api.daily_limit)
            .min()
            .unwrap_or(0);
        let sharing = Sharing::new(site, users());
        Ok(Some(
            Self::load(
                context,
                QuotaKind::Indexing,
                &project,
                Limits::indexing(daily),
                sharing,
            )
            .await?,
        ))
    }

    async fn load(
        context: &Context,
        kind: QuotaKind,
        scope: &str,
        limits: Limits,
        sharing: Sharing,
    ) -> Result<Self> {
        let stored = match context
            .store
            .get_or_default(&keys::ledger(kind, scope))
            .await
        {
            Err(Error::Damaged(_)) => Ledger::spent_on(context.today()),
            other => other?,
        };
        let clock_went_back = stored.is_ahead_of(context.now());
        let ledger = stored.at(context.now());
        Ok(Allowance {
            kind,
            scope: scope.to_owned(),
            limits,
            ledger,
            clock_went_back,
            sharing,
        })
    }

    /// Stores the ledger under today's date. Left at its later one, it would count as spent on every day until then.
    pub async fn rewind(&self, context: &Context) -> Result<()> {
        if self.clock_went_back {
            let key = keys::ledger(self.kind, &self.scope);
            context
                .store
                .modify(&key, |ledger| *ledger = ledger.clone().at(context.now()))
                .await?;
        }
        Ok(())
    }

    pub async fn set_refusal(&self, context: &Context, refusal: Option<Refusal>) -> Result<()> {
        Ok(context
            .store
            .modify(&keys::ledger(self.kind, &self.scope), |ledger| {
                ledger.refusal = refusal
            })
            .await?)
    }
}

fn is_starting(site: &Site) -> bool {
    site.state.pass.is_some() && !site.state.had_first_pass && site.settings.credential.is_some()
}

fn may_come_to_use(site: &Site, property: &String) -> bool {
    if site.settings.properties.is_empty() {
        return site.settings.scope().is_touched_by(property);
    }
    site.settings.properties.contains(property)
}
