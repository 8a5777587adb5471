//! Which of the site's findings a report names.

use std::cmp::Reverse;

use indexwatch_core::finding::{FindingKind, FindingState, Report, Severity};

use super::facts::Facts;

/// One or two pages fail or blip on any day.
pub const MORE_THAN_CHANCE: u64 = 3;

pub fn findings_in(facts: &Facts, state: FindingState) -> Vec<&Report> {
    let findings = facts.present.findings.iter();
    findings.filter(|it| it.state == state).collect()
}

pub fn is_wholly_unconfirmed(finding: &Report) -> bool {
    finding.unconfirmed > 0 && finding.unconfirmed >= finding.urls
}

/// A small drop that waits for its second inspection may be a blip, so it is no step to take.
/// A grave one has changed the site's health already, and the report must not look calmer than that.
pub fn next_steps(facts: &Facts) -> Vec<&Report> {
    let mut open = findings_in(facts, FindingState::Open);
    let is_grave = |it: &Report| it.severity > Severity::Notice && it.urls >= MORE_THAN_CHANCE;
    open.retain(|it| is_grave(it) || !is_wholly_unconfirmed(it));
    let mut steps: Vec<&Report> = Vec::new();
    for finding in open {
        let is_said = |step: &&Report| leads_to(step, finding) || leads_to(finding, step);
        if !steps.iter().any(is_said) {
            steps.push(finding);
        }
    }
    steps
}

/// A change on the site and the drop that follows it are one thing to mend.
fn leads_to(change: &Report, drop: &Report) -> bool {
    change.kind == FindingKind::LiveChange
        && drop.kind == FindingKind::Dropped
        && change.segment == drop.segment
        && change.cause == drop.cause
}

/// Pages that were out when they were first checked have no drop, though they may have had one. Largest first.
pub fn newly_found(facts: &Facts) -> Vec<&Report> {
    let mut found = findings_in(facts, FindingState::Open);
    found.retain(|it| it.kind == FindingKind::NotIndexed && facts.period.holds(it.since));
    found.retain(|it| !facts.present.of_new_pages.contains(&it.id));
    found.sort_by_key(|it| Reverse(it.estimated_urls.unwrap_or(it.urls)));
    found
}
