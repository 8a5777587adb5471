//! Fetches the pages on watchlists that are due, and stores what they answer.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use chrono::TimeDelta;

use indexwatch_core::fetching::{DuePage, FetchOrder, Occasion, SPOT_CHECKS_EVERY};
use indexwatch_core::text::clip;
use indexwatch_core::time::Time;
use indexwatch_core::url::UrlId;
use indexwatch_core::watchlist::{Fault, ListId, LiveAnswer, Membership, Miss};
use indexwatch_core::work::TaskKind;
use indexwatch_store::items::{LiveState, Site};

use super::guest::{Guest, LONGEST_PAUSE};
use super::walker::Walker;
use crate::lease;
use crate::task::Turn;
use crate::{Context, catalogue, findings, traffic};

const FETCH_FOR: TimeDelta = TimeDelta::minutes(3);
/// Someone is waiting for the reply.
const FETCH_AT_ONCE_FOR: TimeDelta = TimeDelta::seconds(8);
const SAVED_AT_ONCE: usize = 50;
/// After so many pages running without an answer, the site is taken to be closed to us for now.
const MAX_UNANSWERED: usize = 10;
const REST_WHEN_STUCK: TimeDelta = TimeDelta::hours(1);
/// No page is due later than this, unless a clock has run ahead or a list starts in the future.
const LONGEST_REST: TimeDelta = TimeDelta::days(8);

/// A page that breaks and mends by turns must not keep the whole list being fetched.
const BETWEEN_SWEEPS: TimeDelta = TimeDelta::hours(6);

#[derive(Clone, Copy)]
struct Wanted {
    only: Option<ListId>,
    /// Faulty pages and spot checks do not wait for their turn.
    is_asked_for: bool,
    time: TimeDelta,
}

#[derive(Default)]
struct Fetched {
    has_news: bool,
    saw_a_new_break: bool,
}

pub(super) async fn fetch_due(turn: Turn<'_>) -> Result<()> {
    let Turn { context, site, .. } = turn;
    if site.state.list_fetches_asked == 0 {
        return Ok(());
    }
    let state = context
        .store
        .get_or_default(&site.keys().live_state())
        .await?;
    let now = context.now();
    let is_asked_for = turn.is_requested()
        || state.lists.saw_a_mend
        || state.lists.answered != site.state.list_fetches_asked;
    let is_due = state
        .lists
        .next_at
        .is_some_and(|at| at <= now || at > now + LONGEST_REST);
    if !is_due && !is_asked_for {
        return Ok(());
    }
    let wanted = Wanted {
        only: None,
        is_asked_for,
        time: FETCH_FOR,
    };
    if fetch(context, site, wanted).await? {
        findings::ask_for_review(context, site).await?;
    }
    Ok(())
}

/// Fetches the costliest of a list's pages, unless a live check is under way. The timer does the rest.
pub async fn fetch_list_now(context: &Context, site: &Site, list: ListId) -> Result<()> {
    let wanted = Wanted {
        only: Some(list),
        is_asked_for: true,
        time: FETCH_AT_ONCE_FOR,
    };
    let fetching = fetch(context, site, wanted);
    if lease::while_holding(context, site, TaskKind::Live, fetching)
        .await?
        .is_some()
    {
        findings::ask_for_review(context, site).await?;
    }
    Ok(())
}

/// True if any page's answer has changed. The caller holds the live task's lease.
async fn fetch(context: &Context, site: &Site, wanted: Wanted) -> Result<bool> {
    let started_at = context.now();
    let fetched = fetch_once(context, site, wanted).await?;
    // So that the first message has the size of the loss.
    if fetched.saw_a_new_break {
        let time = wanted.time - (context.now() - started_at);
        fetch_once(
            context,
            site,
            Wanted {
                time,
                is_asked_for: false,
                ..wanted
            },
        )
        .await?;
    }
    Ok(fetched.has_news)
}

