//! The part of a site's day that URLs which fail may cost.

use indexwatch_core::record::UrlRecord;
use indexwatch_store::items::FailedCalls;

use crate::quota::Allowance;

/// A call that is likelier than others to fail on its URL.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Risk {
    /// Once those that failed have cost a tenth of the daily budget, the rest wait for tomorrow.
    Retry,
    /// Once those that failed have cost a quarter of the daily budget, the rest go after the URLs that have had a verdict.
    FirstTry,
}

impl Risk {
    pub fn of(record: &UrlRecord) -> Option<Risk> {
        if record.is_failing() {
            return Some(Risk::Retry);
        }
        if record.verdict.is_none() {
            return Some(Risk::FirstTry);
        }
        None
    }

    pub fn count(self, calls: &mut FailedCalls) -> &mut u32 {
        match self {
            Risk::Retry => &mut calls.retries,
            Risk::FirstTry => &mut calls.first_tries,
        }
    }

    /// How many more such calls may fail today, after `failed`.
    pub fn left(self, mut failed: FailedCalls, allowances: &[Allowance]) -> u32 {
        let daily_budget: u32 = allowances.iter().map(Allowance::share).sum();
        let share = match self {
            Risk::Retry => daily_budget / 10,
            Risk::FirstTry => daily_budget / 4,
        };
        share.max(1).saturating_sub(*self.count(&mut failed))
    }
}
