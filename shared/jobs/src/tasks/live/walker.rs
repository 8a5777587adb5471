//! Follows a listed URL's redirects through the site, and makes sure of any new fault.

use std::collections::{BTreeSet, HashMap};

use indexwatch_core::live::Look;
use indexwatch_core::settings::Scope;
use indexwatch_core::url::{normalise, origin};
use indexwatch_core::watchlist::{LiveAnswer, Membership, Trail, TrailEnd};

use super::guest::{Guest, Step};
use super::robots;

/// As many as Googlebot follows.
const MAX_REDIRECTS: usize = 10;
/// A list has thousands of pages, so a server error that comes once in a hundred must be seen several times.
const SERVER_ERRORS_TO_CONFIRM: usize = 3;

pub struct Walker {
    pub guest: Guest,
    scope: Scope,
    /// Origins whose robots.txt has been asked for, or that want to be left alone.
    visited: BTreeSet<String>,
    /// Many redirects end at one page, which need be fetched only once in a turn.
    sound_ends: HashMap<String, Step>,
}

pub struct Walked {
    /// `None` if the site has told us nothing, or not the same thing twice.
    pub answer: Option<LiveAnswer>,
    pub destination: Option<String>,
}

impl Walker {
    pub fn new(guest: Guest, scope: Scope, paused: BTreeSet<String>) -> Walker {
        Walker {
            guest,
            scope,
            visited: paused,
            sound_ends: HashMap::new(),
        }
    }

    /// Reads the host's robots.txt, the first time.
    pub async fn is_let_in(&mut self, url: &str) -> bool {
        if self.visited.insert(origin(url).to_owned()) {
            let context = self.guest.context.clone();
            robots::visit(&context, &mut self.guest, origin(url)).await;
        }
        self.guest.is_admitted(origin(url))
    }

    pub async fn walk(&mut self, url: &str, membership: &Membership) -> Walked {
        let trail = self.follow(url, membership).await;
        let mut answer = trail.answer(membership);
        let is_new_fault = answer.as_ref().and_then(LiveAnswer::miss).is_some()
            && answer.as_ref() != membership.live_answer();
        let confirmations = match (is_new_fault, trail.has_server_error()) {
            (false, _) => 0,
            (true, false) => 1,
            (true, true) => SERVER_ERRORS_TO_CONFIRM,
        };
        for _ in 0..confirmations {
            let again = self.follow(url, membership).await.answer(membership);
            // Its words may differ, as when each redirect has another session id.
            if again.as_ref().map(LiveAnswer::miss) != answer.as_ref().map(LiveAnswer::miss) {
                answer = again.filter(|again| *again == LiveAnswer::Sound);
                break;
            }
        }
        Walked {
            answer,
            destination: trail.destination().map(str::to_owned),
        }
    }

    async fn follow(&mut self, url: &str, membership: &Membership) -> Trail {
        let mut redirects = Vec::new();
        let mut address = url.to_owned();
        let end = loop {
            if !normalise(&address).is_some_and(|url| self.scope.contains(&url)) {
                break TrailEnd::Elsewhere;
            }
            if !self.is_let_in(&address).await {
                break TrailEnd::Unknown;
            }
            if self.guest.is_blocked_for_google(&address) {
                break TrailEnd::Blocked;
            }
            let Some(step) = self.step(&address, !redirects.is_empty()).await else {
                break TrailEnd::Unknown;
            };
            let Some(redirect) = step.redirect else {
                break TrailEnd::Page(step.look);
            };
            address.clone_from(&redirect.to);
            let is_loop = redirects.contains(&redirect) || redirects.len() >= MAX_REDIRECTS;
            redirects.push(redirect);
            if is_loop {
                break TrailEnd::Loop;
            }
            // A page that should be indexed has failed by redirecting at all.
            if membership.fix.is_some() {
                break TrailEnd::Unknown;
            }
        };
        Trail { redirects, end }
    }

    async fn step(&mut self, address: &str, is_a_target: bool) -> Option<Step> {
        if let Some(step) = self.sound_ends.get(address) {
            return Some(step.clone());
        }
        let step = self.guest.step(address).await?;
        if is_a_target && step.look == Look::Sound {
            self.sound_ends.insert(address.to_owned(), step.clone());
        }
        Some(step)
    }
}
