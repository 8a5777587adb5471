//! A site's findings as they stand now, each in the light of the others.

use std::collections::BTreeMap;

use chrono::TimeDelta;

use super::lifecycle::Finding;
use super::measure::{Measure, OnSite};
use super::report::Report;
use super::severity::Severity;
use crate::cause::Cause;
use crate::time::Time;
use crate::trouble::{FindingKind, Subject, Trouble};

/// Pages that have changed back are inspected at once, or with the next day's quota.
const GOOGLE_IS_SEEN_WITHIN: TimeDelta = TimeDelta::days(2);

pub struct Standing {
    pub stored: Option<Finding>,
    pub finding: Finding,
    /// `None` once it has resolved.
    pub measure: Option<Measure>,
}

impl Standing {
    /// Every finding that has pages or has had any.
    pub fn all(
        stored: Vec<Finding>,
        measures: Vec<Measure>,
        has_live_checks: bool,
        now: Time,
    ) -> Vec<Standing> {
        let mut by_subject = BTreeMap::<Subject, (Option<Finding>, Option<Measure>)>::new();
        for finding in stored {
            by_subject.insert(finding.subject.clone(), (Some(finding), None));
        }
        for measure in measures {
            let subject = measure.subject.clone();
            by_subject.entry(subject).or_default().1 = Some(measure);
        }
        let mut all = Vec::new();
        for (stored, measure) in by_subject.into_values() {
            if let Some(finding) = Finding::follow(stored.clone(), measure.as_ref(), now) {
                all.push(Standing {
                    stored,
                    finding,
                    measure,
                });
            }
        }
        if has_live_checks {
            for place in 0..all.len() {
                let on_site = all[place].on_site(&all);
                if let Some(measure) = &mut all[place].measure {
                    measure.on_site = on_site;
                }
            }
        }
        all
    }

    pub fn report(&self) -> Report {
        Report::new(&self.finding, self.measure.as_ref())
    }

    fn is_beside(&self, other: &Standing) -> bool {
        self.finding.subject.segment == other.finding.subject.segment
    }

    /// Google's verdicts lag the site by days, both when it breaks and when it is mended.
    fn on_site(&self, all: &[Standing]) -> Option<OnSite> {
        let cause = match self.measure.as_ref()?.subject.trouble {
            Trouble::Unreadable(Cause::IndexedBlockedByRobots) => Cause::RobotsTxt,
            Trouble::Dropped(cause) => cause,
            _ => return None,
        };
        let mut live = all.iter().filter(|other| {
            other.finding.subject.trouble.kind() == FindingKind::LiveChange && self.is_beside(other)
        });
        let same = live
            .clone()
            .find(|other| other.finding.subject.trouble == Trouble::LiveChange(cause))?;
        if let Some(measure) = &same.measure {
            return Some(OnSite::StillFaulty {
                urls: measure.likely().urls,
            });
        }
        // Another fault may hide this one.
        if live.any(|other| other.measure.is_some()) {
            return None;
        }
        let mended_at = same.finding.resolved_at?;
        // The live change must have been large enough, and at the right time, to be what Google saw.
        let explains_it = (same.finding.since..mended_at + GOOGLE_IS_SEEN_WITHIN)
            .contains(&self.finding.since)
            && same.finding.worst.urls * 2 >= self.measure.as_ref()?.known.urls;
        explains_it.then_some(OnSite::MendedAt(mended_at))
    }

    /// The gravest open finding of its segment, so that the end of one is not taken for the end of all.
    pub fn gravest_beside(&self, all: &[Standing]) -> Option<Report> {
        self.finding.subject.segment.as_ref()?;
        all.iter()
            .filter(|other| self.is_beside(other) && other.finding.subject != self.finding.subject)
            .filter(|other| other.measure.is_some() && other.finding.accepted.is_none())
            .map(Standing::report)
            .filter(|report| report.severity > Severity::Notice)
            .max_by_key(|report| (report.severity, report.clicks, report.urls))
    }
}
