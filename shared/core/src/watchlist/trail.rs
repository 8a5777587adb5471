//! What following a URL's redirects on the live site says of it.

use super::membership::{Fault, LiveAnswer, Membership};
use super::names::{Expectation, Miss};
use crate::cause::Cause;
use crate::live::{Look, Redirect};
use crate::text::clip;

const MAX_DETAIL_CHARACTERS: usize = 200;

#[derive(Clone, Debug, PartialEq)]
pub struct Trail {
    pub redirects: Vec<Redirect>,
    pub end: TrailEnd,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TrailEnd {
    Page(Look),
    /// The site's robots.txt keeps Googlebot from it.
    Blocked,
    /// On a host that is not the site's, which we do not fetch from.
    Elsewhere,
    Loop,
    /// We were not let in.
    Unknown,
}

fn faulty(miss: Miss, detail: &str) -> Option<LiveAnswer> {
    Some(LiveAnswer::Faulty(Fault {
        miss,
        detail: clip(detail, MAX_DETAIL_CHARACTERS),
    }))
}

impl Trail {
    /// `None` if it says nothing.
    pub fn answer(&self, membership: &Membership) -> Option<LiveAnswer> {
        if membership.is_leaver() {
            self.answer_of_leaver()
        } else if membership.expect == Expectation::Redirect {
            self.answer_of_redirect(membership)
        } else {
            self.answer_of_fix()
        }
    }

    /// It may be chance, and so takes more fetches to believe.
    pub fn has_server_error(&self) -> bool {
        self.last_fault() == Some(Cause::ServerError)
    }

    pub fn destination(&self) -> Option<&str> {
        self.redirects.last().map(|redirect| redirect.to.as_str())
    }

    fn last_fault(&self) -> Option<Cause> {
        match &self.end {
            TrailEnd::Page(Look::Faulty(fault)) => Some(fault.cause),
            _ => None,
        }
    }

    fn is_not_found(&self) -> bool {
        matches!(self.last_fault(), Some(Cause::NotFound | Cause::Soft404))
    }

    fn is_cut_short(&self) -> bool {
        matches!(
            self.end,
            TrailEnd::Unknown | TrailEnd::Page(Look::Refused(_) | Look::Inconclusive)
        )
    }

    fn end_in_words(&self) -> &str {
        match &self.end {
            TrailEnd::Page(Look::Faulty(fault)) => &fault.detail,
            TrailEnd::Blocked => "is blocked for Googlebot by robots.txt",
            _ => "answers 200",
        }
    }

    fn broken_target(&self, destination: &str) -> Option<LiveAnswer> {
        if self.end == TrailEnd::Loop {
            return faulty(Miss::BrokenTarget, "redirects in a loop");
        }
        // A target may well name another spelling of itself as its canonical.
        let is_broken = self.end == TrailEnd::Blocked
            || self
                .last_fault()
                .is_some_and(|cause| cause != Cause::Alternate);
        if !is_broken {
            return None;
        }
        let detail = format!("redirects to {destination}, which {}", self.end_in_words());
        faulty(Miss::BrokenTarget, &detail)
    }

    fn answer_of_redirect(&self, membership: &Membership) -> Option<LiveAnswer> {
        let Some(destination) = self.destination() else {
            return match self.end {
                _ if self.is_cut_short() => None,
                _ if self.is_not_found() => faulty(Miss::NotFound, self.end_in_words()),
                TrailEnd::Blocked => faulty(Miss::Blocked, self.end_in_words()),
                _ => faulty(Miss::NoRedirect, self.end_in_words()),
            };
        };
        if self.end != TrailEnd::Loop && !membership.accepts_target(destination) {
            // The page that we could not see may redirect further.
            if self.is_cut_short() {
                return None;
            }
            return faulty(Miss::WrongTarget, &format!("redirects to {destination}"));
        }
        if let Some(answer) = self.broken_target(destination) {
            return Some(answer);
        }
        if let Some(temporary) = self.redirects.iter().find(|it| !it.is_permanent) {
            let detail = match temporary.status {
                200 => "redirects by a delayed meta refresh, which Google takes as temporary"
                    .to_owned(),
                status => format!("redirects with a temporary {status}"),
            };
            return faulty(Miss::Temporary, &detail);
        }
        if let [first, _, ..] = &self.redirects[..] {
            let steps = self.redirects.len();
            let detail = format!("redirects in {steps} steps, by way of {}", first.to);
            return faulty(Miss::Chain, &detail);
        }
        Some(LiveAnswer::Sound)
    }

    fn answer_of_leaver(&self) -> Option<LiveAnswer> {
        match self.destination() {
            _ if self.is_cut_short() || self.has_server_error() => None,
            Some(destination) => self.broken_target(destination).or(Some(LiveAnswer::Sound)),
            None if self.is_not_found() => faulty(Miss::NotFound, self.end_in_words()),
            None if self.end == TrailEnd::Blocked => None,
            None => Some(LiveAnswer::Sound),
        }
    }

    fn answer_of_fix(&self) -> Option<LiveAnswer> {
        match (self.redirects.first(), &self.end) {
            (Some(first), _) => faulty(Miss::StillFaulty, &format!("redirects to {}", first.to)),
            (None, TrailEnd::Page(Look::Sound)) => Some(LiveAnswer::Sound),
            _ if self.is_cut_short() => None,
            _ => faulty(Miss::StillFaulty, self.end_in_words()),
        }
    }
}
