//! A few seeds of the fault simulation, and proof that it can fail.

use std::collections::BTreeSet;

use indexwatch_tests::simulation::{Sabotage, Scenario, run};

#[test]
fn the_promises_hold_through_months_of_faults() {
    let tallies = [1, 2, 3].map(|seed| run(Scenario::Passing, seed, None).unwrap());
    let expected = "crashes at a write, crashes at an outside call, lost messages, messages repeated at once, \
        messages repeated later, throttling, unprocessed items, conflicts, lost replies, stale index reads, 403s, 429s, \
        5xx, time-outs, garbage, days spent by another tool, inspections, notices, URLs sent to IndexNow, alerts of drops";
    for what in expected.split(", ") {
        assert!(
            tallies.iter().any(|tally| tally.get(what) > Some(&0)),
            "there were no {what}"
        );
    }
}

#[test]
fn work_goes_on_through_troubles_that_never_end() {
    let tallies = [1, 2].map(|seed| run(Scenario::Lasting, seed, None).unwrap());
    let met: BTreeSet<_> = tallies
        .iter()
        .flat_map(|tally| tally.keys())
        .filter(|what| what.starts_with("lasting"))
        .collect();
    assert_eq!(met.len(), 7, "{met:?}");
}

#[test]
fn no_merged_page_is_lost_and_no_report_posted_twice() {
    let tallies = [1, 2].map(|seed| run(Scenario::Publishing, seed, None).unwrap());
    for what in [
        "merged pages",
        "publish reports",
        "GitHub outages",
        "Slack outages",
        "lost Slack replies",
    ] {
        assert!(
            tallies.iter().any(|tally| tally.get(what) > Some(&0)),
            "there were no {what}"
        );
    }
}

#[test]
fn the_simulation_catches_a_missing_safeguard() {
    for (scenario, sabotage, complaint) in [
        (Scenario::Passing, Sabotage::QuotaCondition, "quota: "),
        (Scenario::Passing, Sabotage::LeaseCheck, "lease: "),
        (Scenario::Lasting, Sabotage::FailureMemory, "share: "),
        (Scenario::Lasting, Sabotage::ChurnMemory, "growth: "),
        (Scenario::Lasting, Sabotage::FindingMemory, "silence: "),
        (Scenario::Publishing, Sabotage::PostingMemory, "reports: "),
    ] {
        let caught = (1..=8).any(|seed| {
            run(scenario, seed, Some(sabotage))
                .is_err_and(|broken| broken.to_string().contains(complaint))
        });
        assert!(caught, "{sabotage:?} went unnoticed");
    }
}
