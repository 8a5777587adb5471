//! The holdout's conclusion in simulated worlds, where the truth is known.

use chrono::TimeDelta;
use fastrand::Rng;
use indexwatch_core::holdout::{Conclusion, Trial};
use indexwatch_core::record::{Arrival, TrialGroup};
use indexwatch_core::time::Time;
use indexwatch_core::time_to_index::NewPage;

const WORLDS: u64 = 1000;

#[derive(Clone, Copy, Debug)]
struct World {
    pages: usize,
    holdout: f64,
    median_hours: f64,
    never_indexed: f64,
    /// What submitting multiplies a page's wait by.
    effect: f64,
}

impl World {
    /// Waits are log-logistic, whose tail is long. Pages come over four weeks, so the latest still wait.
    fn conclusion(self, seed: u64) -> Conclusion {
        let mut random = Rng::with_seed(seed);
        let now = Time::default() + TimeDelta::days(28);
        let mut pages = Vec::new();
        for _ in 0..self.pages {
            let (group, factor) = if random.f64() < self.holdout {
                (TrialGroup::HeldOut, 1.0)
            } else {
                (TrialGroup::Offered, self.effect)
            };
            let age = random.i64(0..28 * 24);
            let chance = random.f64();
            let hours = factor * self.median_hours * (chance / (1.0 - chance)).powf(0.6);
            let is_indexed = random.f64() >= self.never_indexed && hours < age as f64;
            pages.push(NewPage {
                seen_at: now - TimeDelta::hours(age),
                hours: is_indexed.then_some(hours),
                arrival: Arrival {
                    group: Some(group),
                    was_submitted: group == TrialGroup::Offered,
                },
            });
        }
        Trial::of(&pages, now).conclusion()
    }

    fn times(self, conclusions: &[Conclusion]) -> usize {
        let times = (0..WORLDS)
            .filter(|seed| conclusions.contains(&self.conclusion(*seed)))
            .count();
        println!("{self:?}: {conclusions:?} in {times} of {WORLDS}");
        times
    }
}

const USUAL: World = World {
    pages: 600,
    holdout: 0.5,
    median_hours: 24.0,
    never_indexed: 0.1,
    effect: 1.0,
};

#[test]
fn without_an_effect_one_is_claimed_at_most_once_in_twenty() {
    for world in [
        USUAL,
        World {
            pages: 120,
            ..USUAL
        },
        World {
            holdout: 0.1,
            ..USUAL
        },
        World {
            holdout: 0.1,
            median_hours: 2.0,
            never_indexed: 0.02,
            ..USUAL
        },
        World {
            median_hours: 200.0,
            never_indexed: 0.5,
            ..USUAL
        },
    ] {
        assert!(
            world.times(&[Conclusion::Faster, Conclusion::Slower]) <= 50,
            "{world:?}"
        );
    }
}

#[test]
fn a_real_effect_is_found_once_there_are_pages_enough() {
    let halved = World {
        effect: 0.5,
        ..USUAL
    };
    assert!(halved.times(&[Conclusion::Faster]) >= 800);
    assert_eq!(
        World {
            pages: 50,
            ..halved
        }
        .times(&[Conclusion::TooFewPages]),
        1000
    );
}
