//! The `indexwatch` command: the one-machine host, and a client of the REST router in process or over HTTP.

mod arguments;
mod client;
mod commands;
mod input;
mod output;
mod progress;
mod server;
mod wiring;

use std::process::ExitCode;

use clap::Parser;

use output::Output;

/// What Linux gives the main thread. Windows gives it an eighth, which the demo overflows.
const STACK_BYTES: usize = 8 << 20;

fn main() -> std::io::Result<ExitCode> {
    // With glibc, any thread but the first pays a system call for every few pages that it allocates.
    if !cfg!(windows) {
        return Ok(run());
    }
    let thread = std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(run)?;
    Ok(thread
        .join()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
}

#[tokio::main]
async fn run() -> ExitCode {
    let arguments = arguments::Arguments::parse();
    let output = Output {
        json: arguments.json,
    };
    output::start_logging(wiring::variable("INDEXWATCH_LOG_LEVEL"));
    match commands::perform(arguments.command, output).await {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => output.fail(&error),
    }
}
