//! One turn's fetches: the hour's few pages, a second look at any that has changed, and a sample of its segment.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::cause::Cause;
use indexwatch_core::fetching::{Baseline, Panel, Place};
use indexwatch_core::live::{Allowance, ChangedPage, Fault, LiveChanges, Look};
use indexwatch_store::items::{LiveState, Suspect};

use super::guest::Guest;
use crate::task::Turn;

/// A server error may be chance, however rare: thousands of pages are fetched in a month.
const SERVER_ERRORS_TO_CONFIRM: u32 = 3;
/// On the timer, a page that has gone is fetched again in the next turn. By then a restart is over,
/// and the sitemaps have been read again and may no longer list it.
const SECOND_THOUGHTS: TimeDelta = TimeDelta::minutes(5);
const SUSPECTED_FOR: TimeDelta = TimeDelta::hours(2);
/// A sample that has found nothing by then is given up.
const SAMPLE_OF_A_LONE_CHANGE: usize = 12;
/// So many mended pages, and none that is not, speak for those that the allowance does not reach.
const MENDED_TO_SPEAK_FOR_ALL: usize = 3;
/// Keeps the changes within one stored item.
const MAX_CHANGED_PAGES: usize = 1000;

pub struct Round<'a> {
    turn: Turn<'a>,
    guest: &'a mut Guest,
    panel: &'a mut Panel,
    state: &'a mut LiveState,
    changes: &'a mut LiveChanges,
    fetched: BTreeSet<Place>,
    /// By segment and cause: how many pages have been found without that change, sound or with another.
    mended: BTreeMap<(usize, Cause), usize>,
    /// Segments in which a firewall has refused us.
    refused: BTreeSet<usize>,
}

impl<'a> Round<'a> {
    pub fn new(
        turn: Turn<'a>,
        guest: &'a mut Guest,
        panel: &'a mut Panel,
        state: &'a mut LiveState,
        changes: &'a mut LiveChanges,
    ) -> Self {
        Round {
            turn,
            guest,
            panel,
            state,
            changes,
            fetched: BTreeSet::new(),
            mended: BTreeMap::new(),
            refused: BTreeSet::new(),
        }
    }

    pub async fn run(&mut self, is_routine_due: bool) -> Result<()> {
        let now = self.turn.context.now();
        self.state
            .suspects
            .retain(|_, suspect| (now - suspect.at).abs() < SUSPECTED_FOR);
        self.confirm_suspects().await;
        let limit = self.turn.site.settings.live_checks.pages_per_hour;
        if is_routine_due && (self.guest.can_go_on() || limit == 0) {
            self.state.last_round_at = Some(now);
            self.state.rounds = self.state.rounds.wrapping_add(1);
            let pages = Allowance::for_routine(limit, self.guest.left());
            for place in self.panel.routine(self.state.rounds, pages, self.changes) {
                self.fetch_routine(place).await;
            }
            self.confirm_suspects().await;
        }
        self.follow_mends().await;
        self.sample().await;
        self.forget_what_is_over();
        self.have_sitemaps_read().await
    }

    async fn fetch_routine(&mut self, place: Place) {
        let was_changed = self.change_at(place).is_some();
        self.fetch(place).await;
        if !was_changed && self.change_at(place).is_some() {
            // The change is spreading, so the pages that were without it may have it by now.
            self.forget_sample(place.segment);
        }
    }

    async fn look(&mut self, place: Place) -> Option<Look> {
        if self.refused.contains(&place.segment) {
            return None;
        }
        let look = self.guest.look(&self.panel.page(place).url).await?;
        if matches!(look, Look::Refused(_)) {
            self.refused.insert(place.segment);
        }
        Some(look)
    }

    /// Each page once in a turn.
    async fn fetch(&mut self, place: Place) {
        if self.fetched.contains(&place) {
            return;
        }
        let Some(look) = self.look(place).await else {
            return;
        };
        self.fetched.insert(place);
        match look {
            Look::Sound => self.note_sound(place),
            Look::Faulty(fault) => self.note_fault(place, fault),
            Look::Refused(_) | Look::Inconclusive => {}
        }
    }

    fn note_sound(&mut self, place: Place) {
        let id = self.panel.page(place).id();
        self.panel.segments[place.segment][place.page].baseline = Baseline::Sound;
        self.state.suspects.remove(&id);
        self.end_change(place);
        self.note_unchanged(place);
    }

