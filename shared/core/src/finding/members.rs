//! The pages that have one trouble in one segment, boiled down as they go by.

use std::cmp::Reverse;

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::size::Size;
use crate::catalogue::Entry;
use crate::cause::Cause;
use crate::record::Facts;
use crate::time::Time;

const PAGES_NAMED: usize = 10;
/// So that any finding fits one part of a message.
const LONGEST_ADDRESS_NAMED: usize = 2048;
pub(super) const LATELY: TimeDelta = TimeDelta::days(2);
/// A new page is expected to wait this long for Google.
const USUAL_WAIT: TimeDelta = TimeDelta::days(14);
/// A blip does not hit so many pages at once.
const TOO_MANY_FOR_A_BLIP: u64 = 10;
/// By then the quota has been renewed, so a confirmation is not on its way.
const UNCONFIRMED_TOO_LONG: TimeDelta = TimeDelta::hours(26);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CostlyPage {
    pub url: String,
    pub clicks: u32,
}

#[derive(Clone, Default)]
pub(super) struct Costliest(pub Vec<CostlyPage>);

impl Costliest {
    pub fn add(&mut self, url: &str, clicks: u32) {
        let goes_before =
            |page: &CostlyPage| (Reverse(page.clicks), page.url.as_str()) < (Reverse(clicks), url);
        let place = self.0.partition_point(goes_before);
        if place < PAGES_NAMED && url.len() <= LONGEST_ADDRESS_NAMED {
            self.0.insert(
                place,
                CostlyPage {
                    url: url.to_owned(),
                    clicks,
                },
            );
            self.0.truncate(PAGES_NAMED);
        }
    }
}

#[derive(Default)]
pub(super) struct Members {
    pub all: Size,
    pub costliest: Costliest,
    pub since: Option<Time>,
    /// Those that were not like this when we came, and are not just new pages waiting their turn.
    pub news: u64,
    /// New pages that Google has yet to get round to.
    pub waiting: Size,
    pub lately_checked: u64,
    /// Those that belong to a random sample.
    pub drawn: u32,
    /// For a live change: those whose verdict shows it.
    pub acted_on: u64,
    /// For unlisted pages: without those that the site has taken out of its sitemaps.
    pub never_listed: Size,
    pub confirmed: Size,
    pub costliest_confirmed: Costliest,
    lately_confirmed: u64,
    has_waited_too_long: bool,
}

impl Members {
    pub fn add(&mut self, url: &str, entry: &Entry, since: Option<Time>, now: Time) {
        let facts = &entry.facts;
        let clicks = entry.clicks_at_stake();
        self.all.add_page(clicks);
        self.costliest.add(url, clicks);
        self.since = self.since.into_iter().chain(since).min();
        self.news += u64::from(is_news(facts, now));
        self.lately_checked +=
            u64::from(facts.checked_at.is_some_and(|at| now - at.time() < LATELY));
    }

    pub fn add_drop(&mut self, url: &str, entry: &Entry, at: Time, now: Time) {
        if entry.facts.awaits_confirmation {
            self.has_waited_too_long |= now - at >= UNCONFIRMED_TOO_LONG;
            return;
        }
        self.confirmed.add_page(entry.clicks_at_stake());
        self.costliest_confirmed.add(url, entry.clicks_at_stake());
        self.lately_confirmed += u64::from(now - at < LATELY);
    }

    pub fn unconfirmed_drops(&self) -> u64 {
        self.all.urls - self.confirmed.urls
    }

    /// Whether the drops that wait for their second inspection may be taken as true.
    pub fn are_drops_credible(&self) -> bool {
        let waiting = self.unconfirmed_drops();
        waiting == 0
            || self.has_waited_too_long
            || (waiting >= TOO_MANY_FOR_A_BLIP && self.lately_confirmed > 0)
    }
}

/// It is lately known to us, nothing on it keeps Google out, and it has had no clicks to lose.
pub(super) fn may_be_waiting(facts: &Facts, now: Time) -> bool {
    let is_waiting = matches!(
        facts.cause,
        Cause::UnknownToGoogle | Cause::DiscoveredNotIndexed | Cause::CrawledNotIndexed
    );
    is_waiting
        && facts.clicks_before_drop.is_none()
        && now - facts.first_seen_at.time() < USUAL_WAIT
}

fn is_news(facts: &Facts, now: Time) -> bool {
    !facts.is_as_we_found_it && !may_be_waiting(facts, now)
}
