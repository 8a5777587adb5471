//! `api`: any REST call.

use std::path::Path;

use anyhow::Result;
use axum::http::Method;
use serde_json::{Value, json};

use crate::client::Client;
use crate::input;
use crate::output::{self, Output, Usage};

pub async fn perform(
    client: &Client,
    method: &str,
    path: &str,
    data: Option<String>,
    output: Output,
) -> Result<bool> {
    let method = Method::from_bytes(method.to_uppercase().as_bytes())
        .map_err(|_| Usage(format!("\"{method}\" is not an HTTP method")))?;
    // Parsed as a whole address, so that spaces and other letters are encoded.
    let target = url::Url::parse(&format!(
        "http://localhost/{}",
        path.trim_start_matches('/')
    ))?;
    let body = match data.as_deref().and_then(|data| data.strip_prefix('@')) {
        Some(file) => input::read(Path::new(file))?,
        None => data.unwrap_or_default().into(),
    };
    let response = client
        .send(
            method,
            &target[url::Position::BeforePath..url::Position::AfterQuery],
            body,
        )
        .await?;
    match serde_json::from_slice::<Value>(&response.body) {
        Ok(document) => output.show(&document, || format!("{document:#}"))?,
        Err(_) if output.json => output.show(
            &json!({"status": response.status, "body": String::from_utf8_lossy(&response.body)}),
            String::new,
        )?,
        Err(_) => output::write(|output| output.write_all(&response.body))?,
    }
    // No server will do what this process has just accepted.
    if client.host().is_some() && response.status == 202 && response.header("location").is_some() {
        client.follow(&response).await?;
    }
    Ok(response.status < 400)
}
