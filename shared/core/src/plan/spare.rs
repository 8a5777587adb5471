//! What quota goes to when the tiers leave some over. They alone would leave a drop unseen for up to a week.
//!
//! The choice does not depend on what has been inspected today, so a plan that is made again picks no further pages.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::candidate::Candidate;
use super::reason::Reason;
use crate::record::Tier;
use crate::segment::SegmentIndex;
use crate::status::Status;

const LOSING_FOR_DAYS: i32 = 7;
const DROPS_OF_A_LOSS: usize = 3;
/// A sound segment loses about one page in a hundred a week.
const PAGES_FOR_EACH_DROP: usize = 20;

/// `today` is a day number.
pub fn picks<'a>(
    pages: &[&'a Candidate],
    today: i32,
    daily_budget: usize,
) -> Vec<(&'a Candidate, Reason)> {
    let mut stable = pages.to_vec();
    stable.retain(|page| page.status == Status::Indexed && page.tier == Tier::Stable);
    stable.sort_unstable_by_key(|page| (Reverse(page.traffic.clicks), page.id));
    let losing = losing_segments(pages, today);

    let busiest = stable.iter().filter(|page| page.traffic.clicks > 0);
    let at_risk = stable.iter().filter(|page| losing.contains(&page.segment));
    let mut picks = Vec::new();
    for page in busiest.take(daily_budget / 10) {
        picks.push((*page, Reason::Valuable));
    }
    for page in at_risk.take(daily_budget / 2) {
        picks.push((*page, Reason::LosingSegment));
    }
    picks
}

fn losing_segments(pages: &[&Candidate], today: i32) -> Vec<SegmentIndex> {
    #[derive(Default)]
    struct Count {
        pages: usize,
        drops: usize,
    }
    let mut counts = HashMap::<SegmentIndex, Count>::new();
    for page in pages {
        let count = counts.entry(page.segment).or_default();
        count.pages += 1;
        count.drops += usize::from(today - page.dropped_on <= LOSING_FOR_DAYS);
    }
    counts.retain(|_, count| {
        count.drops >= DROPS_OF_A_LOSS && count.drops * PAGES_FOR_EACH_DROP >= count.pages
    });
    counts.into_keys().collect()
}