    fn end_change(&mut self, place: Place) {
        if let Some(change) = self.changes.pages.remove(&self.panel.page(place).id()) {
            *self
                .mended
                .entry((place.segment, change.cause))
                .or_default() += 1;
        }
    }

    fn note_unchanged(&mut self, place: Place) {
        let page = self.panel.page(place);
        if page.is_drawn {
            self.changes.unchanged.insert(page.id());
        }
    }

    fn note_fault(&mut self, place: Place, fault: Fault) {
        let page = self.panel.page(place);
        let known = self.change_at(place).map(|change| change.cause);
        if known == Some(fault.cause) {
            return;
        }
        if page.baseline == Baseline::Faulty {
            self.note_unchanged(place);
        } else if self.segment_has(place.segment, fault.cause) {
            self.note_change(place, fault);
        } else if page.baseline == Baseline::Sound || known.is_some() {
            let suspect = Suspect {
                cause: fault.cause,
                at: self.turn.context.now(),
            };
            self.state.suspects.entry(page.id()).or_insert(suspect);
        } else if fault.cause != Cause::ServerError && !self.has_suspect(place.segment, fault.cause)
        {
            self.panel.segments[place.segment][place.page].baseline = Baseline::Faulty;
            self.note_unchanged(place);
        } else {
            // It may share a change that has yet to be confirmed, so the sample may come to it again.
            self.fetched.remove(&place);
        }
    }

    fn note_change(&mut self, place: Place, fault: Fault) {
        let was_sound = self.change_at(place).is_some_and(|change| change.was_sound);
        self.end_change(place);
        let page = self.panel.page(place);
        self.state.suspects.remove(&page.id());
        if self.changes.pages.len() >= MAX_CHANGED_PAGES {
            return;
        }
        self.changes.unchanged.remove(&page.id());
        let changed = ChangedPage {
            cause: fault.cause,
            detail: fault.detail,
            at: self.turn.context.now(),
            is_drawn: page.is_drawn,
            was_sound: was_sound || page.baseline == Baseline::Sound || page.is_indexed,
        };
        self.changes.pages.insert(page.id(), changed);
    }

    async fn confirm_suspects(&mut self) {
        // Each segment's first before any segment's second, in case the allowance runs out.
        let mut places = self.panel.places();
        places.retain(|place| {
            self.state
                .suspects
                .contains_key(&self.panel.page(*place).id())
        });
        places.sort_by_key(|place| place.page);
        for place in places {
            let suspect = self.state.suspects[&self.panel.page(place).id()];
            let may_pass = !matches!(suspect.cause, Cause::Noindex | Cause::Alternate);
            if may_pass
                && !self.turn.is_requested()
                && self.turn.context.now() - suspect.at < SECOND_THOUGHTS
            {
                continue;
            }
            self.confirm(place, suspect.cause).await;
        }
    }

    async fn confirm(&mut self, place: Place, cause: Cause) {
        let is_known = self.segment_has(place.segment, cause);
        let mut wanted = if cause == Cause::ServerError && !is_known {
            SERVER_ERRORS_TO_CONFIRM
        } else {
            1
        };
        // One more, for a fetch that fails by chance.
        let tries = wanted + 1;
        for _ in 0..tries {
            match self.look(place).await {
                Some(Look::Faulty(fault)) if fault.cause == cause && wanted > 1 => wanted -= 1,
                Some(Look::Faulty(fault)) if fault.cause == cause => {
                    if !is_known {
                        self.forget_sample(place.segment);
                    }
                    self.fetched.insert(place);
                    return self.note_change(place, fault);
                }
                Some(Look::Sound) => return self.note_sound(place),
                Some(Look::Faulty(_) | Look::Inconclusive) => {}
                Some(Look::Refused(_)) | None => return,
            }
        }
        self.state.suspects.remove(&self.panel.page(place).id());
    }

    /// Where one page has lost its change, the others probably have too.
    async fn follow_mends(&mut self) {
        let mends: Vec<(usize, Cause)> = self.mended.keys().copied().collect();
        let mut waiting: Vec<Vec<Place>> = mends
            .iter()
            .map(|(segment, cause)| self.changed_by(*segment, *cause))
            .collect();
        while self.guest.can_go_on() && waiting.iter().any(|places| !places.is_empty()) {
            for place in waiting.iter_mut().filter_map(Vec::pop).collect::<Vec<_>>() {
                self.fetch(place).await;
            }
        }
        for (segment, cause) in mends {
            let left = self.changed_by(segment, cause);
            let none_has_failed = left.iter().all(|place| !self.fetched.contains(place));
            if none_has_failed && self.mended[&(segment, cause)] >= MENDED_TO_SPEAK_FOR_ALL {
                self.forget_changes(&left, Baseline::Sound);
            }
        }
    }

