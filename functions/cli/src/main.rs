//! The `indexwatch` command: the one-machine host, and a client of the REST router in process or over HTTP.

mod arguments;
mod client;
mod commands;

mod input;
mod output;
mod progress;
mod server;

use std::process::ExitCode;

use clap::Parser;

use output::Output;

#[tokio::main]
async fn main() -> ExitCode {
    let arguments = arguments::Arguments::parse();
    let output = Output {
        json: arguments.json,
    };
    output::start_logging();
    match commands::perform(arguments.command, output).await {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => output.fail(&error),
    }
}
