//! Credentials as users give them. No error here quotes a value, since any of them may be a secret.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use indexwatch_core::text::clip;
use indexwatch_core::url::normalise;
use secrecy::{SecretSlice, SecretString};
use serde_json::{Value, json};
use url::Url;

use crate::google::{Account, GET_A_KEY, InvalidKey};
use crate::mail::{InvalidMailServer, MailServer};

#[derive(Debug, thiserror::Error)]
pub enum InvalidCredential {
    #[error("the file is not valid JSON (line {line}, column {column}); {GET_A_KEY}")]
    NotJson { line: usize, column: usize },
    #[error("`kind` must be google, slack, github, webhook or smtp")]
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
    #[error(transparent)]
    Key(#[from] InvalidKey),
    #[error(transparent)]
    MailServer(#[from] InvalidMailServer),
    #[error("`url` must be an http or https address")]
    WebhookUrl,
    #[error("`secret` must be whsec_ and then base64; `openssl rand -base64 32` makes some")]
    WebhookSecret,
}

impl InvalidCredential {
    /// The field at fault, if it is one.
    pub fn field(&self) -> Option<&'static str> {
        match self {
            Self::Kind | Self::UnknownField { .. } | Self::TooLarge => None,
            Self::NotJson { .. } | Self::Key(_) => Some("key"),
            Self::Token => Some("token"),
            Self::WebhookUrl | Self::MailServer(InvalidMailServer::Address) => Some("url"),
            Self::WebhookSecret => Some("secret"),
            Self::MailServer(InvalidMailServer::Sender) => Some("from"),
        }
    }
}

#[derive(Clone)]
pub enum Credential {
    Google(Account),
    Slack(SecretString),
    GitHub(SecretString),
    Webhook(Webhook),
    Smtp(MailServer),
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
            "smtp" => &["url", "from"],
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
            "google" => Credential::Google(Account::read(&value["key"])?),
            "slack" => Credential::Slack(token()?),
            "github" => Credential::GitHub(token()?),
            "smtp" => Credential::Smtp(MailServer::read(value)?),
            _ => Credential::Webhook(Webhook::read(value)?),
        })
    }

    /// A credential from a file's bytes: one in the API's form, or a Google key or user's file as it is.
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
            Credential::Smtp(_) => "smtp",
        }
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
