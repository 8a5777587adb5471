//! How watchlists change a URL's record.

use serde::{Deserialize, Serialize};

use super::fields::{Monitoring, UrlRecord};
use crate::status::Status;
use crate::time::Time;
use crate::watchlist::{Expectation, ListId, Membership, Outcome};

/// Why a list wants a URL inspected, most pressing first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum ListTurn {
    /// It has had no verdict since it joined.
    First,
    Unmet,
    Leaver,
    Met,
}

impl ListTurn {
    pub(super) fn interval_days(self) -> i64 {
        match self {
            ListTurn::First | ListTurn::Unmet => 1,
            ListTurn::Leaver => 3,
            ListTurn::Met => 7,
        }
    }
}

impl UrlRecord {
    /// Where lists disagree, the one that it joined last decides.
    pub fn expected(&self) -> Expectation {
        self.latest_list()
            .map_or(Expectation::Indexed, |membership| membership.expect)
    }

    pub fn latest_list(&self) -> Option<&Membership> {
        self.lists
            .iter()
            .rfind(|membership| !membership.is_leaver())
    }

    pub fn membership(&self, list: ListId) -> Option<&Membership> {
        self.lists.iter().find(|membership| membership.list == list)
    }

    /// A later list wants the opposite of it, or a person has retired it.
    pub(super) fn overrules(&self, membership: &Membership) -> bool {
        match membership.expect {
            _ if membership.is_leaver() => false,
            Expectation::Indexed => !self.is_active(),
            _ => self.expected() == Expectation::Indexed,
        }
    }

    /// `replaces` is the list whose place this one takes. `clicks` are the page's present ones.
    pub fn join(&mut self, mut membership: Membership, replaces: Option<ListId>, clicks: u32) {
        let list = membership.list;
        let is_outdated = |other: &mut Membership| {
            other.is_leaver() || other.list == list || Some(other.list) == replaces
        };
        for earlier in self.lists.extract_if(.., is_outdated) {
            let is_same_wish = earlier.expect == Expectation::Redirect
                && (earlier.expect, &earlier.target) == (membership.expect, &membership.target);
            if is_same_wish {
                membership.fetch = earlier.fetch;
            }
        }
        if membership.expect == Expectation::Indexed {
            self.chosen.take_if(|chosen| *chosen != Monitoring::Active);
        } else {
            self.remember_clicks(clicks);
        }
        self.lists.push(membership);
        self.settle_monitoring();
    }

    pub fn leave(&mut self, list: ListId) {
        self.lists.retain(|membership| membership.list != list);
        self.settle_monitoring();
    }

    /// It has just left the sitemaps. True if it is followed for a while, which it is if it had clicks.
    pub fn follow_as_leaver(&mut self, clicks: u32, now: Time) -> bool {
        let had_clicks = clicks > 0 || self.clicks_before_drop() > Some(0);
        let is_simply_removed = self.monitoring == Monitoring::Removed && self.chosen.is_none();
        if !had_clicks || !is_simply_removed || !self.lists.is_empty() {
            return false;
        }
        self.remember_clicks(clicks);
        self.lists.push(Membership::of_leaver(now));
        true
    }

    /// Search Analytics forgets an old page's clicks within weeks of its going.
    pub(super) fn remember_clicks(&mut self, clicks: u32) {
        if clicks > 0 {
            self.clicks_before_leaving = self.clicks_before_leaving.max(Some(clicks));
        }
    }

    /// It has left the site as well as the sitemaps, though Search Analytics will name it for weeks.
    pub(super) fn has_left_the_site(&self) -> bool {
        let fetch = self
            .membership(ListId::LEAVERS)
            .and_then(|it| it.fetch.as_ref());
        let by_verdict = matches!(self.status(), Status::NotFound | Status::Redirected);
        let by_fetch = fetch
            .and_then(|fetch| Some(fetch.answer.as_ref()?.miss().is_some() || fetch.is_redirected));
        self.monitoring == Monitoring::Removed && by_fetch.unwrap_or(by_verdict)
    }

    pub fn drop_lapsed_lists(&mut self, now: Time) {
        self.lists.retain(|membership| !membership.has_lapsed(now));
    }

    /// When it joined a list that has yet to have a verdict on it.
    pub(super) fn awaits_first_verdict_since(&self) -> Option<Time> {
        let joined_at = self.lists.iter().map(|it| it.joined_at).max();
        joined_at.filter(|at| self.checked_at < Some(*at))
    }

    /// `None` if no list asks more of it than it gets anyway.
    pub fn list_turn(&self) -> Option<ListTurn> {
        if self.membership(ListId::LEAVERS).is_some() {
            return Some(ListTurn::Leaver);
        }
        let is_unmet = |membership: &Membership| {
            !self.overrules(membership) && membership.outcome(self.verdict.as_ref()) != Outcome::Met
        };
        let has_unmet = self.lists.iter().any(is_unmet);
        if !has_unmet && self.monitoring != Monitoring::Watchlist {
            None
        } else if self.awaits_first_verdict_since().is_some() {
            Some(ListTurn::First)
        } else if has_unmet {
            Some(ListTurn::Unmet)
        } else {
            Some(ListTurn::Met)
        }
    }
}
