//! Tries a credential before it is stored. It posts nothing, and spends no quota.

use indexwatch_api::access::Property;
use indexwatch_clients::credential::Credential;
use indexwatch_core::property;
use indexwatch_core::text::count;
use indexwatch_store::items::Site;
use serde_json::Value;

use super::{properties, stored};
use crate::{Actor, Result};

/// Returns why the service does not take it, or what it would cut off. A webhook cannot be tried without a message, so it always passes.
pub async fn try_out(actor: &Actor, name: &str, body: &Value) -> Result<Option<String>> {
    let context = actor.as_admin()?;
    let clients = &context.clients;
    Ok(match stored::read(name, body)? {
        Credential::Google(account) => match properties::of_account(context, &account).await {
            Ok(seen) => sites_cut_off(&stored::users(context, name).await?, &seen),
            Err(error) => Some(error.to_string()),
        },
        Credential::Slack(token) => {
            let tried = clients.slack.probe_token(&token).await;
            tried.err().map(|error| error.to_string())
        }
        Credential::GitHub(token) => match clients.github.probe_token(token).await {
            Ok(()) => None,
            Err(indexwatch_clients::github::GitHubError::TokenRefused) => {
                Some("GitHub does not know this token; copy it again, or make a new one".into())
            }
            Err(error) => Some(error.to_string()),
        },
        Credential::Smtp(server) => {
            let tried = clients.mailer.probe(&server).await;
            tried.err().map(|error| error.to_string())
        }
        Credential::Webhook(_) => None,
    })
}

/// Says so if sites that have access now would have none with a Google credential that sees only these properties.
pub(super) fn sites_cut_off(users: &[Site], seen: &[Property]) -> Option<String> {
    let keeps_access = |site: &Site| {
        let names = site.property_names();
        // A site whose settings name no properties takes any that covers it.
        let may_move = site.settings.properties.is_empty();
        let serves = |seen: &Property| {
            names.contains(&seen.name)
                || (may_move && property::covers(&seen.name, &site.settings.url))
        };
        names.is_empty() || seen.iter().any(serves)
    };
    let cut_off: Vec<&Site> = users.iter().filter(|site| !keeps_access(site)).collect();
    let example = cut_off.first()?.settings.display_name();
    Some(format!(
        "it sees no property of {} that would use it, such as {example}; give it access in Search Console first",
        count(cut_off.len() as u64, "site")
    ))
}
