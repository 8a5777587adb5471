//! Whether a URL is as its list expects. The manual states these rules, in docs/watchlists.md.

use super::membership::Membership;
use super::names::{Expectation, Fix, Miss, Outcome};
use crate::cause::Cause;
use crate::status::Status;
use crate::verdict::{Canonical, Verdict};

impl Membership {
    pub fn outcome(&self, verdict: Option<&Verdict>) -> Outcome {
        if self.expect == Expectation::Redirect
            && let Some(outcome) = self.outcome_by_target(verdict)
        {
            return outcome;
        }
        let Some(verdict) = verdict else {
            return Outcome::Unchecked;
        };
        // Google's verdict on such a page may be from before it was broken.
        if self.fix == Some(Fix::LiveChange) && self.live_answer().is_none() {
            return self.unless_crawled(verdict, Outcome::Unchecked);
        }
        if self.is_met(verdict) {
            Outcome::Met
        } else if self.has_been_crawled(verdict) {
            Outcome::NotMet
        } else {
            Outcome::AwaitingCrawl
        }
    }

    fn unless_crawled(&self, verdict: &Verdict, outcome: Outcome) -> Outcome {
        if !self.has_been_crawled(verdict) {
            outcome
        } else if self.is_met(verdict) {
            Outcome::Met
        } else {
            Outcome::NotMet
        }
    }

    /// `None` unless Google or the live site has said where it leads.
    fn outcome_by_target(&self, verdict: Option<&Verdict>) -> Option<Outcome> {
        let redirected = verdict.filter(|verdict| verdict.status == Status::Redirected);
        if let Some(verdict) = redirected
            && let Some(Canonical::Other(target)) = &verdict.google_canonical
        {
            if self.accepts_target(target) {
                return Some(Outcome::Met);
            }
            if self.works_live() && !self.has_been_crawled(verdict) {
                return Some(Outcome::AwaitingCrawl);
            }
            return Some(Outcome::WrongTarget);
        }
        if self.live_miss() == Some(Miss::WrongTarget) {
            return Some(Outcome::WrongTarget);
        }
        None
    }

    fn is_met(&self, verdict: &Verdict) -> bool {
        match (self.expect, self.fix) {
            (Expectation::Gone, _) => verdict.status.is_out(),
            // Google will never come back to an address that it does not know.
            (Expectation::Redirect, _) => {
                verdict.status == Status::Redirected
                    || (verdict.status == Status::Unknown && self.works_live())
            }
            (Expectation::Indexed, None) => verdict.status == Status::Indexed,
            (Expectation::Indexed, Some(fix)) => {
                let has_its_issue = match fix {
                    Fix::Canonical => verdict.canonical_overruled(),
                    Fix::RichResults => verdict.rich_results_fail,
                    Fix::Indexing | Fix::LiveChange => false,
                };
                verdict.cause() == Cause::Indexed && !has_its_issue && self.live_miss().is_none()
            }
        }
    }

    /// Since the change, and since any mend that we have seen.
    fn has_been_crawled(&self, verdict: &Verdict) -> bool {
        let mended_at = self.fetch.as_ref().and_then(|fetch| fetch.mended_at);
        verdict.crawled_at > mended_at.max(Some(self.since))
    }

    /// The graver of what Google and the live site show.
    pub fn miss(&self, verdict: Option<&Verdict>) -> Option<Miss> {
        let live = self.live_miss();
        if live.is_some_and(Miss::is_grave) {
            return live;
        }
        let status = verdict.map_or(Status::Unchecked, |verdict| verdict.status);
        if self.is_leaver() {
            let is_not_found = self.live_answer().is_none() && status == Status::NotFound;
            return is_not_found.then_some(Miss::NotFound);
        }
        match (self.outcome(verdict), self.expect) {
            (Outcome::WrongTarget, _) => Some(Miss::WrongTarget),
            (Outcome::NotMet, Expectation::Gone) => Some(Miss::StillIndexed),
            (Outcome::NotMet, Expectation::Indexed) if status.is_out() => Some(Miss::NotIndexed),
            (Outcome::NotMet, Expectation::Indexed) => Some(Miss::StillFaulty),
            // Google keeps the old address in its index for as long as the redirect is temporary.
            (Outcome::NotMet, Expectation::Redirect) if live == Some(Miss::Temporary) => live,
            (Outcome::NotMet, Expectation::Redirect) if status == Status::NotFound => {
                Some(Miss::NotFound)
            }
            (Outcome::NotMet, Expectation::Redirect) => Some(Miss::NoRedirect),
            _ => live,
        }
    }
}
