//! A synthetic new site, for measuring what its first days of inspections find.

use std::collections::HashMap;

use chrono::TimeDelta;
use fastrand::Rng;
use indexwatch_core::plan::{Budget, Candidate, plan};
use indexwatch_core::record::UrlRecord;
use indexwatch_core::status::Status;
use indexwatch_core::time::{Time, day_number, quota_day};
use indexwatch_core::traffic::PageTraffic;
use indexwatch_core::url::UrlId;

use crate::drops::verdict;

/// Each segment's share of the site, in hundredths. Unindexed pages are spread evenly over them, so
/// that the plan gains nothing from telling them apart.
const SEGMENTS: [usize; 10] = [50, 20, 10, 6, 4, 2, 2, 2, 2, 2];
const BUSIEST: usize = 200;
const DAYS: i64 = 7;

#[derive(Debug)]
pub struct Found {
    pub unindexed: usize,
    pub unindexed_in_random_order: usize,
    pub busiest_missed_on_day_one: usize,
    /// Of the segment that had the fewest.
    pub draws_on_day_one: usize,
}

/// 40% of the pages have impressions, and half of the rest are not indexed.
pub fn simulate(pages: usize, daily_budget: usize, seed: u64) -> Found {
    let start: Time = "2026-01-01T20:00:00Z".parse().unwrap();
    let mut random = Rng::with_seed(seed);
    let lots: Vec<u16> = (0..)
        .zip(SEGMENTS)
        .flat_map(|(segment, share)| vec![segment; share])
        .collect();
    let mut records = Vec::new();
    let mut known = Vec::new();
    let mut is_indexed = Vec::new();
    for rank in 0..pages {
        let is_shown = rank < pages * 2 / 5;
        let clicks = if is_shown {
            (pages / (rank + 1)) as u32
        } else {
            0
        };
        let traffic = PageTraffic {
            clicks,
            impressions: 30 * clicks,
            ..PageTraffic::default()
        };
        let record = UrlRecord {
            url: format!("https://site.test/{:x}", random.u64(..)),
            first_seen: start,
            sitemap: Some(String::new()),
            ..UrlRecord::default()
        };
        known.push(Candidate {
            segment: lots[random.usize(..lots.len())],
            ..Candidate::of(&record, 1, traffic).unwrap()
        });
        is_indexed.push(is_shown || random.bool());
        records.push(record);
    }
    let places: HashMap<UrlId, usize> = (0..pages).map(|place| (known[place].id, place)).collect();
    let mut busiest_missed_on_day_one = 0;
    let mut draws = [0; SEGMENTS.len()];
    for day in 0..DAYS {
        let now = start + TimeDelta::days(day);
        let today = quota_day(now);
        let plan = plan(
            &known,
            Budget {
                today,
                daily_budget,
                room: daily_budget,
                traffic_through: 0,
            },
        );
        for pick in plan.picks.iter().take(daily_budget) {
            let place = places[&pick.id];
            let Candidate {
                segment, traffic, ..
            } = known[place];
            let status = if is_indexed[place] {
                Status::Indexed
            } else {
                Status::NotIndexed
            };
            records[place].inspected(verdict(status), now, None, 0);
            known[place] = Candidate {
                segment,
                ..Candidate::of(&records[place], 1, traffic).unwrap()
            };
            let segment = usize::from(segment);
            if day == 0 && pick.id.lot(day_number(today)) < plan.sampling.segment_below[segment] {
                draws[segment] += 1;
            }
        }
        if day == 0 {
            busiest_missed_on_day_one = records[..BUSIEST]
                .iter()
                .filter(|record| record.verdict.is_none())
                .count();
        }
    }
    random.shuffle(&mut is_indexed);
    Found {
        unindexed: records
            .iter()
            .filter(|record| record.status().is_out())
            .count(),
        unindexed_in_random_order: is_indexed
            .iter()
            .take(daily_budget * DAYS as usize)
            .filter(|indexed| !**indexed)
            .count(),
        busiest_missed_on_day_one,
        draws_on_day_one: draws.into_iter().min().unwrap_or(0),
    }
}
