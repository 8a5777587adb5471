//! Service accounts and their tokens.

use std::collections::HashMap;
use std::sync::LazyLock;

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use aws_lc_rs::signature::{KeyPair as _, RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey};
use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use serde_json::{Value, json};

use crate::http::{Incoming, text};
use crate::records::{Account, Grant};
use crate::{Reply, World};

const SCOPES: &str = "https://www.googleapis.com/auth/";

/// Made afresh in each process, so no private key is kept in the repository.
static KEY: LazyLock<KeyPair> =
    LazyLock::new(|| KeyPair::generate(KeySize::Rsa2048).expect("the system can make an RSA key"));

impl World {
    /// Creates a service account, and returns its key file.
    pub fn add_account(&mut self, name: &str, project: &str) -> Value {
        let email = format!("{name}@{project}.iam.gserviceaccount.com");
        self.accounts.insert(
            email.clone(),
            Account {
                project: project.to_owned(),
                ..Account::default()
            },
        );
        let encoded = KEY
            .as_der()
            .map(|der| BASE64_STANDARD.encode(der.as_ref()))
            .unwrap_or_default();
        let lines: Vec<_> = encoded
            .as_bytes()
            .chunks(64)
            .map(String::from_utf8_lossy)
            .collect();
        json!({
            "type": "service_account", "project_id": project, "private_key_id": "0123456789abcdef", "client_email": email,
            "private_key": format!("-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----\n", lines.join("\n")),
            "token_uri": "http://127.0.0.1:9/never-trusted",
        })
    }

    pub fn grant(&mut self, key: &Value, property: &str, level: &str) {
        self.properties
            .entry(property.to_owned())
            .or_default()
            .insert(text(&key["client_email"]).to_owned(), level.to_owned());
    }

    pub fn revoke_tokens(&mut self) {
        self.grants.clear();
    }

    pub(crate) fn issue_token(&mut self, request: &Incoming) -> Result<Reply, Reply> {
        let refuse = |error: &str, description: &str| {
            Reply::json(
                400,
                json!({"error": error, "error_description": description}),
            )
        };
        let form: HashMap<String, String> =
            serde_urlencoded::from_bytes(&request.body).unwrap_or_default();
        match form.get("grant_type").map(String::as_str) {
            Some("authorization_code") => return self.redeem_code(&form),
            Some("refresh_token") => return self.refresh_sign_in(&form),
            _ => {}
        }
        let is_jwt = form
            .get("grant_type")
            .is_some_and(|it| it == "urn:ietf:params:oauth:grant-type:jwt-bearer");
        let assertion = if is_jwt { form.get("assertion") } else { None };
        let (signed, signature) = assertion
            .and_then(|jwt| jwt.rsplit_once('.'))
            .ok_or(refuse("unsupported_grant_type", "Invalid grant_type"))?;
        let decode = |part: &str| BASE64_URL_SAFE_NO_PAD.decode(part).unwrap_or_default();
        let claims: Value =
            serde_json::from_slice(&decode(signed.split('.').nth(1).unwrap_or_default()))
                .unwrap_or_default();
        let account = self
            .accounts
            .get(text(&claims["iss"]))
            .ok_or(refuse("invalid_grant", "Invalid grant: account not found"))?;
        let verified = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, KEY.public_key())
            .verify(signed.as_bytes(), &decode(signature));
        if account.key_deleted || verified.is_err() {
            return Err(refuse("invalid_grant", "Invalid JWT Signature."));
        }
        let now = self.now().timestamp();
        let issued = claims["iat"].as_i64().unwrap_or(0);
        let expires = claims["exp"].as_i64().unwrap_or(0);
        if (self.checks_clocks && (issued > now + 300 || expires < now)) || expires - issued > 3600
        {
            let why = "Invalid JWT: Token must be a short-lived token (60 minutes) and in a reasonable timeframe. Check your iat and exp values in the JWT claim.";
            return Err(refuse("invalid_grant", why));
        }
        if claims["aud"] != "https://oauth2.googleapis.com/token" {
            return Err(refuse(
                "invalid_grant",
                "Invalid JWT: Failed audience check.",
            ));
        }
        let scopes: Option<Vec<String>> = text(&claims["scope"])
            .split(' ')
            .map(|scope| scope.strip_prefix(SCOPES).map(str::to_owned))
            .collect();
        let grant = Grant {
            email: text(&claims["iss"]).to_owned(),
            scopes: scopes.ok_or(refuse("invalid_scope", "Invalid OAuth scope"))?,
            expires: now + 3599,
            client: None,
        };
        let token = format!("ya29.{:032x}{}", fastrand::u128(..), ".".repeat(987));
        self.grants.insert(token.clone(), grant);
        Ok(Reply::json(
            200,
            json!({"access_token": token, "expires_in": 3599, "token_type": "Bearer"}),
        ))
    }

    /// The caller's address and account, if its token has one of `scopes` and its project has that API.
    pub(crate) fn caller(
        &self,
        request: &Incoming,
        scopes: &[&str],
    ) -> Result<(String, Account), Reply> {
        let grant = self
            .grants
            .get(request.bearer())
            .filter(|grant| grant.expires > self.now().timestamp());
        let grant = grant.ok_or(Reply::google(
            401,
            "UNAUTHENTICATED",
            "Request had invalid authentication credentials.",
        ))?;
        if !grant
            .scopes
            .iter()
            .any(|scope| scopes.contains(&scope.as_str()))
        {
            return Err(Reply::google(
                403,
                "PERMISSION_DENIED",
                "Request had insufficient authentication scopes.",
            ));
        }
        let mut account = self.accounts.get(&grant.email).cloned().unwrap_or_default();
        if let Some(client) = &grant.client {
            account.project = self.project_to_charge(request, client)?;
        }
        let (api, disabled) = match scopes {
            ["indexing"] => ("Web Search Indexing API", account.indexing_disabled),
            _ => ("Google Search Console API", account.search_console_disabled),
        };
        if disabled {
            return Err(Reply::google(
                403,
                "PERMISSION_DENIED",
                &format!("{api} has not been used in project 111 before or it is disabled."),
            ));
        }
        Ok((grant.email.clone(), account))
    }
}
