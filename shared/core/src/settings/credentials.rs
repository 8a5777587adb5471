//! Which credentials a site's settings name, and for what.

use super::site::Settings;

/// A credential that a site's settings name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CredentialUse<'a> {
    pub purpose: CredentialPurpose,
    pub name: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CredentialPurpose {
    Google,
    WebhookAlerts,
    SlackAlerts,
    EmailAlerts,
    GitHub,
    SlackReports,
    ClientReports,
}

impl CredentialPurpose {
    /// The setting that names it.
    pub fn field(self) -> &'static str {
        match self {
            Self::Google => "credential",
            Self::WebhookAlerts => "alerts.webhook",
            Self::SlackAlerts => "alerts.slack.credential",
            Self::EmailAlerts => "alerts.email.credential",
            Self::GitHub => "publish.github.credential",
            Self::SlackReports => "publish.slack.credential",
            Self::ClientReports => "reports.credential",
        }
    }

    /// The kinds of credential that would do.
    pub fn kinds(self) -> &'static [&'static str] {
        match self {
            Self::Google => &["google"],
            Self::WebhookAlerts => &["webhook"],
            Self::SlackAlerts => &["slack", "webhook"],
            Self::EmailAlerts | Self::ClientReports => &["smtp"],
            Self::GitHub => &["github"],
            Self::SlackReports => &["slack"],
        }
    }
}

impl Settings {
    pub fn credentials(&self) -> Vec<CredentialUse<'_>> {
        let named = [
            (CredentialPurpose::Google, self.credential.as_ref()),
            (
                CredentialPurpose::WebhookAlerts,
                self.alerts.webhook.as_ref(),
            ),
            (
                CredentialPurpose::SlackAlerts,
                self.alerts.slack.as_ref().map(|slack| &slack.credential),
            ),
            (
                CredentialPurpose::EmailAlerts,
                self.alerts.email.as_ref().map(|email| &email.credential),
            ),
            (
                CredentialPurpose::GitHub,
                self.publish
                    .github
                    .as_ref()
                    .and_then(|github| github.credential.as_ref()),
            ),
            (
                CredentialPurpose::SlackReports,
                self.publish.slack.as_ref().map(|slack| &slack.credential),
            ),
            (
                CredentialPurpose::ClientReports,
                self.reports.as_ref().map(|reports| &reports.credential),
            ),
        ];
        named
            .into_iter()
            .filter_map(|(purpose, name)| {
                Some(CredentialUse {
                    purpose,
                    name: name?,
                })
            })
            .collect()
    }
}
