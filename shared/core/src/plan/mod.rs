//! The day's order of inspections: a pure function of the URLs, the day and the ration.

mod loss;
mod reason;

use std::cmp::Reverse;

use crate::time::{Day, day_number, quota_day};
use crate::traffic::PageTraffic;
use crate::url::{Rank, Tier, UrlId, UrlRecord};
use crate::verdict::Status;
pub use reason::{Reason, explain};

const MAX_CYCLES: f64 = 4.0;
/// A tenth of less would be too small a sample to say anything.
const MIN_RATION_TO_SAMPLE: usize = 50;
const PICK_BYTES: usize = 25;

/// What the plan needs to know of one URL. Days are day numbers.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub id: UrlId,
    /// The properties that cover it, as bits.
    pub coverage: u64,
    pub freshness: i64,
    pub traffic: PageTraffic,
    /// Clicks in the 28 days before it dropped.
    pub lost_clicks: u32,
    /// The day of the last verdict, or else the day it was first seen.
    pub known_on: i32,
    pub due_on: i32,
    pub interval: u8,
    pub sitemap_weight: u8,
    pub rank: Rank,
    pub status: Status,
    pub tier: Tier,
    pub active: bool,
    pub fresh_loss: bool,
    /// It is already at the front of the queue, so it takes from the ration but needs no place here.
    pub in_front: bool,
}

impl Candidate {
    pub fn of(record: &UrlRecord, coverage: u64, traffic: PageTraffic) -> Option<Candidate> {
        let day = |time| day_number(quota_day(time));
        Some(Candidate {
            due_on: day(record.due_at()?),
            id: record.id(),
            coverage,
            freshness: record.freshness(),
            traffic,
            lost_clicks: record.fall.map_or(0, |fall| fall.clicks),
            known_on: day(record.checked_at.unwrap_or(record.first_seen)),
            interval: record.interval_days() as u8,
            sitemap_weight: record.sitemap_weight(),
            rank: record.rank(),
            status: record.status(),
            tier: record.tier(),
            active: record.is_active(),
            fresh_loss: record.is_fresh_loss(),
            in_front: record.front_key().is_some(),
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub today: Day,
    /// Automatic inspections a day.
    pub ration: usize,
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
    /// Every due URL that is not at the front already, and those in `early`, in working order.
    pub picks: Vec<Pick>,
    /// Picks that their tier would not have made due.
    pub early: Vec<UrlId>,
    /// URLs whose lot for the day is below this are the random sample.
    pub sample_below: f64,
    /// How many picks are there so that no URL waits too long.
    pub oldest_first: usize,
}

pub fn plan(candidates: &[Candidate], budget: Budget) -> Plan {
    let today = day_number(budget.today);
    let is_due = |page: &Candidate| page.due_on <= today;
    let covered = || candidates.iter().filter(|page| page.coverage != 0);
    let short = budget.ration > 0 && covered().filter(|page| is_due(page)).count() > budget.ration;
    let sampling = short && budget.ration >= MIN_RATION_TO_SAMPLE;
    let sample_below = if sampling {
        budget.ration as f64 / 10.0 / covered().count() as f64
    } else {
        0.0
    };

    let open = |page: &&Candidate| {
        !page.in_front && (is_due(page) || (page.active && page.known_on < today))
    };
    let mut sample: Vec<&Candidate> = covered()
        .filter(open)
        .filter(|page| page.active && page.id.lot(today) < sample_below)
        .collect();
    sample.sort_by(|one, other| one.id.lot(today).total_cmp(&other.id.lot(today)));
    let oldest = if short {
        oldest_at_risk(
            covered().filter(open).collect(),
            covered().count(),
            today,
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
        .filter_map(|page| place(page, short, today, budget))
        .collect();
    main.sort_unstable_by_key(|(order, page, _)| (*order, page.id));

    let mut plan = Plan {
        sample_below,
        oldest_first: oldest.len(),
        ..Plan::default()
    };
    let front = covered()
        .filter(|page| page.in_front && is_due(page))
        .count();
    let mut taken = std::collections::HashSet::new();
    let mut add = |plan: &mut Plan, page: &Candidate, reason: Reason| {
        // Going early is worth it only for what today's ration can reach.
        let reachable = front + plan.picks.len() < budget.room || reason == Reason::Silent;
        let added = (is_due(page) || reachable) && taken.insert(page.id);
        if added {
            plan.picks.push(Pick {
                id: page.id,
                coverage: page.coverage,
                reason,
            });
            plan.early.extend((!is_due(page)).then_some(page.id));
        }
        added
    };
    let mut main = main.into_iter().peekable();
    while let Some((_, page, reason)) = main.next_if(|(order, ..)| order.0 < Rank::Changed) {
        add(&mut plan, page, reason);
    }
    // The sample, the oldest and the lost are spread through the first part of the day, so a day cut short has its share.
    let (mut sample, mut oldest) = (sample.into_iter(), oldest.into_iter());
    let mut lost = lost.into_iter();
    for slot in 1.. {
        let spread = match slot {
            _ if slot % 3 == 0 && oldest.len() > 0 => {
                oldest.any(|page| add(&mut plan, page, Reason::OldestFirst))
            }
            _ if slot % 9 == 8 => sample.any(|page| add(&mut plan, page, Reason::Sample)),
            _ if slot % 3 == 1 => lost.any(|page| add(&mut plan, page, Reason::Lost)),
            _ => false,
        };
        if !spread && !main.any(|(_, page, reason)| add(&mut plan, page, reason)) {
            break;
        }
    }
    for page in candidates
        .iter()
        .filter(|page| page.coverage == 0 && !page.in_front && is_due(page))
    {
        plan.picks.push(Pick {
            id: page.id,
            coverage: 0,
            reason: Reason::Uncovered,
        });
    }
    plan
}

type Order = (Rank, Reverse<u32>, Reverse<i64>, Reverse<u8>);

fn place(
    page: &Candidate,
    short: bool,
    today: i32,
    budget: Budget,
) -> Option<(Order, &Candidate, Reason)> {
    // The bits of positive floats sort as the floats do.
    let by = |rank, score: f32| {
        (
            rank,
            Reverse(score.max(0.0).to_bits()),
            Reverse(page.freshness),
            Reverse(page.sitemap_weight),
        )
    };
    let due = page.due_on <= today;
    let (order, reason) = match page.rank {
        rank if due && rank <= Rank::Alarm => (by(rank, 0.0), Reason::Own),
        _ if loss::fell_silent(page, budget.traffic_through) => {
            (by(Rank::Alarm, loss::worth(page)), Reason::Silent)
        }
        Rank::Changed if due => (by(Rank::Changed, 0.0), Reason::Own),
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

/// A quarter of the ration, oldest first, if starting any later could leave a URL waiting over four cycles.
fn oldest_at_risk(
    mut pages: Vec<&Candidate>,
    total: usize,
    today: i32,
    budget: Budget,
) -> Vec<&Candidate> {
    let quarter = budget.ration.div_ceil(4);
    let longest_wait = (MAX_CYCLES * total as f64 / budget.ration.max(1) as f64) as i64;
    pages.retain(|page| page.due_on <= today || page.tier != Tier::Archive);
    // Among equals the usual order holds, so that a first pass is not shuffled.
    pages.sort_unstable_by_key(|page| {
        (
            page.known_on,
            Reverse((page.traffic.clicks, page.freshness, page.sitemap_weight)),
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
            reason: Reason::ALL
                .get(usize::from(bytes[24]))
                .copied()
                .unwrap_or(Reason::Own),
        };
        bytes.as_chunks().0.iter().map(read).collect()
    }
}
