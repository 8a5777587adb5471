//! The order of URLs that have never been checked, on a site too large to check in a day.
//!
//! Pages with clicks are nearly all indexed, so asking about them tells little. After the busiest
//! few, whose loss would cost most, the budget goes where unindexed pages are likeliest.

use super::candidate::Candidate;
use super::loss;
use crate::status::Status;

const BUSIEST: usize = 300;
/// What is assumed of pages with and without impressions until verdicts say otherwise.
const OUT_IF_SHOWN: f32 = 0.02;
const OUT_IF_UNSEEN: f32 = 0.5;
/// How many verdicts that assumption is worth.
const PRIOR_WEIGHT: f32 = 4.0;

#[derive(Clone, Copy, Default)]
struct Verdicts {
    all: u32,
    out: u32,
}

#[derive(Clone, Copy, Default)]
struct SegmentVerdicts {
    shown: Verdicts,
    unseen: Verdicts,
}

pub struct FirstLook {
    /// The least busy of the busiest. `None` if every page with clicks is among them.
    bar: Option<Busyness>,
    by_segment: Vec<SegmentVerdicts>,
}

/// The id settles ties, so that a thousand pages with equal clicks are not all among the busiest.
type Busyness = (u32, crate::url::UrlId);

fn busyness(page: &Candidate) -> Busyness {
    (page.traffic.clicks, page.id)
}

impl FirstLook {
    pub fn new(candidates: &[Candidate], segments: usize) -> FirstLook {
        let mut by_segment = vec![SegmentVerdicts::default(); segments];
        let mut earning = Vec::new();
        for page in candidates.iter().filter(|page| page.active) {
            if page.traffic.clicks > 0 {
                earning.push(busyness(page));
            }
            if page.status != Status::Unchecked {
                let segment = &mut by_segment[usize::from(page.segment)];
                let verdicts = if page.traffic.impressions > 0 {
                    &mut segment.shown
                } else {
                    &mut segment.unseen
                };
                verdicts.all += 1;
                verdicts.out += u32::from(page.status.is_out());
            }
        }
        let bar = earning
            .len()
            .checked_sub(BUSIEST)
            .map(|place| *earning.select_nth_unstable(place).1);
        FirstLook { bar, by_segment }
    }

    /// A page that has had traffic and lost it counts too: it has probably dropped.
    pub fn is_busy(&self, page: &Candidate) -> bool {
        let is_among_busiest = page.traffic.clicks > 0 && Some(busyness(page)) >= self.bar;
        is_among_busiest || loss::has_missed_many_impressions(page)
    }

    /// Higher goes first. It is above 1 for a busy page, and otherwise the chance of being out.
    pub fn score(&self, page: &Candidate) -> f32 {
        if self.is_busy(page) {
            return 2.0 + page.traffic.clicks as f32;
        }
        let segment = self.by_segment[usize::from(page.segment)];
        let (verdicts, assumed) = match page.traffic.impressions {
            0 => (segment.unseen, OUT_IF_UNSEEN),
            _ => (segment.shown, OUT_IF_SHOWN),
        };
        (verdicts.out as f32 + PRIOR_WEIGHT * assumed) / (verdicts.all as f32 + PRIOR_WEIGHT)
    }
}
