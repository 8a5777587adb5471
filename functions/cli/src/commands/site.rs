//! `site`: adds, lists, shows, changes, removes and imports sites.

use anyhow::Result;
use axum::http::Method;
use serde_json::{Value, json};

use crate::arguments::SiteCommand;
use crate::client::Client;
use crate::input;
use crate::output::{Output, Usage, cell, columns, items, note, text};

const LISTS: [&str; 11] = [
    "to",
    "hosts",
    "sitemaps",
    "properties",
    "key_locations",
    "templates",
    "buyer_pages",
    "days",
    "brand_misspellings",
    "not_in_sitemap",
    "not_in_llms_txt",
];
/// Settings that are text even when they look like a number.
const NAMES: [&str; 7] = [
    "key",
    "id",
    "name",
    "credential",
    "webhook",
    "channel",
    "branch",
];

pub async fn perform(client: &Client, command: SiteCommand, output: Output) -> Result<bool> {
    match command {
        SiteCommand::Add {
            url,
            id,
            credential,
            sitemaps,
            properties,
            settings,
        } => {
            let body = json!({"url": url, "id": id.unwrap_or_default(), "credential": credential, "sitemaps": sitemaps, "properties": properties});
            let site = client
                .call(Method::POST, "/v1/sites", &with_settings(body, &settings)?)
                .await?;
            show(&site, output, || {
                format!("Added {0}. Next: indexwatch run {0}", text(&site["id"]))
            })?;
        }
        SiteCommand::List => {
            let sites = client.all("/v1/sites").await?;
            let none = "There is no site yet. Add one: indexwatch site add https://example.com";
            output.show(&json!({"items": sites, "next_cursor": null}), || {
                columns(&sites, &["id", "url", "credential", "paused"], none)
            })?;
        }
        SiteCommand::Show { site } => {
            let site = client.get(&path(client, &site).await?).await?;
            show(&site, output, || format!("{site:#}"))?;
        }
        SiteCommand::Set { site, settings } => {
            let patch = with_settings(json!({}), &settings)?;
            let site = client
                .call(Method::PATCH, &path(client, &site).await?, &patch)
                .await?;
            show(&site, output, || format!("Changed {}.", text(&site["id"])))?;
        }
        SiteCommand::Remove { site } => {
            let removed = client
                .call(Method::DELETE, &path(client, &site).await?, &Value::Null)
                .await?;
            if let Some(host) = client.host() {
                host.tidy().await?;
            }
            output.show(&removed, || format!("Removed {}.", text(&removed["id"])))?;
        }
        SiteCommand::Import { file, credential } => {
            let query = serde_urlencoded::to_string([("credential", credential)])?;
            let report = client
                .send(
                    Method::POST,
                    &format!("/v1/site-imports?{query}"),
                    input::read(&file)?,
                )
                .await?
                .json()?;
            let [added, existing, errors] =
                ["added", "existing", "errors"].map(|field| items(&report[field]));
            errors.iter().for_each(|row| {
                note(format_args!(
                    "line {}: {}",
                    row["line"],
                    text(&row["error"])
                ))
            });
            let names: String = added
                .iter()
                .map(|id| format!("Added {}\n", cell(id)))
                .collect();
            output.show(&report, || {
                format!(
                    "{names}{} added, {} already there, {} refused.",
                    added.len(),
                    existing.len(),
                    errors.len()
                )
            })?;
            return Ok(errors.is_empty());
        }
    }
    Ok(true)
}

async fn path(client: &Client, site: &str) -> Result<String> {
    Ok(format!("/v1/sites/{}", client.site_id(site).await?))
}

fn show(site: &Value, output: Output, text: impl FnOnce() -> String) -> Result<()> {
    items(&site["warnings"])
        .iter()
        .for_each(|warning| note(format_args!("warning: {}", cell(warning))));
    output.show(site, text)
}

/// Adds `a.b=value` pairs, or the fields of JSON objects, to a document.
fn with_settings(mut document: Value, settings: &[String]) -> Result<Value> {
    for setting in settings {
        if let Ok(Value::Object(fields)) = serde_json::from_str(setting) {
            fields
                .into_iter()
                .for_each(|(name, value)| document[name] = value);
            continue;
        }
        let (path, raw) = setting.split_once('=').ok_or(Usage(format!(
            "write a setting as NAME=VALUE, such as paused=true, not \"{setting}\""
        )))?;
        let name = path.rsplit('.').next().unwrap_or(path);
        let value = match serde_json::from_str::<Value>(raw) {
            _ if raw.is_empty() => Value::Null,
            Ok(value) if value.is_null() || !NAMES.contains(&name) => value,
            _ if LISTS.contains(&name) => raw.split(',').map(str::trim).collect(),
            _ => raw.into(),
        };
        *path.split('.').fold(&mut document, |place, name| {
            if !place.is_object() {
                *place = json!({});
            }
            &mut place[name]
        }) = value;
    }
    Ok(document)
}
