//! Stores credentials: the secret with the host's secrets, and its public facts in the table.

use indexwatch_api::access::{CredentialInUse, CredentialInfo};
use indexwatch_api::paging::{Page, PageRequest};
use indexwatch_clients::credential::Credential;
use indexwatch_core::people::Subject;
use indexwatch_core::problem::ProblemCode;
use indexwatch_core::settings::check_name;
use indexwatch_jobs::tasks::notify::Destination;
use indexwatch_jobs::{Context, schedule};
use indexwatch_store::items::{self, Site, Topic};
use indexwatch_store::{Range, keys};
use serde_json::Value;

use crate::paging::{oldest_first, page_of};
use crate::{Actor, Error, Result};

fn uses(site: &Site, name: &str) -> bool {
    site.settings
        .credentials()
        .iter()
        .any(|used| used.name == name)
}

pub(super) async fn users(context: &Context, name: &str) -> Result<Vec<Site>> {
    let mut sites = context.sites().await?;
    sites.retain(|site| uses(site, name));
    Ok(sites)
}

fn reply(stored: items::CredentialInfo) -> CredentialInfo {
    CredentialInfo {
        name: stored.name,
        kind: stored.kind,
        client_email: stored.client_email,
        project_id: stored.project_id,
        updated_at: stored.updated_at,
        updated_by: stored.updated_by,
        sign_in: stored.is_sign_in,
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

pub async fn in_use(actor: &Actor) -> Result<Vec<CredentialInUse>> {
    let context = actor.as_admin()?;
    let sites = context.sites().await?;
    let mut all = Vec::new();
    for stored in context
        .store
        .values(&keys::credentials(), Range::all())
        .await?
    {
        let name = &stored.name;
        // A paused site is not asked again, and one that waits for its refresh may have been mended.
        let refusal = sites
            .iter()
            .filter(|site| site.settings.credential.as_ref() == Some(name))
            .filter(|site| !site.settings.paused && !site.state.refresh_wanted)
            .filter_map(|site| site.state.problems.get(&Topic::Access))
            .find(|problem| problem.code == ProblemCode::CredentialRejected);
        let users = sites.iter().filter(|site| uses(site, name));
        all.push(CredentialInUse {
            sites: users.map(|site| site.settings.display_name()).collect(),
            refusal: refusal.map(|problem| problem.message.clone()),
            info: reply(stored),
        });
    }
    Ok(all)
}

pub(super) async fn get(context: &Context, name: &str) -> Result<items::CredentialInfo> {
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

/// A Google key or user's file as it is, or any credential in the API's form, as the body for [`put`].
pub fn read_file(file: &[u8]) -> Result<Value> {
    Credential::from_file(file).map_err(|error| Error::at(error.field(), error))
}

pub(super) fn read(name: &str, body: &Value) -> Result<Credential> {
    check_name("the credential's name", name).map_err(|error| Error::at("name", error))?;
    Credential::read(body).map_err(|error| Error::at(error.field(), error))
}

/// Replaces any of that name, and calls nobody.
pub async fn put(actor: &Actor, name: &str, body: &Value) -> Result<CredentialInfo> {
    let context = actor.as_admin()?;
    let credential = read(name, body)?;
    let key = keys::credentials().key(name);
    let users = users(context, name).await?;
    let before = context.store.get(&key).await?;
    if let (Some(before), Some(user)) = (&before, users.first())
        && before.kind != credential.kind()
    {
        return Err(Error::Conflict(format!(
            "\"{name}\" is a {} credential that {} uses; choose another name",
            before.kind,
            user.id()
        )));
    }
    let secret = body.to_string();
    if let Some(before) = &before
        && context.secrets.get(name).await?.as_ref() == Some(&secret)
    {
        return Ok(reply(before.clone()));
    }
    let account = match &credential {
        Credential::Google(account) => Some(account),
        _ => None,
    };
    let info = items::CredentialInfo {
        name: name.to_owned(),
        kind: credential.kind().to_owned(),
        client_email: account.and_then(|account| account.email.clone()),
        project_id: account.map(|account| account.project.clone()),
        updated_at: context.now(),
        is_sign_in: account.is_some_and(|account| account.is_sign_in()),
        updated_by: Some(actor.name().to_owned()),
    };
    context.secrets.put(name, &secret).await?;
    context.store.replace(&key, &info).await?;
    let is_same_user = info.is_sign_in
        && info.client_email.is_some()
        && before.is_some_and(|before| before.client_email == info.client_email);
    for site in &users {
        start_afresh(context, site, name, is_same_user).await?;
        let detail = format!("Stored the site's {} credential anew", info.kind);
        actor
            .site(site.id())
            .await?
            .record(Subject::Settings, detail)
            .await?;
    }
    Ok(reply(info))
}

/// Has the site forget what it had found out about the credential.
async fn start_afresh(
    context: &Context,
    site: &Site,
    name: &str,
    is_same_user: bool,
) -> Result<()> {
    let forget = context.update_state(site, |state| {
        state.refresh_wanted = true;
        // Signing in again changes no permission, so access would only seem to be back.
        if !is_same_user {
            state.refusing.clear();
        }
        for destination in Destination::of(site) {
            if destination.credential(site) == Some(name) {
                state.tried_destinations.remove(&destination.topic());
            }
        }
    });
    forget.await?;
    Ok(())
}

/// Looks again at the problems of the sites that use it. The timer does those that there is no time for.
pub async fn check_sites_again(actor: &Actor, name: &str) -> Result<()> {
    let context = actor.as_admin()?;
    for site in users(context, name).await? {
        if context.out_of_time() {
            break;
        }
        schedule::recheck(context, &site).await?;
    }
    Ok(())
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
