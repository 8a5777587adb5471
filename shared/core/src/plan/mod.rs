//! The day's order of inspections: a pure function of the URLs, the day and the daily budget.

mod candidate;
mod first_look;
mod loss;
mod reason;
mod sample;
mod spare;
mod watchlists;

use std::cmp::Reverse;
use std::collections::HashSet;

use strum::VariantArray;

use crate::record::{Rank, Tier};
use crate::status::Status;
use crate::time::{Day, day_number};
use crate::url::UrlId;
pub use candidate::Candidate;
use first_look::FirstLook;
pub use reason::Reason;
pub use sample::Sampling;

const MAX_CYCLES: f64 = 4.0;

const PICK_BYTES: usize = 25;

#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub today: Day,
    /// Automatic inspections a day.
    pub daily_budget: usize,
    /// What is left of them today.
    pub room: usize,
    /// The latest day number with traffic data; 0 without any.
    pub traffic_through: i32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pick {
    pub id: UrlId,
    pub coverage: u64,
    pub reason: Reason,
}

#[derive(Debug, Default)]
pub struct Plan {
    /// Every due URL that is not urgent already, and those in `early`, in working order.
    pub picks: Vec<Pick>,
    /// Picks that their tier would not have made due.
    pub early: Vec<UrlId>,
    pub sampling: Sampling,
    /// How many picks have quota kept for them, whatever becomes urgent.
    pub kept: usize,
}

pub fn plan(candidates: &[Candidate], budget: Budget) -> Plan {
    let today = day_number(budget.today);
    let is_waiting = |page: &&Candidate| !page.is_urgent && page.due_on <= today;
    let mut listed: Vec<&Candidate> = candidates
        .iter()
        .filter(is_waiting)
        .filter(|page| page.coverage != 0 && watchlists::holds(page, budget.traffic_through))
        .collect();
    watchlists::sort(&mut listed);
    let wanting = listed.partition_point(|page| watchlists::has_a_share(page));
    let own_budget = Budget {
        daily_budget: budget.daily_budget - wanting.min(budget.daily_budget / 2),
        room: budget.room - wanting.min(budget.room / 2),
        ..budget
    };
    let mut plan = plan_own_pages(candidates, own_budget);
    let pick = |page: &Candidate, reason| Pick {
        id: page.id,
        coverage: page.coverage,
        reason,
    };
    if !listed.is_empty() {
        let is_drawn = |pick: &&Pick| pick.reason == Reason::Sample;
        let drawn: HashSet<UrlId> = plan.picks.iter().filter(is_drawn).map(|it| it.id).collect();
        listed.retain(|page| !drawn.contains(&page.id));
        let sharing = listed.partition_point(|page| watchlists::has_a_share(page));
        let mut picks: Vec<Pick> = listed
            .iter()
            .map(|page| pick(page, Reason::Watchlist))
            .collect();
        let met = picks.split_off(sharing);
        plan.picks = watchlists::in_turns(plan.picks, picks);
        plan.picks.extend(met);
    }
    let uncovered = candidates
        .iter()
        .filter(is_waiting)
        .filter(|page| page.coverage == 0);
    plan.picks
        .extend(uncovered.map(|page| pick(page, Reason::Uncovered)));
    plan
}

