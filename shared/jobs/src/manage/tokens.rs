//! Read-only tokens. Only their hashes are stored.

use aws_lc_rs::{constant_time, digest, rand};
use indexwatch_core::settings::check_name;
use indexwatch_store::items::Token;
use indexwatch_store::keys;

use super::{Outcome, Refusal};
use crate::Context;

pub fn hash(secret: &str) -> String {
    hex::encode(digest::digest(&digest::SHA256, secret.as_bytes()))
}

/// Compares in constant time. Hashing first keeps the length secret too.
pub fn same_secret(one: &str, other: &str) -> bool {
    constant_time::verify_slices_are_equal(hash(one).as_bytes(), hash(other).as_bytes()).is_ok()
}

pub fn random_secret() -> anyhow::Result<String> {
    let mut bytes = [0; 24];
    rand::fill(&mut bytes).map_err(|_| anyhow::anyhow!("the system has no randomness to give"))?;
    Ok(hex::encode(bytes))
}

/// Returns the token and its secret, which starts with its name so that it can be looked up.
pub async fn create(
    context: &Context,
    name: &str,
    site_ids: &[String],
) -> Outcome<(Token, String)> {
    check_name("the token's name", name).map_err(Refusal::Invalid)?;
    if !(1..=1000).contains(&site_ids.len()) {
        return Err(Refusal::Invalid(
            "`sites` must name from 1 to 1,000 sites".into(),
        ));
    }
    let known = context.sites().await?;
    let resolve = |id: &String| match known.iter().find(|site| site.id() == id) {
        Some(site) => Ok((id.clone(), site.uid.clone())),
        None => Err(Refusal::Invalid(format!(
            "`sites`: no site has the id \"{}\"",
            indexwatch_core::text::clip(id, 63)
        ))),
    };
    let secret = format!("iw_{name}_{}", random_secret()?);
    let token = Token {
        name: name.to_owned(),
        hash: hash(&secret),
        sites: site_ids.iter().map(resolve).collect::<Outcome<_>>()?,
        created_at: context.now(),
    };
    match context
        .store
        .update(&keys::tokens().key(name), |stored| {
            *stored.get_or_insert_with(|| token.clone()) == token
        })
        .await?
    {
        true => Ok((token, secret)),
        false => Err(Refusal::Conflict(format!(
            "a token named {name} exists; revoke it first, or choose another name"
        ))),
    }
}

pub async fn named(context: &Context, name: &str) -> Outcome<Option<Token>> {
    if check_name("", name).is_err() {
        return Ok(None);
    }
    Ok(context.store.get(&keys::tokens().key(name)).await?)
}

pub async fn find(context: &Context, secret: &str) -> Outcome<Option<Token>> {
    let name = secret.split('_').nth(1).unwrap_or_default();
    Ok(named(context, name)
        .await?
        .filter(|token| same_secret(&token.hash, &hash(secret))))
}

pub async fn revoke(context: &Context, name: &str) -> Outcome<()> {
    named(context, name)
        .await?
        .ok_or(Refusal::NotFound("no token has that name".into()))?;
    Ok(context
        .store
        .update(&keys::tokens().key(name), |token| *token = None)
        .await?)
}
