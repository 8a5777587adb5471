//! IndexNow's key files, and the credentials for Slack, webhooks, e-mail and GitHub.

use indexwatch_api::doctor::{DoctorCheck, DoctorResult};
use indexwatch_jobs::Context;
use indexwatch_jobs::tasks::indexnow::key_file_fault;
use indexwatch_jobs::tasks::notify::Destination;
use indexwatch_jobs::tasks::publish::open_repository;

use indexwatch_store::items::{Site, Topic};
use secrecy::SecretString;
use strum::VariantArray;

use crate::Result;
use indexwatch_clients::credential::Credential;

pub async fn indexnow(context: &Context, site: &Site) -> Result<Vec<DoctorCheck>> {
    let Some(key) = site.indexnow_key() else {
        return Ok(vec![DoctorCheck::new(
            DoctorResult::Warn,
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
        None => DoctorCheck::new(
            DoctorResult::Pass,
            "indexnow",
            format!("{file} holds the key."),
        ),
        Some(fault) => DoctorCheck::new(DoctorResult::Fail, "indexnow_key_file", fault),
    };
    let mut tries = Vec::new();
    for file in &files {
        tries.push(try_file(file));
    }
    let mut checks = futures::future::join_all(tries).await;
    // A key can be refused although its file is right, and only a submission shows that.
    if let Some(refusal) = site
        .state
        .problems
        .get(&Topic::Indexnow)
        .filter(|problem| problem.needs_person)
    {
        checks.push(DoctorCheck::new(
            DoctorResult::Warn,
            "indexnow",
            format!("At the last submission: {}", refusal.message),
        ));
    }
    Ok(checks)
}

async fn slack(
    context: &Context,
    token: &SecretString,
    channel: &str,
    reads_threads: bool,
) -> DoctorCheck {
    let slack = &context.clients.slack;
    if let Err(error) = slack.probe_posting(token, channel).await {
        return DoctorCheck::new(DoctorResult::Fail, "slack", format!("{channel}: {error}."));
    }
    match slack.probe_reading(token, channel).await {
        Ok(()) => DoctorCheck::new(
            DoctorResult::Pass,
            "slack",
            format!("The Slack bot can post in {channel}."),
        ),
        Err(error) if error.code == "missing_scope" && !reads_threads => DoctorCheck::new(
            DoctorResult::Warn,
            "slack",
            format!(
                "Whether the bot is in {channel} could not be checked, though alerts need only chat:write. {error}."
            ),
        ),
        Err(error) => DoctorCheck::new(DoctorResult::Fail, "slack", format!("{channel}: {error}.")),
    }
}

async fn repository(context: &Context, site: &Site) -> Result<Option<DoctorCheck>> {
    let Some(github) = &site.settings.publish.github else {
        return Ok(None);
    };
    let repository = match open_repository(context, github).await? {
        Ok(repository) => repository,
        Err(cause) => {
            return Ok(Some(DoctorCheck::new(
                DoctorResult::Fail,
                "credential",
                cause.to_string(),
            )));
        }
    };
    let warning = match repository.merged_since(context.now()).await {
        Ok(Some(_)) => Ok(None),
        Ok(None) => repository.wrong_branch().await,
        Err(cause) => Err(cause),
    };
    let (result, detail) = match warning {
        Ok(None) => (
            DoctorResult::Pass,
            format!("The pull requests of {} can be read.", github.repository),
        ),
        Ok(Some(warning)) => (DoctorResult::Warn, format!("{warning}.")),
        Err(cause) => (DoctorResult::Fail, format!("{cause}.")),
    };
    Ok(Some(DoctorCheck::new(result, "github", detail)))
}

/// Only a message shows that a destination works, and doctor sends none, so the last one speaks.
fn last_delivery(site: &Site, destination: Destination) -> DoctorCheck {
    let id = destination.into_str();
    let topic = destination.topic();
    if let Some(problem) = site.state.problems.get(&topic) {
        return DoctorCheck::new(DoctorResult::Fail, id, problem.message.clone());
    }
    if site.state.tried_destinations.contains(&topic) {
        return DoctorCheck::new(
            DoctorResult::Pass,
            id,
            format!("The last message by {id} was taken."),
        );
    }
    if destination == Destination::ClientReports {
        return DoctorCheck::new(
            DoctorResult::Pass,
            id,
            "The mail server for reports accepts the login. No test is sent to a client.",
        );
    }
    let advice = format!(
        "No message has gone by {id} yet, or the last was put off, so it may not work. Send a test message, under Settings or with `indexwatch alert test {}`.",
        site.id()
    );
    DoctorCheck::new(DoctorResult::Warn, id, advice)
}

async fn destination(
    context: &Context,
    site: &Site,
    destination: Destination,
    name: &str,
) -> Result<DoctorCheck> {
    let settings = &site.settings;
    let is_for_reports = destination == Destination::Reports;
    let channel = if is_for_reports {
        settings
            .publish
            .slack
            .as_ref()
            .map(|slack| slack.channel.as_str())
    } else {
        settings
            .alerts
            .slack
            .as_ref()
            .and_then(|slack| slack.channel.as_deref())
    };
    match (context.credential(name).await?, channel) {
        (Err(cause), _) => {
            return Ok(DoctorCheck::new(
                DoctorResult::Fail,
                "credential",
                cause.to_string(),
            ));
        }
        (Ok(Credential::Slack(token)), Some(channel)) => {
            let probed = slack(context, &token, channel, is_for_reports).await;
            if is_for_reports || probed.result != DoctorResult::Pass {
                return Ok(probed);
            }
        }
        (Ok(Credential::Smtp(server)), _) => {
            if let Err(error) = context.clients.mailer.probe(&server).await {
                return Ok(DoctorCheck::new(
                    DoctorResult::Fail,
                    "email",
                    format!("E-mail: {error}."),
                ));
            }
        }
        // A Slack incoming webhook has always been checked under this id.
        (Ok(_), _) => {
            return Ok(DoctorCheck {
                id: "webhook",
                ..last_delivery(site, destination)
            });
        }
    }
    Ok(last_delivery(site, destination))
}

pub async fn credentials(context: &Context, site: &Site) -> Result<Vec<DoctorCheck>> {
    let mut checks = Vec::new();
    for each in Destination::VARIANTS {
        if let Some(name) = each.credential(site) {
            checks.push(destination(context, site, *each, name).await?);
        }
    }
    checks.extend(repository(context, site).await?);
    for warning in site.settings.publish.warnings() {
        checks.push(DoctorCheck::new(
            DoctorResult::Warn,
            "publish",
            format!("{warning}."),
        ));
    }
    Ok(checks)
}
