//! `demo`: some weeks of the real jobs against three simulated sites, on a simulated clock.

mod migration;
mod shop;
mod story;

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use chrono::TimeDelta;
use indexwatch_clients::Endpoints;
use indexwatch_clients::credential::random_secret;
use indexwatch_jobs::schedule::{self, Duty};
use indexwatch_jobs::{Clock, SystemClock};
use indexwatch_local::FileSecrets;
use indexwatch_local::stepped::{SteppedClock, SteppedHost};
use indexwatch_local::table::Table;
use indexwatch_sandbox::Sandbox;
use serde_json::json;
use tokio::net::TcpListener;

use crate::client::Client;
use crate::wiring;

use super::status;
use crate::output::{Output, note};
use crate::server;

pub async fn perform(serve: bool, listen: Option<SocketAddr>, output: Output) -> Result<bool> {
    let listener = if serve {
        Some(bind(listen).await?)
    } else {
        None
    };
    // The story ends a little before now, so that the clock can catch up and never has to go back.
    let clock =
        SteppedClock::at(SystemClock.now() - TimeDelta::days(story::DAYS - 1) - story::LAST_DAY);
    let ticking = clock.clone();
    let sandbox = Sandbox::start(move || ticking.now()).await?;

    let mut endpoints = Endpoints::read(|name| sandbox.variable(name))?;
    endpoints.only_web_server = Some(sandbox.web_server().await?);
    let address = listener.as_ref().map(TcpListener::local_addr).transpose()?;
    endpoints.public_url = address.map(|address| format!("http://{address}"));
    let scratch = tempfile::tempdir()?;
    let host = SteppedHost::new(
        Table::in_memory()?.store(None),
        Arc::new(FileSecrets(scratch.path().to_owned())),
        endpoints,
        clock,
    );

    note(format_args!(
        "Simulating {} days of three sites. Nothing leaves this machine.",
        story::DAYS
    ));
    let last_day = story::play(&host, &sandbox).await?;
    host.clock.move_to(SystemClock.now());

    let token = wiring::variable("INDEXWATCH_TOKEN").map_or_else(random_secret, Ok)?;
    let router = wiring::router(host.services.clone(), &token);
    let client = Client::InProcess {
        router: router.clone(),
        token: token.clone(),
        host: None,
    };
    let mut sites = Vec::new();
    for id in client.site_ids(None).await? {
        sites.push(status::load(&client, &id).await?);
    }
    let url = address.map(|address| format!("http://{address}/"));
    let messages: Vec<String> = sandbox
        .world()
        .messages
        .iter()
        .map(|message| message.text.clone())
        .collect();
    output.show(
        &json!({"sites": sites, "slack": messages, "last_day": last_day, "url": url, "token": url.as_ref().map(|_| &token)}),
        || {
            let story: String = last_day.iter().map(describe).collect();
            let invitation =
                url.as_ref().map_or(String::new(), |url| format!("Open {url} and sign in with the token {token}"));
            format!(
                "{}\nToday at the shop:\n\n{story}{invitation}",
                sites.iter().map(status::describe).collect::<Vec<_>>().join("\n")
            )
        },
    )?;
    if let Some(listener) = listener {
        server::until_interrupted(listener, router, keep_time(&host)).await?;
    }
    Ok(true)
}

fn describe(moment: &story::Moment) -> String {
    let time = moment.at.format("%H:%M");
    if !moment.is_message {
        return format!("{time}  {}\n\n", moment.text);
    }
    format!(
        "{time}  Slack is told:\n\n       {}\n\n",
        moment.text.replace('\n', "\n       ")
    )
}

async fn bind(listen: Option<SocketAddr>) -> Result<TcpListener> {
    match TcpListener::bind(listen.unwrap_or((Ipv4Addr::LOCALHOST, 8080).into())).await {
        Err(_) if listen.is_none() => Ok(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?),
        bound => bound.context("cannot listen there; choose another address with --listen"),
    }
}

/// Keeps the simulated clock at the real time, and does what the dashboard asks for.
async fn keep_time(host: &SteppedHost) {
    loop {
        host.clock.move_to(SystemClock.now());
        let ticked = schedule::tick(&host.context(), Duty::Requested).await;
        if let Err(error) = ticked.and(host.drain().await) {
            tracing::error!("{error:#}");
        }
        tokio::time::sleep(Duration::from_millis(300)).await;
    }
}
