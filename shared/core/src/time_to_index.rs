//! How many hours new pages take to be indexed.

use crate::record::{Arrival, Facts, Monitoring};
use crate::time::Time;

/// A page that came to the site while we were watching.
#[derive(Clone, Copy, Debug)]
pub struct NewPage {
    pub seen_at: Time,
    /// `None` while it is still waiting.
    pub hours: Option<f64>,
    pub arrival: Arrival,
}

impl NewPage {
    /// One that has left the sitemaps unindexed still counts: leaving it out would flatter the figures.
    pub fn of(facts: &Facts) -> Option<NewPage> {
        let arrival = facts.arrival?;
        if facts.monitoring == Monitoring::Watchlist && facts.first_indexed_at.is_none() {
            return None;
        }
        let seen_at = facts.first_seen_at;
        let seconds = facts
            .first_indexed_at
            .map(|at| at.seconds().saturating_sub(seen_at.seconds()));
        Some(NewPage {
            seen_at: seen_at.time(),
            hours: seconds.map(|seconds| f64::from(seconds) / 3600.0),
            arrival,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Timing {
    pub urls: u64,
    pub indexed: u64,
    /// Each is `None` until that share of the pages is indexed.
    pub median_hours: Option<f64>,
    pub p90_hours: Option<f64>,
}

impl Timing {
    /// Pages that are still waiting rank after all that are not.
    pub fn of(pages: &[NewPage]) -> Timing {
        let mut hours: Vec<f64> = pages.iter().filter_map(|page| page.hours).collect();
        hours.sort_by(f64::total_cmp);
        let percentile = |percent: usize| {
            let rank = (pages.len() * percent).div_ceil(100);
            hours.get(rank.checked_sub(1)?).copied()
        };
        Timing {
            urls: pages.len() as u64,
            indexed: hours.len() as u64,
            median_hours: percentile(50),
            p90_hours: percentile(90),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_that_still_wait_count_against_the_figures() {
        let timing = |waiting: usize| {
            let hours = (1..=9)
                .map(|hours| Some(f64::from(hours)))
                .chain(vec![None; waiting]);
            let page = |hours| NewPage {
                seen_at: Time::default(),
                hours,
                arrival: Arrival::default(),
            };
            let timing = Timing::of(&hours.map(page).collect::<Vec<_>>());
            (timing.median_hours, timing.p90_hours)
        };
        assert_eq!(timing(1), (Some(5.0), Some(9.0)));
        assert_eq!(timing(5), (Some(7.0), None));
        assert_eq!(timing(10), (None, None));
        assert_eq!(Timing::of(&[]).median_hours, None);
    }
}
