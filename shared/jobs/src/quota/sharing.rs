//! One site's share of an allowance, by the claims in its ledger.

use indexwatch_core::quota::Ledger;
use indexwatch_core::share::{Claim, fair_share};
use indexwatch_store::items::Site;

/// The uids of one site and of the others that draw on the same allowance.
#[derive(Clone, Debug)]
pub(super) struct Sharing {
    pub site: String,
    pub others: Vec<String>,
    /// The shares no longer bind.
    pub lapsed: bool,
}

impl Sharing {
    pub fn new<'a>(site: &Site, others: impl Iterator<Item = &'a Site>) -> Self {
        let others = others
            .filter(|other| !other.settings.paused)
            .map(|other| other.uid.clone())
            .collect();
        Self {
            site: site.uid.clone(),
            others,
            lapsed: false,
        }
    }

    pub fn share(&self, ledger: &Ledger, daily_budget: u32) -> u32 {
        if self.others.is_empty() || self.lapsed {
            return daily_budget;
        }
        let others: Vec<Claim> = self
            .others
            .iter()
            .map(|uid| claim_of(ledger, uid))
            .collect();
        let claimed =
            others.iter().map(|claim| claim.used).sum::<u32>() + claim_of(ledger, &self.site).used;
        let unclaimed = ledger.automatic.saturating_sub(claimed);
        fair_share(daily_budget.saturating_sub(unclaimed), &others)
    }

    pub fn own_use(&self, ledger: &Ledger) -> u32 {
        if self.others.is_empty() {
            ledger.automatic
        } else {
            claim_of(ledger, &self.site).used
        }
    }

    pub fn equal_part(&self, daily_budget: u32) -> u32 {
        daily_budget / (self.others.len() as u32 + 1)
    }

    pub fn room(&self, ledger: &Ledger, daily_budget: u32) -> u32 {
        self.share(ledger, daily_budget)
            .saturating_sub(self.own_use(ledger))
    }
}

pub(super) fn claim_of(ledger: &Ledger, uid: &str) -> Claim {
    ledger.claims.get(uid).copied().unwrap_or_default()
}
