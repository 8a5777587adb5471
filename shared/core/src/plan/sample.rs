//! The day's random sample: a tenth of the budget over the whole site, and a few more pages from
//! each segment that would get too few that way.

use super::candidate::Candidate;
use crate::status::Status;

/// A tenth of less would be too small a sample to say anything.
const MIN_BUDGET_TO_SAMPLE: usize = 50;
/// Draws a day for each segment. A week's are pooled, and a new segment should not wait that long.
const DRAWS_WHILE_UNKNOWN: f64 = 20.0;
const DRAWS: f64 = 3.0;

/// A URL is drawn if its lot for the day is below these.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sampling {
    pub site_below: f64,
    /// By segment. None is below the site's.
    pub segment_below: Vec<f64>,
}

#[derive(Clone, Copy, Default)]
struct Size {
    pages: usize,
    unchecked: usize,
}

impl Sampling {
    pub(super) fn none(segments: usize) -> Sampling {
        Sampling {
            site_below: 0.0,
            segment_below: vec![0.0; segments],
        }
    }

    pub(super) fn new<'a>(
        covered: impl Iterator<Item = &'a Candidate>,
        segments: usize,
        daily_budget: usize,
    ) -> Sampling {
        if daily_budget < MIN_BUDGET_TO_SAMPLE {
            return Sampling::none(segments);
        }
        let mut sizes = vec![Size::default(); segments];
        for page in covered {
            let size = &mut sizes[usize::from(page.segment)];
            size.pages += 1;
            size.unchecked += usize::from(page.status == Status::Unchecked);
        }
        let pages: usize = sizes.iter().map(|size| size.pages).sum();
        let site_below = daily_budget as f64 / 10.0 / pages as f64;
        let filled = sizes.iter().filter(|size| size.pages > 0).count();
        // However many segments there are, they take at most a further fifth of the budget.
        let affordable = daily_budget as f64 / 5.0 / filled as f64;
        let below = |size: &Size| {
            if filled == 1 {
                return site_below;
            }
            let is_unknown = size.unchecked * 2 > size.pages;
            let wanted = if is_unknown {
                DRAWS_WHILE_UNKNOWN
            } else {
                DRAWS
            };
            site_below.max(wanted.min(affordable) / size.pages.max(1) as f64)
        };
        Sampling {
            site_below,
            segment_below: sizes.iter().map(below).collect(),
        }
    }

    pub(super) fn draws_for_site(&self, page: &Candidate, today: i32) -> bool {
        page.active && page.id.lot(today) < self.site_below
    }

    pub(super) fn draws(&self, page: &Candidate, today: i32) -> bool {
        page.active && page.id.lot(today) < self.segment_below[usize::from(page.segment)]
    }
}
