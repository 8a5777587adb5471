use std::collections::BTreeMap;

use indexwatch_core::problem::Problem;
use indexwatch_core::property::Property;
use indexwatch_core::settings::{IndexingMode, Settings};
use indexwatch_core::sitemap::file::Source;
use indexwatch_core::time::{Day, Time};
use serde::{Deserialize, Serialize};

use super::Pass;
use crate::keys::SiteKeys;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Site {
    pub uid: String,
    pub created_at: Time,
    pub settings: Settings,
    pub state: SiteState,
}

indexwatch_core::named_enum! {
    /// Each job owns the standing problem of its own topic.
    pub enum Topic {
        Access = "access",
        Host = "host",
        Sitemaps = "sitemaps",
        Google = "google",
        Indexing = "indexing",
        Indexnow = "indexnow",
        Resubmit = "resubmit",
        Webhook = "webhook",
        Slack = "slack",
    }
}

/// What the jobs have found out about a site.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SiteState {
    pub sources: Vec<Source>,
    /// The properties in use, narrowest first.
    pub properties: Vec<Property>,
    /// Properties that refuse inspections at this permission, to be tried again when it changes.
    pub refusing: Vec<Property>,
    /// Properties that the key has lost, to be asked for again at each refresh.
    pub lost: Vec<String>,
    /// The Cloud project of the site's key.
    pub project: Option<String>,
    pub problems: BTreeMap<Topic, Problem>,
    pub pass: Option<Pass>,
    pub had_first_pass: bool,
    pub first_inspected_on: Option<Day>,
    /// The settings or a credential changed, so the next tick refreshes.
    pub refresh_wanted: bool,
    pub resubmit_wanted: bool,
    /// The latest date with which a build has stamped a sitemap.
    pub last_stamp: Option<Time>,
    /// Ids of manual checks that are not finished.
    pub open_checks: Vec<String>,
    /// Folders whose neighbours are being inspected after a drop.
    pub open_incidents: u32,
    /// The id of the publish run that is under way.
    pub publishing: Option<String>,
    /// The latest scheduled time for which a publish run was started.
    pub published_for: Option<Time>,
    /// A publish run left pages to wait for, or a report to post.
    pub publish_again_at: Option<Time>,
    /// The IndexNow key, where it comes from the repository.
    pub repository_key: Option<String>,
    /// A restore is filling it, so no job may touch it.
    pub restoring: bool,
}

impl Site {
    pub fn id(&self) -> &str {
        &self.settings.id
    }

    pub fn keys(&self) -> SiteKeys {
        SiteKeys::new(&self.uid)
    }

    pub fn property_names(&self) -> Vec<String> {
        self.state.properties.iter().map(|property| property.name.clone()).collect()
    }

    pub fn indexnow_key(&self) -> Option<&str> {
        self.settings.indexnow.key.as_deref().or(self.state.repository_key.as_deref())
    }

    /// No job runs for a channel that is off, so none would clear its problem.
    pub fn clear_problems_of_unused_channels(&mut self) {
        let (settings, has_key) = (&self.settings, self.settings.credential.is_some() && self.state.project.is_some());
        let channels = [
            (Topic::Webhook, settings.alerts.webhook.is_some()),
            (Topic::Slack, settings.alerts.slack.is_some()),
            (Topic::Indexnow, self.indexnow_key().is_some()),
            (Topic::Indexing, settings.indexing_api.mode != IndexingMode::Off && has_key),
            (Topic::Resubmit, settings.resubmit_sitemaps),
        ];
        self.state.problems.retain(|topic, _| !channels.contains(&(*topic, false)));
    }
}

impl SiteState {
    pub fn set_problem(&mut self, topic: Topic, problem: Option<Problem>) {
        self.problems.remove(&topic);
        self.problems.extend(problem.map(|problem| (topic, problem)));
    }
}
