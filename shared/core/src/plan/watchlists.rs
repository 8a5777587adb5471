//! The watchlists' part of the day: up to half of it, and whatever the site's own pages leave.

use std::cmp::Reverse;

use super::candidate::Candidate;
use super::loss;
use crate::record::{ListTurn, Rank};

/// Whether it takes its turn among the lists' pages, and not among the site's own.
pub fn holds(page: &Candidate, traffic_through: i32) -> bool {
    let has_own_reason =
        page.active && (page.rank <= Rank::Changed || loss::fell_silent(page, traffic_through));
    page.list_turn.is_some() && !has_own_reason
}

/// Most pressing first, and then the costliest of those that have waited longest.
pub fn sort(pages: &mut [&Candidate]) {
    pages.sort_unstable_by_key(|page| {
        let waited_since = match page.list_turn {
            Some(ListTurn::First) => 0,
            _ => page.known_on,
        };
        let clicks = page.lost_clicks.max(page.traffic.clicks);
        (page.list_turn, waited_since, Reverse(clicks), page.id)
    });
}

/// Pages that are as expected get only what is left over.
pub fn has_a_share(page: &Candidate) -> bool {
    page.list_turn != Some(ListTurn::Met)
}

/// One of each in turn, so that a day that is cut short is shared in the same way.
pub fn in_turns<T>(own: Vec<T>, listed: Vec<T>) -> Vec<T> {
    let mut woven = Vec::with_capacity(own.len() + listed.len());
    let mut listed = listed.into_iter();
    for pick in own {
        woven.push(pick);
        woven.extend(listed.next());
    }
    woven.extend(listed);
    woven
}
