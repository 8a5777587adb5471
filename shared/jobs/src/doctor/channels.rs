//! IndexNow's key files, and the credentials for Slack, webhooks and GitHub.

use anyhow::Result;
use indexwatch_clients::credential::Credential;
use indexwatch_core::url::normalise;
use indexwatch_store::items::{Site, Topic};

use super::{Finding, Health, finding};
use crate::Context;
use crate::notify::Destination;

pub async fn indexnow(context: &Context, site: &Site) -> Result<Vec<Finding>> {
    let Some(key) = site.indexnow_key() else {
        return Ok(vec![finding(
            Health::Warn,
            "indexnow",
            "IndexNow is skipped: the site has no `indexnow.key`. Set one, and serve it at /KEY.txt.",
        )]);
    };
    let settings = &site.settings;
    let scheme = settings.url.split(':').next().unwrap_or("https");
    let roots =
        [settings.url.clone()].into_iter().chain(settings.hosts.iter().map(|host| format!("{scheme}://{host}/")));
    let mut files: Vec<String> = roots
        .map(|root| settings.indexnow.key_file(key, &root))
        .chain(settings.indexnow.key_locations.clone())
        .collect();
    files.sort();
    files.dedup();
    let try_file = async |file: &String| {
        let fetched = context.clients.fetcher.get(&normalise(file)?, &[], 1024).await;
        Some(match fetched {
            Ok(page) if page.status == 200 && indexwatch_core::charset::decode(&page.body).trim() == key => {
                finding(Health::Pass, "indexnow", format!("{file} holds the key."))
            }
            other => {
                let cause = other.map_or_else(
                    |cause| cause,
                    |page| {
                        if page.status == 200 { "it holds other text".into() } else { format!("HTTP {}", page.status) }
                    },
                );
                finding(
                    Health::Fail,
                    "indexnow_key_file",
                    format!(
                        "The IndexNow key file {file} is missing or wrong ({cause}). Serve a text file there that holds only the key."
                    ),
                )
            }
        })
    };
    let mut tries = Vec::new();
    for file in &files {
        tries.push(try_file(file));
    }
    Ok(futures::future::join_all(tries).await.into_iter().flatten().collect())
}

pub async fn credentials(context: &Context, site: &Site) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for (field, name, _) in
        site.settings.credentials().into_iter().filter(|credential| credential.0 != "credential").collect::<Vec<_>>()
    {
        let channel = match field {
            "publish.slack.credential" => site.settings.publish.slack.as_ref().map(|slack| slack.channel.as_str()),
            _ => site.settings.alerts.slack.as_ref().and_then(|slack| slack.channel.as_deref()),
        };
        let topic = if Destination::Webhook.credential(site) == Some(name) { Topic::Webhook } else { Topic::Slack };
        findings.push(match (context.credential(name).await?, channel) {
            (Err(cause), _) => finding(Health::Fail, "credential", cause),
            (Ok(Credential::Slack(token)), Some(channel)) => match context.clients.slack.probe(&token, channel).await {
                Ok(()) => finding(Health::Pass, "slack", format!("The Slack bot can post in {channel}.")),
                Err(error) => finding(Health::Fail, "slack", format!("{channel}: {error}.")),
            },
            (Ok(Credential::GitHub(token)), _) => {
                let Some(github) = &site.settings.publish.github else { continue };
                let repository = context.clients.github.repository(&github.repository, &github.branch, Some(token));
                match repository.merged_since(context.now()).await {
                    Ok(_) => finding(
                        Health::Pass,
                        "github",
                        format!("The pull requests of {} can be read.", github.repository),
                    ),
                    Err(cause) => finding(Health::Fail, "github", format!("{cause}.")),
                }
            }
            // A webhook cannot be tried without delivering something, so its last delivery speaks.
            (Ok(_), _) => match site.state.problems.get(&topic) {
                Some(problem) => finding(Health::Fail, "webhook", problem.message.clone()),
                None => finding(
                    Health::Pass,
                    "webhook",
                    format!("The credential \"{name}\" is stored, and no delivery to it is failing."),
                ),
            },
        });
    }
    Ok(findings)
}
