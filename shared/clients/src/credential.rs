//! Credentials as users give them. No error here quotes a value, since any of them may be a secret.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use indexwatch_core::text::clip;
use indexwatch_core::url::{digest, normalise};
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use secrecy::{SecretSlice, SecretString};
use serde_json::{Value, json};
use url::Url;

const GET_A_KEY: &str =
    "download a JSON key for a service account from Google Cloud (IAM, Service accounts, Keys)";

#[derive(Debug, thiserror::Error)]
pub enum InvalidCredential {
    #[error("the file is not valid JSON (line {line}, column {column}); {GET_A_KEY}")]
    NotJson { line: usize, column: usize },
    #[error("`kind` must be google, slack, github or webhook")]
    Kind,
    #[error("unknown field `{name}`; a {kind} credential has `{}`", .fields.join("` and `"))]
    UnknownField {
        name: String,
        kind: String,
        fields: &'static [&'static str],
    },
    #[error("a credential is at most 60 KB")]
    TooLarge,
    #[error("`token` must be the token as text, without spaces")]
    Token,
    #[error("this is an OAuth client's file, not a service account's key; {GET_A_KEY}")]
    OAuthClient,
    #[error("the key is malformed: it has no `{0}`; {GET_A_KEY}")]
    MissingField(&'static str),
    #[error("the key is malformed: `private_key` is not a whole RSA key; {GET_A_KEY}")]
    PrivateKey,
    #[error("the key is malformed: `client_email` is no address")]
    ClientEmail,
    #[error("`url` must be an http or https address")]
    WebhookUrl,
    #[error("`secret` must be whsec_ and then base64; `openssl rand -base64 32` makes some")]
    WebhookSecret,
}

#[derive(Clone)]
pub enum Credential {
    Google(ServiceAccount),
    Slack(SecretString),
    GitHub(SecretString),
    Webhook(Webhook),
}

#[derive(Clone)]
pub struct ServiceAccount {
    pub email: String,
    pub project: String,
    /// Tells keys apart in the token cache.
    pub(crate) fingerprint: String,
    key_id: Option<String>,
    key: EncodingKey,
}

#[derive(Clone)]
pub struct Webhook {
    pub(crate) url: Url,
    pub(crate) secret: Option<SecretSlice<u8>>,
}

impl Credential {
    pub fn read(value: &Value) -> Result<Credential, InvalidCredential> {
        let kind = value["kind"].as_str().unwrap_or_default();
        let fields: &[&str] = match kind {
            "google" => &["key"],
            "slack" | "github" => &["token"],
            "webhook" => &["url", "secret"],
            _ => return Err(InvalidCredential::Kind),
        };
        if let Some(name) = value
            .as_object()
            .into_iter()
            .flatten()
            .map(|(name, _)| name)
            .find(|name| *name != "kind" && !fields.contains(&name.as_str()))
        {
            return Err(InvalidCredential::UnknownField {
                name: clip(name, 24),
                kind: kind.to_owned(),
                fields,
            });
        }
        if value.to_string().len() > 60_000 {
            return Err(InvalidCredential::TooLarge);
        }
        let token = || {
            let token = value["token"]
                .as_str()
                .map(str::trim)
                .filter(|it| !it.is_empty() && it.bytes().all(|byte| byte.is_ascii_graphic()));
            token
                .map(SecretString::from)
                .ok_or(InvalidCredential::Token)
        };
        Ok(match kind {
            "google" => Credential::Google(ServiceAccount::read(&value["key"])?),
            "slack" => Credential::Slack(token()?),
            "github" => Credential::GitHub(token()?),
            _ => Credential::Webhook(Webhook::read(value)?),
        })
    }

    /// A credential from a file's bytes: one in the API's form, or a service account's key as Google gives it.
    pub fn from_file(bytes: &[u8]) -> Result<Value, InvalidCredential> {
        let text = indexwatch_core::text::decode(bytes);
        let value: Value =
            serde_json::from_str(&text).map_err(|error| InvalidCredential::NotJson {
                line: error.line(),
                column: error.column(),
            })?;
        Ok(if value.get("kind").is_some() {
            value
        } else {
            json!({"kind": "google", "key": value})
        })
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Credential::Google(_) => "google",
            Credential::Slack(_) => "slack",
            Credential::GitHub(_) => "github",
            Credential::Webhook(_) => "webhook",
        }
    }
}

impl ServiceAccount {
    fn read(key: &Value) -> Result<Self, InvalidCredential> {
        if key.get("installed").or(key.get("web")).is_some() || key["type"] == "authorized_user" {
            return Err(InvalidCredential::OAuthClient);
        }
        let field = |name: &str| {
            key[name]
                .as_str()
                .map(str::trim)
                .filter(|text| !text.is_empty())
        };
        let required = |name| field(name).ok_or(InvalidCredential::MissingField(name));
        let email = required("client_email")?;
        // Keys that passed through an environment variable often have their line breaks escaped twice.
        let pem = required("private_key")?.replace("\\n", "\n");
        let domain = match email.split_once('@') {
            Some((_, domain)) if email.len() < 255 => domain,
            _ => return Err(InvalidCredential::ClientEmail),
        };
        let account = Self {
            email: indexwatch_core::text::plain(email),
            project: indexwatch_core::text::clip(
                field("project_id").unwrap_or(domain.trim_end_matches(".iam.gserviceaccount.com")),
                100,
            ),
            fingerprint: digest(format!("{email}{pem}").as_bytes()),
            key_id: field("private_key_id").map(str::to_owned),
            key: EncodingKey::from_rsa_pem(pem.as_bytes())
                .map_err(|_| InvalidCredential::PrivateKey)?,
        };
        account
            .sign(&json!({}))
            .ok_or(InvalidCredential::PrivateKey)?;
        Ok(account)
    }

    pub(crate) fn sign(&self, claims: &Value) -> Option<String> {
        let mut header = Header::new(Algorithm::RS256);
        header.kid = self.key_id.clone();
        jsonwebtoken::encode(&header, claims, &self.key).ok()
    }
}

impl Webhook {
    fn read(value: &Value) -> Result<Self, InvalidCredential> {
        let url = value["url"]
            .as_str()
            .and_then(normalise)
            .ok_or(InvalidCredential::WebhookUrl)?;
        let decode = |secret: &Value| {
            BASE64_STANDARD
                .decode(secret.as_str()?.strip_prefix("whsec_")?)
                .ok()
                .filter(|key| !key.is_empty())
        };
        let secret = match &value["secret"] {
            Value::Null => None,
            secret => Some(
                decode(secret)
                    .ok_or(InvalidCredential::WebhookSecret)?
                    .into(),
            ),
        };
        Ok(Self { url, secret })
    }

    /// One without a secret cannot be signed, so it is taken to be a Slack incoming webhook.
    pub fn is_signed(&self) -> bool {
        self.secret.is_some()
    }
}

/// For a token or a session.
pub fn random_secret() -> Result<String, NoRandomness> {
    let mut bytes = [0; 24];
    aws_lc_rs::rand::fill(&mut bytes).map_err(|_| NoRandomness)?;
    Ok(hex::encode(bytes))
}

#[derive(Debug, thiserror::Error)]
#[error("the system has no randomness to give")]
pub struct NoRandomness;
