//! `login`: signs in as a Google user. Google sends the browser back to a port of this machine.

use std::collections::HashMap;
use std::net::Ipv4Addr;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use axum::Router;
use axum::extract::Query;
use axum::http::{Method, StatusCode};
use indexwatch_clients::google::{OAuthClient, is_loopback};
use indexwatch_core::text::decode;
use indexwatch_service::credentials::sign_in::LASTS;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use url::Url;

use crate::arguments::LoginArguments;
use crate::client::Client;
use crate::input;
use crate::output::{Output, cell, items, note, text};

type Answer = HashMap<String, String>;

pub async fn perform(client: &Client, arguments: LoginArguments, output: Output) -> Result<bool> {
    let path = &arguments.client_file;
    let file: Value = serde_json::from_str(&decode(&input::read(path)?)).map_err(|_| {
        anyhow!(
            "{} is not JSON; download the OAuth client's file from Google Cloud",
            path.display()
        )
    })?;
    let oauth_client = OAuthClient::read(&file).with_context(|| path.display().to_string())?;
    let (listener, redirect_uri) = listen(&oauth_client).await?;
    let request = json!({
        "client": file, "name": arguments.name, "redirect_uri": redirect_uri,
        "sitemaps": arguments.sitemaps, "indexing": arguments.indexing,
    });
    let start = client
        .call(Method::POST, "/v1/google-sign-ins", &request)
        .await?;
    let address = text(&start["address"]);
    note("Open this address in a browser on this machine, and allow the access:");
    note(address);
    if !arguments.no_browser && open::that_detached(address).is_err() {
        note("No browser could be started.");
    }
    let answer = wait_for_google(listener, text(&start["state"]).to_owned()).await?;
    let answer = json!({
        "ticket": start["ticket"], "state": answer.get("state"), "code": answer.get("code"), "error": answer.get("error"),
    });
    let signed_in = client
        .call(Method::POST, "/v1/google-sign-ins/finish", &answer)
        .await?;
    for warning in items(&signed_in["warnings"]) {
        note(format_args!("warning: {}", cell(warning)));
    }
    let name = cell(&signed_in["name"]);
    output.show(&signed_in, || {
        format!(
            "Signed in as {}, and stored that as {name}. Add a site: indexwatch site add https://example.com --credential {name}",
            cell(&signed_in["client_email"])
        )
    })?;
    Ok(true)
}

/// A desktop client may return to any port, and a web client only to an address that is registered for it.
async fn listen(client: &OAuthClient) -> Result<(TcpListener, String)> {
    let Some(registered) = client.redirect_uris() else {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let address = format!("http://{}/", listener.local_addr()?);
        return Ok((listener, address));
    };
    for uri in registered {
        if let Ok(url) = Url::parse(uri)
            && is_loopback(&url)
            && let Some(port) = url.port_or_known_default()
            && let Ok(listener) = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await
        {
            return Ok((listener, uri.clone()));
        }
    }
    Err(anyhow!(
        "this web client has no redirect URI on a free port of this machine; create a client of the type \"Desktop app\", or press \"Connect Google\" in the dashboard"
    ))
}

/// Any program here can call the port, so only a request with our `state` counts.
async fn wait_for_google(listener: TcpListener, state: String) -> Result<Answer> {
    let (sender, mut answers) = mpsc::channel(1);
    let router = Router::new().fallback(async move |Query(answer): Query<Answer>| {
        if answer.get("state") != Some(&state) {
            return (
                StatusCode::BAD_REQUEST,
                "This is not the sign-in that indexwatch is waiting for.",
            );
        }
        sender.try_send(answer).ok();
        (
            StatusCode::OK,
            "You can close this tab. The terminal says how the sign-in went.",
        )
    });
    // It goes on while the code is redeemed, so that the browser gets its page.
    tokio::spawn(axum::serve(listener, router).into_future());
    let answer =
        tokio::time::timeout(LASTS.to_std().unwrap_or(Duration::MAX), answers.recv()).await;
    answer
        .ok()
        .flatten()
        .context("nobody signed in within half an hour; run the command again")
}
