//! The key, its properties and its permissions.

use chrono::TimeDelta;
use indexwatch_api::doctor::{DoctorCheck, DoctorResult};
use indexwatch_clients::google::Account;
use indexwatch_clients::google::{GoogleError, KeyFault, Scope};
use indexwatch_core::property::{self, Permission};
use indexwatch_core::settings::IndexingMode;
use indexwatch_core::url::normalise;
use indexwatch_jobs::tasks::indexing::not_owner;
use indexwatch_jobs::{Context, CredentialFault, access};
use indexwatch_store::items::{Site, Topic};
use indexwatch_store::keys;

use crate::Result;
use crate::credentials::sign_in::TESTING_WARNING;
use crate::urls::ask_metadata;

fn refusal(api: &str, account: &Account, error: &GoogleError) -> DoctorCheck {
    let (id, detail) = match error {
        GoogleError::Key(fault @ KeyFault::ClockSkew) => ("clock_skew", fault.explain(account)),
        GoogleError::Key(fault) if account.is_sign_in() => ("sign_in", fault.explain(account)),
        GoogleError::Key(fault) => ("key_deleted", fault.explain(account)),
        GoogleError::ApiDisabled => ("api_disabled", access::api_disabled(api, account)),
        error => (
            "google_unreachable",
            format!(
                "The {api} did not answer {} ({error}). Try again in a few minutes.",
                account.name
            ),
        ),
    };
    DoctorCheck::new(DoctorResult::Fail, id, detail)
}

pub async fn examine(context: &Context, site: &Site) -> Result<Vec<DoctorCheck>> {
    let account = match context.account(site).await? {
        Ok(account) => account,
        Err(cause @ CredentialFault::Malformed { .. }) => {
            let name = site.settings.credential.as_deref().unwrap_or_default();
            let email = context
                .store
                .get(&keys::credentials().key(name))
                .await?
                .and_then(|known| known.client_email);
            let owner = email.map_or(String::new(), |email| {
                format!(", using a new key of {email}")
            });
            return Ok(vec![DoctorCheck::new(
                DoctorResult::Fail,
                "key_malformed",
                format!("{cause}{owner}"),
            )]);
        }
        Err(cause) => {
            return Ok(vec![DoctorCheck::new(
                DoctorResult::Fail,
                "no_key",
                cause.to_string(),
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
    let (access, listed) = found;
    let email = &account.name;
    let mut checks = vec![DoctorCheck::new(
        DoctorResult::Pass,
        "key",
        format!("Google accepts the key of {email}."),
    )];
    checks.extend(young_sign_in(context, site).await?);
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
        .find(|it| on_host(&it.name) && it.permission != Permission::Unverified);
    match (near_miss, access.problem) {
        (Some(near), _) if !covered && !access.lost.contains(&near.name) => checks.push(DoctorCheck::new(DoctorResult::Fail, "wrong_property", format!(
            "{email} can see {}, which is the wrong kind of property for {} or is not the one in `properties`: a URL-prefix property covers only its own scheme, \
             host and folder. Add the account to sc-domain:{host} or to a property for exactly that address, and name it as Search Console does.",
            near.name, site.settings.url
        ))),
        (_, Some(problem)) => checks.push(DoctorCheck::new(DoctorResult::Fail, "no_access", problem.message)),
        _ => {}
    }
    checks.extend(access.usable.iter().map(|it| match it.permission {
        Permission::Restricted => DoctorCheck::new(
            DoctorResult::Fail,
            "permission_too_low",
            format!(
                "Restricted permission on {} is too low to inspect. {}",
                it.name,
                access::how_to_grant(&account, "Full")
            ),
        ),
        level => DoctorCheck::new(
            DoctorResult::Pass,
            "property",
            format!("{} is open to it, with {level} permission.", it.name),
        ),
    }));
    // Trying an inspection would spend quota, so the last real attempts speak.
    if let Some(blind) = site.state.lasting_problems.get(&Topic::Google) {
        checks.push(DoctorCheck::new(
            DoctorResult::Fail,
            "google_unreachable",
            blind.message.clone(),
        ));
    } else if let Some(outage) = site.state.problems.get(&Topic::Google) {
        checks.push(DoctorCheck::new(
            DoctorResult::Warn,
            "google_unreachable",
            outage.message.clone(),
        ));
    }
    if site.settings.indexing_api.mode != IndexingMode::Off && !access.usable.is_empty() {
        let owner = access
            .usable
            .iter()
            .any(|it| it.permission == Permission::Owner);
        checks.push(indexing_api(context, site, &account, owner).await?);
    }
    Ok(checks)
}

/// One that has outlived a week is not of an app in Testing.
async fn young_sign_in(context: &Context, site: &Site) -> Result<Option<DoctorCheck>> {
    let name = site.settings.credential.as_deref().unwrap_or_default();
    let Some(stored) = context.store.get(&keys::credentials().key(name)).await? else {
        return Ok(None);
    };
    if !stored.is_sign_in || context.now() - stored.updated_at > TimeDelta::days(7) {
        return Ok(None);
    }
    Ok(Some(DoctorCheck::new(
        DoctorResult::Warn,
        "sign_in",
        TESTING_WARNING,
    )))
}

async fn indexing_api(
    context: &Context,
    site: &Site,
    account: &Account,
    owner: bool,
) -> Result<DoctorCheck> {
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
        match ask_metadata(context, account, &site.settings.url).await? {
            Err(error @ (GoogleError::ApiDisabled | GoogleError::Transient(_))) => {
                refusal(API, account, &error)
            }
            Err(GoogleError::Forbidden(_)) => {
                DoctorCheck::new(DoctorResult::Fail, "permission_too_low", not_owner(account))
            }
            _ if !owner => {
                DoctorCheck::new(DoctorResult::Fail, "permission_too_low", not_owner(account))
            }
            Err(error) => refusal(API, account, &error),
            Ok(_) => DoctorCheck::new(
                DoctorResult::Pass,
                "indexing_api",
                format!("The Indexing API answers {}.", account.name),
            ),
        },
    )
}
