//! Google's refusals, told apart by their bodies: the status alone says too little.

use indexwatch_core::text::clip;
use serde_json::Value;

use super::account::Account;
use super::scope::Scope;

const RECONNECT: &str = "Press Reconnect under Set-up in the dashboard, or run `indexwatch login`";

#[derive(Clone, Debug, PartialEq)]
pub enum KeyFault {
    ClockSkew,
    KeyDeleted,
    AccountDeleted,
    SignInEnded,
    /// The user's organisation asks people to sign in again from time to time.
    SignInTooOld,
    ClientDeleted,
    NotAllowed(Scope),
    SignInRefused(String),
    Other(String),
}

fn cause_in(refusal: &Value) -> String {
    let text = |name: &str| refusal[name].as_str().unwrap_or_default();
    clip(
        &format!("{}: {}", text("error"), text("error_description")),
        120,
    )
}

pub(super) fn is_refused_client(error: &str) -> bool {
    matches!(
        error,
        "invalid_client" | "deleted_client" | "unauthorized_client"
    )
}

impl KeyFault {
    pub(super) fn of_key(refusal: &Value) -> Self {
        let description = refusal["error_description"].as_str().unwrap_or_default();
        if description.contains("short-lived") || description.contains("reasonable timeframe") {
            KeyFault::ClockSkew
        } else if description.contains("Invalid JWT Signature") {
            KeyFault::KeyDeleted
        } else if description.contains("account not found") {
            KeyFault::AccountDeleted
        } else {
            KeyFault::Other(cause_in(refusal))
        }
    }

    pub(super) fn of_sign_in(refusal: &Value) -> Self {
        match (refusal["error"].as_str(), refusal["error_subtype"].as_str()) {
            (_, Some("invalid_rapt" | "rapt_required")) => KeyFault::SignInTooOld,
            (Some("invalid_grant"), _) => KeyFault::SignInEnded,
            (Some(error), _) if is_refused_client(error) => KeyFault::ClientDeleted,
            _ => KeyFault::SignInRefused(cause_in(refusal)),
        }
    }

