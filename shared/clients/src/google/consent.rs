//! A user's sign-in: the authorisation-code flow, with PKCE.

use std::collections::BTreeSet;

use aws_lc_rs::digest;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use indexwatch_core::text::clip;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::{Host, Url};

use super::Google;
use super::account::{Account, OAuthClient, Proof, field};
use super::error::is_refused_client;
use super::scope::Scope;
use crate::http::HttpError;

const GET_A_CLIENT: &str = "in Google Cloud, open APIs & Services, Credentials, create an OAuth client ID and download its JSON";

#[derive(Debug, thiserror::Error)]
pub enum ConsentError {
    #[error(
        "this is a key, not an OAuth client's file; store it as a credential instead, or {GET_A_CLIENT}"
    )]
    IsKey,
    #[error("this is not an OAuth client's file; {GET_A_CLIENT}")]
    NotAClient,
    #[error("the client's file has no `{0}`; download it again from Google Cloud")]
    MissingField(&'static str),
    #[error(
        "a desktop client can return only to your own machine, and not to {0}; create a client of the type \"Web application\" with that redirect URI, or use `indexwatch login`"
    )]
    NotLoopback(String),
    #[error(
        "this web client may not return to {0}; add that to its authorised redirect URIs in Google Cloud, and download its file again"
    )]
    NotRegistered(String),
    #[error("Google did not answer ({0}); sign in again")]
    Unreachable(HttpError),
    #[error(
        "Google does not know this OAuth client or its secret; download the client's file again"
    )]
    ClientRefused,
    #[error(
        "Google refused the sign-in ({0}); it may have been used or left too long, so sign in again"
    )]
    Refused(String),
    #[error(
        "Google gave no lasting access; remove the app at myaccount.google.com/permissions, and sign in again"
    )]
    NoRefreshToken,
    #[error(
        "the box for Search Console was not ticked, so nothing was stored; sign in again, and tick it"
    )]
    NothingGranted,
}

/// A sign-in that waits for its user. It holds secrets.
#[derive(Serialize, Deserialize)]
pub struct Consent {
    pub client: OAuthClient,
    pub redirect_uri: String,
    pub scopes: BTreeSet<Scope>,
    pub state: String,
    /// From 43 to 128 letters and digits.
    pub verifier: String,
}

impl OAuthClient {
    /// From the file that Google Cloud gives.
    pub fn read(file: &Value) -> Result<Self, ConsentError> {
        let Some(client) = file.get("installed").or(file.get("web")) else {
            if file
                .get("private_key")
                .or(file.get("refresh_token"))
                .is_some()
            {
                return Err(ConsentError::IsKey);
            }
            return Err(ConsentError::NotAClient);
        };
        let required = |name| field(client, name).ok_or(ConsentError::MissingField(name));
        let mut redirect_uris = None;
        if file.get("installed").is_none() {
            redirect_uris = Some(Vec::deserialize(&client["redirect_uris"]).unwrap_or_default());
        }
        Ok(Self {
            id: required("client_id")?.to_owned(),
            secret: required("client_secret")?.to_owned(),
            project: field(client, "project_id").map(str::to_owned),
            redirect_uris,
        })
    }

    /// `None` for a desktop client.
    pub fn redirect_uris(&self) -> Option<&[String]> {
        self.redirect_uris.as_deref()
    }

    /// Google would stop at a page of its own, with no way back to us. Returns the client with that one address.
    pub fn returning_to(self, address: &Url) -> Result<Self, ConsentError> {
        let shown = clip(address.as_str(), 200);
        let Some(registered) = &self.redirect_uris else {
            if !is_loopback(address) {
                return Err(ConsentError::NotLoopback(shown));
            }
            return Ok(self);
        };
        let is_it = |uri: &&String| Url::parse(uri).is_ok_and(|uri| uri == *address);
        if !registered.iter().any(|uri| is_it(&uri)) {
            return Err(ConsentError::NotRegistered(shown));
        }
        Ok(Self {
            redirect_uris: Some(registered.iter().filter(is_it).cloned().collect()),
            ..self
        })
    }
}

