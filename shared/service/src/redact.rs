//! What a viewer or an editor is shown. Messages for the operator name keys, accounts and other sites, so it gets plain ones.

use indexwatch_api::activity::{Event, Submission};
use indexwatch_api::stats::Stats;
use indexwatch_core::event::EventKind;
use indexwatch_core::problem::ProblemCode;
use indexwatch_core::quota::QuotaKind;
use indexwatch_core::record::submission::SubmissionOutcome;

use crate::Actor;

const FOR_THE_OPERATOR: &str = "Whoever runs this monitor can see the details.";

/// These speak only of the site's own pages. A new kind of problem is hidden until it is listed here.
const OPEN_PROBLEMS: [ProblemCode; 9] = [
    ProblemCode::LiveChecksRefused,
    ProblemCode::DailyBudgetShort,
    ProblemCode::InspectionFailed,
    ProblemCode::RetiredButListed,
    ProblemCode::QuotaRefused,
    ProblemCode::PagesNotFound,
    ProblemCode::SitemapChurning,
    ProblemCode::SitemapGone,
    ProblemCode::LastmodUnreliable,
];

pub fn stats(actor: &Actor, mut stats: Stats) -> Stats {
    if actor.is_admin() {
        return stats;
    }
    for problem in &mut stats.problems {
        if !OPEN_PROBLEMS.contains(&problem.code) {
            problem.message = format!("{}. {FOR_THE_OPERATOR}", problem.code.label());
        }
    }
    stats
        .quota
        .retain(|quota| quota.kind == QuotaKind::Inspection);
    stats.notes.clear();
    stats.properties.clear();
    stats
}

pub fn event(actor: &Actor, event: Event) -> Event {
    if actor.is_admin() {
        return event;
    }
    match event.kind {
        EventKind::AccessLost
        | EventKind::SitemapFailed
        | EventKind::Blind
        | EventKind::Problem
        | EventKind::AlertExpired => Event {
            detail: FOR_THE_OPERATOR.into(),
            ..event
        },
        // What was found on the page quotes the title of a pull request. The timeline gives only its number.
        EventKind::Incident
        | EventKind::Unindexable
        | EventKind::Dropped
        | EventKind::CanonicalOverruled
        | EventKind::AccessBack
        | EventKind::BlindEnded
        | EventKind::ProblemEnded
        | EventKind::SitemapBack
        | EventKind::Recovered
        | EventKind::FirstIndexed
        | EventKind::WatchlistComplete => Event {
            finding: None,
            ..event
        },
    }
}

/// One about access names the account or its credential, and may list other clients' properties.
pub fn check_error(actor: &Actor, error: String) -> String {
    const SAFE_STARTS: [&str; 2] = ["today's quota", "no Search Console property of this site"];
    if actor.is_admin() || SAFE_STARTS.iter().any(|start| error.starts_with(start)) {
        return error;
    }
    format!("Google gave no verdict. {FOR_THE_OPERATOR}")
}

pub fn submission(actor: &Actor, submission: Submission) -> Submission {
    if actor.is_admin() || submission.outcome == SubmissionOutcome::Notified {
        return submission;
    }
    Submission {
        reply: FOR_THE_OPERATOR.into(),
        ..submission
    }
}
