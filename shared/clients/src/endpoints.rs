//! Where the outside services are. The operator sets these, so the private-address guard does not apply.

use indexwatch_core::url::normalise;

const CONSENT_URL: &str = "INDEXWATCH_GOOGLE_AUTH_URL";
const PUBLIC_URL: &str = "INDEXWATCH_PUBLIC_URL";

#[derive(Clone, Debug)]
pub struct Endpoints {
    /// Pinned here: the `token_uri` in an uploaded key is never trusted.
    pub google_token: String,
    pub google_consent: url::Url,
    pub search_console: String,
    pub indexing: String,
    pub indexnow: String,
    pub github: String,
    pub slack: String,
    pub allow_private_hosts: bool,
    /// Where people reach the dashboard, without a final slash. It is only ever put into messages.
    pub public_url: Option<String>,
    /// For the demo: every site's name resolves to this one server, so nothing leaves the machine.
    pub only_web_server: Option<std::net::SocketAddr>,
}

#[derive(Debug, thiserror::Error)]
#[error("{variable} must be an http or https address")]
pub struct InvalidEndpoint {
    variable: String,
}

impl Endpoints {
    /// Reads the `INDEXWATCH_*` variables through `variable`.
    pub fn read(variable: impl Fn(&str) -> Option<String>) -> Result<Self, InvalidEndpoint> {
        let address = |name: &str, default: &str| {
            let value = variable(name)
                .filter(|value| !value.is_empty())
                .unwrap_or(default.to_owned());
            match normalise(&value) {
                Some(_) => Ok(value),
                None => Err(InvalidEndpoint {
                    variable: name.to_owned(),
                }),
            }
        };
        let root = |name, default| {
            address(name, default).map(|value| value.trim_end_matches('/').to_owned())
        };
        let consent = address(CONSENT_URL, "https://accounts.google.com/o/oauth2/v2/auth")?;
        Ok(Self {
            google_consent: normalise(&consent).ok_or(InvalidEndpoint {
                variable: CONSENT_URL.to_owned(),
            })?,
            google_token: address(
                "INDEXWATCH_GOOGLE_TOKEN_URL",
                "https://oauth2.googleapis.com/token",
            )?,
            search_console: root(
                "INDEXWATCH_SEARCH_CONSOLE_URL",
                "https://searchconsole.googleapis.com",
            )?,
            indexing: root("INDEXWATCH_INDEXING_URL", "https://indexing.googleapis.com")?,
            indexnow: address(
                "INDEXWATCH_INDEXNOW_URL",
                "https://api.indexnow.org/indexnow",
            )?,
            github: root("INDEXWATCH_GITHUB_URL", "https://api.github.com")?,
            slack: root("INDEXWATCH_SLACK_URL", "https://slack.com/api")?,
            only_web_server: None,
            public_url: match variable(PUBLIC_URL) {
                Some(value) if !value.is_empty() => Some(root(PUBLIC_URL, "")?),
                _ => None,
            },
            allow_private_hosts: matches!(
                variable("INDEXWATCH_ALLOW_PRIVATE_HOSTS").as_deref(),
                Some("1" | "true")
            ),
        })
    }
}
