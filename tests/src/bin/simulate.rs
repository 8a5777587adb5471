//! `simulate COUNT [FIRST]` runs the fault simulation for so many seeds, and prints each that fails.

use std::process::ExitCode;

use futures::StreamExt;

#[tokio::main]
async fn main() -> ExitCode {
    let number = |place, default: u64| std::env::args().nth(place).map_or(Ok(default), |text| text.parse());
    let (Ok(count), Ok(first)) = (number(1, 10), number(2, 0)) else {
        eprintln!("usage: simulate COUNT [FIRST_SEED]");
        return ExitCode::from(2);
    };
    let runs =
        futures::stream::iter(first..first + count).map(|seed| indexwatch_tests::simulation::run(seed, 30, None));
    let failed = runs
        .buffer_unordered(8)
        .filter_map(async |outcome| outcome.err())
        .inspect(|broken| println!("{broken}"))
        .count()
        .await as u64;
    println!("{} passed, {failed} failed", count - failed);
    ExitCode::from(u8::from(failed > 0))
}
