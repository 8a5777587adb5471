//! People's tokens, each with a role and its sites. Only their hashes are stored.

use indexwatch_api::access::{NewToken, TokenPatch, TokenView};
use indexwatch_api::paging::{Page, PageRequest};
use indexwatch_clients::credential::random_secret;
use indexwatch_core::people::Role;
use indexwatch_core::settings::check_name;
use indexwatch_core::text::clip;
use indexwatch_jobs::Context;
use indexwatch_store::items::{GrantedSite, Site, Token};
use indexwatch_store::keys;

use crate::actor::OWNER;
use crate::paging::{oldest_first, page_of};
use crate::signer::hash;
use crate::{Actor, Error, Result};

const MAX_SITES: usize = 1000;

pub async fn list(actor: &Actor, request: &PageRequest) -> Result<Page<TokenView>> {
    let context = actor.as_admin()?;
    let sites = context.sites().await?;
    let stored = context
        .store
        .list(&keys::tokens(), oldest_first(request))
        .await?;
    Ok(page_of(stored, |token| token_view(token, &sites)))
}

pub async fn get(actor: &Actor, name: &str) -> Result<TokenView> {
    let context = actor.as_admin()?;
    let token = named(context, name).await?.ok_or_else(no_such_token)?;
    Ok(token_view(token, &context.sites().await?))
}

/// It leaves out sites that have been deleted.
fn token_view(mut token: Token, sites: &[Site]) -> TokenView {
    token
        .sites
        .retain(|granted| sites.iter().any(|site| site.uid == granted.uid));
    TokenView {
        name: token.name,
        role: token.role,
        sites: token.sites.into_iter().map(|granted| granted.id).collect(),
        created_at: token.created_at,
        updated_by: token.updated_by,
        token: None,
    }
}

fn no_such_token() -> Error {
    Error::NotFound("no token has that name".into())
}

fn too_few_or_many() -> Error {
    Error::at("sites", "`sites` must name from 1 to 1,000 sites")
}

fn grants(ids: Vec<String>, sites: &[Site]) -> Result<Vec<GrantedSite>> {
    if ids.len() > MAX_SITES {
        return Err(too_few_or_many());
    }
    let mut grants = Vec::new();
    for id in ids {
        let Some(site) = sites.iter().find(|site| site.id() == id) else {
            let message = format!("`sites`: no site has the id \"{}\"", clip(&id, 63));
            return Err(Error::at("sites", message));
        };
        let uid = site.uid.clone();
        grants.push(GrantedSite { id, uid });
    }
    Ok(grants)
}

fn check(token: &Token) -> Result<()> {
    if token.sites.is_empty() && token.role != Role::Admin {
        return Err(too_few_or_many());
    }
    if token.name == OWNER && token.role != Role::Viewer {
        return Err(Error::at(
            "name",
            "changes made with the installation's own token are signed \"admin\", so choose another name",
        ));
    }
    Ok(())
}

/// Only this reply holds the secret. It starts with the token's name, so that the token can be looked up.
pub async fn create(actor: &Actor, new: NewToken) -> Result<TokenView> {
    let context = actor.as_admin()?;
    let name = new.name;
    check_name("the token's name", &name).map_err(|error| Error::at("name", error))?;
    let sites = context.sites().await?;
    let secret = format!("iw_{name}_{}", random_secret().map_err(Error::internal)?);
    let token = Token {
        name: name.clone(),
        hash: hash(&secret),
        sites: grants(new.sites, &sites)?,
        created_at: context.now(),
        role: new.role,
        updated_by: Some(actor.name().to_owned()),
    };
    check(&token)?;
    let key = keys::tokens().key(&name);
    let is_stored = context
        .store
        .update(&key, |stored| {
            *stored.get_or_insert_with(|| token.clone()) == token
        })
        .await?;
    if !is_stored {
        return Err(Error::Conflict(format!(
            "a token named {name} exists; revoke it first, or choose another name"
        )));
    }
    Ok(TokenView {
        token: Some(secret),
        ..token_view(token, &sites)
    })
}

/// The secret stays, and open sessions go by the change from their next request.
pub async fn change(actor: &Actor, name: &str, patch: TokenPatch) -> Result<TokenView> {
    let context = actor.as_admin()?;
    named(context, name).await?.ok_or_else(no_such_token)?;
    let sites = context.sites().await?;
    let granted = patch.sites.map(|ids| grants(ids, &sites)).transpose()?;
    let edit = |stored: &mut Option<Token>| -> Result<Token> {
        let mut token = stored.clone().ok_or_else(no_such_token)?;
        token.role = patch.role.unwrap_or(token.role);
        token.sites = granted.clone().unwrap_or(token.sites);
        token.updated_by = Some(actor.name().to_owned());
        check(&token)?;
        *stored = Some(token.clone());
        Ok(token)
    };
    let token = context
        .store
        .update(&keys::tokens().key(name), edit)
        .await??;
    Ok(token_view(token, &sites))
}

pub(crate) async fn named(context: &Context, name: &str) -> Result<Option<Token>> {
    if check_name("", name).is_err() {
        return Ok(None);
    }
    Ok(context.store.get(&keys::tokens().key(name)).await?)
}

pub async fn revoke(actor: &Actor, name: &str) -> Result<()> {
    let context = actor.as_admin()?;
    named(context, name).await?.ok_or_else(no_such_token)?;
    Ok(context
        .store
        .update(&keys::tokens().key(name), |token| *token = None)
        .await?)
}
