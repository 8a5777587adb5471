//! The way in: turns a token, or the ticket of an earlier sign-in, into an actor.

use std::sync::Arc;

use chrono::TimeDelta;
use indexwatch_clients::credential::random_secret;
use indexwatch_core::time::Time;
use indexwatch_jobs::{AdminToken, Context, Services};
use indexwatch_store::items::Token;

use crate::signer::hash;
use crate::{Actor, Error, Result, Signer, same_secret, tokens};

#[derive(Clone)]
pub struct Service {
    services: Arc<Services>,
    admin_token: Arc<dyn AdminToken>,
    request_time: TimeDelta,
}

impl Service {
    /// `request_time` is how long one request may take.
    pub fn new(
        services: Arc<Services>,
        admin_token: Arc<dyn AdminToken>,
        request_time: TimeDelta,
    ) -> Self {
        Self {
            services,
            admin_token,
            request_time,
        }
    }

    pub(crate) fn context(&self) -> Context {
        Context::new(self.services.clone(), self.request_time)
    }

    pub fn now(&self) -> Time {
        self.services.clock.now()
    }

    pub async fn signer(&self) -> Result<Signer> {
        Ok(Signer::new(&self.admin_token.current().await?))
    }

    /// `None` if the secret is no token's.
    pub async fn sign_in(&self, secret: &str) -> Result<Option<Actor>> {
        let context = self.context();
        if same_secret(secret, &self.admin_token.current().await?) {
            return Ok(Some(Actor::admin(context)));
        }
        let name = secret.split('_').nth(1).unwrap_or_default();
        let token = tokens::named(&context, name)
            .await?
            .filter(|token| same_secret(&token.hash, &hash(secret)));
        Ok(token.map(|token| Actor::new(context, Some(token))))
    }

    /// Stands for the actor's token in a session, without giving its secret away. It dies with the token.
    pub async fn ticket(&self, actor: &Actor) -> Result<String> {
        let signer = self.signer().await?;
        let nonce = &random_secret().map_err(Error::internal)?[..16];
        let (name, proof) = proof_of(&signer, actor.token(), nonce);
        Ok(format!("{name}.{nonce}.{proof}"))
    }

    /// `None` unless the ticket is genuine, and of a token that still exists.
    pub async fn resume(&self, ticket: &str) -> Result<Option<Actor>> {
        let [name, nonce, proof] = ticket.split('.').collect::<Vec<_>>()[..] else {
            return Ok(None);
        };
        let context = self.context();
        let token = tokens::named(&context, name).await?;
        if token.is_none() && !name.is_empty() {
            return Ok(None);
        }
        let (_, expected) = proof_of(&self.signer().await?, token.as_ref(), nonce);
        if !same_secret(&expected, proof) {
            return Ok(None);
        }
        Ok(Some(Actor::new(context, token)))
    }
}

/// The token's name, which for the installation's own is empty, and a signature that a later token of that name does not match.
fn proof_of<'a>(signer: &Signer, token: Option<&'a Token>, nonce: &str) -> (&'a str, String) {
    match token {
        None => ("", signer.tag("admin ticket", nonce)),
        Some(token) => (
            &token.name,
            signer.tag("ticket", &format!("{nonce} {}", token.hash)),
        ),
    }
}
