//! A site's settings. This is a stored shape: add fields with defaults, and never rename one.

use serde::{Deserialize, Serialize};

use strum::{Display, IntoStaticStr, VariantArray};

use super::publish::Publish;
use crate::client_report::Every;
use crate::quota::Limits;
use crate::segment::NamedSegment;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// Made from the address unless given. It never changes.
    #[serde(default)]
    pub id: String,
    pub url: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(default)]
    pub credential: Option<String>,
    #[serde(default)]
    pub paused: bool,
    #[serde(default = "default_max_urls")]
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
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub segments: Vec<NamedSegment>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub live_checks: LiveChecks,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reports: Option<MailedReports>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MailedReports {
    pub every: Every,
    /// An SMTP credential.
    pub credential: String,
    pub to: Vec<String>,
}

impl Settings {
    /// What people call the site: its name, or else its address without what every address has.
    pub fn display_name(&self) -> String {
        if let Some(name) = &self.name {
            return name.clone();
        }
        let address = crate::url::readable(&self.url);
        let bare = address
            .split_once("://")
            .map_or(&*address, |(_, rest)| rest);
        bare.trim_end_matches('/').to_owned()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LiveChecks {
    pub enabled: bool,
    pub pages_per_hour: u32,
    #[serde(skip_serializing_if = "crate::is_default")]
    pub list_pages_per_hour: Option<u32>,
}

impl LiveChecks {
    /// A list is a job that someone has set and is waiting for, so it goes at a crawler's pace.
    /// Unless it is given, that still follows the care which the owner takes with the hourly round.
    pub fn list_fetches_per_hour(self) -> u32 {
        if !self.enabled {
            return 0;
        }
        self.list_pages_per_hour
            .unwrap_or(self.pages_per_hour.saturating_mul(50))
    }
}

impl Default for LiveChecks {
    fn default() -> Self {
        Self {
            enabled: true,
            pages_per_hour: 100,
            list_pages_per_hour: None,
        }
    }
}

pub fn default_max_urls() -> u64 {
    1_000_000
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Inspection {
    pub daily_limit: u32,
    pub manual_reserve: u32,
    pub per_minute: u32,
    pub concurrency: u32,
}

impl Default for Inspection {
    fn default() -> Self {
        Self {
            daily_limit: 2000,
            manual_reserve: 100,
            per_minute: 300,
            concurrency: 20,
        }
    }
}

impl Inspection {
    pub fn limits(self) -> Limits {
        Limits {
            daily: self.daily_limit,
            reserve: self.manual_reserve,
            per_minute: self.per_minute,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum IndexingMode {
    Off,
    Eligible,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct IndexingApi {
    pub mode: IndexingMode,
    pub acknowledge_risk: bool,
    pub daily_limit: u32,
    #[serde(skip_serializing_if = "crate::is_default")]
    pub holdout: f64,
}

impl IndexingApi {
    /// The share of new pages to hold out. While nothing is submitted there is no trial.
    pub fn trial_holdout(self) -> f64 {
        if self.mode == IndexingMode::Off {
            return 0.0;
        }
        self.holdout
    }
}

impl Default for IndexingApi {
    fn default() -> Self {
        Self {
            mode: IndexingMode::Off,
            acknowledge_risk: false,
            daily_limit: 200,
            holdout: 0.0,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct IndexNow {
    pub key: Option<String>,
    pub key_locations: Vec<String>,
}

impl IndexNow {
    /// The key file that vouches for a URL: the nearest named one above it, or else the one at its host's root.
    pub fn key_file(&self, key: &str, url: &str) -> String {
        let above = |file: &&String| {
            file.rfind('/')
                .is_some_and(|end| url.starts_with(&file[..=end]))
        };
        let root = crate::url::origin(url);
        self.key_locations
            .iter()
            .filter(above)
            .max_by_key(|file| file.rfind('/'))
            .cloned()
            .unwrap_or(format!("{root}/{key}.txt"))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Alerts {
    /// The name of a webhook credential.
    pub webhook: Option<String>,
    pub slack: Option<SlackAlerts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub email: Option<EmailAlerts>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EmailAlerts {
    /// An SMTP credential.
    pub credential: String,
    pub to: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SlackAlerts {
    /// A Slack credential, or a webhook credential that holds an incoming webhook's address.
    pub credential: String,
    #[serde(default)]
    pub channel: Option<String>,
}

impl Alerts {
    pub fn has_destination(&self) -> bool {
        // Every field is named, so that a new destination cannot be left out.
        let Alerts {
            webhook,
            slack,
            email,
        } = self;
        webhook.is_some() || slack.is_some() || email.is_some()
    }
}
