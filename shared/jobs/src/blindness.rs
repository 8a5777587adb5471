//! Follows how long attempts have brought no verdict, and makes that a problem once it has lasted.
//!
//! Time counts from the first failed attempt to a later one, so a gap in which nothing was tried proves nothing.

use chrono::TimeDelta;
use indexwatch_core::problem::{Problem, ProblemCode};
use indexwatch_core::time::{Time, rfc3339};
use indexwatch_store::items::{SiteState, Topic, VerdictGap};

const BLIND_AFTER: TimeDelta = TimeDelta::hours(6);
/// A quota that another tool has spent is no fault, unless Google still refuses after the day has turned.
const REFUSED_TOO_LONG: TimeDelta = TimeDelta::hours(30);

/// What came of attempts that brought no verdict.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Failure {
    /// Google fails on sound URLs too.
    Outage,
    /// Perhaps only the URLs that were tried are at fault.
    Undecided,
    OverQuota,
}

pub fn saw_again(state: &mut SiteState) {
    state.verdict_gap = None;
    state.set_lasting_problem(Topic::Google, None);
}

pub fn failed(state: &mut SiteState, failure: Failure, cause: &str, now: Time) {
    let over_quota = failure == Failure::OverQuota;
    let since = state
        .verdict_gap
        .filter(|verdict_gap| verdict_gap.over_quota == over_quota)
        .map_or(now, |verdict_gap| verdict_gap.since);
    state.verdict_gap = Some(VerdictGap {
        since: since.min(now),
        over_quota,
    });
    let is_blind = match failure {
        Failure::Outage => now - since >= BLIND_AFTER,
        Failure::OverQuota => now - since >= REFUSED_TOO_LONG,
        Failure::Undecided => false,
    };
    if is_blind {
        let next_step = if over_quota {
            "Find the other tool that spends this property's quota, and stop it or lower its limit."
        } else {
            "If Search Console cannot inspect a page by hand either, wait for Google; if it can, check this machine's network and proxy."
        };
        let message = format!(
            "Every attempt since {} has brought no verdict ({cause}). Statuses are as they were before, and attempts go on. {next_step}",
            rfc3339(since)
        );
        state.set_lasting_problem(
            Topic::Google,
            Some(Problem::new(ProblemCode::GoogleUnreachable, message)),
        );
    }
}

/// Failures have gone on for long enough that a sound URL should be asked about, to learn whose fault they are.
pub fn is_suspected(state: &SiteState, now: Time) -> bool {
    state.verdict_gap.is_some_and(|verdict_gap| {
        !verdict_gap.over_quota && now - verdict_gap.since >= BLIND_AFTER
    })
}

pub fn has_lasted(state: &SiteState) -> bool {
    let mut lasting = state.lasting_problems.values();
    lasting.any(|problem| problem.code == ProblemCode::GoogleUnreachable)
}

/// The last attempts met an outage or a spent quota, however briefly. URLs that fail by themselves do not count.
pub fn is_google_failing(state: &SiteState) -> bool {
    let is_refused = state
        .verdict_gap
        .is_some_and(|verdict_gap| verdict_gap.over_quota);
    is_refused || state.problems.contains_key(&Topic::Google)
}
