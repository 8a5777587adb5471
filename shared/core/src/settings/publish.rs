//! Settings of the publish-to-index pipeline.

use chrono::{NaiveTime, Weekday};
use chrono_tz::Tz;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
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

fn main_branch() -> String {
    "main".into()
}

crate::named_enum! {
    pub enum Preset {
        Hugo = "hugo",
        Jekyll = "jekyll",
        Astro = "astro",
        Docusaurus = "docusaurus",
        Nextjs = "nextjs",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Route {
    pub file: String,
    pub url: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Tracked {
    pub url: String,
    #[serde(default)]
    pub question: Option<String>,
    #[serde(default)]
    pub tier: Option<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = PublishSlack)]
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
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
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PageRules {
    /// The brand's one right spelling. Any other case of it is wrong.
    pub brand: Option<String>,
    pub brand_misspellings: Vec<String>,
    pub json_ld: Vec<ExpectedType>,
    /// Patterns of pages that are left out of the sitemap on purpose.
    pub not_in_sitemap: Vec<String>,
    pub not_in_llms_txt: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ExpectedType {
    pub pages: String,
    #[serde(rename = "type")]
    pub kind: String,
}

impl Publish {
    pub fn indexnow_key_file(&self) -> Option<&str> {
        self.github.as_ref()?.indexnow_key_file.as_deref()
    }

    pub(super) fn check(&self) -> Result<(), String> {
        self.schedule
            .zone()
            .ok_or("`publish.schedule.timezone` must be an IANA name, such as Europe/Berlin")?;
        self.schedule
            .time()
            .ok_or("`publish.schedule.at` must be a 24-hour time, such as 17:30")?;
        self.schedule
            .weekdays()
            .filter(|days| !days.is_empty())
            .ok_or("`publish.schedule.days` must list some of mon, tue, wed, thu, fri, sat, sun")?;
        if let Some(github) = &self.github {
            let word = |part: &str| {
                !part.trim_matches('.').is_empty()
                    && part
                        .bytes()
                        .all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
            };
            if !github
                .repository
                .split_once('/')
                .is_some_and(|(owner, name)| word(owner) && word(name))
            {
                return Err("`publish.github.repository` must be written as owner/name".into());
            }
        }
        self.routes
            .iter()
            .try_for_each(Route::check)
            .map_err(|cause| format!("`publish.routes`: {cause}"))?;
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
            crate::publish::patterns::compile(pattern)
                .map_err(|cause| format!("`publish`: {cause}"))?;
        }
        if self.deploy_wait_minutes > 1440 || self.limits.requests_per_day > 100 {
            return Err(
                "`publish.deploy_wait_minutes` is at most 1440, and `publish.limits.requests_per_day` at most 100"
                    .into(),
            );
        }
        Ok(())
    }
}
