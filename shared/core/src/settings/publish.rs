//! Settings of the publish-to-index pipeline.

use chrono::{NaiveTime, Weekday};
use chrono_tz::Tz;
use serde::{Deserialize, Serialize};

use super::error::InvalidSettings;
use crate::patterns::any_match;
pub use crate::presets::Preset;
pub use crate::routes::Route;
use crate::routes::front_matter;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Publish {
    pub enabled: bool,
    pub github: Option<GitHub>,
    /// Routes and templates for a site generator, tried after `routes`.
    pub preset: Option<Preset>,
    pub routes: Vec<Route>,
    pub templates: Vec<String>,
    pub buyer_pages: Vec<String>,
    pub tracked: Vec<Tracked>,
    pub limits: Cadence,
    pub slack: Option<Slack>,
    pub schedule: Schedule,
    pub deploy_wait_minutes: u32,
    pub checks: PageRules,
}

impl Default for Publish {
    fn default() -> Self {
        Self {
            enabled: false,
            github: None,
            preset: None,
            routes: Vec::new(),
            templates: Vec::new(),
            buyer_pages: Vec::new(),
            tracked: Vec::new(),
            limits: Cadence::default(),
            slack: None,
            schedule: Schedule::default(),
            deploy_wait_minutes: 20,
            checks: PageRules::default(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GitHub {
    #[serde(default)]
    pub credential: Option<String>,
    pub repository: String,
    #[serde(default = "main_branch")]
    pub branch: String,
    /// A file in the repository that holds the IndexNow key.
    #[serde(default)]
    pub indexnow_key_file: Option<String>,
}

pub fn main_branch() -> String {
    "main".into()
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tracked {
    pub url: String,
    #[serde(default)]
    pub question: Option<String>,
    #[serde(default)]
    pub tier: Option<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cadence {
    pub new_per_week: u32,
    pub refresh_per_week: u32,
    pub long_tail_batches_per_week: u32,
    pub requests_per_day: u32,
}

impl Default for Cadence {
    fn default() -> Self {
        Self {
            new_per_week: 3,
            refresh_per_week: 3,
            long_tail_batches_per_week: 1,
            requests_per_day: 10,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Slack {
    pub credential: String,
    pub channel: String,
    #[serde(default)]
    pub owner_id: Option<String>,
    #[serde(default)]
    pub owner_name: Option<String>,
    #[serde(default)]
    pub owner_login: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Schedule {
    pub timezone: String,
    pub at: String,
    pub days: Vec<String>,
}

impl Default for Schedule {
    fn default() -> Self {
        let days = ["mon", "tue", "wed", "thu", "fri"].map(String::from).into();
        Self {
            timezone: "America/Los_Angeles".into(),
            at: "17:30".into(),
            days,
        }
    }
}

impl Schedule {
    pub fn zone(&self) -> Option<Tz> {
        self.timezone.parse().ok()
    }

    pub fn time(&self) -> Option<NaiveTime> {
        NaiveTime::parse_from_str(&self.at, "%H:%M").ok()
    }

    pub fn weekdays(&self) -> Option<Vec<Weekday>> {
        self.days.iter().map(|day| day.parse().ok()).collect()
    }
}

/// A site's own additions to the page checks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PageRules {
    /// The brand's one right spelling. Any other case of it is wrong.
    pub brand: Option<String>,
    pub brand_misspellings: Vec<String>,
    pub json_ld: Vec<ExpectedType>,
    /// Patterns of pages that are left out of the sitemap on purpose.
    pub not_in_sitemap: Vec<String>,
    pub not_in_llms_txt: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ExpectedType {
    pub pages: String,
    #[serde(rename = "type")]
    pub kind: String,
}

impl Publish {
    pub fn indexnow_key_file(&self) -> Option<&str> {
        self.github.as_ref()?.indexnow_key_file.as_deref()
    }

    /// A changed file's page. `None` for a file that matches nothing, and for a draft.
    pub fn address_of(&self, file: &str, source: Option<&str>) -> Option<String> {
        let says = |key, value| source.and_then(|source| front_matter(source, key)) == Some(value);
        if says("draft", "true") || says("published", "false") {
            return None;
        }
        let by_route = self
            .routes
            .iter()
            .find_map(|route| route.address(file, source));
        by_route.or_else(|| self.preset?.address(file, source))
    }

    pub fn is_template(&self, file: &str) -> bool {
        let mut patterns = self.templates.clone();
        if let Some(preset) = self.preset {
            patterns.extend(
                preset
                    .layout()
                    .templates
                    .iter()
                    .map(|pattern| pattern.to_string()),
            );
        }
        any_match(&patterns, file)
    }

    pub(super) fn check(&self) -> Result<(), InvalidSettings> {
        self.schedule.zone().ok_or(InvalidSettings::TimeZone)?;
        self.schedule.time().ok_or(InvalidSettings::TimeOfDay)?;
        if self.schedule.weekdays().is_none_or(|days| days.is_empty()) {
            return Err(InvalidSettings::Weekdays);
        }
        if self
            .github
            .as_ref()
            .is_some_and(|github| !is_repository(&github.repository))
        {
            return Err(InvalidSettings::Repository);
        }
        for route in &self.routes {
            route.check().map_err(InvalidSettings::Route)?;
        }
        let checks = &self.checks;
        let patterns = [
            &self.templates,
            &self.buyer_pages,
            &checks.not_in_sitemap,
            &checks.not_in_llms_txt,
        ]
        .into_iter()
        .flatten();
        for pattern in patterns.chain(checks.json_ld.iter().map(|rule| &rule.pages)) {
            crate::patterns::compile(pattern).map_err(InvalidSettings::Pattern)?;
        }
        if self.deploy_wait_minutes > 1440 || self.limits.requests_per_day > 100 {
            return Err(InvalidSettings::PublishLimits);
        }
        Ok(())
    }
}

fn is_repository(text: &str) -> bool {
    let is_name = |part: &str| {
        !part.trim_matches('.').is_empty()
            && part
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    };
    text.split_once('/')
        .is_some_and(|(owner, name)| is_name(owner) && is_name(name))
}
