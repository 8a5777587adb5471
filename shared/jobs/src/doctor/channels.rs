//! IndexNow's key files, and the credentials for Slack, webhooks and GitHub.

use anyhow::Result;
use indexwatch_clients::credential::Credential;
use indexwatch_store::items::{Site, Topic};
use secrecy::SecretString;

use super::{Finding, Health, finding};
use crate::Context;
use crate::notify::Destination;
use crate::submit::indexnow::key_file_fault;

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
    let roots = [settings.url.clone()].into_iter().chain(
        settings
            .hosts
            .iter()
            .map(|host| format!("{scheme}://{host}/")),
    );
    let mut files: Vec<String> = roots
        .map(|root| settings.indexnow.key_file(key, &root))
        .chain(settings.indexnow.key_locations.clone())
        .collect();
    files.sort();
    files.dedup();
    let try_file = async |file: &String| match key_file_fault(context, file, key).await {
        None => finding(Health::Pass, "indexnow", format!("{file} holds the key.")),
        Some(fault) => finding(Health::Fail, "indexnow_key_file", fault),
    };
    let mut tries = Vec::new();
    for file in &files {
        tries.push(try_file(file));
    }
    let mut findings = futures::future::join_all(tries).await;
    // A key can be refused although its file is right, and only a submission shows that.
    if let Some(refusal) = site
        .state
        .problems
        .get(&Topic::Indexnow)
        .filter(|problem| problem.needs_person)
    {
        findings.push(finding(
            Health::Warn,
            "indexnow",
            format!("At the last submission: {}", refusal.message),
        ));
    }
    Ok(findings)
}

async fn slack(
    context: &Context,
    token: &SecretString,
    channel: &str,
    reads_threads: bool,
) -> Finding {
    let slack = &context.clients.slack;
    if let Err(error) = slack.probe_posting(token, channel).await {
        return finding(Health::Fail, "slack", format!("{channel}: {error}."));
    }
    match slack.probe_reading(token, channel).await {
        Ok(()) => finding(
            Health::Pass,
            "slack",
            format!("The Slack bot can post in {channel}."),
        ),
        Err(error) if error.code == "missing_scope" && !reads_threads => finding(
            Health::Warn,
            "slack",
            format!(
                "Whether the bot is in {channel} could not be checked, though alerts need only chat:write. {error}."
            ),
        ),
        Err(error) => finding(Health::Fail, "slack", format!("{channel}: {error}.")),
    }
}

pub async fn credentials(context: &Context, site: &Site) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for (field, name, _) in site
        .settings
        .credentials()
        .into_iter()
        .filter(|credential| credential.0 != "credential")
        .collect::<Vec<_>>()
    {
        let channel = match field {
            "publish.slack.credential" => site
                .settings
                .publish
                .slack
                .as_ref()
                .map(|slack| slack.channel.as_str()),
            _ => site
                .settings
                .alerts
                .slack
                .as_ref()
                .and_then(|slack| slack.channel.as_deref()),
        };
        let topic = if Destination::Webhook.credential(site) == Some(name) {
            Topic::Webhook
        } else {
            Topic::Slack
        };
        findings.push(match (context.credential(name).await?, channel) {
            (Err(cause), _) => finding(Health::Fail, "credential", cause),
            (Ok(Credential::Slack(token)), Some(channel)) => {
                slack(
                    context,
                    &token,
                    channel,
                    field == "publish.slack.credential",
                )
                .await
            }
            (Ok(Credential::GitHub(token)), _) => {
                let Some(github) = &site.settings.publish.github else {
                    continue;
                };
                let repository = context.clients.github.repository(
                    &github.repository,
                    &github.branch,
                    Some(token),
                );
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
                    format!(
                        "The credential \"{name}\" is stored, and no delivery to it is failing."
                    ),
                ),
            },
        });
    }
    Ok(findings)
}
