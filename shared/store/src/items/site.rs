//! A site: its settings, and what the jobs have found out about it.

use std::collections::{BTreeMap, BTreeSet};

use indexwatch_core::event::Event;
use indexwatch_core::health::{Doubt, Summary};
use indexwatch_core::is_default;
use indexwatch_core::problem::{Problem, ProblemCode};
use indexwatch_core::property::Property;
use indexwatch_core::settings::{Alerts, IndexingMode, Settings};
use indexwatch_core::sitemap::alerted::Alerted;
use indexwatch_core::sitemap::file::Source;
use indexwatch_core::time::{Day, Time};
use indexwatch_core::url::UrlId;
use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use super::alerts::{Expired, Hold};
use super::unreadable::Unreadable;
use super::work::Pass;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Site {
    pub uid: String,
    pub created_at: Time,

    pub settings: Settings,
    pub state: SiteState,
}

/// Each job owns the standing problem of its own topic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Topic {
    Access,
    Host,
    Sitemaps,
    Google,
    Indexing,
    Indexnow,
    Resubmit,
    Webhook,
    Slack,
    Churn,
    Dates,
    Offers,
    Coverage,
    Progress,
    Storage,
    GoneSitemaps,
    Live,
    Reports,
    Publish,
    Email,
    ClientReports,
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
    /// The first day that no mailed report has covered or passed over. Without it, the day on which the site was added.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unreported_from: Option<Day>,
    /// The settings or a credential changed, so the next tick refreshes.
    pub refresh_wanted: bool,
    pub resubmit_wanted: bool,
    /// The latest date with which a build has stamped a sitemap.
    pub last_stamp: Option<Time>,
    /// Ids of manual checks that are not finished.
    pub open_checks: Vec<String>,
    /// Segments whose neighbours are being inspected after a drop.
    pub open_incidents: u32,
    /// The id of the publish run that is under way.
    pub publishing: Option<String>,
    /// The latest scheduled time for which a publish run was started.
    pub published_for: Option<Time>,
    /// A publish run left pages to wait for, or pull requests to read.
    pub publish_again_at: Option<Time>,
    /// When to see whether pages that missed their deploy have gone live.
    #[serde(skip_serializing_if = "is_default")]
    pub publish_look_at: Option<Time>,
    /// The IndexNow key, where it comes from the repository.
    pub repository_key: Option<String>,
    /// A restore is filling it, so no job may touch it.
    pub restoring: bool,
    /// The format that all of its records have been brought up to.
    pub format: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub repair: Option<Repair>,
    /// Troubles that are worth telling only once they have lasted, or that reports derive afresh.
    #[serde(rename = "concerns", skip_serializing_if = "is_default")]
    pub lasting_problems: BTreeMap<Topic, Problem>,
    /// What the destinations have been told is wrong, and have yet to hear the end of.
    #[serde(rename = "told", skip_serializing_if = "is_default")]
    pub alerted: BTreeSet<ProblemCode>,
    #[serde(skip_serializing_if = "is_default")]
    pub alerted_sitemaps: Alerted,
    /// For a destination that has just been added, under its topic: the problems that were told before it came.
    #[serde(skip_serializing_if = "is_default")]
    pub missed_alerts: BTreeMap<Topic, Vec<Event>>,
    /// The destinations, by topic, that have taken a message since they were last changed.
    #[serde(skip_serializing_if = "is_default")]
    pub tried_destinations: BTreeSet<Topic>,
    #[serde(rename = "drought", skip_serializing_if = "is_default")]
    pub verdict_gap: Option<VerdictGap>,
    #[serde(skip_serializing_if = "is_default")]
    pub failed_calls: FailedCalls,
    /// The URL that the notice about failing submissions names.
    #[serde(skip_serializing_if = "is_default")]
    pub failing_offer: Option<UrlId>,
    /// Since when URLs have waited to be removed, because not every sitemap could be read.
    #[serde(skip_serializing_if = "is_default")]
    pub removals_held_since: Option<Time>,
    /// Google has refused a token because of our clock, so no sitemap is given up for the age of its failure.
    #[serde(skip_serializing_if = "is_default")]
    pub clock_is_wrong: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub expired_alerts: Option<Expired>,
    #[serde(skip_serializing_if = "is_default")]
    pub last_set_aside: Option<SetAside>,
    /// `None` until its findings have been counted once.
    #[serde(skip_serializing_if = "is_default")]
    pub findings: Option<Summary>,
    /// A copy of what its counters say, so that a long portfolio is ranked without reading them all.
    #[serde(skip_serializing_if = "is_default")]
    pub doubt: Option<Doubt>,
    /// By segment.
    #[serde(skip_serializing_if = "is_default")]
    pub held_alerts: BTreeMap<String, Hold>,
    /// Until then, no job need look for any.
    #[serde(skip_serializing_if = "is_default")]
    pub has_had_watchlists: bool,
    /// Rises whenever pages on lists may need fetching before they are due.
    #[serde(skip_serializing_if = "is_default")]
    pub list_fetches_asked: u64,
    /// The site's own item cannot be read, and this stands in for it.
    #[serde(skip)]
    pub unreadable: Option<Unreadable>,
}

