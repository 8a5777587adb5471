//! Fetches from a site as a polite guest: under our own name, one request at a time, within the
//! hour's allowance, and never against robots.txt or a `Retry-After`.

use std::collections::BTreeMap;

use chrono::TimeDelta;
use indexwatch_clients::fetch::Fetched;
use indexwatch_core::live::{Allowance, Look, Redirect};
use indexwatch_core::page::MAX_PAGE_BYTES;
use indexwatch_core::robots::Rules;
use indexwatch_core::sitemap::date;
use indexwatch_core::time::Time;
use indexwatch_core::url::{normalise, origin, path};
use indexwatch_store::items::LiveState;
use serde::{Deserialize, Serialize};

use crate::Context;
use crate::audit::response_of;

/// For a 429 that names no time.
const USUAL_PAUSE: TimeDelta = TimeDelta::minutes(50);
pub const LONGEST_PAUSE: TimeDelta = TimeDelta::hours(24);
/// After so many running, a host is taken to be down or closed to us.
const MAX_UNANSWERED: u32 = 3;
/// Headers by which firewalls mark a challenge, whatever its status.
const CHALLENGE_HEADERS: [&str; 2] = ["cf-mitigated", "x-amzn-waf-action"];

/// What a host's robots.txt says to us, and to Google. This is a stored shape.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HostRules {
    pub ours: Rules,
    pub googles: Rules,
}

/// One fetch, which follows no redirect.
#[derive(Clone)]
pub struct Step {
    pub look: Look,
    pub redirect: Option<Redirect>,
}

impl From<Look> for Step {
    fn from(look: Look) -> Step {
        Step {
            look,
            redirect: None,
        }
    }
}

struct Host {
    rules: HostRules,
    unanswered: u32,
}

pub struct Guest {
    pub context: Context,
    left: u32,
    fetched: u32,
    was_cut_short: bool,
    /// The origins whose pages may be fetched in this turn.
    hosts: BTreeMap<String, Host>,
    pauses: BTreeMap<String, Time>,
    refusal: Option<String>,
}

impl Guest {
    pub fn new(context: Context, allowed: u32) -> Guest {
        Guest {
            context,
            left: allowed,
            fetched: 0,
            was_cut_short: false,
            hosts: BTreeMap::new(),
            pauses: BTreeMap::new(),
            refusal: None,
        }
    }

    pub fn left(&self) -> u32 {
        self.left
    }

    pub fn can_go_on(&self) -> bool {
        self.left > 0 && !self.context.out_of_time()
    }

    /// A fetch was left out because the allowance or the time had ended.
    pub fn was_cut_short(&self) -> bool {
        self.was_cut_short
    }

    /// The first way in which we were turned away.
    pub fn refusal(&self) -> Option<&str> {
        self.refusal.as_deref()
    }

    pub fn note_refusal(&mut self, how: String) {
        self.refusal.get_or_insert(how);
    }

    pub fn admit(&mut self, origin: &str, rules: HostRules) {
        self.hosts.insert(
            origin.to_owned(),
            Host {
                rules,
                unanswered: 0,
            },
        );
    }

    /// True if the reply asks us to stay away, which we then do.
    pub fn heed(&mut self, origin: &str, reply: &Fetched) -> bool {
        let now = self.context.now();
        let asked = reply
            .header_values("retry-after")
            .first()
            .and_then(|value| retry_at(value, now));
        let until = match (reply.status, asked) {
            (400.., Some(until)) => until.min(now + LONGEST_PAUSE),
            (429, None) => now + USUAL_PAUSE,
            _ => return false,
        };
        self.pauses.insert(origin.to_owned(), until);
        self.hosts.remove(origin);
        true
    }

    pub fn is_blocked_for_google(&self, url: &str) -> bool {
        self.hosts
            .get(origin(url))
            .is_some_and(|host| host.rules.googles.blocks(path(url)))
    }

    /// Whether a host has let us in, and has not sent us away since.
    pub fn is_admitted(&self, origin: &str) -> bool {
        self.hosts.contains_key(origin)
    }

    /// `None` if it may not be fetched now.
    pub async fn look(&mut self, url: &str) -> Option<Look> {
        Some(self.step(url).await?.look)
    }

    pub async fn step(&mut self, url: &str) -> Option<Step> {
        let rules = &self.hosts.get(origin(url))?.rules;
        if rules.ours.blocks(path(url)) {
            if !rules.googles.blocks(path(url)) {
                self.note_refusal(format!("robots.txt lets Googlebot fetch {url}, but not us"));
            }
            return None;
        }
        let address = normalise(url)?;
        if !self.can_go_on() {
            self.was_cut_short = true;
            return None;
        }
        self.left -= 1;
        self.fetched += 1;
        let step = match self
            .context
            .clients
            .fetcher
            .get_once(&address, MAX_PAGE_BYTES)
            .await
        {
            Ok(reply) => self.read(url, reply),
            Err(cause) => self.go_unanswered(url, &cause.to_string()).into(),
        };
        if let Look::Refused(how) = &step.look {
            self.note_refusal(format!("{url} {how}"));
        }
        Some(step)
    }

    fn read(&mut self, url: &str, reply: Fetched) -> Step {
        if let Some(host) = self.hosts.get_mut(origin(url)) {
            host.unanswered = 0;
        }
        if self.heed(origin(url), &reply) || is_challenge(&reply) {
            return Look::Refused(format!("answers {}", reply.status)).into();
        }
        let location = reply.header_values("location").into_iter().next();
        let response = response_of(reply);
        Step {
            look: Look::of(&response, location.as_deref(), self.context.now()),
            redirect: Redirect::of(&response, location.as_deref()),
        }
    }

    fn go_unanswered(&mut self, url: &str, cause: &str) -> Look {
        let Some(host) = self.hosts.get_mut(origin(url)) else {
            return Look::Inconclusive;
        };
        host.unanswered += 1;
        if host.unanswered < MAX_UNANSWERED {
            return Look::Inconclusive;
        }
        self.hosts.remove(origin(url));
        Look::Refused(format!("could not be fetched ({cause})"))
    }

    pub fn pay(&self, allowance: &mut Allowance) {
        if self.fetched > 0 {
            allowance.spend(self.fetched, self.context.now());
        }
    }

    /// Notes which hosts want to be left alone.
    pub fn leave(&self, state: &mut LiveState) {
        for (origin, until) in &self.pauses {
            state.hosts.entry(origin.clone()).or_default().retry_at = Some(*until);
        }
    }
}

pub fn is_challenge(reply: &Fetched) -> bool {
    CHALLENGE_HEADERS
        .iter()
        .any(|name| reply.headers.contains_key(*name))
}

/// The header has seconds or a date.
fn retry_at(value: &str, now: Time) -> Option<Time> {
    match value.trim().parse::<u64>() {
        Ok(seconds) => Some(now + TimeDelta::seconds(seconds.min(u32::MAX.into()) as i64)),
        Err(_) => date::parse(value),
    }
}
