//! `simulate COUNT [FIRST]` runs every scenario of the fault simulation for so many seeds, and prints each that fails.

use std::process::ExitCode;
use std::sync::Mutex;
use std::thread;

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
    let seeds = Mutex::new((first..).take(count as usize));
    let total = Mutex::new(Tally::new());
    let next_seed = || seeds.lock().unwrap().next();
    let work = || {
        while let Some(seed) = next_seed() {
            match std::panic::catch_unwind(|| every_scenario(seed)) {
                Ok(Ok(mut tally)) => {
                    tally.insert("seeds passed", 1);
                    tally.into_iter().for_each(|(what, times)| {
                        *total.lock().unwrap().entry(what).or_default() += times
                    });
                }
                Ok(Err(broken)) => println!("{broken}"),
                Err(_) => println!("seed {seed} panicked"),
            }
        }
    };
    thread::scope(|scope| {
        (0..thread::available_parallelism().map_or(1, usize::from))
            .for_each(|_| _ = scope.spawn(work))
    });
    let total = total.into_inner().unwrap();
    total
        .iter()
        .for_each(|(what, times)| println!("{times:>9} {what}"));
    let failed = count - total.get("seeds passed").unwrap_or(&0);
    println!("{failed:>9} seeds failed");
    ExitCode::from(u8::from(failed > 0))
}
