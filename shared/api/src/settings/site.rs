//! A site's settings as a request gives them and a reply shows them. Unlike stored ones, they refuse unknown fields.

use indexwatch_core::client_report::Every;
use indexwatch_core::segment;
use indexwatch_core::settings as stored;
use indexwatch_core::settings::IndexingMode;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::publish::Publish;
use crate::names;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// Made from the address unless given. It never changes.
    #[serde(default)]
    pub id: String,
    pub url: String,
    /// What pages and e-mails call the site, in place of its address.
    #[serde(default)]
    pub name: Option<String>,
    #[serde(default)]
    pub credential: Option<String>,
    #[serde(default)]
    pub paused: bool,
    #[serde(default = "stored::default_max_urls")]
    pub max_urls: u64,
    #[serde(default)]
    pub hosts: Vec<String>,
    #[serde(default)]
    pub sitemaps: Vec<String>,
    #[serde(default)]
    pub properties: Vec<String>,
    #[serde(default)]
    pub inspection: Inspection,
    #[serde(default)]
    pub indexing_api: IndexingApi,
    #[serde(default)]
    pub indexnow: IndexNow,
    #[serde(default)]
    pub resubmit_sitemaps: bool,
    #[serde(default)]
    pub alerts: Alerts,
    #[serde(default)]
    pub publish: Publish,
    /// The first that matches a URL takes it. Automatic segments take the rest.
    #[serde(default)]
    pub segments: Vec<NamedSegment>,
    #[serde(default)]
    pub live_checks: LiveChecks,
    /// Without it, no report is mailed.
    #[serde(default)]
    pub reports: Option<MailedReports>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct MailedReports {
    #[schema(value_type = names::Every)]
    pub every: Every,
    /// The name of an SMTP credential.
    pub credential: String,
    /// From 1 to 20 addresses.
    pub to: Vec<String>,
}

impl From<stored::MailedReports> for MailedReports {
    fn from(stored: stored::MailedReports) -> Self {
        Self {
            every: stored.every,
            credential: stored.credential,
            to: stored.to,
        }
    }
}

