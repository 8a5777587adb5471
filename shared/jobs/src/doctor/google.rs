//! The key, its properties and its permissions.

use anyhow::Result;
use indexwatch_clients::credential::ServiceAccount;
use indexwatch_clients::google::{GoogleError, KeyFault, Scope};
use indexwatch_core::property::{self, Permission};
use indexwatch_core::settings::IndexingMode;
use indexwatch_core::url::normalise;
use indexwatch_store::items::{Site, Topic};
use indexwatch_store::keys;

use super::{Finding, Health, finding};
use crate::{Context, access, manage, submit};

fn refusal(api: &str, account: &ServiceAccount, error: &GoogleError) -> Finding {
    let (id, detail) = match error {
        GoogleError::Key(fault @ KeyFault::ClockSkew) => {
            ("clock_skew", fault.explain(&account.email))
        }
        GoogleError::Key(fault) => ("key_deleted", fault.explain(&account.email)),
        GoogleError::ApiDisabled => ("api_disabled", access::api_disabled(api, account)),
        error => (
            "google_unreachable",
            format!(
                "The {api} did not answer {} ({error}). Try again in a few minutes.",
                account.email
            ),
        ),
    };
    finding(Health::Fail, id, detail)
}

pub async fn examine(context: &Context, site: &Site) -> Result<Vec<Finding>> {
    let account = match context.account(site).await? {
        Ok(account) => account,
        Err(cause) if cause.contains("malformed") => {
            let name = site.settings.credential.as_deref().unwrap_or_default();
            let email = context
                .store
                .get(&keys::credentials().key(name))
                .await?
                .and_then(|known| known.client_email);
            let owner = email.map_or(String::new(), |email| {
                format!(", using a new key of {email}")
            });
            return Ok(vec![finding(
                Health::Fail,
                "key_malformed",
                format!("{cause}{owner}"),
            )]);
        }
        Err(cause) => return Ok(vec![finding(Health::Fail, "no_key", cause)]),
    };
    let found = match tokio::try_join!(
        access::survey(context, site, &account),
        context.clients.google.properties(&account, context.now())
    ) {
        Ok(found) => found,
        Err(error) => return Ok(vec![refusal("Search Console API", &account, &error)]),
    };
    let ((access, listed), email) = (found, &account.email);
    let mut findings = vec![finding(
        Health::Pass,
        "key",
        format!("Google accepts the key of {email}."),
    )];
    let host = normalise(&site.settings.url)
        .and_then(|url| {
            url.host_str()
                .map(|host| host.trim_start_matches("www.").to_owned())
        })
        .unwrap_or_default();
    let covered = access.usable.iter().any(|it| {
        property::covers(&it.name, &site.settings.url) || it.name.starts_with(&site.settings.url)
    });
    let subdomain = format!(".{host}");
    let on_host = |name: &str| {
        name.split([':', '/'])
            .any(|part| part == host || part.ends_with(&subdomain))
    };
    let near_miss = listed
        .iter()
        .find(|it| on_host(&it.name) && it.permission != Permission::Unverified)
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
        level => finding(
            Health::Pass,
            "property",
            format!("{} is open to it, with {level} permission.", it.name),
        ),
    }));
    // Trying an inspection would spend quota, so the last real attempts speak.
    if let Some(outage) = site.state.problems.get(&Topic::Google) {
        let result = if site.state.concerns.contains_key(&Topic::Google) {
            Health::Fail
        } else {
            Health::Warn
        };
        let detail = format!(
            "{} If Search Console cannot inspect a page by hand either, wait for Google; if it can, check this machine's network and proxy.",
            outage.message
        );
        findings.push(finding(result, "google_unreachable", detail));
    }
    if site.settings.indexing_api.mode != IndexingMode::Off && !access.usable.is_empty() {
        let owner = access
            .usable
            .iter()
            .any(|it| it.permission == Permission::Owner);
        findings.push(indexing_api(context, site, &account, owner).await?);
    }
    Ok(findings)
}

async fn indexing_api(
    context: &Context,
    site: &Site,
    account: &ServiceAccount,
    owner: bool,
) -> Result<Finding> {
    const API: &str = "Web Search Indexing API";
    if let Err(error) = context
        .clients
        .google
        .token(account, Scope::Indexing, context.now())
        .await
    {
        return Ok(refusal(API, account, &error));
    }
    Ok(
        match manage::urls::ask_metadata(context, account, &site.settings.url).await? {
            Err(error @ (GoogleError::ApiDisabled | GoogleError::Transient(_))) => {
                refusal(API, account, &error)
            }
            Err(GoogleError::Forbidden(_)) => finding(
                Health::Fail,
                "permission_too_low",
                submit::indexing::not_owner(account),
            ),
            _ if !owner => finding(
                Health::Fail,
                "permission_too_low",
                submit::indexing::not_owner(account),
            ),
            _ => finding(
                Health::Pass,
                "indexing_api",
                format!("The Indexing API answers {}.", account.email),
            ),
        },
    )
}
