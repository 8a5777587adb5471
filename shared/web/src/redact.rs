//! What a read-only token is shown. Messages for the operator name keys, accounts and other sites, so it gets plain ones.

use indexwatch_core::event::{Event, EventKind};
use indexwatch_core::problem::ProblemCode;
use indexwatch_core::url::submission::{Submission, SubmissionOutcome};
use indexwatch_jobs::report::Stats;
use indexwatch_store::items::QuotaKind;

use crate::caller::Caller;

const FOR_THE_OPERATOR: &str = "Whoever runs this monitor can see the details.";

impl Caller {
    pub fn stats(&self, mut stats: Stats) -> Stats {
        use ProblemCode::*;
        if !self.is_admin() {
            for problem in stats.problems.iter_mut().filter(|it| {
                !matches!(
                    it.code,
                    RationShort
                        | InspectionFailed
                        | RetiredButListed
                        | QuotaRefused
                        | PagesNotFound
                        | SitemapChurning
                        | LastmodUnreliable
                )
            }) {
                problem.message = format!("{}. {FOR_THE_OPERATOR}", problem.code.label());
            }
            stats
                .quota
                .retain(|quota| quota.kind == QuotaKind::Inspection);
            (stats.notes, stats.properties) = (Vec::new(), Vec::new());
        }
        stats
    }

    pub fn event(&self, event: Event) -> Event {
        match event.kind {
            _ if self.is_admin() => event,
            EventKind::AccessLost
            | EventKind::SitemapFailed
            | EventKind::Blind
            | EventKind::Problem
            | EventKind::AlertExpired => Event {
                detail: FOR_THE_OPERATOR.into(),
                ..event
            },
            // A finding quotes the title of a pull request. The timeline and the changelog give only its number.
            _ => Event {
                finding: None,
                ..event
            },
        }
    }

    pub fn submission(&self, submission: Submission) -> Submission {
        let harmless = self.is_admin() || submission.outcome == SubmissionOutcome::Notified;
        if harmless {
            submission
        } else {
            Submission {
                reply: FOR_THE_OPERATOR.into(),
                ..submission
            }
        }
    }
}