    /// Takes the segments in turns, so that each gets a share of what is left.
    async fn sample(&mut self) {
        let mut waiting = Vec::new();
        for segment in 0..self.panel.segments.len() {
            if !self.changed_in(segment).is_empty() {
                let mut places: Vec<Place> = self.panel.places_in(segment).collect();
                places.retain(|place| self.is_unsampled(*place));
                places.reverse();
                waiting.push(places);
            }
        }
        while self.guest.can_go_on() && waiting.iter().any(|places| !places.is_empty()) {
            for place in waiting.iter_mut().filter_map(Vec::pop).collect::<Vec<_>>() {
                if !self.is_lone_change(place.segment) {
                    self.fetch(place).await;
                }
            }
        }
    }

    fn is_unsampled(&self, place: Place) -> bool {
        let page = self.panel.page(place);
        let is_busy_and_unseen = !page.is_drawn && !self.fetched.contains(&place);
        self.change_at(place).is_none()
            && (is_busy_and_unseen
                || (page.is_drawn && !self.changes.unchanged.contains(&page.id())))
    }

    fn is_lone_change(&self, segment: usize) -> bool {
        let is_unchanged = |place: &Place| {
            self.changes
                .unchanged
                .contains(&self.panel.page(*place).id())
        };
        self.changed_in(segment).len() == 1
            && self.panel.places_in(segment).filter(is_unchanged).count() >= SAMPLE_OF_A_LONE_CHANGE
    }

    fn forget_what_is_over(&mut self) {
        for segment in 0..self.panel.segments.len() {
            let changed = self.changed_in(segment);
            // What is left once the others are mended was probably like that before.
            if changed.iter().all(|place| {
                self.change_at(*place)
                    .is_some_and(|change| !change.was_sound)
            }) {
                self.forget_changes(&changed, Baseline::Faulty);
                self.forget_sample(segment);
            }
        }
    }

    fn forget_changes(&mut self, places: &[Place], baseline: Baseline) {
        for place in places {
            let page = &mut self.panel.segments[place.segment][place.page];
            page.baseline = baseline;
            self.changes.pages.remove(&page.id());
        }
    }

    fn forget_sample(&mut self, segment: usize) {
        for page in &self.panel.segments[segment] {
            self.changes.unchanged.remove(&page.id());
        }
    }

    async fn have_sitemaps_read(&self) -> Result<()> {
        let Turn { context, site, .. } = self.turn;
        let is_newly_gone = |suspect: &Suspect| {
            matches!(
                suspect.cause,
                Cause::NotFound | Cause::Soft404 | Cause::Redirect
            ) && context.now() - suspect.at < SECOND_THOUGHTS
        };
        if !self.turn.is_requested() && self.state.suspects.values().any(is_newly_gone) {
            context
                .update_state(site, |state| state.refresh_wanted = true)
                .await?;
        }
        Ok(())
    }

    fn change_at(&self, place: Place) -> Option<&ChangedPage> {
        self.changes.pages.get(&self.panel.page(place).id())
    }

    fn changed_in(&self, segment: usize) -> Vec<Place> {
        if self.changes.pages.is_empty() {
            return Vec::new();
        }
        self.panel
            .places_in(segment)
            .filter(|place| self.change_at(*place).is_some())
            .collect()
    }

    fn changed_by(&self, segment: usize, cause: Cause) -> Vec<Place> {
        let mut places = self.changed_in(segment);
        places.retain(|place| {
            self.change_at(*place)
                .is_some_and(|change| change.cause == cause)
        });
        places
    }

    fn segment_has(&self, segment: usize, cause: Cause) -> bool {
        !self.changed_by(segment, cause).is_empty()
    }

    fn has_suspect(&self, segment: usize, cause: Cause) -> bool {
        let suspect_at = |place: Place| self.state.suspects.get(&self.panel.page(place).id());
        self.panel
            .places_in(segment)
            .filter_map(suspect_at)
            .any(|suspect| suspect.cause == cause)
    }
}
