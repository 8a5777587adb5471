//! What is stored of a finding, how that follows its measure, and when people are told.

use std::collections::BTreeSet;

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use super::measure::Measure;
use super::severity::Severity;
use super::size::Size;
use crate::is_default;
use crate::publish::Pull;
use crate::time::{Day, Time};
use crate::trouble::Subject;

/// A few pages may never come back, and the story must still get its end.
const SUBSIDED_AFTER: TimeDelta = TimeDelta::days(7);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum FindingState {
    #[default]
    Open,
    Accepted,
    Resolved,
}

/// Why a message speaks of a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Development {
    Began,
    Worsened,
    /// It has been no more than a notice for a week.
    Subsided,
    Resolved,
}

impl Development {
    pub fn is_ending(self) -> bool {
        matches!(self, Development::Subsided | Development::Resolved)
    }
}

/// Something to tell, and the names of the destinations to tell it to.
#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    pub development: Development,
    pub destinations: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Told {
    pub size: Size,
    /// The most that its estimate then allowed for. Learning that it is that large is not news.
    #[serde(default)]
    pub ceiling: Size,
    pub severity: Severity,
    pub destinations: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub slight_since: Option<Time>,
}

/// This is a stored shape: add fields with defaults, and never rename one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub subject: Subject,
    pub since: Time,
    pub worst: Size,
    pub worst_severity: Severity,
    #[serde(default, skip_serializing_if = "is_default")]
    pub resolved_at: Option<Time>,
    /// Its size when someone accepted it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub accepted: Option<Size>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub note: Option<String>,
    /// What its destinations last heard, until they have heard its end.
    #[serde(default, skip_serializing_if = "is_default")]
    pub told: Option<Told>,
    /// The pull request that may have caused it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pull: Option<Pull>,
    /// The last day on which its pages were put forward, because some had come back.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rechecked_on: Option<Day>,
}

impl Finding {
    /// The finding as it is now. `measure` is `None` if no page has its trouble.
    pub fn follow(
        stored: Option<Finding>,
        measure: Option<&Measure>,
        now: Time,
    ) -> Option<Finding> {
        let Some(measure) = measure else {
            let mut finding = stored?;
            finding.resolved_at.get_or_insert(now);
            finding.accepted = None;
            return Some(finding);
        };
        let unresolved = stored.filter(|finding| finding.resolved_at.is_none());
        let mut finding = unresolved.unwrap_or_else(|| Finding::begin(measure, now));
        // It may have begun under a clock that ran ahead.
        finding.since = finding.since.min(now);
        if let Some(credible) = &measure.credible {
            finding.worst.urls = finding.worst.urls.max(credible.size.urls);
            finding.worst.clicks = finding.worst.clicks.max(credible.size.clicks);
            finding.worst_severity = finding.worst_severity.max(credible.severity);
            if finding
                .accepted
                .is_some_and(|accepted| credible.size.is_markedly_worse_than(accepted))
            {
                finding.accepted = None;
                finding.told = None;
            }
        }
        Some(finding)
    }

    fn begin(measure: &Measure, now: Time) -> Finding {
        Finding {
            subject: measure.subject.clone(),
            since: measure.since.unwrap_or(now),
            worst: Size::default(),
            worst_severity: Severity::Notice,
            resolved_at: None,
            accepted: None,
            note: None,
            told: None,
            pull: None,
            rechecked_on: None,
        }
    }

    pub fn state(&self) -> FindingState {
        match (self.resolved_at, self.accepted) {
            (Some(_), _) => FindingState::Resolved,
            (None, Some(_)) => FindingState::Accepted,
            (None, None) => FindingState::Open,
        }
    }

    /// What the site's destinations are owed, which is then taken as told.
    pub fn take_notice(
        &mut self,
        measure: Option<&Measure>,
        destinations: &BTreeSet<String>,
        now: Time,
    ) -> Option<Notice> {
        let Some(measure) = measure else {
            return self.end(Development::Resolved);
        };
        let credible = measure.credible.as_ref()?;
        if self.accepted.is_some() {
            return None;
        }
        // The credible part alone also shrinks while new drops wait to be confirmed.
        if let Some(told) = &mut self.told
            && measure.likely().urls * 4 <= told.size.urls
        {
            // So that a relapse counts as worse.
            told.size = measure.likely();
            told.ceiling = measure.ceiling();
            told.severity = measure.severity.max(Severity::Warning);
        }
        if credible.severity == Severity::Notice {
            let since = *self.told.as_mut()?.slight_since.get_or_insert(now);
            if now - since < SUBSIDED_AFTER {
                return None;
            }
            return self.end(Development::Subsided);
        }
        // What we found when we came is not news, unless it costs something.
        if destinations.is_empty() || (!measure.is_news && credible.size.clicks == 0) {
            return None;
        }
        let mut development = Development::Began;
        if let Some(told) = &mut self.told {
            told.slight_since = None;
            let has_grown = credible.size.is_markedly_worse_than(told.size)
                && credible.size.exceeds(told.ceiling);
            if credible.severity <= told.severity && !has_grown {
                let added: BTreeSet<String> = destinations
                    .difference(&told.destinations)
                    .cloned()
                    .collect();
                told.destinations.clone_from(destinations);
                return Some(Notice {
                    development,
                    destinations: added,
                })
                .filter(|notice| !notice.destinations.is_empty());
            }
            development = Development::Worsened;
        }
        self.told = Some(Told {
            size: credible.size,
            ceiling: if credible.size == measure.likely() {
                measure.ceiling()
            } else {
                credible.size
            },
            severity: credible.severity.max(
                self.told
                    .as_ref()
                    .map_or(Severity::Warning, |told| told.severity),
            ),
            destinations: destinations.clone(),
            slight_since: None,
        });
        Some(Notice {
            development,
            destinations: destinations.clone(),
        })
    }

    fn end(&mut self, development: Development) -> Option<Notice> {
        let told = self.told.take()?;
        Some(Notice {
            development,
            destinations: told.destinations,
        })
    }
}
