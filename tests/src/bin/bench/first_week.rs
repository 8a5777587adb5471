//! What a new site's first week finds, on a simulated site.

use indexwatch_tests::first_week::{Found, simulate};

use crate::targets::Targets;

const SEEDS: u64 = 10;
const TARGET: f64 = 1.3;

pub fn run(targets: &mut Targets) {
    let runs: Vec<Found> = (0..SEEDS)
        .map(|seed| simulate(100_000, 1900, seed))
        .collect();
    let mean =
        |field: fn(&Found) -> usize| runs.iter().map(field).sum::<usize>() as f64 / SEEDS as f64;
    let found = mean(|run| run.unindexed);
    let at_random = mean(|run| run.unindexed_in_random_order);
    let missed: usize = runs.iter().map(|run| run.busiest_missed_on_day_one).sum();
    let draws = runs
        .iter()
        .map(|run| run.draws_on_day_one)
        .min()
        .unwrap_or(0);
    println!(
        "unindexed pages found in seven days: {found:.0}, and {at_random:.0} in random order; {:.2} times",
        found / at_random
    );
    println!("of the 200 busiest, not inspected on day one: {missed} in {SEEDS} seeds");
    println!("fewest draws of any segment on day one: {draws}");
    targets.at_least("the gain over a random order", found / at_random, TARGET);
    targets.at_most(
        "the count of busy pages left on day one",
        missed as f64,
        0.0,
    );
    targets.at_least("the smallest sample of a segment", draws as f64, 1.0);
}
