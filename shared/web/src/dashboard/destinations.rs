//! The fields that say where alerts go, which one site's form and the form for many share.

use indexwatch_api::access::CredentialInfo;
use indexwatch_api::alerts::AlertTest;
use serde_json::{Value, json};

use super::form::Form;
use crate::error::{ApiError, Result};

/// The stored credentials of those kinds, each with whether it is the chosen one.
pub fn credential_choices(
    credentials: &[CredentialInfo],
    kinds: &[&str],
    chosen: Option<&String>,
) -> Vec<(String, bool)> {
    let stored = credentials
        .iter()
        .filter(|it| kinds.contains(&it.kind.as_str()) && Some(&it.name) != chosen);
    chosen
        .map(|name| (name.clone(), true))
        .into_iter()
        .chain(stored.map(|it| (it.name.clone(), false)))
        .collect()
}

/// People paste a channel's link as often as its id.
pub fn channel_id(typed: &str) -> &str {
    typed.split_once("/archives/").map_or(typed, |(_, rest)| {
        rest.split(['/', '?']).next().unwrap_or(rest)
    })
}

/// Null if none is chosen.
pub fn slack(form: &Form) -> Result<Value> {
    match (form.get("slack"), form.get("channel")) {
        (Some(credential), channel) => {
            Ok(json!({"credential": credential, "channel": channel.map(channel_id)}))
        }
        (None, None) => Ok(Value::Null),
        (None, Some(_)) => Err(ApiError::at(
            "slack",
            "a channel needs a Slack credential; choose one, or clear the channel",
        )),
    }
}

/// A mail program copies a recipient as `Name <address>`.
fn mail_addresses(typed: &str) -> Vec<&str> {
    let mut addresses = Vec::new();
    for recipient in typed.split([',', ';', '\n']) {
        match recipient
            .trim()
            .strip_suffix('>')
            .and_then(|rest| rest.split_once('<'))
        {
            Some((name, address)) if !name.contains('@') => addresses.push(address),
            _ => addresses.extend(recipient.split_whitespace()),
        }
    }
    addresses
}

/// Null if none is chosen.
pub fn email(form: &Form) -> Result<Value> {
    let typed = form.get("to").unwrap_or_default();
    let to = mail_addresses(typed);
    match form.get("email") {
        Some(credential) => Ok(json!({"credential": credential, "to": to})),
        None if to.is_empty() => Ok(Value::Null),
        None => Err(ApiError::at(
            "email",
            "recipients need a mail server; choose one, or clear them",
        )),
    }
}

/// A line for each, and whether all arrived.
pub fn outcome(tests: Vec<AlertTest>) -> (Vec<String>, bool) {
    let is_sound = tests.iter().all(|test| test.ok);
    (
        tests.into_iter().map(|test| test.detail).collect(),
        is_sound,
    )
}