pub fn is_loopback(address: &Url) -> bool {
    let is_own_machine = match address.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    };
    is_own_machine && address.scheme() == "http"
}

impl Account {
    /// What its file says that its user has allowed. A key, and some users' files, say nothing.
    pub fn granted_scopes(&self) -> BTreeSet<Scope> {
        let Proof::SignIn(grant) = &self.proof else {
            return BTreeSet::new();
        };
        let is_granted = |scope: &Scope| scope.is_among(&grant.scopes);
        Scope::ALL.into_iter().filter(is_granted).collect()
    }
}

impl Consent {
    /// The fewest that do, with those that give the user's address.
    fn scope_addresses(&self) -> Vec<String> {
        let mut addresses = vec!["openid".to_owned(), "email".to_owned()];
        for scope in &self.scopes {
            if *scope != Scope::Read || !self.scopes.contains(&Scope::Sitemaps) {
                addresses.push(scope.address());
            }
        }
        addresses
    }
}

impl Google {
    /// Where the user gives their consent. `user` is who signed in before.
    pub fn consent_address(&self, consent: &Consent, user: Option<&str>) -> String {
        let challenge = digest::digest(&digest::SHA256, consent.verifier.as_bytes());
        let mut address = self.endpoints.google_consent.clone();
        address
            .query_pairs_mut()
            .append_pair("client_id", &consent.client.id)
            .append_pair("redirect_uri", &consent.redirect_uri)
            .append_pair("response_type", "code")
            .append_pair("scope", &consent.scope_addresses().join(" "))
            .append_pair("state", &consent.state)
            .append_pair("code_challenge", &BASE64_URL_SAFE_NO_PAD.encode(challenge))
            .append_pair("code_challenge_method", "S256")
            // Without both, a web client gets a refresh token only the first time, or never.
            .append_pair("access_type", "offline")
            .append_pair("prompt", "consent")
            .extend_pairs(user.map(|user| ("login_hint", user)));
        address.into()
    }

    /// Returns an `authorized_user` file. A code works once, so this is not retried.
    pub async fn redeem(&self, consent: &Consent, code: &str) -> Result<Value, ConsentError> {
        let client = &consent.client;
        let form = [
            ("grant_type", "authorization_code"),
            ("code", code),
            ("code_verifier", &consent.verifier),
            ("redirect_uri", &consent.redirect_uri),
            ("client_id", &client.id),
            ("client_secret", &client.secret),
        ];
        let endpoint = &self.endpoints.google_token;
        let sent = self.http.send(|http| http.post(endpoint).form(&form)).await;
        let reply = sent.map_err(ConsentError::Unreachable)?;
        let body = reply.json();
        match field(&body, "error") {
            Some(error) if is_refused_client(error) => {
                return Err(ConsentError::ClientRefused);
            }
            Some(error) => return Err(ConsentError::Refused(clip(error, 40))),
            None if reply.status != 200 => {
                let status = HttpError::Failed(format!("HTTP {}", reply.status));
                return Err(ConsentError::Unreachable(status));
            }
            None => {}
        }
        let granted: Vec<String> = match field(&body, "scope") {
            Some(scopes) => scopes.split(' ').map(str::to_owned).collect(),
            None => consent.scope_addresses(),
        };
        if !Scope::Read.is_among(&granted) {
            return Err(ConsentError::NothingGranted);
        }
        let refresh_token = field(&body, "refresh_token").ok_or(ConsentError::NoRefreshToken)?;
        Ok(json!({
            "type": "authorized_user", "client_id": client.id, "client_secret": client.secret,
            "refresh_token": refresh_token, "project_id": client.project, "redirect_uris": client.redirect_uris,
            "scopes": granted, "id_token": body["id_token"],
        }))
    }
}
