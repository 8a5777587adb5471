//! Tries a credential before it is stored. It posts nothing, and spends no quota.

use indexwatch_clients::credential::Credential;
use serde_json::Value;

use super::{properties, stored};
use crate::{Actor, Result};

/// Returns why the service does not take it. A webhook cannot be tried without a message, so it always passes.
pub async fn try_out(actor: &Actor, name: &str, body: &Value) -> Result<Option<String>> {
    let context = actor.as_admin()?;
    let clients = &context.clients;
    Ok(match stored::read(name, body)? {
        Credential::Google(account) => {
            let listed = properties::of_account(context, &account).await;
            listed.err().map(|error| error.to_string())
        }
        Credential::Slack(token) => {
            let tried = clients.slack.probe_token(&token).await;
            tried.err().map(|error| error.to_string())
        }
        Credential::GitHub(token) => match clients.github.probe_token(token).await {
            Ok(()) => None,
            Err(indexwatch_clients::github::GitHubError::TokenRefused) => {
                Some("GitHub does not know this token; copy it again, or make a new one".into())
            }
            Err(error) => Some(error.to_string()),
        },
        Credential::Smtp(server) => {
            let tried = clients.mailer.probe(&server).await;
            tried.err().map(|error| error.to_string())
        }
        Credential::Webhook(_) => None,
    })
}
