//! What a URL's record holds of one list, and when its page is fetched. These are stored shapes.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::names::{Expectation, Fix, ListId, Miss};
use crate::is_default;
use crate::time::Time;
use crate::url::same_page;

pub const LEAVERS_FOLLOWED_FOR: TimeDelta = TimeDelta::days(30);
/// A redirect that works may be lost in a later deploy.
const SOUND_FETCHED_EVERY: TimeDelta = TimeDelta::days(7);
const SHORTEST_GAP: TimeDelta = TimeDelta::hours(1);
const LONGEST_GAP: TimeDelta = TimeDelta::days(1);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Membership {
    pub list: ListId,
    pub expect: Expectation,
    /// When the change was made on the site.
    pub since: Time,
    pub joined_at: Time,
    /// `None` if any will do.
    #[serde(default, skip_serializing_if = "is_default")]
    pub target: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub fix: Option<Fix>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub fetch: Option<Fetch>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fetch {
    pub at: Time,
    /// Of the last fetch that told us anything.
    #[serde(default, skip_serializing_if = "is_default")]
    pub answer: Option<LiveAnswer>,
    /// When we saw it go from a grave fault to none.
    #[serde(default, skip_serializing_if = "is_default")]
    pub mended_at: Option<Time>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_redirected: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LiveAnswer {
    Sound,
    Faulty(Fault),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    pub miss: Miss,
    pub detail: String,
}

impl LiveAnswer {
    pub fn miss(&self) -> Option<Miss> {
        match self {
            LiveAnswer::Sound => None,
            LiveAnswer::Faulty(fault) => Some(fault.miss),
        }
    }

    fn is_grave(&self) -> bool {
        self.miss().is_some_and(Miss::is_grave)
    }
}

impl Membership {
    pub fn of_leaver(now: Time) -> Membership {
        Membership {
            list: ListId::LEAVERS,
            expect: Expectation::Indexed,
            since: now,
            joined_at: now,
            target: None,
            fix: None,
            fetch: None,
        }
    }

    pub fn is_leaver(&self) -> bool {
        self.list == ListId::LEAVERS
    }

    pub fn has_lapsed(&self, now: Time) -> bool {
        self.is_leaver() && now - self.since >= LEAVERS_FOLLOWED_FOR
    }

    pub fn accepts_target(&self, address: &str) -> bool {
        self.target
            .as_deref()
            .is_none_or(|target| same_page(target, address))
    }

    pub fn live_answer(&self) -> Option<&LiveAnswer> {
        self.fetch.as_ref()?.answer.as_ref()
    }

    pub fn live_miss(&self) -> Option<Miss> {
        self.live_answer()?.miss()
    }

    /// The live site gives Google what it needs.
    pub fn works_live(&self) -> bool {
        self.live_answer().is_some_and(|answer| !answer.is_grave())
    }

    /// The live answer in words.
    pub fn live_detail(&self) -> Option<&str> {
        Some(match (self.live_answer()?, self.expect) {
            (LiveAnswer::Faulty(fault), _) => &fault.detail,
            (LiveAnswer::Sound, Expectation::Redirect) => "redirects as it should",
            (LiveAnswer::Sound, _) if self.fetch.as_ref()?.is_redirected => {
                "redirects to a sound page"
            }
            (LiveAnswer::Sound, _) => "shows no fault",
        })
    }

    /// `answer` is `None` if the fetch told us nothing.
    pub fn fetched(&mut self, answer: Option<LiveAnswer>, is_redirected: bool, at: Time) {
        let was_grave = self.live_answer().is_some_and(LiveAnswer::is_grave);
        let fetch = self.fetch.get_or_insert(Fetch {
            at,
            answer: None,
            mended_at: None,
            is_redirected,
        });
        fetch.at = at;
        if let Some(answer) = answer {
            if was_grave && !answer.is_grave() {
                fetch.mended_at = Some(at);
            }
            fetch.answer = Some(answer);
            fetch.is_redirected = is_redirected;
        }
    }

    /// `None` if its page is not fetched, or not any more.
    pub fn next_fetch_at(&self) -> Option<Time> {
        if self.expect != Expectation::Redirect && self.fix.is_none() && !self.is_leaver() {
            return None;
        }
        let Some(fetch) = &self.fetch else {
            return Some(self.since);
        };
        if fetch.answer != Some(LiveAnswer::Sound) {
            // The longer a fault has stood, the less likely it is that someone is mending it right now.
            let gap = (fetch.at - self.joined_at) / 8;
            return Some(fetch.at + gap.clamp(SHORTEST_GAP, LONGEST_GAP));
        }
        if self.fix.is_some() {
            return None;
        }
        Some(fetch.at + SOUND_FETCHED_EVERY)
    }

    /// Takes whatever is dated after `now` to have happened now.
    pub fn rewind_to(&mut self, now: Time) {
        // A `since` that was after its joining is one that a person chose.
        if self.since <= self.joined_at {
            self.since = self.since.min(now);
        }
        self.joined_at = self.joined_at.min(now);
        if let Some(fetch) = &mut self.fetch {
            fetch.at = fetch.at.min(now);
            fetch.mended_at = fetch.mended_at.min(Some(now));
        }
    }
}
