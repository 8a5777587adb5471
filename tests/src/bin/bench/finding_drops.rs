//! How soon each policy notices dropped pages, on a simulated site.

use indexwatch_tests::drops::{Policy, Score, Setting, simulate};
use indexwatch_tests::seeds::on_all_cores;

use crate::targets::Targets;

const SEEDS: u64 = 10;
const DAILY_BUDGET: usize = 1900;
const MAX_CYCLES: f64 = 4.0;
const UNNOTICED_WITHOUT_TRAFFIC: f64 = 1.15;

pub fn run(targets: &mut Targets) {
    println!(
        "pages, world, policy: loss, unnoticed drops, days to notice a recovery, oldest verdict in days"
    );
    for (pages, times_less_loss) in [(20_000, 5.0), (100_000, 17.0)] {
        let [tiers, oldest_first, product, without_traffic] = compare(pages, false);
        targets.at_least(
            &format!("the better baseline's loss against ours at {pages} pages"),
            tiers.loss.min(oldest_first.loss) / product.loss,
            times_less_loss,
        );
        targets.at_most(
            &format!("the oldest verdict in cycles at {pages} pages"),
            product.oldest_verdict_days as f64 * DAILY_BUDGET as f64 / pages as f64,
            MAX_CYCLES,
        );
        targets.at_most(
            &format!("the ratio of unnoticed drops without traffic data at {pages} pages"),
            without_traffic.unnoticed / oldest_first.unnoticed,
            UNNOTICED_WITHOUT_TRAFFIC,
        );
    }
    // This world is reported, and has no target.
    compare(20_000, true);
}

/// Prints and returns each policy's score.
fn compare(pages: usize, folders_drop: bool) -> [Score; 4] {
    let setting = Setting {
        pages,
        daily_budget: DAILY_BUDGET,
        days: 300,
        warm_up: 120,
        folders_drop,
    };
    let world = if folders_drop {
        "folders drop"
    } else {
        "pages drop"
    };
    let policies = [
        Policy::Tiers,
        Policy::OldestFirst,
        Policy::Product,
        Policy::ProductWithoutTraffic,
    ];
    policies.map(|policy| {
        let score = combined(&on_all_cores(0..SEEDS, |seed| {
            simulate(setting, policy, seed)
        }));
        println!(
            "{pages}, {world}, {policy:?}: {:.1}, {:.0}, {:.1}, {}",
            score.loss, score.unnoticed, score.days_to_notice_recovery, score.oldest_verdict_days
        );
        score
    })
}

/// The means of the seeds, and the oldest verdict of any.
fn combined(scores: &[Score]) -> Score {
    let mean =
        |field: fn(&Score) -> f64| scores.iter().map(field).sum::<f64>() / scores.len() as f64;
    let oldest_verdicts = scores.iter().map(|score| score.oldest_verdict_days);
    Score {
        loss: mean(|score| score.loss),
        unnoticed: mean(|score| score.unnoticed),
        days_to_notice_recovery: mean(|score| score.days_to_notice_recovery),
        oldest_verdict_days: oldest_verdicts.max().unwrap_or(0),
    }
}
