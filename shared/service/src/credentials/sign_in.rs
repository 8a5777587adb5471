//! Signs in as a Google user. Between its two calls nothing is stored: the caller holds an encrypted ticket.

use std::collections::BTreeSet;

use chrono::TimeDelta;
use indexwatch_api::sign_in::{SignInAnswer, SignInRequest, SignInStart, SignedIn};
use indexwatch_clients::credential::{Credential, random_secret};
use indexwatch_clients::google::{Account, Consent, OAuthClient, Scope};
use indexwatch_core::settings::{IndexingMode, check_name};
use indexwatch_core::text::clip;
use indexwatch_core::time::Time;
use indexwatch_core::url::normalise;
use indexwatch_jobs::Context;
use indexwatch_store::{Range, keys};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::stored;
use crate::{Actor, Error, Result, Signer, same_secret};

const PURPOSE: &str = "google sign-in";
pub const LASTS: TimeDelta = TimeDelta::minutes(30);
pub const TESTING_WARNING: &str = "While the OAuth app is in Testing, Google ends each sign-in after 7 days. Publish it, or make it Internal, on the OAuth consent screen in Google Cloud, and sign in after that.";

#[derive(Serialize, Deserialize)]
struct Ticket {
    consent: Consent,
    name: Option<String>,
    /// Whose sign-in is being renewed.
    user: Option<String>,
    expires_at: Time,
}

pub async fn begin(actor: &Actor, signer: &Signer, request: SignInRequest) -> Result<SignInStart> {
    let context = actor.as_admin()?;
    let mut scopes = BTreeSet::from([Scope::Read]);
    if request.sitemaps {
        scopes.insert(Scope::Sitemaps);
    }
    if request.indexing {
        scopes.insert(Scope::Indexing);
    }
    if let Some(name) = &request.name {
        check_name("the credential's name", name).map_err(|error| Error::at("name", error))?;
        scopes.extend(needed_by_sites(context, name).await?);
    }
    let mut user = None;
    let client = match (&request.client, &request.name) {
        (Some(file), _) => OAuthClient::read(file).map_err(|error| Error::at("client", error))?,
        (None, Some(name)) => {
            let (account, client) = stored_sign_in(context, name).await?;
            scopes.extend(account.granted_scopes());
            user = account.email;
            client
        }
        (None, None) => return Err(Error::at("client", "give an OAuth client's file")),
    };
    let redirect_uri = normalise(&request.redirect_uri)
        .ok_or_else(|| Error::invalid("`redirect_uri` must be an http or https address"))?;
    let random = || random_secret().map_err(Error::internal);
    let consent = Consent {
        client: client
            .returning_to(&redirect_uri)
            .map_err(|error| Error::at("client", error))?,
        redirect_uri: request.redirect_uri,
        scopes,
        state: random()?,
        verifier: random()?,
    };
    let address = context
        .clients
        .google
        .consent_address(&consent, user.as_deref());
    let state = consent.state.clone();
    let ticket = Ticket {
        consent,
        name: request.name,
        user,
        expires_at: context.now() + LASTS,
    };
    let ticket = signer
        .encrypt(PURPOSE, serde_json::to_vec(&ticket)?)
        .ok_or_else(|| Error::Internal(anyhow::anyhow!("a ticket could not be encrypted")))?;
    Ok(SignInStart {
        address,
        state,
        ticket,
    })
}

async fn stored_sign_in(context: &Context, name: &str) -> Result<(Account, OAuthClient)> {
    stored::get(context, name).await?;
    let Ok(credential) = context.credential(name).await? else {
        return Err(Error::conflict(
            "its secret is missing; connect Google with the OAuth client's file instead",
        ));
    };
    if let Credential::Google(account) = credential
        && let Some(client) = account.oauth_client()
    {
        return Ok((account, client));
    }
    Err(Error::invalid(
        "only a Google user's sign-in can be renewed",
    ))
}

async fn needed_by_sites(context: &Context, name: &str) -> Result<BTreeSet<Scope>> {
    let mut scopes = BTreeSet::new();
    for site in stored::users(context, name).await? {
        let settings = &site.settings;
        if settings.resubmit_sitemaps
            || settings.publish.enabled
            || settings.publish.github.is_some()
        {
            scopes.insert(Scope::Sitemaps);
        }
        if settings.indexing_api.mode != IndexingMode::Off {
            scopes.insert(Scope::Indexing);
        }
    }
    Ok(scopes)
}

fn open(context: &Context, signer: &Signer, answer: &SignInAnswer) -> Option<Ticket> {
    let ticket: Ticket = serde_json::from_slice(&signer.decrypt(PURPOSE, &answer.ticket)?).ok()?;
    if ticket.expires_at < context.now() || !same_secret(&ticket.consent.state, &answer.state) {
        return None;
    }
    Some(ticket)
}

pub async fn finish(actor: &Actor, signer: &Signer, answer: SignInAnswer) -> Result<SignedIn> {
    let context = actor.as_admin()?;
    let ticket = open(context, signer, &answer).ok_or_else(|| {
        Error::invalid(
            "this sign-in was not started here, or is over half an hour old; start it again",
        )
    })?;
    let code = match (answer.code, answer.error.as_deref()) {
        (Some(code), None) => code,
        (_, Some("access_denied")) => {
            return Err(Error::invalid(
                "access was not given at Google, so nothing was stored. Sign in again and allow it; while the app is in Testing, you must be one of its test users",
            ));
        }
        (_, error) => {
            return Err(Error::Invalid(format!(
                "Google ended the sign-in ({}), so nothing was stored; sign in again",
                clip(error.unwrap_or("it sent no code"), 40)
            )));
        }
    };
    let redeemed = context.clients.google.redeem(&ticket.consent, &code).await;
    let body = json!({"kind": "google", "key": redeemed.map_err(Error::invalid)?});
    let Credential::Google(account) = Credential::read(&body).map_err(Error::invalid)? else {
        return Err(Error::invalid("Google's answer is no credential"));
    };

    let mut warnings = Vec::new();
    let mut name = ticket.name;
    // Someone who picks the wrong account at Google must not cut every site off.
    if let Some(user) = ticket.user
        && account.email.as_ref() != Some(&user)
    {
        warnings.push(format!(
            "You signed in as {}, and not as {user}. That is stored as a credential of its own, and the sites of {user} still need their sign-in.",
            account.name
        ));
        name = None;
    }
    let name = match name {
        Some(name) => name,
        None => name_for(context, &account).await?,
    };
    let mut wanted = needed_by_sites(context, &name).await?;
    wanted.extend(ticket.consent.scopes);
    for scope in wanted.difference(&account.granted_scopes()) {
        warnings.push(format!(
            "This sign-in is not allowed to {}. If you need that, sign in again and tick every box at Google.",
            scope.purpose()
        ));
    }
    warnings.push(TESTING_WARNING.to_owned());
    let credential = stored::put(actor, &name, &body).await?;
    Ok(SignedIn {
        credential,
        warnings,
    })
}

async fn name_for(context: &Context, account: &Account) -> Result<String> {
    let stored = context
        .store
        .values(&keys::credentials(), Range::all())
        .await?;
    let stored: Vec<_> = stored
        .iter()
        .map(|it| (it.name.as_str(), it.client_email.as_deref()))
        .collect();
    Ok(account.credential_name(&stored))
}
