//! How a URL stands on one list, as the catalogue keeps it.

use serde::{Deserialize, Serialize};

use super::facts::Stamp;
use super::fields::UrlRecord;
use crate::url::UrlId;
use crate::watchlist::{ListId, Membership, Miss, Outcome};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListStanding {
    pub list: ListId,
    pub outcome: Outcome,
    pub miss: Option<Miss>,
    /// The target's page id, as bytes since the catalogue is packed.
    target: Option<[u8; 16]>,
    pub next_fetch_at: Option<Stamp>,
    pub fetched_at: Option<Stamp>,
    /// `None` while the live site has told us nothing.
    pub is_sound_live: Option<bool>,
}

impl ListStanding {
    pub fn of(record: &UrlRecord, membership: &Membership) -> ListStanding {
        let verdict = record.verdict.as_ref();
        let is_overruled = record.overrules(membership);
        let mut miss = membership.miss(verdict);
        // A later drop is confirmed and told as any other.
        let has_dropped_since = record
            .index_drop
            .is_some_and(|index_drop| index_drop.at > membership.joined_at);
        if is_overruled || (miss == Some(Miss::NotIndexed) && has_dropped_since) {
            miss = None;
        }
        let next_fetch_at = if is_overruled {
            None
        } else {
            membership.next_fetch_at()
        };
        ListStanding {
            list: membership.list,
            outcome: membership.outcome(verdict),
            miss,
            target: membership
                .target
                .as_deref()
                .map(|url| UrlId::of_page(url).0),
            next_fetch_at: next_fetch_at.map(Stamp::of),
            fetched_at: membership.fetch.as_ref().map(|fetch| Stamp::of(fetch.at)),
            is_sound_live: membership
                .live_answer()
                .map(|answer| answer.miss().is_none()),
        }
    }

    pub fn target(&self) -> Option<UrlId> {
        self.target.map(UrlId)
    }

    /// All that a list's progress and its findings go by.
    pub fn result(&self) -> impl PartialEq + use<> {
        (
            self.list,
            self.outcome,
            self.miss,
            self.fetched_at.is_some(),
            self.is_sound_live,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_live_sites_first_answer_is_progress_although_the_outcome_stays() {
        let unanswered = ListStanding {
            list: ListId::LEAVERS,
            outcome: Outcome::AwaitingCrawl,
            miss: None,
            target: None,
            next_fetch_at: None,
            fetched_at: None,
            is_sound_live: None,
        };
        let answered = ListStanding {
            is_sound_live: Some(true),
            ..unanswered
        };
        assert!(unanswered.result() != answered.result());
    }
}
