//! Where a site's messages go.

use indexwatch_store::items::{Site, Topic};
use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Destination {
    Webhook,
    Slack,
    Email,
    /// The Slack channel of the publish pipeline, which gets no alerts.
    Reports,
    /// Those to whom the weekly or monthly report is mailed, who get no alerts either.
    ClientReports,
}

impl Destination {
    /// Those that get the site's alerts.
    pub fn of(site: &Site) -> Vec<Destination> {
        [Destination::Webhook, Destination::Slack, Destination::Email]
            .into_iter()
            .filter(|destination| destination.credential(site).is_some())
            .collect()
    }

    pub fn credential(self, site: &Site) -> Option<&str> {
        match self {
            Destination::Webhook => site.settings.alerts.webhook.as_deref(),
            Destination::Slack => site
                .settings
                .alerts
                .slack
                .as_ref()
                .map(|slack| slack.credential.as_str()),
            Destination::Email => Some(&site.settings.alerts.email.as_ref()?.credential),
            Destination::Reports => Some(&site.settings.publish.slack.as_ref()?.credential),
            Destination::ClientReports => Some(&site.settings.reports.as_ref()?.credential),
        }
    }

    /// The same for two sites whose messages reach the same people in the same way.
    pub fn address(self, site: &Site) -> Option<String> {
        let settings = &site.settings;
        let place = match self {
            Destination::Webhook => String::new(),
            Destination::Slack => settings
                .alerts
                .slack
                .as_ref()?
                .channel
                .clone()
                .unwrap_or_default(),
            Destination::Email => settings.alerts.email.as_ref()?.to.join(" "),
            Destination::Reports => settings.publish.slack.as_ref()?.channel.clone(),
            Destination::ClientReports => settings.reports.as_ref()?.to.join(" "),
        };
        Some(format!("{self} {} {place}", self.credential(site)?))
    }

    /// What its messages are called, and what carries them.
    pub(super) fn words(self) -> (&'static str, &'static str) {
        match self {
            Destination::Webhook | Destination::Slack => ("alert", self.into_str()),
            Destination::Email => ("alert", "e-mail"),
            Destination::Reports => ("publish report", "slack"),
            Destination::ClientReports => ("client report", "e-mail"),
        }
    }

    /// What its problems are kept under.
    pub fn topic(self) -> Topic {
        match self {
            Destination::Webhook => Topic::Webhook,
            Destination::Slack => Topic::Slack,
            Destination::Email => Topic::Email,
            Destination::Reports => Topic::Reports,
            Destination::ClientReports => Topic::ClientReports,
        }
    }
}
