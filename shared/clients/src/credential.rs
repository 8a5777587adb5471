//! Credentials as users give them. No error here quotes a value, since any of them may be a secret.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use indexwatch_core::url::{digest, normalise};
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use secrecy::{SecretSlice, SecretString};
use serde_json::{Value, json};
use url::Url;

const GET_A_KEY: &str =
    "download a JSON key for a service account from Google Cloud (IAM, Service accounts, Keys)";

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
    pub fn read(value: &Value) -> Result<Credential, String> {
        let kind = value["kind"].as_str().unwrap_or_default();
        let fields: &[&str] = match kind {
            "google" => &["key"],
            "slack" | "github" => &["token"],
            "webhook" => &["url", "secret"],
            _ => return Err("`kind` must be google, slack, github or webhook".into()),
        };
        if let Some(name) = value
            .as_object()
            .into_iter()
            .flatten()
            .map(|(name, _)| name)
            .find(|name| *name != "kind" && !fields.contains(&name.as_str()))
        {
            return Err(format!(
                "unknown field `{}`; a {kind} credential has `{}`",
                indexwatch_core::text::clip(name, 24),
                fields.join("` and `")
            ));
        }
        if value.to_string().len() > 60_000 {
            return Err("a credential is at most 60 KB".into());
        }
        let token = || {
            let token = value["token"]
                .as_str()
                .map(str::trim)
                .filter(|it| !it.is_empty() && it.bytes().all(|byte| byte.is_ascii_graphic()));
            token
                .map(SecretString::from)
                .ok_or("`token` must be the token as text, without spaces")
        };
        Ok(match kind {
            "google" => Credential::Google(ServiceAccount::read(&value["key"])?),
            "slack" => Credential::Slack(token()?),
            "github" => Credential::GitHub(token()?),
            _ => Credential::Webhook(Webhook::read(value)?),
        })
    }

    /// A credential from a file's bytes: one in the API's form, or a service account's key as Google gives it.
    pub fn from_file(bytes: &[u8]) -> Result<Value, String> {
        let text = indexwatch_core::text::decode(bytes);
        let value: Value = serde_json::from_str(&text).map_err(|error| {
            format!(
                "the file is not valid JSON (line {}, column {}); {GET_A_KEY}",
                error.line(),
                error.column()
            )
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
    fn read(key: &Value) -> Result<Self, String> {
        if key.get("installed").or(key.get("web")).is_some() || key["type"] == "authorized_user" {
            return Err(format!(
                "this is an OAuth client's file, not a service account's key; {GET_A_KEY}"
            ));
        }
        let field = |name: &str| {
            key[name]
                .as_str()
                .map(str::trim)
                .filter(|text| !text.is_empty())
        };
        let required = |name| {
            field(name).ok_or(format!(
                "the key is malformed: it has no `{name}`; {GET_A_KEY}"
            ))
        };
        let email = required("client_email")?;
        // Keys that passed through an environment variable often have their line breaks escaped twice.
        let pem = required("private_key")?.replace("\\n", "\n");
        let malformed =
            || format!("the key is malformed: `private_key` is not a whole RSA key; {GET_A_KEY}");
        let domain = email
            .split_once('@')
            .filter(|_| email.len() < 255)
            .ok_or("the key is malformed: `client_email` is no address")?
            .1;
        let account = Self {
            email: indexwatch_core::text::plain(email),
            project: indexwatch_core::text::clip(
                field("project_id").unwrap_or(domain.trim_end_matches(".iam.gserviceaccount.com")),
                100,
            ),
            fingerprint: digest(format!("{email}{pem}").as_bytes()),
            key_id: field("private_key_id").map(str::to_owned),
            key: EncodingKey::from_rsa_pem(pem.as_bytes()).map_err(|_| malformed())?,
        };
        account.sign(&json!({})).ok_or_else(malformed)?;
        Ok(account)
    }

    pub(crate) fn sign(&self, claims: &Value) -> Option<String> {
        let mut header = Header::new(Algorithm::RS256);
        header.kid = self.key_id.clone();
        jsonwebtoken::encode(&header, claims, &self.key).ok()
    }
}

impl Webhook {
    fn read(value: &Value) -> Result<Self, String> {
        let url = value["url"]
            .as_str()
            .and_then(normalise)
            .ok_or("`url` must be an http or https address")?;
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
                    .ok_or("`secret` must be whsec_ and then base64; `openssl rand -base64 32` makes some")?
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
