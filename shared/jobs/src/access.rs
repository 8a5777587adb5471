//! Finds the Search Console properties that a site's key may use, and says why when there are none.

use anyhow::Result;
use indexwatch_clients::google::Account;
use indexwatch_clients::google::{GoogleError, KeyFault};
use indexwatch_core::problem::{Problem, ProblemCode, WHAT_IT_SEES};
use indexwatch_core::property::{self, MAX_PROPERTIES, Permission, Property};
use indexwatch_core::text::clip;
use indexwatch_store::items::{Site, SiteState, Topic};

use crate::Context;
use crate::blindness::{self, Failure};

#[derive(Default)]
pub struct Access {
    pub usable: Vec<Property>,
    pub lost: Vec<String>,
    pub problem: Option<Problem>,
}

pub fn api_disabled(api: &str, account: &Account) -> String {
    let mut message = format!(
        "The {api} is disabled in the Cloud project {} of {}. Enable it under APIs & Services, Library, and wait a few minutes.",
        account.project, account.name
    );
    if account.is_sign_in() {
        message += " A file from gcloud also needs a project of yours as its `quota_project_id`.";
    }
    message
}

pub fn how_to_grant(account: &Account, level: &str) -> String {
    format!(
        "In Search Console, open Settings, Users and permissions, and add {} with {level} permission.",
        account.name
    )
}

/// Asks Google and stores the answer. A passing failure changes nothing that is known.
pub async fn review(context: &Context, site: &Site) -> Result<Site> {
    // Someone may have stored a better credential a moment ago.
    if site.state.problems.contains_key(&Topic::Access)
        && let Some(name) = &site.settings.credential
    {
        context.secrets.forget(name).await;
    }
    let account = context.account(site).await?;
    let without = |code, message: String| {
        let lost = site
            .property_names()
            .into_iter()
            .chain(site.state.lost.clone())
            .collect();
        Access {
            usable: Vec::new(),
            lost,
            problem: Some(Problem::new(code, message)),
        }
    };
    let is_unreachable = |problem: &Problem| problem.code == ProblemCode::GoogleUnreachable;
    let has_other_problem = site
        .state
        .problems
        .get(&Topic::Access)
        .is_some_and(|problem| !is_unreachable(problem));
    let mut clock_is_wrong = false;
    let access = match &account {
        Err(fault) => without(ProblemCode::NoCredential, fault.to_string()),
        Ok(account) => match survey(context, site, account).await {
            Ok(access) => access,
            Err(GoogleError::Key(fault)) => {
                clock_is_wrong = fault == KeyFault::ClockSkew;
                without(ProblemCode::CredentialRejected, fault.explain(account))
            }
            Err(GoogleError::ApiDisabled) => without(
                ProblemCode::ApiDisabled,
                api_disabled("Search Console API", account),
            ),
            Err(_) if !site.state.properties.is_empty() || has_other_problem => {
                return Ok(site.clone());
            }
            Err(error) => without(
                ProblemCode::GoogleUnreachable,
                format!(
                    "Search Console did not list its properties ({error}). It is asked again on the next pass."
                ),
            ),
        },
    };
    context
        .update_state(site, |state| {
            state.clock_is_wrong = clock_is_wrong;
            state.project = account.as_ref().ok().map(|account| account.project.clone());
            state.properties = access.usable.clone();
            state.lost = access.lost.clone();
            if access.problem.as_ref().is_some_and(is_unreachable) {
                blindness::failed(
                    state,
                    Failure::Outage,
                    "Search Console does not list its properties",
                    context.now(),
                );
            } else if access.problem.is_none()
                && state
                    .problems
                    .get(&Topic::Access)
                    .is_some_and(is_unreachable)
            {
                blindness::saw_again(state);
            }
            state.set_problem(Topic::Access, access.problem.clone());
        })
        .await
}

/// Asks Google which of the site's properties the key can use. It stores nothing.
pub async fn survey(
    context: &Context,
    site: &Site,
    account: &Account,
) -> Result<Access, GoogleError> {
    let google = &context.clients.google;
    let mut listed = google.properties(account, context.now()).await?;
    listed.retain(|property| property.permission != Permission::Unverified);

    let mut access = Access::default();
    let mut too_low = false;
    for name in candidate_names(site, &listed) {
        let permission = match listed.iter().find(|property| property.name == name) {
            Some(found) if !site.state.lost.contains(&name) => Some(found.permission),
            // The list can lag either way, so only sites.get ends access or brings it back.
            _ => google.permission(account, &name, context.now()).await?,
        };
        let Some(permission) = permission else {
            access.lost.push(name);
            continue;
        };
        let property = Property { name, permission };
        if site.state.refusing.contains(&property) {
            too_low = true;
            access.lost.push(property.name);
        } else {
            access.usable.push(property);
        }
    }
    if site.settings.properties.is_empty() {
        keep_what_matters(site, &mut access);
    }
    // The widest come last, and must stay.
    let excess = access.usable.len().saturating_sub(MAX_PROPERTIES);
    access.usable.drain(..excess);
    access.problem = diagnose(site, account, &access, &listed, too_low);
    Ok(access)
}