    /// The cause and its remedy.
    pub fn explain(&self, account: &Account) -> String {
        let account = &account.name;
        let new_key = "store it under Set-up or with `indexwatch credential add`";
        match self {
            KeyFault::ClockSkew => format!(
                "Google refuses {account} because of clock skew: this machine's clock is wrong. Set it, or turn on NTP."
            ),
            KeyFault::KeyDeleted => format!(
                "Google does not know this key of {account}. A new key can take a few minutes to work, so if you have just made it, wait and try again. Otherwise create a new JSON key for that account in Google Cloud, and {new_key}."
            ),
            KeyFault::AccountDeleted => format!(
                "Google does not know the service account {account}. A new account can take a few minutes to work, so if you have just made it, wait and try again. Otherwise create one in Google Cloud, download its key and {new_key}."
            ),
            KeyFault::SignInEnded => format!(
                "The sign-in of {account} has expired or been revoked, for every site that uses it. {RECONNECT}. Google ends a sign-in after 7 days while its app is in Testing; publish the app in Google Cloud to stop that."
            ),
            KeyFault::SignInTooOld => format!(
                "The organisation of {account} asks for a fresh sign-in, for every site that uses it. {RECONNECT}. Its admin can exempt the app, as a trusted one."
            ),
            KeyFault::ClientDeleted => format!(
                "Google no longer knows the OAuth client with which {account} signed in, or its secret. Download a client's file, and connect with it under Set-up in the dashboard or through `indexwatch login`."
            ),
            KeyFault::NotAllowed(scope) => format!(
                "The sign-in of {account} is not allowed to {}. {RECONNECT}, and tick every box at Google.",
                scope.purpose()
            ),
            KeyFault::SignInRefused(cause) => {
                format!("Google refuses the sign-in of {account} ({cause}). {RECONNECT}.")
            }
            KeyFault::Other(cause) => {
                format!(
                    "Google refuses the key of {account} ({cause}). Create a new JSON key and {new_key}."
                )
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum GoogleError {
    #[error("Google refused the key")]
    Key(KeyFault),
    #[error("401: the access token was refused")]
    TokenExpired,
    #[error("403: the API is disabled in the key's Cloud project")]
    ApiDisabled,
    #[error("403: {0}")]
    Forbidden(String),
    #[error("404: {0}")]
    NotFound(String),
    /// A refusal that does not name the day counts as the minute's, so that work is not given up until midnight.
    #[error("429: {message}")]
    Quota { per_minute: bool, message: String },
    #[error("400: {0}")]
    Invalid(String),
    /// No answer, a 5xx or garbage: the same call may work later.
    #[error("{0}")]
    Transient(String),
}

impl GoogleError {
    pub(super) fn of_token_reply(
        status: u16,
        body: &Value,
        fault_in: fn(&Value) -> KeyFault,
    ) -> Self {
        let code = body["error"].as_str();
        let is_passing = matches!(
            code,
            None | Some("internal_failure" | "server_error" | "temporarily_unavailable")
        );
        if is_passing || matches!(status, 408 | 429 | 500..) {
            return GoogleError::Transient(format!("HTTP {status} from the token service"));
        }
        GoogleError::Key(fault_in(body))
    }

    pub(super) fn of_reply(status: u16, body: &[u8]) -> Self {
        let error = &serde_json::from_slice::<Value>(body).unwrap_or_default()["error"];
        // A front end's HTML 403 or 404 is no word on access.
        let Some(message) = error["message"].as_str().map(|message| clip(message, 300)) else {
            return match status {
                401 => GoogleError::TokenExpired,
                429 => GoogleError::Quota {
                    per_minute: true,
                    message: "too many requests".into(),
                },
                _ => GoogleError::Transient(format!("HTTP {status}")),
            };
        };
        let whole = error.to_string();
        let says = |words: &[&str]| words.iter().any(|word| whole.contains(word));
        match status {
            401 => GoogleError::TokenExpired,
            403 if says(&[
                "SERVICE_DISABLED",
                "has not been used in project",
                "accessNotConfigured",
            ]) =>
            {
                GoogleError::ApiDisabled
            }
            _ if status == 429
                || (status == 403
                    && says(&["ateLimitExceeded", "quotaExceeded", "dailyLimitExceeded"])) =>
            {
                GoogleError::Quota {
                    per_minute: !says(&["per day", "PerDay", "dailyLimitExceeded"]),
                    message,
                }
            }
            403 => GoogleError::Forbidden(message),
            404 => GoogleError::NotFound(message),
            400 => GoogleError::Invalid(message),
            _ => GoogleError::Transient(format!("HTTP {status}: {message}")),
        }
    }

    pub fn status(&self) -> Option<u16> {
        match self {
            GoogleError::Invalid(_) => Some(400),
            GoogleError::TokenExpired => Some(401),
            GoogleError::ApiDisabled | GoogleError::Forbidden(_) => Some(403),
            GoogleError::NotFound(_) => Some(404),
            GoogleError::Quota { .. } => Some(429),
            GoogleError::Key(_) | GoogleError::Transient(_) => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_refusal_that_names_the_day_spends_the_day() {
        for (body, daily) in [
            ("", false),
            ("<html>Too many requests</html>", false),
            (
                r#"{"error": {"message": "Resource has been exhausted"}}"#,
                false,
            ),
            (
                r#"{"error": {"message": "Quota exceeded for limit 'Requests per minute'"}}"#,
                false,
            ),
            (
                r#"{"error": {"message": "Quota exceeded for limit 'Publish requests per day'"}}"#,
                true,
            ),
        ] {
            let error = GoogleError::of_reply(429, body.as_bytes());
            assert!(
                matches!(error, GoogleError::Quota { per_minute, .. } if per_minute != daily),
                "{body}"
            );
        }
    }
}
