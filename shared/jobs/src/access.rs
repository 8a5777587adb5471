//! Finds the Search Console properties that a site's key may use, and says why when there are none.

use anyhow::Result;
use indexwatch_clients::credential::ServiceAccount;
use indexwatch_clients::google::{GoogleError, KeyFault};
use indexwatch_core::problem::{Problem, ProblemCode};
use indexwatch_core::property::{self, MAX_PROPERTIES, Permission, Property};
use indexwatch_core::text::clip;
use indexwatch_store::items::{Site, Topic};

use crate::Context;
use crate::blindness::{self, Failure};

#[derive(Default)]
pub struct Access {
    pub usable: Vec<Property>,
    pub lost: Vec<String>,
    pub problem: Option<Problem>,
}

pub fn api_disabled(api: &str, account: &ServiceAccount) -> String {
    format!(
        "The {api} is disabled in the Cloud project {} of {}. Enable it under APIs & Services, Library, and wait a few minutes.",
        account.project, account.email
    )
}

pub fn how_to_grant(account: &ServiceAccount, level: &str) -> String {
    format!(
        "In Search Console, open Settings, Users and permissions, and add {} with {level} permission.",
        account.email
    )
}

/// Asks Google and stores the answer. A passing failure changes nothing that is known.
pub async fn review(context: &Context, site: &Site) -> Result<Site> {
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
        Err(message) => without(ProblemCode::NoCredential, message.clone()),
        Ok(account) => match survey(context, site, account).await {
            Ok(access) => access,
            Err(GoogleError::Key(fault)) => {
                clock_is_wrong = fault == KeyFault::ClockSkew;
                without(
                    ProblemCode::CredentialRejected,
                    fault.explain(&account.email),
                )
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
            (state.properties, state.lost) = (access.usable.clone(), access.lost.clone());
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

pub async fn survey(
    context: &Context,
    site: &Site,
    account: &ServiceAccount,
) -> Result<Access, GoogleError> {
    let google = &context.clients.google;
    let listed = google.properties(account, context.now()).await?;
    let listed: Vec<Property> = listed
        .into_iter()
        .filter(|it| it.permission != Permission::Unverified)
        .collect();
    let chosen = !site.settings.properties.is_empty();
    let mut names = site.settings.properties.clone();
    if !chosen {
        let scope = site.settings.scope();
        let found = listed
            .iter()
            .map(|it| it.name.clone())
            .filter(|name| property::touches(name, &scope));
        names = found
            .chain(site.property_names())
            .chain(site.state.lost.clone())
            .collect();
    }
    names.sort_by_key(|name| property::narrowness(name));
    names.dedup();
    let (mut access, mut too_low) = (Access::default(), false);
    for name in names {
        let permission = match listed
            .iter()
            .find(|it| it.name == name && !site.state.lost.contains(&name))
        {
            Some(found) => Some(found.permission),
            // The list can lag either way, so only sites.get ends access or brings it back.
            None => google.permission(account, &name, context.now()).await?,
        };
        match permission.map(|permission| Property {
            name: name.clone(),
            permission,
        }) {
            Some(found) if !site.state.refusing.contains(&found) => access.usable.push(found),
            found => {
                too_low |= found.is_some();
                access.lost.push(name);
            }
        }
    }
    if !chosen {
        // A restricted user may not be allowed to inspect, so such a property is a last resort.
        if access
            .usable
            .iter()
            .any(|it| it.permission >= Permission::Full)
        {
            access.usable.retain(|it| it.permission >= Permission::Full);
        }
        // A property that another one stands in for is no loss.
        let root = |name: &str| {
            if name.starts_with("sc-domain:") {
                site.settings.url.clone()
            } else {
                name.to_owned()
            }
        };
        let covered = |url: &str| {
            access
                .usable
                .iter()
                .any(|it| property::covers(&it.name, url))
        };
        // So is one for the other scheme or the www twin, as long as the site's own address is covered.
        let own_part = |lost: &str| {
            !covered(&site.settings.url)
                || site.settings.hosts.iter().any(|host| lost.contains(host))
        };
        access
            .lost
            .retain(|lost| !covered(&root(lost)) && own_part(lost));
    }
    access
        .usable
        .drain(..access.usable.len().saturating_sub(MAX_PROPERTIES));
    access.problem = diagnose(site, account, &access, &listed, too_low);
    Ok(access)
}

fn diagnose(
    site: &Site,
    account: &ServiceAccount,
    access: &Access,
    listed: &[Property],
    too_low: bool,
) -> Option<Problem> {
    let (email, grant) = (&account.email, how_to_grant(account, "Full"));
    let visible: Vec<&str> = listed.iter().map(|it| it.name.as_str()).collect();
    let sees = match visible.is_empty() {
        true => String::new(),
        false => format!(
            " It can see: {}. A URL-prefix property covers only its own scheme, host and folder.",
            clip(&visible.join(", "), 200)
        ),
    };
    let lost = access.lost.join(", ");
    Some(match () {
        () if too_low => Problem::new(
            ProblemCode::AccessLost,
            format!("The permission of {email} on {lost} is too low to inspect. {grant}"),
        ),
        () if !access.lost.is_empty() => Problem::new(
            ProblemCode::AccessLost,
            format!("{email} has no access to {lost}. {grant}{sees}"),
        ),
        () if access.usable.is_empty() => Problem::new(
            ProblemCode::NoProperty,
            format!(
                "{email} has no access to a property that covers {}. {grant}{sees}",
                site.settings.url
            ),
        ),
        () => return None,
    })
}

/// After several 403s: asks whether the property is really lost, and records it if so.
pub async fn confirm_loss(
    context: &Context,
    site: &Site,
    account: &ServiceAccount,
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
            account.email
        ),
        None => format!("{} has no access to {name}.", account.email),
    };
    let problem = Problem::new(
        ProblemCode::AccessLost,
        format!("{message} {}", how_to_grant(account, "Full")),
    );
    let lose = |state: &mut indexwatch_store::items::SiteState| {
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