async fn fetch_once(context: &Context, site: &Site, wanted: Wanted) -> Result<Fetched> {
    let key = site.keys().live_state();
    let mut state = context.store.get_or_default(&key).await?;
    let now = context.now();
    let is_older = |time: Option<Time>, age| time.is_none_or(|time| (now - time).abs() >= age);
    let limit = site.settings.live_checks.list_fetches_per_hour();
    let allowed = state.lists.allowance.left(limit, now);
    if allowed == 0 {
        return Ok(Fetched::default());
    }
    let occasion = Occasion {
        now,
        has_reason_to_hope: wanted.is_asked_for,
        wants_spot_checks: wanted.is_asked_for
            || is_older(state.lists.spot_checked_at, SPOT_CHECKS_EVERY),
        break_seen_at: state.lists.break_seen_at.filter(|at| *at <= now),
    };
    let order = FetchOrder::new(occasion, allowed as usize);
    let (pages, later) = due_pages(context, site, wanted.only, order).await?;
    let mut fetcher = ListFetcher::new(context, site, &state, allowed, wanted.time);
    if !pages.is_empty() {
        // All that is left is taken first, so that a crash cannot lead to more than the limit.
        let mut reserved = state.clone();
        reserved.lists.allowance.spend(allowed, now);
        context.store.replace(&key, &reserved).await?;
    }
    let reached = fetcher.fetch_all(&pages).await?;
    let guest = &fetcher.walker.guest;
    guest.pay(&mut state.lists.allowance);
    guest.leave(&mut state);
    let lists = &mut state.lists;
    let is_stuck = !pages.is_empty() && fetcher.answers == 0;
    if is_stuck {
        lists.refusal = guest.refusal().map(|how| clip(how, 300));
    } else if !pages.is_empty() {
        lists.refusal = None;
    }
    let saw_a_new_break = fetcher.last_sound_before_break.is_some()
        && fetcher.last_sound_before_break >= lists.break_seen_at
        && is_older(lists.break_seen_at, BETWEEN_SWEEPS);
    if saw_a_new_break {
        lists.break_seen_at = Some(now);
    }
    if wanted.only.is_none() {
        lists.answered = site.state.list_fetches_asked;
        lists.saw_a_mend = fetcher.saw_a_mend;
        if occasion.wants_spot_checks {
            lists.spot_checked_at = Some(now);
        }
        let rest = if is_stuck { now + REST_WHEN_STUCK } else { now };
        let unreached = (reached < pages.len()).then_some(rest);
        let spot_check = fetcher.next_at.and(Some(now + SPOT_CHECKS_EVERY));
        let soonest = [later, fetcher.next_at, unreached, spot_check]
            .into_iter()
            .flatten()
            .min();
        lists.next_at = soonest.map(|at| at.min(now + LONGEST_REST));
    }
    context.store.replace(&key, &state).await?;
    Ok(Fetched {
        has_news: fetcher.has_news,
        saw_a_new_break,
    })
}

/// The most pressing pages, and when the first of the others is due.
async fn due_pages(
    context: &Context,
    site: &Site,
    only: Option<ListId>,
    mut order: FetchOrder,
) -> Result<(Vec<DuePage>, Option<Time>)> {
    let traffic = traffic::of_site(context, site).await?;
    let streamed = catalogue::for_each_row(context, site, |row| {
        for standing in &row.lists {
            if only.is_none_or(|list| list == standing.list) {
                let clicks = traffic.of_page(UrlId::of_page(&row.url)).clicks;
                order.add(
                    row.id(),
                    standing,
                    row.facts.clicks_before_drop.unwrap_or(clicks),
                );
            }
        }
    });
    if !streamed.await?.is_whole {
        order.come_back_by(context.now());
    }
    Ok(order.finish())
}

struct ListFetcher<'a> {
    context: &'a Context,
    site: &'a Site,
    walker: Walker,
    answers: usize,
    unanswered_running: usize,
    has_news: bool,
    saw_a_mend: bool,
    /// Of the redirects that it has found broken, the latest time at which one still worked.
    last_sound_before_break: Option<Time>,
    /// When the first of the pages that it has fetched is due again.
    next_at: Option<Time>,
}

impl<'a> ListFetcher<'a> {
    fn new(
        context: &'a Context,
        site: &'a Site,
        state: &LiveState,
        allowed: u32,
        time: TimeDelta,
    ) -> Self {
        let now = context.now();
        let mut paused = BTreeSet::new();
        for (origin, host) in &state.hosts {
            if host
                .retry_at
                .is_some_and(|until| until > now && until <= now + LONGEST_PAUSE)
            {
                paused.insert(origin.clone());
            }
        }
        let guest = Guest::new(context.for_at_most(time), allowed);
        ListFetcher {
            context,
            site,
            walker: Walker::new(guest, site.settings.scope(), paused),
            answers: 0,
            unanswered_running: 0,
            has_news: false,
            saw_a_mend: false,
            last_sound_before_break: None,
            next_at: None,
        }
    }

