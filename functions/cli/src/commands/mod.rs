//! One module for each group of commands. Each returns whether all is sound.

mod backup;
mod check;
mod credential;
mod publish;
mod read;
mod rest;
mod run;
mod site;
mod standalone;
pub mod status;

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use clap::CommandFactory;

use crate::arguments::{Arguments, Command, Request};
use crate::client::Client;
use crate::output::{self, Output, note};
use crate::{demo, server};

/// More than any request may carry, so that a wrong file is refused without being read whole.
const MAX_INPUT_BYTES: u64 = 4 * 1024 * 1024;

pub async fn perform(command: Command, output: Output) -> Result<bool> {
    match command {
        Command::Demo { no_serve, listen } => demo::perform(!no_serve, listen, output).await,
        Command::Serve {
            listen,
            no_schedule,
        } => server::serve(&listen, !no_schedule, output).await,
        Command::Sitemap { source } => standalone::sitemap(&source, output).await,
        Command::Audit { url } => standalone::audit(&url, output).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "indexwatch", &mut script);
            output::write(|output| output.write_all(&script)).map(|()| true)
        }
        Command::Request(request) => {
            let client = Client::from_environment().await?;
            let outcome = tokio::select! {
                biased;
                () = server::interrupted() => {
                    note("Stopping. Calls under way are saved first; interrupt again to quit at once.");
                    Err(anyhow!("interrupted; the next run goes on from here"))
                }
                outcome = Box::pin(send(&client, request, output)) => outcome,
            };
            if let Some(host) = client.host() {
                server::shut_down(host).await;
            }
            outcome
        }
    }
}

async fn send(client: &Client, request: Request, output: Output) -> Result<bool> {
    match request {
        Request::Run { site, key } => {
            run::perform(client, site.as_deref(), key.as_deref(), output).await
        }
        Request::Site(command) => site::perform(client, command, output).await,
        Request::Credential(command) => credential::perform(client, command, output).await,
        Request::Status { site } => status::perform(client, site.as_deref(), output).await,
        Request::Urls {
            site,
            filter,
            limit,
        } => read::urls(client, &site, &filter, limit, output).await,
        Request::Queue { site, kind, limit } => {
            read::queue(client, &site, &kind, limit, output).await
        }
        Request::Events { site, limit } => read::events(client, &site, limit, output).await,
        Request::Export { site, filter } => read::export(client, &site, &filter, output).await,
        Request::Check { urls } => check::urls(client, &urls, output).await,
        Request::Doctor { site } => check::doctor(client, site.as_deref(), output).await,
        Request::Publish { site, dry_run } => {
            publish::perform(client, &site, dry_run, output).await
        }
        Request::Backup { file } => backup::write(client, &file, output).await,
        Request::Restore { file } => backup::restore(client, &file, output).await,
        Request::Api { method, path, data } => {
            rest::perform(client, &method, &path, data, output).await
        }
    }
}

/// A file, or standard input for `-`.
fn open_input(path: &Path) -> Result<Box<dyn Read>> {
    if path == Path::new("-") {
        return Ok(Box::new(std::io::stdin()));
    }
    Ok(Box::new(std::fs::File::open(path).with_context(|| {
        format!("cannot read {}", path.display())
    })?))
}

fn read_input(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open_input(path)?
        .take(MAX_INPUT_BYTES)
        .read_to_end(&mut bytes)
        .with_context(|| format!("cannot read {}", path.display()))?;
    Ok(bytes)
}
