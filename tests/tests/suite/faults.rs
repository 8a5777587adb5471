use futures::StreamExt;
use indexwatch_tests::simulation::faults::Sabotage;
use indexwatch_tests::simulation::run;

#[tokio::test(flavor = "multi_thread")]
async fn the_promises_hold_through_a_month_of_faults() {
    assert_eq!(futures::future::join_all([1, 2].map(|seed| run(seed, 30, None))).await, [Ok(()), Ok(())]);
}

#[tokio::test]
async fn the_simulation_catches_a_missing_safeguard() {
    for (sabotage, complaint) in [(Sabotage::QuotaCondition, "quota: "), (Sabotage::LeaseCheck, "lease: ")] {
        let caught = futures::stream::iter(1..=5)
            .any(async |seed| run(seed, 30, Some(sabotage)).await.is_err_and(|broken| broken.contains(complaint)));
        assert!(caught.await, "{sabotage:?} went unnoticed");
    }
}
