//! Properties of the plan, on seeded random sites.

use std::collections::BTreeSet;

use indexwatch_core::plan::{Budget, Candidate, Pick, plan};
use indexwatch_core::record::{Rank, Tier};
use indexwatch_core::status::Status;
use indexwatch_core::time::day_number;
use indexwatch_core::traffic::PageTraffic;
use indexwatch_core::url::UrlId;
use strum::VariantArray;

fn page(random: &mut fastrand::Rng, today: i32) -> Candidate {
    let tier = *random.choice(Tier::VARIANTS).unwrap();
    let known_on = today - random.i32(0..60);
    let priority = random.u8(..100);
    let rank = random
        .choice([
            Rank::Override(priority),
            Rank::Changed,
            Rank::Unchecked,
            Rank::Routine,
            Rank::Routine,
            Rank::Routine,
        ])
        .unwrap();
    let due_on = if rank == Rank::Routine {
        known_on + tier.interval_days() as i32
    } else {
        today
    };
    Candidate {
        id: UrlId(random.u128(..).to_be_bytes()),
        coverage: random.u64(..8),
        segment: random.u16(..4),
        freshness: random.i64(..100),
        traffic: PageTraffic {
            clicks: random.u32(..9),
            impressions: random.u32(..300),
            last_seen: today - 3,
            silent_days: random.u16(..3),
        },
        lost_clicks: 0,
        known_on,
        list_turn: None,
        due_on,
        dropped_on: if random.u8(..10) == 0 { known_on } else { 0 },
        interval: tier.interval_days() as u8,
        sitemap_weight: 50,
        rank,
        status: *random.choice(Status::VARIANTS).unwrap(),
        tier,
        active: true,
        fresh_loss: random.u8(..20) == 0,
        is_urgent: random.u8(..20) == 0,
    }
}

#[test]
fn every_due_url_is_picked_once_overrides_first_whatever_the_input_order() {
    let today = "2026-12-25".parse().unwrap();
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let day = day_number(today);
        let mut pages: Vec<Candidate> = (0..random.usize(..300))
            .map(|_| page(&mut random, day))
            .collect();
        let budget = Budget {
            today,
            daily_budget: random.usize(..200),
            room: random.usize(..200),
            traffic_through: day - 2,
        };
        let made = plan(&pages, budget);
        let due = pages
            .iter()
            .filter(|page| page.due_on <= day && !page.is_urgent)
            .map(|page| page.id);
        let expected: BTreeSet<UrlId> = due.chain(made.early.iter().copied()).collect();
        assert_eq!(
            (
                made.picks.len(),
                made.picks.iter().map(|pick| pick.id).collect()
            ),
            (expected.len(), expected),
            "seed {seed}"
        );
        let mut overrides: Vec<_> = pages
            .iter()
            .filter(|it| it.rank < Rank::Alarm && it.coverage != 0 && !it.is_urgent)
            .map(|it| it.rank)
            .collect();
        overrides.sort();
        let rank_of = |pick: &Pick| pages.iter().find(|page| page.id == pick.id).unwrap().rank;
        assert_eq!(
            made.picks
                .iter()
                .take(overrides.len())
                .map(rank_of)
                .collect::<Vec<_>>(),
            overrides,
            "seed {seed}"
        );
        assert_eq!(Pick::unpack(&Pick::pack(&made.picks)), made.picks);
        random.shuffle(&mut pages);
        let covered = |picks: Vec<Pick>| {
            picks
                .into_iter()
                .filter(|pick| pick.coverage != 0)
                .collect::<Vec<_>>()
        };
        assert_eq!(
            covered(plan(&pages, budget).picks),
            covered(made.picks),
            "seed {seed}"
        );
    }
}
