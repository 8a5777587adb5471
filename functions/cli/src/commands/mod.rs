//! One module for each group of commands. Each returns whether all is sound.

mod alert;
mod backup;
mod breakdown;
mod check;
mod credential;
mod demo;
mod findings;
mod login;
mod mcp;
mod publish;
mod read;
mod report;
mod rest;
mod run;
mod site;
mod standalone;
mod status;
mod time_to_index;
mod unlisted;
mod watchlist;

use std::sync::Arc;

use anyhow::{Result, anyhow};
use clap::CommandFactory;

use crate::arguments::{AlertCommand, Arguments, Command, Request};
use crate::client::Client;
use crate::output::{self, Output, note};
use crate::server;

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
            let client = Arc::new(Client::from_environment().await?);
            let outcome = tokio::select! {
                biased;
                () = server::interrupted() => {
                    note("Stopping. Calls under way are saved first; interrupt again to quit at once.");
                    Err(anyhow!("interrupted; the next run goes on from here"))
                }
                outcome = Box::pin(send(&client, *request, output)) => outcome,
            };
            if let Some(host) = client.host() {
                server::shut_down(host).await;
            }
            outcome
        }
    }
}

async fn send(client: &Arc<Client>, request: Request, output: Output) -> Result<bool> {
    match request {
        Request::Run { site, key, gate } => {
            run::perform(client, site.as_deref(), key.as_deref(), gate, output).await
        }
        Request::Site(command) => site::perform(client, command, output).await,
        Request::Credential(command) => credential::perform(client, command, output).await,
        Request::Login(arguments) => login::perform(client, arguments, output).await,
        Request::Alert(AlertCommand::Test { site }) => alert::test(client, &site, output).await,
        Request::Status { site, gate } => {
            status::perform(client, site.as_deref(), gate, output).await
        }
        Request::Findings(arguments) => findings::perform(client, arguments, output).await,
        Request::Urls {
            site,
            filter,
            limit,
        } => read::urls(client, &site, &filter, limit, output).await,
        Request::Queue { site, kind, limit } => {
            read::queue(client, &site, &kind, limit, output).await
        }
        Request::Breakdown {
            site,
            options,
            filter,
        } => breakdown::perform(client, &site, &options, &filter, output).await,
        Request::Segments { site } => breakdown::segments(client, &site, output).await,
        Request::Unlisted {
            site, watch: true, ..
        } => unlisted::watch_all(client, &site, output).await,
        Request::Unlisted { site, limit, .. } => read::unlisted(client, &site, limit, output).await,
        Request::Events {
            site,
            filter,
            limit,
        } => read::events(client, &site, &filter, limit, output).await,
        Request::Export {
            site,
            filter,
            bom,
            limit,
        } => read::export(client, &site, &filter, bom, limit, output).await,
        Request::Watchlist(command) => watchlist::perform(client, command, output).await,
        Request::TimeToIndex { site, by } => {
            time_to_index::perform(client, &site, &by, output).await
        }
        Request::Check { urls } => check::urls(client, &urls, output).await,
        Request::Doctor { site } => check::doctor(client, site.as_deref(), output).await,
        Request::Publish {
            site,
            preview: true,
            ..
        } => publish::preview(client, &site, output).await,
        Request::Publish { site, dry_run, .. } => {
            publish::perform(client, &site, dry_run, output).await
        }
        Request::Report {
            site,
            period,
            output: file,
        } => report::perform(client, &site, &period, file.as_deref(), output).await,
        Request::Mcp => mcp::serve(client.clone()).await,
        Request::Backup { file } => backup::write(client, &file, output).await,
        Request::Restore { file } => backup::restore(client, &file, output).await,
        Request::Api { method, path, data } => {
            rest::perform(client, &method, &path, data, output).await
        }
    }
}
