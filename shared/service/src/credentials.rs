//! Stores credentials: the secret with the host's secrets, and its public facts in the table.

use indexwatch_api::access::{CredentialInfo, Property};
use indexwatch_api::paging::{Page, PageRequest};
use indexwatch_clients::credential::Credential;
use indexwatch_clients::google::GoogleError;
use indexwatch_core::property::Permission;
use indexwatch_core::settings::check_name;
use indexwatch_jobs::{Context, access};
use indexwatch_store::items::{self, Site};
use indexwatch_store::keys;
use serde_json::Value;

use crate::paging::{oldest_first, page_of};
use crate::{Actor, Error, Result};

async fn users(context: &Context, name: &str) -> Result<Vec<Site>> {
    let mut sites = context.sites().await?;
    sites.retain(|site| {
        site.settings
            .credentials()
            .iter()
            .any(|used| used.name == name)
    });
    Ok(sites)
}

fn reply(stored: items::CredentialInfo) -> CredentialInfo {
    CredentialInfo {
        name: stored.name,
        kind: stored.kind,
        client_email: stored.client_email,
        project_id: stored.project_id,
        updated_at: stored.updated_at,
    }
}

pub async fn list(actor: &Actor, request: &PageRequest) -> Result<Page<CredentialInfo>> {
    let stored = actor
        .as_admin()?
        .store
        .list(&keys::credentials(), oldest_first(request))
        .await?;
    Ok(page_of(stored, reply))
}

async fn get(context: &Context, name: &str) -> Result<items::CredentialInfo> {
    let missing = || {
        Error::NotFound(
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

/// Stores a service account's key as Google gives it, or any credential in the API's form.
pub async fn put_file(actor: &Actor, name: &str, file: &[u8]) -> Result<CredentialInfo> {
    put(
        actor,
        name,
        &Credential::from_file(file).map_err(Error::invalid)?,
    )
    .await
}

pub async fn put(actor: &Actor, name: &str, body: &Value) -> Result<CredentialInfo> {
    let context = actor.as_admin()?;
    check_name("the credential's name", name).map_err(Error::invalid)?;
    let credential = Credential::read(body).map_err(Error::invalid)?;
    let key = keys::credentials().key(name);
    let users = users(context, name).await?;
    let before = context.store.get(&key).await?;
    if let Some((before, user)) = before
        .as_ref()
        .filter(|before| before.kind != credential.kind())
        .zip(users.first())
    {
        return Err(Error::Conflict(format!(
            "\"{name}\" is a {} credential that {} uses; choose another name",
            before.kind,
            user.id()
        )));
    }
    let secret = body.to_string();
    if let Some(before) = before
        && context.secrets.get(name).await?.as_ref() == Some(&secret)
    {
        return Ok(reply(before));
    }
    let account = if let Credential::Google(account) = &credential {
        Some(account)
    } else {
        None
    };
    let info = items::CredentialInfo {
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
                state.refresh_wanted = true;
                state.refusing.clear();
            })
            .await?;
    }
    Ok(reply(info))
}

pub async fn delete(actor: &Actor, name: &str) -> Result<()> {
    let context = actor.as_admin()?;
    get(context, name).await?;
    if let Some(user) = users(context, name).await?.first() {
        return Err(Error::Conflict(format!(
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
pub async fn properties(actor: &Actor, name: &str) -> Result<Vec<Property>> {
    let context = actor.as_admin()?;
    get(context, name).await?;
    let Credential::Google(account) = context.credential(name).await?.map_err(Error::conflict)?
    else {
        return Err(Error::Invalid("only a Google key has properties".into()));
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
            .map(Into::into)
            .collect()),
        Err(GoogleError::Key(fault)) => Err(Error::Upstream(fault.explain(&account.email))),
        Err(GoogleError::ApiDisabled) => Err(Error::Upstream(access::api_disabled(
            "Search Console API",
            &account,
        ))),
        Err(error) => Err(Error::Upstream(format!(
            "Search Console did not answer ({error}); try again"
        ))),
    }
}