/// The properties that the settings name, or else all that could cover the site or once did. Narrowest first.
fn candidate_names(site: &Site, listed: &[Property]) -> Vec<String> {
    let mut names = site.settings.properties.clone();
    if names.is_empty() {
        let scope = site.settings.scope();
        names.extend(
            listed
                .iter()
                .map(|property| property.name.clone())
                .filter(|name| scope.is_touched_by(name)),
        );
        names.extend(site.property_names());
        names.extend(site.state.lost.clone());
    }
    names.sort_by_key(|name| property::narrowness(name));
    names.dedup();
    names
}

/// Nobody chose these properties, so a weak one is not used needlessly, and a needless one is not missed.
fn keep_what_matters(site: &Site, access: &mut Access) {
    // A restricted user may not be allowed to inspect, so such a property is a last resort.
    if access
        .usable
        .iter()
        .any(|property| property.permission >= Permission::Full)
    {
        access
            .usable
            .retain(|property| property.permission >= Permission::Full);
    }
    let is_covered = |url: &str| {
        access
            .usable
            .iter()
            .any(|usable| property::covers(&usable.name, url))
    };
    access.lost.retain(|lost| {
        let root = if lost.starts_with("sc-domain:") {
            &site.settings.url
        } else {
            lost
        };
        if is_covered(root) {
            return false;
        }
        // One for the other scheme or the www twin is no loss while the site's own address is covered.
        !is_covered(&site.settings.url)
            || site.settings.hosts.iter().any(|host| lost.contains(host))
    });
}

fn diagnose(
    site: &Site,
    account: &Account,
    access: &Access,
    listed: &[Property],
    too_low: bool,
) -> Option<Problem> {
    let email = &account.name;
    let grant = how_to_grant(account, "Full");
    let lost = access.lost.join(", ");
    if too_low {
        let message = format!("The permission of {email} on {lost} is too low to inspect. {grant}");
        return Some(Problem::new(ProblemCode::AccessLost, message));
    }
    let sees = what_it_sees(listed);
    if !access.lost.is_empty() {
        let message = format!("{email} has no access to {lost}. {grant}{sees}");
        return Some(Problem::new(ProblemCode::AccessLost, message));
    }
    if access.usable.is_empty() {
        let message = format!(
            "{email} has no access to a property that covers {}. {grant}{sees}",
            site.settings.url
        );
        return Some(Problem::new(ProblemCode::NoProperty, message));
    }
    None
}

fn what_it_sees(listed: &[Property]) -> String {
    if listed.is_empty() {
        return String::new();
    }
    let names: Vec<&str> = listed
        .iter()
        .map(|property| property.name.as_str())
        .collect();
    format!(
        "{WHAT_IT_SEES}{}. A URL-prefix property covers only its own scheme, host and folder.",
        clip(&names.join(", "), 200)
    )
}

/// After several 403s: asks whether the property is really lost, and records it if so.
pub async fn confirm_loss(
    context: &Context,
    site: &Site,
    account: &Account,
    name: &str,
    ever_answered: bool,
) -> Result<bool> {
    let permission = match context
        .clients
        .google
        .permission(account, name, context.now())
        .await
    {
        Ok(None) => None,
        Ok(Some(Permission::Restricted)) if !ever_answered => Some(Permission::Restricted),
        _ => return Ok(false),
    };
    let message = match permission {
        Some(_) => format!(
            "The permission of {} on {name} is too low to inspect.",
            account.name
        ),
        None => format!("{} has no access to {name}.", account.name),
    };
    let problem = Problem::new(
        ProblemCode::AccessLost,
        format!("{message} {}", how_to_grant(account, "Full")),
    );
    let lose = |state: &mut SiteState| {
        state.properties.retain(|it| it.name != name);
        state.lost.push(name.to_owned());
        state.refusing.extend(permission.map(|permission| Property {
            name: name.to_owned(),
            permission,
        }));
        state.set_problem(Topic::Access, Some(problem.clone()));
    };
    context.update_state(site, lose).await.map(|_| true)
}
