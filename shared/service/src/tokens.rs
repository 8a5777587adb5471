//! Read-only tokens. Only their hashes are stored.

use indexwatch_api::access::{NewToken, TokenView};
use indexwatch_api::paging::{Page, PageRequest};
use indexwatch_clients::credential::random_secret;
use indexwatch_core::settings::check_name;
use indexwatch_core::text::clip;
use indexwatch_jobs::Context;
use indexwatch_store::items::{GrantedSite, Token};
use indexwatch_store::keys;

use crate::paging::{oldest_first, page_of};
use crate::signer::hash;
use crate::{Actor, Error, Result};

pub async fn list(actor: &Actor, request: &PageRequest) -> Result<Page<TokenView>> {
    let stored = actor
        .as_admin()?
        .store
        .list(&keys::tokens(), oldest_first(request))
        .await?;
    Ok(page_of(stored, token_view))
}

fn token_view(token: Token) -> TokenView {
    TokenView {
        name: token.name,
        sites: token.sites.into_iter().map(|granted| granted.id).collect(),
        created_at: token.created_at,
        token: None,
    }
}

/// Only this reply holds the secret. It starts with the token's name, so that the token can be looked up.
pub async fn create(actor: &Actor, new: NewToken) -> Result<TokenView> {
    let context = actor.as_admin()?;
    let name = new.name;
    check_name("the token's name", &name).map_err(Error::invalid)?;
    if !(1..=1000).contains(&new.sites.len()) {
        return Err(Error::Invalid(
            "`sites` must name from 1 to 1,000 sites".into(),
        ));
    }
    let known = context.sites().await?;
    let mut sites = Vec::new();
    for id in new.sites {
        let Some(site) = known.iter().find(|site| site.id() == id) else {
            return Err(Error::Invalid(format!(
                "`sites`: no site has the id \"{}\"",
                clip(&id, 63)
            )));
        };
        sites.push(GrantedSite {
            id,
            uid: site.uid.clone(),
        });
    }
    let secret = format!("iw_{name}_{}", random_secret().map_err(Error::internal)?);
    let token = Token {
        name: name.clone(),
        hash: hash(&secret),
        sites,
        created_at: context.now(),
    };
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
        ..token_view(token)
    })
}

pub(crate) async fn named(context: &Context, name: &str) -> Result<Option<Token>> {
    if check_name("", name).is_err() {
        return Ok(None);
    }
    Ok(context.store.get(&keys::tokens().key(name)).await?)
}

pub async fn revoke(actor: &Actor, name: &str) -> Result<()> {
    let context = actor.as_admin()?;
    named(context, name)
        .await?
        .ok_or(Error::NotFound("no token has that name".into()))?;
    Ok(context
        .store
        .update(&keys::tokens().key(name), |token| *token = None)
        .await?)
}
