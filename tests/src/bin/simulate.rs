//! `simulate COUNT [FIRST]` runs every scenario of the fault simulation for so many seeds, and prints each that fails.

use std::process::ExitCode;

use indexwatch_tests::seeds::on_all_cores;
use indexwatch_tests::simulation::{BrokenPromise, Scenario, Tally, run};

fn every_scenario(seed: u64) -> Result<Tally, BrokenPromise> {
    let mut tally = Tally::new();
    for scenario in [Scenario::Publishing, Scenario::Passing, Scenario::Lasting] {
        for (what, times) in run(scenario, seed, None)? {
            *tally.entry(what).or_default() += times;
        }
    }
    Ok(tally)
}

/// A failure is printed at once, since a long run takes hours.
fn try_seed(seed: u64) -> Option<Tally> {
    match std::panic::catch_unwind(|| every_scenario(seed)) {
        Ok(Ok(tally)) => return Some(tally),
        Ok(Err(broken)) => println!("{broken}"),
        Err(_) => println!("seed {seed} panicked"),
    }
    None
}

fn main() -> ExitCode {
    let number = |place, default: u64| {
        std::env::args()
            .nth(place)
            .map_or(Ok(default), |text| text.parse())
    };
    let (Ok(count), Ok(first)) = (number(1, 10), number(2, 1)) else {
        eprintln!("usage: simulate COUNT [FIRST_SEED]");
        return ExitCode::from(2);
    };
    let mut total = Tally::new();
    let mut failed = 0;
    for outcome in on_all_cores(first..first + count, try_seed) {
        let Some(tally) = outcome else {
            failed += 1;
            continue;
        };
        for (what, times) in tally {
            *total.entry(what).or_default() += times;
        }
    }
    for (what, times) in total {
        println!("{times:>9} {what}");
    }
    println!("{:>9} seeds passed", count - failed);
    println!("{failed:>9} seeds failed");
    ExitCode::from(u8::from(failed > 0))
}
