//! `run`: adds the site and key if they are new, starts a pass, follows it and sums up.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use axum::http::Method;
use indexwatch_clients::credential::Credential;
use indexwatch_core::settings::site_url;
use serde_json::{Value, json};

use super::{credential, findings, status};
use crate::arguments::FailOn;
use crate::client::Client;
use crate::output::{Output, Usage, cell, items, note, text};
use crate::progress::Progress;

const REPORT_EVERY: Duration = Duration::from_secs(5);

pub async fn perform(
    client: &Client,
    site: Option<&str>,
    key: Option<&Path>,
    gate: FailOn,
    output: Output,
) -> Result<bool> {
    let known = match site {
        Some(name) => client.find_site(name).await?,
        None => None,
    };
    let new_url = match site {
        Some(address) if known.is_none() => Some(site_url(address).map_err(Usage::of)?),
        _ => None,
    };
    let credential = match key {
        Some(path) => Some(store_key(client, path).await?),
        None => None,
    };
    let sites = match (known, new_url) {
        (Some(known), _) => vec![known],
        (None, Some(url)) => {
            vec![
                client
                    .call(
                        Method::POST,
                        "/v1/sites",
                        &json!({"url": url, "credential": credential}),
                    )
                    .await?,
            ]
        }
        (None, None) => client.all("/v1/sites").await?,
    };
    if let Some(host) = client.host() {
        host.tidy().await?;
    }
    if sites.is_empty() {
        note("There is no site yet. Add one: indexwatch run https://example.com --key key.json");
    }
    let mut runs = Vec::new();
    let mut readable = Vec::new();
    let mut unreadable = Vec::new();
    for settings in &sites {
        let id = text(&settings["id"]);
        if settings["unreadable"] == true {
            unreadable.push(status::load(client, id).await?);
            continue;
        }
        // Given without a site, a key goes only to the sites that have none.
        if credential.is_some()
            && settings["credential"].as_str() != credential.as_deref()
            && (site.is_some() || settings["credential"].is_null())
        {
            client
                .call(
                    Method::PATCH,
                    &format!("/v1/sites/{id}"),
                    &json!({"credential": credential}),
                )
                .await?;
        }
        // A site that is skipped keeps its findings, and `--fail-on` must see them.
        readable.push(id.to_owned());
        if settings["restoring"] == true {
            note(format_args!(
                "{id}: skipped, because its restore has not finished"
            ));
            continue;
        }
        if settings["paused"] == true {
            note(format_args!("{id}: skipped, because it is paused"));
            continue;
        }
        runs.push((
            id.to_owned(),
            client
                .call(Method::POST, &format!("/v1/sites/{id}/runs"), &Value::Null)
                .await?,
        ));
    }
    follow(client, &mut runs).await?;
    let mut summaries = unreadable;
    for (id, run) in runs {
        let mut summary = status::load(client, &id).await?;
        summary["run"] = run;
        summaries.push(summary);
    }
    output.show(&json!({"sites": summaries}), || {
        summaries
            .iter()
            .map(status::describe)
            .collect::<Vec<_>>()
            .join("\n")
    })?;

    Ok(summaries.iter().all(status::is_sound) && findings::passes(client, &readable, gate).await?)
}

async fn store_key(client: &Client, path: &Path) -> Result<String> {
    let body = credential::read(path)?;
    let Credential::Google(account) =
        Credential::read(&body).with_context(|| path.display().to_string())?
    else {
        bail!(
            "--key takes a service account's JSON key or a Google user's file; store other credentials with `indexwatch credential add`"
        );
    };
    let stored = client.all("/v1/credentials").await?;
    let stored: Vec<_> = stored
        .iter()
        .map(|it| (text(&it["name"]), it["client_email"].as_str()))
        .collect();
    let name = account.credential_name(&stored);
    client
        .call(Method::PUT, &format!("/v1/credentials/{name}"), &body)
        .await
        .with_context(|| path.display().to_string())?;
    Ok(name)
}

/// An error in one site's pass is returned once the other sites' passes have ended.
async fn follow(client: &Client, runs: &mut [(String, Value)]) -> Result<()> {
    let mut follower = Follower {
        client,
        progress: Progress::start(),
        reported: HashMap::new(),
    };
    let mut failures = BTreeMap::new();
    loop {
        let mut is_under_way = false;
        for (id, run) in runs.iter_mut() {
            if run["state"] == "done" || failures.contains_key(id) {
                continue;
            }
            is_under_way = true;
            match follower.look_again(id, run).await {
                Ok(latest) => *run = latest,
                Err(error) => {
                    failures.insert(id.clone(), error);
                }
            }
        }
        if !is_under_way {
            break;
        }
        client.pause().await;
    }
    let Some((_, first_failure)) = failures.pop_first() else {
        return Ok(());
    };
    for (id, error) in failures {
        note(format_args!("{id}: {error:#}"));
    }
    Err(first_failure)
}

struct Follower<'a> {
    client: &'a Client,
    progress: Progress,
    /// By site: the step that was last shown, and when.
    reported: HashMap<String, (Value, Instant)>,
}

impl Follower<'_> {
    /// Shows how far the run had come, and returns it as it stands now.
    async fn look_again(&mut self, id: &str, run: &Value) -> Result<Value> {
        let step = &run["step"];
        let is_news = self
            .reported
            .get(id)
            .is_none_or(|(shown, at)| shown != step || at.elapsed() >= REPORT_EVERY);
        if is_news {
            self.reported
                .insert(id.to_owned(), (step.clone(), Instant::now()));
            let stats = self.client.get(&format!("/v1/sites/{id}/stats")).await?;
            self.progress
                .report(&format!("{id}: {}", describe_step(text(step), &stats)));
        }
        let path = format!("/v1/sites/{id}/runs/{}", text(&run["id"]));
        self.client.poll(id, &path).await
    }
}

fn describe_step(step: &str, stats: &Value) -> String {
    let left: u64 = items(&stats["quota"])
        .iter()
        .filter(|it| it["kind"] == "inspection")
        .filter_map(|it| it["automatic_left"].as_u64())
        .sum();
    match step {
        "refresh" => format!("reading sitemaps ({} URLs so far)", cell(&stats["total"])),
        "plan" => "planning the day".into(),
        "inspect" => format!(
            "inspecting ({} due, {} left in today's budget)",
            cell(&stats["due"]),
            cell(&left.into())
        ),
        "live" => "looking at live pages".into(),
        "review" => "weighing the findings".into(),
        "report" => "writing the report for the client".into(),
        "notify" | "" => "delivering alerts".into(),
        _ => "telling search engines what changed".into(),
    }
}
