//! One property, as one worker sees it: its units in hand, and whether it still answers.

use anyhow::Result;
use indexwatch_core::quota::{Denial, Limits, QuotaPart};
use indexwatch_core::time::Time;

use crate::Context;
use crate::quota::{Allowance, Permits};

/// What a call is for, which decides the part of the quota that it may use.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    /// Held to the timer's pace.
    Routine,
    Urgent,
    Confirmation,
    Manual,
}

pub struct PropertyQuota {
    pub allowance: Allowance,
    /// The limits for routine work.
    paced: Limits,
    permits: Vec<(QuotaPart, Permits)>,
    spent: Vec<Purpose>,
    /// Why no more calls go to this property.
    pub stopped: Option<String>,
    /// Google refused earlier, so calls go one at a time until one is answered.
    pub probing: bool,
    /// 403s since the last verdict.
    pub forbidden: u32,
    pub answered: bool,
}

impl PropertyQuota {
    pub fn unpaced(allowance: Allowance) -> Self {
        let permits = [
            QuotaPart::Automatic,
            QuotaPart::Confirmation,
            QuotaPart::Manual,
        ]
        .map(|part| (part, Permits::of(&allowance, part)))
        .into();
        let paced = allowance.limits;
        let probing = allowance.ledger.refusal.is_some();
        Self {
            allowance,
            paced,
            permits,
            spent: Vec::new(),
            stopped: None,
            probing,
            forbidden: 0,
            answered: false,
        }
    }

    /// After a refusal, the timer does not ask again until the rest is over.
    pub fn on_timer(paced: Limits, allowance: Allowance, now: Time) -> Self {
        let mut property_quota = Self {
            paced,
            ..Self::unpaced(allowance)
        };
        if property_quota.allowance.is_resting(now) {
            property_quota.stop_for_refusal();
        }
        property_quota
    }

    pub fn stop_for_refusal(&mut self) {
        self.stopped = Some(format!(
            "Google refuses further inspections of {} for now",
            self.allowance.scope
        ));
    }

    pub fn is_open(&self, purpose: Purpose) -> bool {
        self.stopped.is_none() && !self.spent.contains(&purpose)
    }

    /// Takes one unit, and returns the time by which it must be sent.
    pub async fn take(
        &mut self,
        context: &Context,
        purpose: Purpose,
        block: u32,
    ) -> Result<Result<Time, Denial>> {
        let full = self.allowance.limits;
        let sources: &[(QuotaPart, Limits, u32)] = match purpose {
            Purpose::Routine => &[(QuotaPart::Automatic, self.paced, block)],
            Purpose::Urgent => &[(QuotaPart::Automatic, full, block)],
            Purpose::Confirmation => &[
                (QuotaPart::Automatic, full, block),
                (QuotaPart::Confirmation, full, 1),
            ],
            Purpose::Manual => &[(QuotaPart::Manual, full, block)],
        };
        for &(part, limits, block) in sources {
            let Some((_, permits)) = self.permits.iter_mut().find(|permits| permits.0 == part)
            else {
                continue;
            };
            match permits
                .ensure(context, limits, if self.probing { 1 } else { block })
                .await?
            {
                Ok(_) => return Ok(permits.spend(1).ok_or(Denial::DaySpent)),
                Err(Denial::DaySpent) => {}
                Err(wait) => return Ok(Err(wait)),
            }
        }
        self.spent.push(purpose);
        if purpose == Purpose::Urgent {
            self.spent.push(Purpose::Routine);
        }
        Ok(Err(Denial::DaySpent))
    }

    pub async fn release(&mut self, context: &Context) -> Result<()> {
        for (_, permits) in &mut self.permits {
            permits.release(context).await?;
        }
        Ok(())
    }
}
