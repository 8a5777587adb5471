//! The publish pipeline's settings as a request gives them and a reply shows them.

use indexwatch_core::settings::publish as stored;
use indexwatch_core::settings::publish::Preset;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::names;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Publish {
    pub enabled: bool,
    pub github: Option<GitHub>,
    /// Routes and templates for a site generator, tried after `routes`.
    #[schema(value_type = Option<names::Preset>)]
    pub preset: Option<Preset>,
    pub routes: Vec<Route>,
    pub templates: Vec<String>,
    pub buyer_pages: Vec<String>,
    pub tracked: Vec<Tracked>,
    pub limits: Cadence,
    pub slack: Option<PublishSlack>,
    pub schedule: Schedule,
    pub deploy_wait_minutes: u32,
    pub checks: PageRules,
}

impl Default for Publish {
    fn default() -> Self {
        stored::Publish::default().into()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct GitHub {
    #[serde(default)]
    pub credential: Option<String>,
    pub repository: String,
    #[serde(default = "stored::main_branch")]
    pub branch: String,
    /// A file in the repository that holds the IndexNow key.
    #[serde(default)]
    pub indexnow_key_file: Option<String>,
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
        stored::Cadence::default().into()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PublishSlack {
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
        stored::Schedule::default().into()
    }
}

/// A site's own additions to the page checks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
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

impl Default for PageRules {
    fn default() -> Self {
        stored::PageRules::default().into()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ExpectedType {
    pub pages: String,
    #[serde(rename = "type")]
    pub kind: String,
}

impl From<stored::Publish> for Publish {
    fn from(stored: stored::Publish) -> Self {
        Self {
            enabled: stored.enabled,
            github: stored.github.map(Into::into),
            preset: stored.preset,
            routes: stored.routes.into_iter().map(Into::into).collect(),
            templates: stored.templates,
            buyer_pages: stored.buyer_pages,
            tracked: stored.tracked.into_iter().map(Into::into).collect(),
            limits: stored.limits.into(),
            slack: stored.slack.map(Into::into),
            schedule: stored.schedule.into(),
            deploy_wait_minutes: stored.deploy_wait_minutes,
            checks: stored.checks.into(),
        }
    }
}

impl From<Publish> for stored::Publish {
    fn from(request: Publish) -> Self {
        Self {
            enabled: request.enabled,
            github: request.github.map(Into::into),
            preset: request.preset,
            routes: request.routes.into_iter().map(Into::into).collect(),
            templates: request.templates,
            buyer_pages: request.buyer_pages,
            tracked: request.tracked.into_iter().map(Into::into).collect(),
            limits: request.limits.into(),
            slack: request.slack.map(Into::into),
            schedule: request.schedule.into(),
            deploy_wait_minutes: request.deploy_wait_minutes,
            checks: request.checks.into(),
        }
    }
}

impl From<stored::GitHub> for GitHub {
    fn from(stored: stored::GitHub) -> Self {
        Self {
            credential: stored.credential,
            repository: stored.repository,
            branch: stored.branch,
            indexnow_key_file: stored.indexnow_key_file,
        }
    }
}

impl From<GitHub> for stored::GitHub {
    fn from(request: GitHub) -> Self {
        Self {
            credential: request.credential,
            repository: request.repository,
            branch: request.branch,
            indexnow_key_file: request.indexnow_key_file,
        }
    }
}

impl From<stored::Route> for Route {
    fn from(stored: stored::Route) -> Self {
        Self {
            file: stored.file,
            url: stored.url,
        }
    }
}

impl From<Route> for stored::Route {
    fn from(request: Route) -> Self {
        Self {
            file: request.file,
            url: request.url,
        }
    }
}

impl From<stored::Tracked> for Tracked {
    fn from(stored: stored::Tracked) -> Self {
        Self {
            url: stored.url,
            question: stored.question,
            tier: stored.tier,
        }
    }
}

impl From<Tracked> for stored::Tracked {
    fn from(request: Tracked) -> Self {
        Self {
            url: request.url,
            question: request.question,
            tier: request.tier,
        }
    }
}

impl From<stored::Cadence> for Cadence {
    fn from(stored: stored::Cadence) -> Self {
        Self {
            new_per_week: stored.new_per_week,
            refresh_per_week: stored.refresh_per_week,
            long_tail_batches_per_week: stored.long_tail_batches_per_week,
            requests_per_day: stored.requests_per_day,
        }
    }
}

impl From<Cadence> for stored::Cadence {
    fn from(request: Cadence) -> Self {
        Self {
            new_per_week: request.new_per_week,
            refresh_per_week: request.refresh_per_week,
            long_tail_batches_per_week: request.long_tail_batches_per_week,
            requests_per_day: request.requests_per_day,
        }
    }
}

impl From<stored::Slack> for PublishSlack {
    fn from(stored: stored::Slack) -> Self {
        Self {
            credential: stored.credential,
            channel: stored.channel,
            owner_id: stored.owner_id,
            owner_name: stored.owner_name,
            owner_login: stored.owner_login,
        }
    }
}

impl From<PublishSlack> for stored::Slack {
    fn from(request: PublishSlack) -> Self {
        Self {
            credential: request.credential,
            channel: request.channel,
            owner_id: request.owner_id,
            owner_name: request.owner_name,
            owner_login: request.owner_login,
        }
    }
}

impl From<stored::Schedule> for Schedule {
    fn from(stored: stored::Schedule) -> Self {
        Self {
            timezone: stored.timezone,
            at: stored.at,
            days: stored.days,
        }
    }
}

impl From<Schedule> for stored::Schedule {
    fn from(request: Schedule) -> Self {
        Self {
            timezone: request.timezone,
            at: request.at,
            days: request.days,
        }
    }
}

impl From<stored::PageRules> for PageRules {
    fn from(stored: stored::PageRules) -> Self {
        Self {
            brand: stored.brand,
            brand_misspellings: stored.brand_misspellings,
            json_ld: stored.json_ld.into_iter().map(Into::into).collect(),
            not_in_sitemap: stored.not_in_sitemap,
            not_in_llms_txt: stored.not_in_llms_txt,
        }
    }
}

impl From<PageRules> for stored::PageRules {
    fn from(request: PageRules) -> Self {
        Self {
            brand: request.brand,
            brand_misspellings: request.brand_misspellings,
            json_ld: request.json_ld.into_iter().map(Into::into).collect(),
            not_in_sitemap: request.not_in_sitemap,
            not_in_llms_txt: request.not_in_llms_txt,
        }
    }
}

impl From<stored::ExpectedType> for ExpectedType {
    fn from(stored: stored::ExpectedType) -> Self {
        Self {
            pages: stored.pages,
            kind: stored.kind,
        }
    }
}

impl From<ExpectedType> for stored::ExpectedType {
    fn from(request: ExpectedType) -> Self {
        Self {
            pages: request.pages,
            kind: request.kind,
        }
    }
}
