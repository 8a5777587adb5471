//! Tells an outage from URLs that always fail, by asking Google about URLs that should be answered.

use anyhow::Result;
use indexwatch_core::problem::{Problem, ProblemCode};
use indexwatch_core::record::UrlRecord;
use indexwatch_store::items::{Site, SiteState, Topic};

use super::results::Results;
use crate::Context;
use crate::blindness::{self, Failure};

const DRAWN: usize = 200;

/// Active URLs drawn at random, those likeliest to be answered first.
pub async fn probe_urls(context: &Context, site: &Site) -> Result<Vec<UrlRecord>> {
    let keys = site.keys();
    // Ids are hashes, so the records that follow a random id are a random draw.
    let start = format!("{:032x}", fastrand::u128(..));
    let mut drawn = context
        .store
        .scan_urls(&keys, Some(start.clone()), DRAWN)
        .await?
        .items;
    if drawn.len() < DRAWN {
        let from_the_top = context
            .store
            .scan_urls(&keys, None, DRAWN - drawn.len())
            .await?
            .items;
        drawn.extend(
            from_the_top
                .into_iter()
                .filter(|record| record.id().to_string() <= start),
        );
    }
    drawn.retain(UrlRecord::is_active);
    let is_due = |record: &UrlRecord| record.due_at().is_some_and(|due| due <= context.now());
    // The due ones may be due because they have begun to fail. One of them still leads: its verdict is wanted anyway.
    drawn.sort_by_key(|record| {
        (
            record.is_failing(),
            record.verdict.is_none(),
            is_due(record),
        )
    });
    let is_wanted =
        |record: &UrlRecord| is_due(record) && record.verdict.is_some() && !record.is_failing();
    if let Some(place) = drawn.iter().position(is_wanted) {
        drawn[..=place].rotate_right(1);
    }
    Ok(drawn)
}

/// Stores what a worker's calls have shown of Google, and of the site's failing URLs.
pub async fn record(context: &Context, site: &Site, results: &Results) -> Result<()> {
    let state = &site.state;
    let was_sound = state.verdict_gap.is_none() && !state.problems.contains_key(&Topic::Google);
    if was_sound && results.failed == 0 && results.halted.is_none() {
        return Ok(());
    }
    context
        .update_state(site, |state| note(context, state, results))
        .await
        .map(drop)
}

fn note(context: &Context, state: &mut SiteState, results: &Results) {
    let now = context.now();
    if !results.verdicts.is_empty() {
        blindness::saw_again(state);
        state.set_problem(Topic::Google, None);
    }
    // Lost access has its own problem and its own alert.
    if state.problems.contains_key(&Topic::Access)
        && (results.halted.is_some() || results.verdicts.is_empty())
    {
        state.set_problem(Topic::Google, None);
        return;
    }
    if let Some(cause) = &results.halted {
        let message = format!(
            "Inspections are failing ({cause}). No status was changed, and they are tried again on the next pass."
        );
        state.set_problem(
            Topic::Google,
            Some(Problem::new(ProblemCode::GoogleUnreachable, message)),
        );
        return blindness::failed(state, Failure::Outage, cause, now);
    }
    if results.failed_calls.retries + results.failed_calls.first_tries > 0 {
        state.failed_calls = state.failed_calls.on(context.today());
        state.failed_calls.retries += results.failed_calls.retries;
        state.failed_calls.first_tries += results.failed_calls.first_tries;
    }
    if results.verdicts.is_empty()
        && let Some(cause) = &results.last_error
    {
        let failure = if results.over_quota {
            Failure::OverQuota
        } else {
            Failure::Undecided
        };
        blindness::failed(state, failure, cause, now);
    }
}