impl From<MailedReports> for stored::MailedReports {
    fn from(request: MailedReports) -> Self {
        Self {
            every: request.every,
            credential: request.credential,
            to: request.to,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LiveChecks {
    pub enabled: bool,
    /// With 0, only robots.txt is read.
    pub pages_per_hour: u32,
    /// Fetches an hour for the pages on watchlists, besides those. Null means 50 times as many.
    pub list_pages_per_hour: Option<u32>,
}

impl Default for LiveChecks {
    fn default() -> Self {
        stored::LiveChecks::default().into()
    }
}

impl From<stored::LiveChecks> for LiveChecks {
    fn from(stored: stored::LiveChecks) -> Self {
        Self {
            enabled: stored.enabled,
            pages_per_hour: stored.pages_per_hour,
            list_pages_per_hour: stored.list_pages_per_hour,
        }
    }
}

impl From<LiveChecks> for stored::LiveChecks {
    fn from(request: LiveChecks) -> Self {
        Self {
            enabled: request.enabled,
            pages_per_hour: request.pages_per_hour,
            list_pages_per_hour: request.list_pages_per_hour,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NamedSegment {
    pub name: String,
    /// Patterns such as `/*/products/**`: `*` stays inside one folder, and `**` crosses them.
    pub paths: Vec<String>,
}

impl From<segment::NamedSegment> for NamedSegment {
    fn from(stored: segment::NamedSegment) -> Self {
        Self {
            name: stored.name,
            paths: stored.paths,
        }
    }
}

impl From<NamedSegment> for segment::NamedSegment {
    fn from(request: NamedSegment) -> Self {
        Self {
            name: request.name,
            paths: request.paths,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Inspection {
    pub daily_limit: u32,
    pub manual_reserve: u32,
    pub per_minute: u32,
    pub concurrency: u32,
}

impl Default for Inspection {
    fn default() -> Self {
        stored::Inspection::default().into()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct IndexingApi {
    #[schema(value_type = names::IndexingMode)]
    pub mode: IndexingMode,
    pub acknowledge_risk: bool,
    pub daily_limit: u32,
    /// The share of new pages, from 0 to 0.5, that is not submitted, to learn whether submitting helps.
    pub holdout: f64,
}

impl Default for IndexingApi {
    fn default() -> Self {
        stored::IndexingApi::default().into()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct IndexNow {
    pub key: Option<String>,
    pub key_locations: Vec<String>,
}

impl Default for IndexNow {
    fn default() -> Self {
        stored::IndexNow::default().into()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Alerts {
    /// The name of a webhook credential.
    pub webhook: Option<String>,
    pub slack: Option<SlackAlerts>,
    pub email: Option<EmailAlerts>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct EmailAlerts {
    /// The name of an SMTP credential.
    pub credential: String,
    /// From 1 to 20 addresses.
    pub to: Vec<String>,
}

impl From<stored::EmailAlerts> for EmailAlerts {
    fn from(stored: stored::EmailAlerts) -> Self {
        Self {
            credential: stored.credential,
            to: stored.to,
        }
    }
}

impl From<EmailAlerts> for stored::EmailAlerts {
    fn from(request: EmailAlerts) -> Self {
        Self {
            credential: request.credential,
            to: request.to,
        }
    }
}

impl Default for Alerts {
    fn default() -> Self {
        stored::Alerts::default().into()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SlackAlerts {
    /// A Slack credential, or a webhook credential that holds an incoming webhook's address.
    pub credential: String,
    #[serde(default)]
    pub channel: Option<String>,
}

impl From<stored::Settings> for Settings {
    fn from(stored: stored::Settings) -> Self {
        Self {
            id: stored.id,
            url: stored.url,
            name: stored.name,
            credential: stored.credential,
            paused: stored.paused,
            max_urls: stored.max_urls,
            hosts: stored.hosts,
            sitemaps: stored.sitemaps,
            properties: stored.properties,
            inspection: stored.inspection.into(),
            indexing_api: stored.indexing_api.into(),
            indexnow: stored.indexnow.into(),
            resubmit_sitemaps: stored.resubmit_sitemaps,
            alerts: stored.alerts.into(),
            publish: stored.publish.into(),
            live_checks: stored.live_checks.into(),
            reports: stored.reports.map(Into::into),
            segments: stored.segments.into_iter().map(Into::into).collect(),
        }
    }
}

impl From<Settings> for stored::Settings {
    fn from(request: Settings) -> Self {
        Self {
            id: request.id,
            url: request.url,
            name: request.name,
            credential: request.credential,
            paused: request.paused,
            max_urls: request.max_urls,
            hosts: request.hosts,
            sitemaps: request.sitemaps,
            properties: request.properties,
            inspection: request.inspection.into(),
            indexing_api: request.indexing_api.into(),
            indexnow: request.indexnow.into(),
            resubmit_sitemaps: request.resubmit_sitemaps,
            alerts: request.alerts.into(),
            publish: request.publish.into(),
            live_checks: request.live_checks.into(),
            reports: request.reports.map(Into::into),
            segments: request.segments.into_iter().map(Into::into).collect(),
        }
    }
}

impl From<stored::Inspection> for Inspection {
    fn from(stored: stored::Inspection) -> Self {
        Self {
            daily_limit: stored.daily_limit,
            manual_reserve: stored.manual_reserve,
            per_minute: stored.per_minute,
            concurrency: stored.concurrency,
        }
    }
}

impl From<Inspection> for stored::Inspection {
    fn from(request: Inspection) -> Self {
        Self {
            daily_limit: request.daily_limit,
            manual_reserve: request.manual_reserve,
            per_minute: request.per_minute,
            concurrency: request.concurrency,
        }
    }
}

impl From<stored::IndexingApi> for IndexingApi {
    fn from(stored: stored::IndexingApi) -> Self {
        Self {
            mode: stored.mode,
            acknowledge_risk: stored.acknowledge_risk,
            holdout: stored.holdout,
            daily_limit: stored.daily_limit,
        }
    }
}

impl From<IndexingApi> for stored::IndexingApi {
    fn from(request: IndexingApi) -> Self {
        Self {
            mode: request.mode,
            acknowledge_risk: request.acknowledge_risk,
            holdout: request.holdout,
            daily_limit: request.daily_limit,
        }
    }
}

impl From<stored::IndexNow> for IndexNow {
    fn from(stored: stored::IndexNow) -> Self {
        Self {
            key: stored.key,
            key_locations: stored.key_locations,
        }
    }
}

impl From<IndexNow> for stored::IndexNow {
    fn from(request: IndexNow) -> Self {
        Self {
            key: request.key,
            key_locations: request.key_locations,
        }
    }
}

impl From<stored::Alerts> for Alerts {
    fn from(stored: stored::Alerts) -> Self {
        Self {
            webhook: stored.webhook,
            email: stored.email.map(Into::into),
            slack: stored.slack.map(Into::into),
        }
    }
}

impl From<Alerts> for stored::Alerts {
    fn from(request: Alerts) -> Self {
        Self {
            webhook: request.webhook,
            email: request.email.map(Into::into),
            slack: request.slack.map(Into::into),
        }
    }
}

impl From<stored::SlackAlerts> for SlackAlerts {
    fn from(stored: stored::SlackAlerts) -> Self {
        Self {
            credential: stored.credential,
            channel: stored.channel,
        }
    }
}

impl From<SlackAlerts> for stored::SlackAlerts {
    fn from(request: SlackAlerts) -> Self {
        Self {
            credential: request.credential,
            channel: request.channel,
        }
    }
}
