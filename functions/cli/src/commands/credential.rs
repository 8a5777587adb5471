//! `credential`. Secrets come from files or standard input, never from arguments, which other users can see.

use std::path::Path;

use anyhow::{Result, anyhow};
use axum::http::Method;
use indexwatch_core::settings::check_name;
use serde_json::{Value, json};

use crate::arguments::CredentialCommand;
use crate::client::Client;
use crate::input;
use crate::output::{Output, Usage, columns, text};
use indexwatch_clients::credential::Credential;

pub fn read(path: &Path) -> Result<Value> {
    Credential::from_file(&input::read(path)?)
        .map_err(|cause| anyhow!("{}: {cause}", path.display()))
}

fn route(name: &str) -> Result<String> {
    check_name("the credential's name", name).map_err(Usage::of)?;
    Ok(format!("/v1/credentials/{name}"))
}

pub async fn perform(client: &Client, command: CredentialCommand, output: Output) -> Result<bool> {
    match command {
        CredentialCommand::Add { name, file } => {
            let info = client
                .call(Method::PUT, &route(&name)?, &read(&file)?)
                .await?;
            let next = match info["client_email"].as_str() {
                Some(email) if info["sign_in"] != true => {
                    format!(" In Search Console, add {email} as a Full user of each property.")
                }
                _ => String::new(),
            };
            output.show(&info, || {
                format!(
                    "Stored the {} credential {name}.{}",
                    text(&info["kind"]),
                    next
                )
            })
        }
        CredentialCommand::List => {
            let all = client.all("/v1/credentials").await?;
            let none =
                "There is no credential yet. Add one: indexwatch credential add NAME key.json";
            output.show(&json!({"items": all, "next_cursor": null}), || {
                columns(&all, &["name", "kind", "client_email", "project_id"], none)
            })
        }
        CredentialCommand::Remove { name } => {
            client
                .call(Method::DELETE, &route(&name)?, &Value::Null)
                .await?;
            output.show(&json!({"name": name, "deleted": true}), || {
                format!("Removed {name}.")
            })
        }
    }
    .map(|()| true)
}
