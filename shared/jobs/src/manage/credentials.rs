//! Stores credentials: the secret with the host's secrets, and its public facts in the table.

use indexwatch_clients::credential::Credential;
use indexwatch_clients::google::GoogleError;
use indexwatch_core::property::{Permission, Property};
use indexwatch_core::settings::check_name;
use indexwatch_store::items::{CredentialInfo, Site};
use indexwatch_store::keys;
use serde_json::Value;

use super::{Outcome, Refusal};
use crate::{Context, access};

async fn users(context: &Context, name: &str) -> Outcome<Vec<Site>> {
    let mut sites = context.sites().await?;
    sites.retain(|site| {
        site.settings
            .credentials()
            .iter()
            .any(|credential| credential.1 == name)
    });
    Ok(sites)
}

pub async fn get(context: &Context, name: &str) -> Outcome<CredentialInfo> {
    let missing = || {
        Refusal::NotFound(
            "no credential has that name; `indexwatch credential list` shows them".into(),
        )
    };
    check_name("", name).map_err(|_| missing())?;
    context
        .store
        .get(&keys::credentials().key(name))
        .await?
        .ok_or_else(missing)
}

pub async fn put(context: &Context, name: &str, body: &Value) -> Outcome<CredentialInfo> {
    check_name("the credential's name", name).map_err(Refusal::Invalid)?;
    let credential = Credential::read(body).map_err(Refusal::Invalid)?;
    let (key, users) = (keys::credentials().key(name), users(context, name).await?);
    let before = context.store.get(&key).await?;
    if let Some((before, user)) = before
        .as_ref()
        .filter(|before| before.kind != credential.kind())
        .zip(users.first())
    {
        return Err(Refusal::Conflict(format!(
            "\"{name}\" is a {} credential that {} uses; choose another name",
            before.kind,
            user.id()
        )));
    }
    let secret = body.to_string();
    if let Some(before) = before
        && context.secrets.get(name).await?.as_ref() == Some(&secret)
    {
        return Ok(before);
    }
    let account = if let Credential::Google(account) = &credential {
        Some(account)
    } else {
        None
    };
    let info = CredentialInfo {
        name: name.to_owned(),
        kind: credential.kind().to_owned(),
        client_email: account.map(|account| account.email.clone()),
        project_id: account.map(|account| account.project.clone()),
        updated_at: context.now(),
    };
    context.secrets.put(name, &secret).await?;
    context.store.replace(&key, &info).await?;
    for site in &users {
        context
            .update_state(site, |state| {
                (state.refresh_wanted, state.refusing) = (true, Vec::new())
            })
            .await?;
    }
    Ok(info)
}

pub async fn delete(context: &Context, name: &str) -> Outcome<()> {
    get(context, name).await?;
    if let Some(user) = users(context, name).await?.first() {
        return Err(Refusal::Conflict(format!(
            "the site {} uses this credential; take it out of that site's settings first",
            user.id()
        )));
    }
    context.secrets.delete(name).await?;
    Ok(context
        .store
        .update(&keys::credentials().key(name), |info| *info = None)
        .await?)
}

/// The Search Console properties that a Google key can see.
pub async fn properties(context: &Context, name: &str) -> Outcome<Vec<Property>> {
    get(context, name).await?;
    let Credential::Google(account) = context.credential(name).await?.map_err(Refusal::Conflict)?
    else {
        return Err(Refusal::Invalid("only a Google key has properties".into()));
    };
    match context
        .clients
        .google
        .properties(&account, context.now())
        .await
    {
        Ok(found) => Ok(found
            .into_iter()
            .filter(|property| property.permission != Permission::Unverified)
            .collect()),
        Err(GoogleError::Key(fault)) => Err(Refusal::Upstream(fault.explain(&account.email))),
        Err(GoogleError::ApiDisabled) => Err(Refusal::Upstream(access::api_disabled(
            "Search Console API",
            &account,
        ))),
        Err(error) => Err(Refusal::Upstream(format!(
            "Search Console did not answer ({error}); try again"
        ))),
    }
}
