//! How soon each policy notices dropped pages, on a simulated site.

use indexwatch_tests::drops::{Policy, Score, Setting, simulate};

const SEEDS: u64 = 10;

pub fn run() {
    println!(
        "pages, world, policy: loss, unnoticed drops, days to notice a recovery, oldest verdict in days"
    );
    let policies = [
        Policy::Tiers,
        Policy::OldestFirst,
        Policy::Product,
        Policy::ProductWithoutTraffic,
    ];
    for (pages, folders_drop) in [(20_000, false), (100_000, false), (20_000, true)] {
        let setting = Setting {
            pages,
            daily_budget: 1900,
            days: 300,
            warm_up: 120,
            folders_drop,
        };
        for policy in policies {
            let half = |start: u64| {
                move || {
                    (start..SEEDS)
                        .step_by(2)
                        .map(|seed| simulate(setting, policy, seed))
                        .collect::<Vec<_>>()
                }
            };
            let scores = [0, 1]
                .map(|start| std::thread::spawn(half(start)))
                .map(|thread| thread.join().unwrap())
                .concat();
            let mean =
                |field: fn(&Score) -> f64| scores.iter().map(field).sum::<f64>() / SEEDS as f64;
            println!(
                "{pages}, {}, {policy:?}: {:.1}, {:.0}, {:.1}, {}",
                if folders_drop {
                    "folders drop"
                } else {
                    "pages drop"
                },
                mean(|score| score.loss),
                mean(|score| score.unnoticed),
                mean(|score| score.days_to_notice_recovery),
                scores
                    .iter()
                    .map(|score| score.oldest_verdict_days)
                    .max()
                    .unwrap_or(0)
            );
        }
    }
}
