//! Whom we ask Google as: a service account with its key, or a user who has signed in. No error here quotes a value.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use indexwatch_core::settings::slug;
use indexwatch_core::text::{clip, plain};
use indexwatch_core::url::digest;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use secrecy::SecretString;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub(crate) const GET_A_KEY: &str =
    "download a JSON key for a service account from Google Cloud (IAM, Service accounts, Keys)";

#[derive(Debug, thiserror::Error)]
pub enum InvalidKey {
    #[error(
        "this is an OAuth client's file, not a service account's key; sign in with it through \"Connect Google\" or `indexwatch login`, or {GET_A_KEY}"
    )]
    OAuthClient,
    #[error("the key is malformed: it has no `{0}`; {GET_A_KEY}")]
    MissingField(&'static str),
    #[error("the key is malformed: `private_key` is not a whole RSA key; {GET_A_KEY}")]
    PrivateKey,
    #[error("the key is malformed: `client_email` is no address")]
    ClientEmail,
    #[error("the user's file is malformed: it has no `{0}`; sign in again to get a new one")]
    MissingUserField(&'static str),
    #[error("the user's file is malformed: `quota_project_id` is no project's id")]
    QuotaProject,
}

#[derive(Clone)]
pub struct Account {
    /// What messages call it: its address, if that is known.
    pub name: String,
    pub email: Option<String>,
    /// The Cloud project whose quota it spends.
    pub project: String,
    /// Tells credentials apart, without giving them away.
    pub fingerprint: String,
    pub(super) proof: Proof,
}

#[derive(Clone)]
pub(super) enum Proof {
    Key(SigningKey),
    SignIn(Grant),
}

#[derive(Clone)]
pub(super) struct SigningKey {
    id: Option<String>,
    key: EncodingKey,
}

/// What a user has allowed an OAuth client.
#[derive(Clone)]
pub(super) struct Grant {
    pub client: OAuthClient,
    pub refresh_token: SecretString,
    /// The project to charge in the client's place.
    pub quota_project: Option<String>,
    pub scopes: Vec<String>,
}

/// The owner's own app in Google Cloud. It holds a secret, so it is only ever stored as one or encrypted.
#[derive(Clone, Serialize, Deserialize)]
pub struct OAuthClient {
    pub(super) id: String,
    pub(super) secret: String,
    pub(super) project: Option<String>,
    /// A web client's. A desktop client has none, and may return to any port of the user's own machine.
    pub(super) redirect_uris: Option<Vec<String>>,
}

pub(super) fn field<'a>(file: &'a Value, name: &str) -> Option<&'a str> {
    file[name]
        .as_str()
        .map(str::trim)
        .filter(|text| !text.is_empty())
}

impl Account {
    pub(crate) fn read(file: &Value) -> Result<Self, InvalidKey> {
        if file.get("installed").or(file.get("web")).is_some() {
            return Err(InvalidKey::OAuthClient);
        }
        // Google's Python library saves a user's file without a `type`.
        if file["type"] == "authorized_user" || file.get("refresh_token").is_some() {
            return Self::read_user(file);
        }
        Self::read_service_account(file)
    }

    fn read_service_account(file: &Value) -> Result<Self, InvalidKey> {
        let required = |name| field(file, name).ok_or(InvalidKey::MissingField(name));
        let email = required("client_email")?;
        // Keys that passed through an environment variable often have their line breaks escaped twice.
        let pem = required("private_key")?.replace("\\n", "\n");
        let domain = match email.split_once('@') {
            Some((_, domain)) if email.len() < 255 => domain,
            _ => return Err(InvalidKey::ClientEmail),
        };
        let key = SigningKey {
            id: field(file, "private_key_id").map(str::to_owned),
            key: EncodingKey::from_rsa_pem(pem.as_bytes()).map_err(|_| InvalidKey::PrivateKey)?,
        };
        key.sign(&json!({})).ok_or(InvalidKey::PrivateKey)?;
        let project = field(file, "project_id")
            .unwrap_or(domain.trim_end_matches(".iam.gserviceaccount.com"));
        Ok(Self {
            name: plain(email),
            email: Some(plain(email)),
            project: clip(project, 100),
            fingerprint: digest(format!("{email}{pem}").as_bytes()),
            proof: Proof::Key(key),
        })
    }

    fn read_user(file: &Value) -> Result<Self, InvalidKey> {
        let required = |name| field(file, name).ok_or(InvalidKey::MissingUserField(name));
        let client = OAuthClient {
            id: required("client_id")?.to_owned(),
            secret: required("client_secret")?.to_owned(),
            project: field(file, "project_id").map(str::to_owned),
            redirect_uris: Vec::deserialize(&file["redirect_uris"]).ok(),
        };
        let refresh_token = required("refresh_token")?;
        let quota_project = field(file, "quota_project_id");
        if quota_project.is_some_and(|id| !id.bytes().all(|byte| byte.is_ascii_graphic())) {
            return Err(InvalidKey::QuotaProject);
        }
        // A client's id starts with its project's number.
        let project = quota_project
            .or(client.project.as_deref())
            .unwrap_or(client.id.split('-').next().unwrap_or_default());
        let email = field(file, "id_token").and_then(email_in);
        Ok(Self {
            name: email.clone().unwrap_or("the signed-in Google user".into()),
            email,
            project: clip(project, 100),
            fingerprint: digest(
                format!(
                    "{}{refresh_token}{}",
                    client.secret,
                    quota_project.unwrap_or_default()
                )
                .as_bytes(),
            ),
            proof: Proof::SignIn(Grant {
                refresh_token: refresh_token.into(),
                quota_project: quota_project.map(str::to_owned),
                scopes: Vec::deserialize(&file["scopes"]).unwrap_or_default(),
                client,
            }),
        })
    }

    /// One account has one name, however often it is stored. `stored` has the names and addresses of all credentials.
    pub fn credential_name(&self, stored: &[(&str, Option<&str>)]) -> String {
        let Some(email) = self.email.as_deref() else {
            return format!("google-{}", &self.fingerprint[..6]);
        };
        if let Some((name, _)) = stored.iter().find(|(_, other)| *other == Some(email)) {
            return (*name).to_owned();
        }
        let short: String = slug(email.split('@').next().unwrap_or_default())
            .chars()
            .take(50)
            .collect();
        if !short.is_empty() && stored.iter().all(|(name, _)| *name != short) {
            return short;
        }
        slug(&format!("{short} {}", &digest(email.as_bytes())[..6]))
    }

    pub fn is_sign_in(&self) -> bool {
        matches!(self.proof, Proof::SignIn(_))
    }

    /// The client with which to sign in again. A service account has none.
    pub fn oauth_client(&self) -> Option<OAuthClient> {
        match &self.proof {
            Proof::SignIn(grant) => Some(grant.client.clone()),
            Proof::Key(_) => None,
        }
    }
}

/// The address is only ever shown, so the token's signature is not checked.
fn email_in(id_token: &str) -> Option<String> {
    let claims = id_token.split('.').nth(1)?.trim_end_matches('=');
    let claims: Value =
        serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(claims).ok()?).ok()?;
    Some(clip(field(&claims, "email")?, 254))
}

impl SigningKey {
    pub fn sign(&self, claims: &Value) -> Option<String> {
        let mut header = Header::new(Algorithm::RS256);
        header.kid = self.id.clone();
        jsonwebtoken::encode(&header, claims, &self.key).ok()
    }
}
