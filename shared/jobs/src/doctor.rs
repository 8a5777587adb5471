//! Tries everything that a site depends on, and says how to mend each failure. It spends no quota and posts nothing.

use std::time::Duration;

use anyhow::Result;
use indexwatch_clients::credential::{Credential, ServiceAccount};
use indexwatch_clients::google::{GoogleError, Scope};
use indexwatch_core::property::{self, Permission};
use indexwatch_core::settings::IndexingMode;
use indexwatch_core::sitemap::file::{Source, Standing};
use indexwatch_core::sitemap::{Entry, Kind};
use indexwatch_core::text::{clip, count};
use indexwatch_core::url::normalise;
use indexwatch_store::items::{Site, Topic};
use serde::Serialize;
use utoipa::ToSchema;

use crate::notify::Destination;
use crate::refresh::download::{Download, Validators, download};
use crate::refresh::lists::Files;
use crate::{Context, access, manage, refresh, submit};

/// The whole examination must fit in API Gateway's 30 seconds.
const PART_TIME_LIMIT: Duration = Duration::from_secs(20);
const SOURCES_FETCHED: usize = 10;

indexwatch_core::named_enum! {
    pub enum Health {
        Pass = "pass",
        Warn = "warn",
        Fail = "fail",
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Finding {
    /// What was tried, or for a failure what kind it is.
    pub id: &'static str,
    pub result: Health,
    /// For a failure, the cause and the step that mends it.
    pub detail: String,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Diagnosis {
    pub site: String,
    pub sound: bool,
    pub checks: Vec<Finding>,
}

fn finding(result: Health, id: &'static str, detail: impl Into<String>) -> Finding {
    Finding { id, result, detail: detail.into() }
}

pub async fn examine(context: &Context, site: &Site) -> Result<Diagnosis> {
    async fn timed(id: &'static str, part: impl Future<Output = Result<Vec<Finding>>>) -> Result<Vec<Finding>> {
        let late = |_| {
            Ok(vec![finding(Health::Fail, id, "No answer came within 20 seconds. Check that it is up, and try again.")])
        };
        tokio::time::timeout(PART_TIME_LIMIT, Box::pin(part)).await.unwrap_or_else(late)
    }
    let (google, sitemaps, indexnow, alerts) = tokio::try_join!(
        timed("google", google(context, site)),
        timed("sitemap", sitemaps(context, site)),
        timed("indexnow", indexnow(context, site)),
        timed("alerts", alerts(context, site)),
    )?;
    let checks: Vec<Finding> = [google, sitemaps, indexnow, alerts].into_iter().flatten().collect();
    Ok(Diagnosis { site: site.id().to_owned(), sound: checks.iter().all(|check| check.result != Health::Fail), checks })
}

fn refusal(api: &str, account: &ServiceAccount, error: &GoogleError) -> Finding {
    use indexwatch_clients::google::KeyFault;
    let (id, detail) = match error {
        GoogleError::Key(fault @ KeyFault::ClockSkew) => ("clock_skew", fault.explain(&account.email)),
        GoogleError::Key(fault) => ("key_deleted", fault.explain(&account.email)),
        GoogleError::ApiDisabled => ("api_disabled", access::api_disabled(api, account)),
        error => (
            "google_unreachable",
            format!("The {api} did not answer {} ({error}). Try again in a few minutes.", account.email),
        ),
    };
    finding(Health::Fail, id, detail)
}

async fn google(context: &Context, site: &Site) -> Result<Vec<Finding>> {
    let account = match context.account(site).await? {
        Ok(account) => account,
        Err(cause) => {
            return Ok(vec![finding(
                Health::Fail,
                if cause.contains("malformed") { "key_malformed" } else { "no_key" },
                cause,
            )]);
        }
    };
    let found = match tokio::try_join!(
        access::survey(context, site, &account),
        context.clients.google.properties(&account, context.now())
    ) {
        Ok(found) => found,
        Err(error) => return Ok(vec![refusal("Search Console API", &account, &error)]),
    };
    let ((access, listed), email) = (found, &account.email);
    let mut findings = vec![finding(Health::Pass, "key", format!("Google accepts the key of {email}."))];
    let host = normalise(&site.settings.url)
        .and_then(|url| url.host_str().map(|host| host.trim_start_matches("www.").to_owned()))
        .unwrap_or_default();
    let covered = access
        .usable
        .iter()
        .any(|it| property::covers(&it.name, &site.settings.url) || it.name.starts_with(&site.settings.url));
    let near_miss = listed
        .iter()
        .find(|it| it.name.contains(&host) && it.permission != Permission::Unverified)
        .filter(|_| !covered);
    match (near_miss, access.problem) {
        (Some(near), _) if !access.lost.contains(&near.name) => findings.push(finding(Health::Fail, "wrong_property", format!(
            "{email} can see {}, which is the wrong kind of property for {} or is not the one in `properties`: a URL-prefix property covers only its own scheme, \
             host and folder. Add the account to sc-domain:{host} or to a property for exactly that address, and name it as Search Console does.",
            near.name, site.settings.url
        ))),
        (_, Some(problem)) => findings.push(finding(Health::Fail, "no_access", problem.message)),
        _ => {}
    }
    findings.extend(access.usable.iter().map(|it| match it.permission {
        Permission::Restricted => finding(
            Health::Fail,
            "permission_too_low",
            format!(
                "Restricted permission on {} is too low to inspect. {}",
                it.name,
                access::how_to_grant(&account, "Full")
            ),
        ),
        level => finding(Health::Pass, "property", format!("{} is open to it, with {level} permission.", it.name)),
    }));
    if site.settings.indexing_api.mode != IndexingMode::Off && !access.usable.is_empty() {
        let owner = access.usable.iter().any(|it| it.permission == Permission::Owner);
        findings.push(indexing_api(context, site, &account, owner).await?);
    }
    Ok(findings)
}

async fn indexing_api(context: &Context, site: &Site, account: &ServiceAccount, owner: bool) -> Result<Finding> {
    const API: &str = "Web Search Indexing API";
    if let Err(error) = context.clients.google.token(account, Scope::Indexing, context.now()).await {
        return Ok(refusal(API, account, &error));
    }
    Ok(match manage::urls::ask_metadata(context, account, &site.settings.url).await? {
        Err(error @ (GoogleError::ApiDisabled | GoogleError::Transient(_))) => refusal(API, account, &error),
        Err(GoogleError::Forbidden(_)) => {
            finding(Health::Fail, "permission_too_low", submit::indexing::not_owner(account))
        }
        _ if !owner => finding(Health::Fail, "permission_too_low", submit::indexing::not_owner(account)),
        _ => finding(Health::Pass, "indexing_api", format!("The Indexing API answers {}.", account.email)),
    })
}

async fn sitemaps(context: &Context, site: &Site) -> Result<Vec<Finding>> {
    let sources = refresh::sources(context, site).await?;
    let mut findings =
        futures::future::join_all(sources.iter().take(SOURCES_FETCHED).map(|source| sitemap(context, site, source)))
            .await;
    if findings.iter().all(|finding| finding.id == "sitemap_guess") {
        let fix = format!(
            "No readable sitemap was found. Name one in robots.txt, or run `indexwatch site set {} sitemaps=ADDRESS`.",
            site.id()
        );
        findings.push(finding(Health::Fail, "sitemap_unreadable", fix));
    }
    // The last refresh speaks for the files that were not fetched, and knows which have suddenly become empty.
    let reported: Vec<String> =
        findings.iter().filter(|it| it.result != Health::Warn).map(|it| it.detail.clone()).collect();
    let files = Files::load(context, site).await?;
    let tree = files.walk(&sources);
    let failed = files.reached(&tree).filter(|file| {
        file.standing() == Standing::Failed && !reported.iter().any(|detail| detail.starts_with(&file.url))
    });
    findings.extend(failed.take(20).filter_map(|file| {
        Some(finding(Health::Fail, "sitemap_unreadable", format!("{}: {}.", file.url, file.failure.as_ref()?.cause)))
    }));
    if let Some(target) = refresh::home_redirect(context, site).await {
        let origin = target.origin().ascii_serialization();
        findings.push(finding(
            Health::Fail,
            "wrong_host",
            format!("The home page redirects to {origin}. Run `indexwatch site set {} url={origin}/`.", site.id()),
        ));
    }
    Ok(findings)
}

async fn sitemap(context: &Context, site: &Site, source: &Source) -> Finding {
    let outcome = match normalise(&source.url) {
        Some(url) => download(&context.clients.fetcher, &url, &Validators::default(), Duration::from_secs(15)).await,
        None => Download::Failed("it is no web address".into()),
    };
    let scope = site.settings.scope();
    let foreign = |entry: &Entry| normalise(&entry.loc).is_none_or(|url| !scope.contains(&url));
    let cause = match outcome {
        Download::Read(sitemap, _)
            if sitemap.kind != Kind::Index && !sitemap.entries.is_empty() && sitemap.entries.iter().all(foreign) =>
        {
            let example = clip(&sitemap.entries[0].loc, 120);
            let detail = format!(
                "{} lists only URLs on other hosts, such as {example}. Correct the site's `url`, or add the host to `hosts`.",
                source.url
            );
            return finding(Health::Fail, "wrong_host", detail);
        }
        Download::Read(sitemap, _) if sitemap.damage.is_none() => {
            let health = if sitemap.warnings.is_empty() { Health::Pass } else { Health::Warn };
            let facts = [format!("{} lists {}", source.url, count(sitemap.entries.len() as u64, "item"))];
            return finding(
                health,
                "sitemap",
                facts.into_iter().chain(sitemap.warnings).collect::<Vec<_>>().join("; ") + ".",
            );
        }
        Download::Read(sitemap, _) => format!("{}; check the job that writes it", sitemap.damage.unwrap_or_default()),
        Download::Missing(cause) | Download::Blank(cause) | Download::Failed(cause) => cause,
        Download::Unchanged => "it answered 304 unasked".into(),
    };
    let (health, id) =
        if source.guess { (Health::Warn, "sitemap_guess") } else { (Health::Fail, "sitemap_unreadable") };
    finding(health, id, format!("{}: {cause}.", source.url))
}

async fn indexnow(context: &Context, site: &Site) -> Result<Vec<Finding>> {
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

async fn alerts(context: &Context, site: &Site) -> Result<Vec<Finding>> {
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
