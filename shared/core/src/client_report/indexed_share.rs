//! How much of a site or a segment is indexed on one day, and how that differs from another day.

use std::collections::BTreeMap;

use crate::estimate::{self, Estimate};
use crate::status::Status;
use crate::text::in_percent;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct IndexedShare {
    pub total: u64,
    pub checked: u64,
    pub indexed: u64,
    /// Only while enough pages are unchecked to need one.
    pub estimate: Option<Estimate>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    /// In percentage points.
    Clear(f64),
    /// The two intervals overlap, so the samples alone could account for it.
    WithinMargin(f64),
}

impl IndexedShare {
    pub fn of(by_status: &BTreeMap<Status, u64>, estimate: Option<Estimate>) -> IndexedShare {
        let with = |status| by_status.get(&status).copied().unwrap_or_default();
        let total = by_status.values().sum();
        let checked = total - with(Status::Unchecked);
        IndexedShare::new(with(Status::Indexed), checked, total, estimate)
    }

    pub fn new(indexed: u64, checked: u64, total: u64, estimate: Option<Estimate>) -> IndexedShare {
        let is_needed = estimate::is_needed(total - checked, total);
        IndexedShare {
            total,
            checked,
            indexed,
            estimate: if is_needed { estimate } else { None },
        }
    }

    /// Of the checked pages, unless there is an estimate.
    pub fn value(self) -> Option<f64> {
        if let Some(estimate) = self.estimate {
            return Some(estimate.indexed_share);
        }
        if self.checked == 0 {
            return None;
        }
        Some(self.indexed as f64 / self.checked as f64)
    }

    /// The busiest pages are checked first, so the first few say little of the rest.
    pub fn speaks_for_all(self) -> bool {
        self.estimate.is_some() || (self.checked > 0 && self.checked * 2 >= self.total)
    }

    fn interval(self) -> Option<(f64, f64)> {
        match self.estimate {
            Some(estimate) => Some((estimate.low, estimate.high)),
            None => Some((self.value()?, self.value()?)),
        }
    }

    /// The difference between the two shares as they are printed, to a tenth of a point.
    pub fn change_since(self, earlier: IndexedShare) -> Option<Change> {
        if !self.speaks_for_all() || !earlier.speaks_for_all() {
            return None;
        }
        let points = in_percent(self.value()?) - in_percent(earlier.value()?);
        let (low, high) = self.interval()?;
        let (earlier_low, earlier_high) = earlier.interval()?;
        let is_estimated = self.estimate.is_some() || earlier.estimate.is_some();
        if is_estimated && low <= earlier_high && earlier_low <= high {
            return Some(Change::WithinMargin(points));
        }
        Some(Change::Clear(points))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn share(indexed: u64, out: u64, unchecked: u64, hits: Option<u32>) -> IndexedShare {
        let by_status = [
            (Status::Indexed, indexed),
            (Status::NotIndexed, out),
            (Status::Unchecked, unchecked),
        ];
        IndexedShare::of(
            &by_status.into(),
            hits.and_then(|hits| Estimate::of(hits, 100)),
        )
    }

    #[test]
    fn a_few_unchecked_pages_do_not_hide_a_fall_behind_the_samples_margin() {
        let before = share(784, 196, 20, Some(75));
        let after = share(735, 245, 20, Some(73));
        assert_eq!(after.change_since(before), Some(Change::Clear(-5.0)));
        assert_eq!(share(735, 244, 21, Some(73)).value(), Some(0.73));
    }

    #[test]
    fn a_change_is_claimed_only_where_the_figures_bear_it_out() {
        let sampled = |hits| share(90, 10, 9000, Some(hits));
        assert_eq!(
            sampled(84).change_since(sampled(80)),
            Some(Change::WithinMargin(4.0))
        );
        assert_eq!(
            sampled(40).change_since(sampled(80)),
            Some(Change::Clear(-40.0))
        );
        let whole = share(3, 1, 0, Some(10));
        assert_eq!(
            whole.change_since(share(2, 2, 0, None)),
            Some(Change::Clear(25.0))
        );
        assert_eq!(whole.change_since(share(9, 0, 10, None)), None);
    }
}
