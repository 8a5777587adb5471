use indexwatch_tests::simulation::{Sabotage, run};

#[test]
fn the_promises_hold_through_months_of_faults() {
    let tallies = [1, 2, 3].map(|seed| run(seed, None).unwrap());
    let expected = "crashes at a write, crashes at an outside call, lost messages, messages repeated at once, \
        messages repeated later, throttling, unprocessed items, conflicts, lost replies, stale index reads, 403s, 429s, \
        5xx, time-outs, garbage, days spent by another tool, inspections, notices, URLs sent to IndexNow, alerts of drops";
    for what in expected.split(", ") {
        assert!(tallies.iter().any(|tally| tally.get(what) > Some(&0)), "there were no {what}");
    }
}

#[test]
fn the_simulation_catches_a_missing_safeguard() {
    for (sabotage, complaint) in [(Sabotage::QuotaCondition, "quota: "), (Sabotage::LeaseCheck, "lease: ")] {
        let caught = (1..=8).any(|seed| run(seed, Some(sabotage)).is_err_and(|broken| broken.contains(complaint)));
        assert!(caught, "{sabotage:?} went unnoticed");
    }
}
