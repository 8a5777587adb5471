//! Settings of the publish-to-index pipeline.

use chrono::{NaiveTime, Weekday};
use chrono_tz::Tz;
use serde::{Deserialize, Serialize};

use super::error::InvalidSettings;
use crate::front_matter::FrontMatter;
use crate::patterns::any_match;
pub use crate::presets::Preset;
pub use crate::routes::Route;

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

/// Where a file's page should be, before the sitemaps have had their say.
#[derive(Clone, Debug, PartialEq)]
pub struct Guess {
    pub address: String,
    /// The site's own route or the page's front matter gave it, and not a generator's default.
    pub is_stated: bool,
}

impl Publish {
    pub fn indexnow_key_file(&self) -> Option<&str> {
        self.github.as_ref()?.indexnow_key_file.as_deref()
    }

    /// `None` for a file that is no page, and for a draft.
    pub fn guess(&self, file: &str, front: &FrontMatter) -> Option<Guess> {
        let builds_draft = self.preset.is_some_and(|preset| preset.builds_draft(file));
        if front.is_unpublished || (front.is_draft && !builds_draft) {
            return None;
        }
        let by_route = self
            .routes
            .iter()
            .find_map(|route| route.address(file, front));
        if let Some(address) = by_route {
            return Some(Guess {
                address,
                is_stated: true,
            });
        }
        Some(Guess {
            address: self.preset?.address(file, front)?,
            is_stated: front.address().is_some(),
        })
    }

    /// Otherwise no changed file would mean anything.
    pub fn knows_any_file(&self) -> bool {
        self.preset.is_some() || !self.routes.is_empty() || !self.templates.is_empty()
    }

    pub(crate) fn is_buyer_path(&self, path: &str) -> bool {
        let patterns: Vec<String> = self.buyer_pages.iter().map(|it| as_path(it)).collect();
        any_match(&patterns, path)
    }

    /// Settings that are allowed, but will not do what they seem to.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if self.github.is_some() && self.preset.is_none() && self.routes.is_empty() {
            let meanwhile = if self.knows_any_file() {
                "only changed templates are noticed"
            } else {
                "pull requests wait unread"
            };
            warnings.push(format!(
                "`publish.github` names a repository, but nothing says which files are pages. Set `publish.preset` or `publish.routes`; until then {meanwhile}"
            ));
        }
        for pattern in &self.buyer_pages {
            let path = as_path(pattern);
            if path != *pattern {
                warnings.push(format!(
                    "`publish.buyer_pages` holds paths, so \"{pattern}\" is read as \"{path}\""
                ));
            }
        }
        warnings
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
        Ok(())
    }
}

/// People also give a pattern as a whole address, or without its first slash.
fn as_path(pattern: &str) -> String {
    if pattern.starts_with(['/', '{']) || pattern.starts_with("**") {
        return pattern.to_owned();
    }
    let path = match pattern.split_once("://") {
        Some((_, rest)) => rest.split_once('/').unwrap_or_default().1,
        None => pattern,
    };
    format!("/{path}")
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