fn plan_own_pages(candidates: &[Candidate], budget: Budget) -> Plan {
    let today = day_number(budget.today);
    let is_due = |page: &Candidate| page.due_on <= today;
    let is_own = |page: &&Candidate| !watchlists::holds(page, budget.traffic_through);
    // The sample is of all the pages that count in the site's totals, on a list or not.
    let drawable = || {
        candidates
            .iter()
            .filter(|page| page.coverage != 0 && (page.active || is_own(page)))
    };
    let covered = || drawable().filter(is_own);
    let short = budget.daily_budget > 0
        && covered().filter(|page| is_due(page)).count() > budget.daily_budget;
    let segments = candidates
        .iter()
        .map(|page| usize::from(page.segment) + 1)
        .max()
        .unwrap_or(0);
    let sampling = if short {
        Sampling::new(drawable(), segments, budget.daily_budget)
    } else {
        Sampling::none(segments)
    };
    let first_look = FirstLook::new(candidates, segments);
    let open = |page: &&Candidate| {
        !page.is_urgent && (is_due(page) || (page.active && page.known_on < today))
    };
    let mut sample: Vec<&Candidate> = drawable()
        .filter(open)
        .filter(|page| sampling.draws(page, today))
        .collect();
    sample.sort_by(|one, other| one.id.lot(today).total_cmp(&other.id.lot(today)));
    let (sample, segment_sample): (Vec<_>, Vec<_>) = sample
        .into_iter()
        .partition(|page| sampling.draws_for_site(page, today));
    let oldest = if short {
        oldest_at_risk(
            covered().filter(open).collect(),
            covered().count(),
            &first_look,
            budget,
        )
    } else {
        Vec::new()
    };

    // Expected loss would leave these for weeks, and their owner is waiting to see the mend work.
    let mut lost: Vec<&Candidate> = covered()
        .filter(open)
        .filter(|page| short && page.fresh_loss && is_due(page))
        .collect();
    lost.sort_unstable_by_key(|page| (Reverse(page.lost_clicks), page.known_on, page.id));

    let mut main: Vec<_> = covered()
        .filter(open)
        .filter_map(|page| place(page, short, &first_look, budget))
        .collect();
    main.sort_unstable_by_key(|(order, page, _)| (*order, page.id));

    let mut plan = Plan {
        sampling: sampling.clone(),
        ..Plan::default()
    };
    let urgent = covered()
        .filter(|page| page.is_urgent && is_due(page))
        .count();
    let mut taken = HashSet::new();
    let mut add = |plan: &mut Plan, page: &Candidate, reason: Reason| {
        // A page of the sample is one whatever else brings it here, or a flood of urgent pages could leave it out.
        let is_drawn = sampling.draws(page, today);
        let reason = if is_drawn && reason != Reason::Silent && page.rank > Rank::Alarm {
            Reason::Sample
        } else {
            reason
        };
        // Going early is worth it only for what today's budget can reach.
        let reachable = match reason {
            Reason::Silent => true,
            Reason::Sample => budget.room > 0,
            _ => urgent + plan.picks.len() < budget.room,
        };
        let added = (is_due(page) || reachable) && taken.insert(page.id);
        if added {
            plan.picks.push(Pick {
                id: page.id,
                coverage: page.coverage,
                reason,
            });
            plan.kept += usize::from(reason.has_quota_kept());
            if !is_due(page) {
                plan.early.push(page.id);
            }
        }
        added
    };
    let mut main = main.into_iter().peekable();
    while let Some((_, page, reason)) = main.next_if(|(order, ..)| order.rank < Rank::Changed) {
        add(&mut plan, page, reason);
    }
    // The sample, the oldest and the lost are spread through the first part of the day, so a day cut short has its share.
    let mut sample = sample.into_iter();
    let mut segment_sample = segment_sample.into_iter();
    let mut oldest = oldest.into_iter();
    let mut lost = lost.into_iter();
    for slot in 1.. {
        let spread = match slot {
            _ if slot % 3 == 0 && oldest.len() > 0 => {
                oldest.any(|page| add(&mut plan, page, Reason::OldestFirst))
            }
            _ if slot % 9 == 8 => sample.any(|page| add(&mut plan, page, Reason::Sample)),
            _ if slot % 3 == 2 => segment_sample.any(|page| add(&mut plan, page, Reason::Sample)),
            _ if slot % 3 == 1 => lost.any(|page| add(&mut plan, page, Reason::Lost)),
            _ => false,
        };
        if !spread && !main.any(|(_, page, reason)| add(&mut plan, page, reason)) {
            break;
        }
    }
    if !short {
        let pages: Vec<&Candidate> = covered().collect();
        for (page, reason) in spare::picks(&pages, today, budget.daily_budget) {
            if open(&page) {
                add(&mut plan, page, reason);
            }
        }
    }

    plan
}

/// Sorts the picks, field by field.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Order {
    rank: Rank,
    score: Reverse<u32>,
    freshness: Reverse<i64>,
    sitemap_weight: Reverse<u8>,
}

