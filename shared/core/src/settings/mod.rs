//! A site's settings, as the API takes and shows them and as they are stored.

pub mod publish;
mod scope;
mod validate;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use serde_path_to_error::Segment;
use utoipa::ToSchema;

use crate::quota::Limits;
pub use scope::Scope;
pub use validate::{check_name, site_url, slug};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// Made from the address unless given. It never changes.
    #[serde(default)]
    pub id: String,
    pub url: String,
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
    pub publish: publish::Publish,
}

fn default_max_urls() -> u64 {
    1_000_000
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

crate::named_enum! {
    pub enum IndexingMode {
        Off = "off",
        Eligible = "eligible",
        All = "all",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct IndexingApi {
    pub mode: IndexingMode,
    pub acknowledge_risk: bool,
    pub daily_limit: u32,
}

impl Default for IndexingApi {
    fn default() -> Self {
        Self {
            mode: IndexingMode::Off,
            acknowledge_risk: false,
            daily_limit: 200,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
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
        let root = url.strip_suffix(crate::url::path(url)).unwrap_or(url);
        self.key_locations
            .iter()
            .filter(above)
            .max_by_key(|file| file.rfind('/'))
            .cloned()
            .unwrap_or(format!("{root}/{key}.txt"))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Alerts {
    /// The name of a webhook credential.
    pub webhook: Option<String>,
    pub slack: Option<SlackAlerts>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SlackAlerts {
    /// A Slack credential, or a webhook credential that holds an incoming webhook's address.
    pub credential: String,
    #[serde(default)]
    pub channel: Option<String>,
}

/// Reads stored settings. Unlike a request, they may have fields that a later release wrote, and those are passed over.
pub fn from_storage<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Settings, D::Error> {
    let mut value = Value::deserialize(deserializer)?;
    loop {
        let error = match serde_path_to_error::deserialize(&value) {
            Ok(settings) => return Ok(settings),
            Err(error) => error,
        };
        let is_unknown_field = error.inner().to_string().starts_with("unknown field");
        if !is_unknown_field || remove_field(&mut value, error.path()).is_none() {
            return Err(serde::de::Error::custom(error));
        }
    }
}

fn remove_field(document: &mut Value, path: &serde_path_to_error::Path) -> Option<Value> {
    let mut segments = path.iter();
    let Segment::Map { key: field } = segments.next_back()? else {
        return None;
    };
    let parent = segments.try_fold(document, |value, segment| match segment {
        Segment::Map { key } => value.get_mut(key),
        Segment::Seq { index } => value.get_mut(index),
        Segment::Enum { .. } | Segment::Unknown => None,
    })?;
    parent.as_object_mut()?.shift_remove(field)
}

/// Deserialises a user's JSON, naming the field at fault.
pub fn from_json<T: DeserializeOwned>(value: Value) -> Result<T, String> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        match error.path().to_string().as_str() {
            "." => error.inner().to_string(),
            path => format!("`{path}`: {}", error.inner()),
        }
    })
}