    fn can_go_on(&self) -> bool {
        self.walker.guest.can_go_on() && self.unanswered_running < MAX_UNANSWERED
    }

    /// Returns how many of them it has dealt with.
    async fn fetch_all(&mut self, pages: &[DuePage]) -> Result<usize> {
        let keys = self.site.keys();
        let mut reached = 0;
        for pages in pages.chunks(SAVED_AT_ONCE) {
            if !self.can_go_on() {
                break;
            }
            let ids = Vec::from_iter(BTreeSet::from_iter(pages.iter().map(|page| page.id)));
            let records = self.context.store.urls(&keys, &ids).await?;
            let mut fetched = BTreeMap::<UrlId, Vec<Membership>>::new();
            for page in pages {
                let record = records.get(&page.id);
                let Some((record, membership)) =
                    record.and_then(|it| Some((it, it.membership(page.list)?)))
                else {
                    reached += 1;
                    continue;
                };
                if let Some(membership) = self.fetch_one(record.address(), membership).await? {
                    fetched.entry(page.id).or_default().push(membership);
                    reached += 1;
                }
            }
            self.save(&fetched).await?;
        }
        Ok(reached)
    }

    /// The membership with its new answer. `None` if its turn has yet to come.
    async fn fetch_one(&mut self, url: &str, before: &Membership) -> Result<Option<Membership>> {
        if !self.can_go_on() || !self.walker.is_let_in(url).await {
            return Ok(None);
        }
        let walked = self.walker.walk(url, before).await;
        // The allowance or the time may have ended halfway along its redirects.
        if self.walker.guest.was_cut_short() {
            return Ok(None);
        }
        let mut answer = walked.answer;
        if let Some(destination) = &walked.destination
            && before.is_leaver()
            && answer == Some(LiveAnswer::Sound)
            && self
                .is_left_out_by_google(destination, before.since)
                .await?
        {
            answer = Some(LiveAnswer::Faulty(Fault {
                miss: Miss::BrokenTarget,
                detail: format!(
                    "redirects to {}, which Google leaves out",
                    clip(destination, 150)
                ),
            }));
        }
        self.answers += usize::from(answer.is_some());
        self.unanswered_running = if answer.is_some() {
            0
        } else {
            self.unanswered_running + 1
        };
        let mut after = before.clone();
        after.fetched(answer, walked.destination.is_some(), self.context.now());
        self.has_news |= before.fetch.is_none() || before.live_miss() != after.live_miss();
        self.saw_a_mend |= before.live_miss().is_some() && after.live_miss().is_none();
        if before.works_live() && !after.works_live() && !before.is_leaver() {
            let worked_at = before.fetch.as_ref().map(|fetch| fetch.at);
            self.last_sound_before_break = self.last_sound_before_break.max(worked_at);
        }
        self.next_at = self.next_at.into_iter().chain(after.next_fetch_at()).min();
        Ok(Some(after))
    }

    /// A new target is out of the index until Google comes, which is no fault.
    async fn is_left_out_by_google(&self, url: &str, since: Time) -> Result<bool> {
        let record = self.context.store.page(&self.site.keys(), url).await?;
        Ok(record
            .is_some_and(|record| record.status().is_out() && record.crawled_at() > Some(since)))
    }

    async fn save(&self, fetched: &BTreeMap<UrlId, Vec<Membership>>) -> Result<()> {
        let keys = self.site.keys();
        let now = self.context.now();
        let ids: Vec<UrlId> = fetched.keys().copied().collect();
        let edit = self
            .context
            .store
            .edit_urls(&keys, &ids, now, |id, record, _| {
                let Some(record) = record else { return };
                for stored in &mut record.lists {
                    let is_same = |other: &&Membership| {
                        (other.list, &other.target) == (stored.list, &stored.target)
                    };
                    if let Some(membership) = fetched[&id].iter().find(is_same) {
                        stored.fetch.clone_from(&membership.fetch);
                    }
                }
                record.drop_lapsed_lists(now);
            });
        Ok(edit.await.map(drop)?)
    }
}