fn place<'a>(
    page: &'a Candidate,
    short: bool,
    first_look: &FirstLook,
    budget: Budget,
) -> Option<(Order, &'a Candidate, Reason)> {
    let today = day_number(budget.today);
    // The bits of positive floats sort as the floats do.
    let by = |rank, score: f32| Order {
        rank,
        score: Reverse(score.max(0.0).to_bits()),
        freshness: Reverse(page.freshness),
        sitemap_weight: Reverse(page.sitemap_weight),
    };
    let due = page.due_on <= today;
    let (order, reason) = match page.rank {
        rank if due && rank <= Rank::Alarm => (by(rank, 0.0), Reason::Own),
        _ if loss::fell_silent(page, budget.traffic_through) => {
            (by(Rank::Alarm, loss::worth(page)), Reason::Silent)
        }
        Rank::Changed if due => (by(Rank::Changed, 0.0), Reason::Own),
        Rank::Unchecked if short => {
            let reason = if first_look.is_busy(page) {
                Reason::Busy
            } else {
                Reason::LikelyOut
            };
            (by(Rank::Unchecked, first_look.score(page)), reason)
        }
        Rank::Unchecked => (by(Rank::Unchecked, page.traffic.clicks as f32), Reason::Own),
        // A person's choice of a slow tier holds even when the page looks valuable.
        _ if short && (due || page.tier != Tier::Archive) => (
            by(
                Rank::Routine,
                loss::expected(page, today, budget.traffic_through),
            ),
            loss::reason(page),
        ),
        // Lateness counts in each URL's own intervals, so every tier's turn comes.
        _ if due => (
            by(
                Rank::Routine,
                (today - page.known_on) as f32 / f32::from(page.interval),
            ),
            Reason::Own,
        ),
        _ => return None,
    };
    Some((order, page, reason))
}

/// A quarter of the daily budget, oldest first, if starting any later could leave a URL waiting over four cycles.
fn oldest_at_risk<'a>(
    mut pages: Vec<&'a Candidate>,
    total: usize,
    first_look: &FirstLook,
    budget: Budget,
) -> Vec<&'a Candidate> {
    let today = day_number(budget.today);
    let quarter = budget.daily_budget.div_ceil(4);
    let longest_wait = (MAX_CYCLES * total as f64 / budget.daily_budget.max(1) as f64) as i64;
    pages.retain(|page| page.due_on <= today || page.tier != Tier::Archive);
    // Among equals the usual order holds, so that a first pass is not shuffled.
    pages.sort_unstable_by_key(|page| {
        let promise = if page.status == Status::Unchecked {
            first_look.score(page).to_bits()
        } else {
            0
        };
        (
            page.known_on,
            Reverse((
                promise,
                page.traffic.clicks,
                page.freshness,
                page.sitemap_weight,
            )),
            page.id,
        )
    });
    let late = |(ahead, page): (usize, &&Candidate)| {
        i64::from(today - page.known_on) + 1 + (ahead / quarter.max(1)) as i64 >= longest_wait
    };
    // On the day of an import every URL is as old as any other, so any pick serves.
    let at_risk = pages.first().is_some_and(|page| page.known_on < today)
        && pages.iter().enumerate().any(late);
    pages.truncate(if at_risk { quarter } else { 0 });
    pages
}

impl Pick {
    pub fn pack(picks: &[Pick]) -> Vec<u8> {
        picks
            .iter()
            .flat_map(|pick| {
                pick.id
                    .0
                    .into_iter()
                    .chain(pick.coverage.to_be_bytes())
                    .chain([pick.reason as u8])
            })
            .collect()
    }

    pub fn unpack(bytes: &[u8]) -> Vec<Pick> {
        let read = |bytes: &[u8; PICK_BYTES]| Pick {
            id: UrlId(std::array::from_fn(|index| bytes[index])),
            coverage: u64::from_be_bytes(std::array::from_fn(|index| bytes[16 + index])),
            reason: Reason::VARIANTS
                .get(usize::from(bytes[24]))
                .copied()
                .unwrap_or(Reason::Own),
        };
        bytes.as_chunks().0.iter().map(read).collect()
    }
}
