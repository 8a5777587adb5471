//! Spreads the timer's routine inspections over the day.

use indexwatch_core::quota::Limits;
use indexwatch_store::items::Site;

use crate::Context;
use crate::quota::Allowance;

/// The limits that hold the timer's routine work to what the site may have spent of its share by this hour.
pub fn paced(context: &Context, site: &Site, allowance: &Allowance) -> Limits {
    // A site's first day of inspections is not paced: its owner is waiting.
    if site
        .state
        .first_inspected_on
        .is_none_or(|day| day == context.today())
    {
        return allowance.limits;
    }
    let released =
        Limits::paced(allowance.share(), context.now()).saturating_sub(allowance.own_use());
    Limits {
        reserve: allowance
            .limits
            .daily
            .saturating_sub(allowance.ledger.automatic + released)
            .max(allowance.limits.reserve),
        ..allowance.limits
    }
}