/// Work that the next refresh must do on the stored data first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Repair {
    pub clock_went_back: bool,
    /// A record has been lost, so its URL must be imported again.
    pub reimport: bool,
    pub recount: bool,
    /// The id of the last record that has been mended.
    pub after: Option<String>,
}

/// Attempts without a verdict, since the last one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct VerdictGap {
    pub since: Time,
    /// Google answers, but says that the quota is spent.
    pub over_quota: bool,
}

/// One day's inspections that failed on their own URL.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FailedCalls {
    pub day: Day,
    pub first_tries: u32,
    pub retries: u32,
}

impl FailedCalls {
    pub fn on(self, day: Day) -> FailedCalls {
        if self.day == day {
            self
        } else {
            FailedCalls {
                day,
                ..FailedCalls::default()
            }
        }
    }
}

/// The latest unreadable item that was moved out of the way.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SetAside {
    pub at: Time,
    pub cause: String,
}

impl Site {
    pub fn id(&self) -> &str {
        &self.settings.id
    }

    pub fn property_names(&self) -> Vec<String> {
        self.state
            .properties
            .iter()
            .map(|property| property.name.clone())
            .collect()
    }

    pub fn indexnow_key(&self) -> Option<&str> {
        self.settings
            .indexnow
            .key
            .as_deref()
            .or(self.state.repository_key.as_deref())
    }

    /// No job runs for a channel that is off, so none would clear its problem.
    pub fn clear_problems_of_unused_channels(&mut self) {
        let settings = &self.settings;
        let has_key = self.settings.credential.is_some() && self.state.project.is_some();
        let Alerts {
            webhook,
            slack,
            email,
        } = &settings.alerts;
        let channels = [
            (Topic::Webhook, webhook.is_some()),
            (Topic::Slack, slack.is_some()),
            (Topic::Email, email.is_some()),
            (Topic::Reports, settings.publish.slack.is_some()),
            (Topic::ClientReports, settings.reports.is_some()),
            (Topic::Indexnow, self.indexnow_key().is_some()),
            (
                Topic::Indexing,
                settings.indexing_api.mode != IndexingMode::Off && has_key,
            ),
            (
                Topic::Offers,
                settings.indexing_api.mode != IndexingMode::Off && has_key,
            ),
            (Topic::Resubmit, settings.resubmit_sitemaps),
            (Topic::Live, settings.live_checks.enabled),
        ];
        self.state
            .problems
            .retain(|topic, _| !channels.contains(&(*topic, false)));
        self.state
            .lasting_problems
            .retain(|topic, _| !channels.contains(&(*topic, false)));
        self.state
            .missed_alerts
            .retain(|topic, _| !channels.contains(&(*topic, false)));
    }
}

impl SiteState {
    pub fn set_problem(&mut self, topic: Topic, problem: Option<Problem>) {
        self.problems.remove(&topic);
        self.problems
            .extend(problem.map(|problem| (topic, problem)));
    }

    pub fn set_lasting_problem(&mut self, topic: Topic, lasting_problem: Option<Problem>) {
        self.lasting_problems.remove(&topic);
        self.lasting_problems
            .extend(lasting_problem.map(|lasting_problem| (topic, lasting_problem)));
    }

    /// Asks for a repair, which starts again from the first record.
    pub fn want_repair(&mut self) -> &mut Repair {
        self.refresh_wanted = true;
        let repair = self.repair.get_or_insert_default();
        repair.after = None;
        repair
    }
}
