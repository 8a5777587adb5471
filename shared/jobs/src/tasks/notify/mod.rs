//! The notify task: events and news of findings go into each destination's next message, which the timer sends at most hourly, and a
//! pass at once.

mod alert;
mod client_reports;
mod content;
mod destination;
mod expected;
mod explanation;
mod finding_text;
mod holding;
mod mail_text;
mod outbox;
pub(crate) mod reports;
mod sending;
mod shared_loss;
mod slack_text;
pub mod trial;
mod webhook_parts;

use anyhow::Result;
use async_trait::async_trait;
use chrono::TimeDelta;
use indexwatch_core::event::{Event, EventKind};
use indexwatch_core::url::UrlId;
use indexwatch_core::work::TaskKind;
use indexwatch_store::Range;
use indexwatch_store::items::{AlertItem, Site};
use strum::VariantArray;

use crate::lease::Ending;
use crate::task::{Task, Tick, Turn};
use crate::{Context, Lane, segments};
pub use alert::Alert;
pub use destination::Destination;
use holding::Holding;
pub(crate) use outbox::retry_now;

/// While inspections are under way, events wait this long for others of their kind.
const GATHER_FOR: TimeDelta = TimeDelta::minutes(15);
const EVENTS_AT_ONCE: usize = 1000;

pub(crate) struct Notify;

#[async_trait]
impl Task for Notify {
    fn kind(&self) -> TaskKind {
        TaskKind::Notify
    }

    fn lane(&self) -> Lane {
        Lane::Notify
    }

    /// A site's first pass sends its own alerts, so the timer waits for it unless a problem has lasted meanwhile.
    async fn can_start(&self, tick: &Tick<'_>) -> Result<bool> {
        Ok(tick.site.state.had_first_pass || !tick.site.state.lasting_problems.is_empty())
    }

    async fn has_work(&self, tick: &Tick<'_>) -> Result<bool> {
        let Tick { context, site, .. } = *tick;
        if !site.state.missed_alerts.is_empty() || holding::is_due(site, context.now()) {
            return Ok(true);
        }
        let keys = site.keys();
        let now = context.now();
        if let Some(oldest) = context
            .store
            .values(&keys.pending_alerts(), Range::first(1))
            .await?
            .first()
        {
            // A drop is told together with its finding, so the review goes first.
            let is_unreviewed = tick.is_at_work(TaskKind::Review);
            let more_may_come =
                is_unreviewed || (site.state.had_first_pass && tick.is_busy(TaskKind::Inspect));
            return Ok(!more_may_come
                || oldest.is_urgent()
                || (now - oldest.at()).abs() >= GATHER_FOR);
        }
        let outboxes = context.store.values(&keys.outboxes(), Range::all()).await?;
        Ok(outboxes.iter().any(|stored| outbox::is_due(stored, now)))
    }

    async fn work(&self, turn: Turn<'_>) -> Result<Ending> {
        notify(turn).await
    }
}

async fn notify(turn: Turn<'_>) -> Result<Ending> {
    let Turn { context, site, .. } = turn;
    // Someone who asks for a pass may not ask again for a day, so nothing is held back.
    let hurry = turn.is_requested();
    catch_up(context, site).await?;
    if !take_pending(context, site, hurry).await? {
        return Ok(Ending::OutOfTime);
    }
    for destination in Destination::VARIANTS {
        if destination.credential(site).is_some() {
            outbox::deliver(context, site, *destination, hurry).await?;
        } else {
            outbox::discard(context, site, *destination).await?;
        }
    }
    Ok(if context.out_of_time() {
        Ending::OutOfTime
    } else {
        Ending::Done
    })
}

/// Puts each pending item into the next messages, or holds it back. False if time ran out.
async fn take_pending(context: &Context, site: &Site, hurry: bool) -> Result<bool> {
    let store = &context.store;
    let keys = site.keys();
    let mut page = store
        .list(&keys.pending_alerts(), Range::first(EVENTS_AT_ONCE))
        .await?;
    if page.items.is_empty() && site.state.held_alerts.is_empty() {
        return Ok(true);
    }
    let mut holding = Holding::load(context, site, hurry).await?;
    loop {
        let (taken, mut items): (Vec<String>, Vec<AlertItem>) = page.items.into_iter().unzip();
        expected::leave_out(context, site, &mut items).await?;
        name_segments(context, site, &mut items).await?;
        hand_on(context, site, holding.sort(items).await?).await?;
        store
            .write_all(
                taken
                    .iter()
                    .map(|key| keys.pending_alerts().key(key).delete())
                    .collect(),
            )
            .await?;
        if page.next.is_none() {
            break;
        }
        if context.out_of_time() {
            return Ok(false);
        }
        page = store
            .list(
                &keys.pending_alerts(),
                Range::first(EVENTS_AT_ONCE).after(page.next),
            )
            .await?;
    }
    for prefix in holding.released() {
        if !take_held(context, site, &prefix).await? {
            return Ok(false);
        }
    }
    holding.finish().await?;
    Ok(true)
}

/// False if time ran out.
async fn take_held(context: &Context, site: &Site, prefix: &str) -> Result<bool> {
    let held = site.keys().held_alerts();
    let mut after = None;
    loop {
        let page = context
            .store
            .list(
                &held,
                Range::first(EVENTS_AT_ONCE).under(prefix).after(after),
            )
            .await?;
        let deletions = page
            .items
            .iter()
            .map(|(key, _)| held.key(key).delete())
            .collect();
        hand_on(
            context,
            site,
            page.items
                .into_iter()
                .map(|(_, event)| AlertItem::Event(event))
                .collect(),
        )
        .await?;
        context.store.write_all(deletions).await?;
        after = page.next;
        if after.is_none() || context.out_of_time() {
            return Ok(after.is_none());
        }
    }
}

async fn hand_on(context: &Context, site: &Site, mut items: Vec<AlertItem>) -> Result<()> {
    explanation::add(context, site, &mut items).await?;
    for destination in Destination::of(site) {
        let items = shared_loss::without_repeats(context, site, destination, &items).await?;
        outbox::add(context, site, destination, &items).await?;
    }
    Ok(())
}

/// Gives each event about a page that page's segment.
async fn name_segments(context: &Context, site: &Site, items: &mut [AlertItem]) -> Result<()> {
    let page_of = |item: &AlertItem| {
        let event = item
            .event()
            .filter(|event| event.kind != EventKind::Incident)?;
        event.url.as_deref().map(UrlId::of)
    };
    let ids: Vec<UrlId> = items.iter().filter_map(page_of).collect();
    if ids.is_empty() {
        return Ok(());
    }
    let segments = segments::load(context, site).await?;
    let records = context.store.urls(&site.keys(), &ids).await?;
    for item in items {
        if let Some(record) = page_of(item).and_then(|id| records.get(&id))
            && let AlertItem::Event(event) = item
        {
            event.segment = Some(
                segments
                    .name_of(&record.url, record.sitemap.as_deref())
                    .to_owned(),
            );
        }
    }
    Ok(())
}

/// Gives a new destination the standing problems that it has missed, so that it does not hear only of their end.
async fn catch_up(context: &Context, site: &Site) -> Result<()> {
    let missed = &site.state.missed_alerts;
    if missed.is_empty() {
        return Ok(());
    }
    let pending = context
        .store
        .values(&site.keys().pending_alerts(), Range::first(EVENTS_AT_ONCE))
        .await?;
    for destination in Destination::of(site) {
        let mut events = missed
            .get(&destination.topic())
            .cloned()
            .unwrap_or_default();
        events.retain(|event| {
            // Most problems share one kind.
            let is_same = |other: &&Event| {
                other.kind == event.kind
                    && (event.kind != EventKind::Problem || other.detail == event.detail)
            };
            let mut same = pending.iter().filter_map(AlertItem::event).filter(is_same);
            !same.any(|other| other.at <= event.at)
        });
        let items: Vec<AlertItem> = events.into_iter().map(AlertItem::Event).collect();
        let items = shared_loss::without_repeats(context, site, destination, &items).await?;
        outbox::add(context, site, destination, &items).await?;
    }
    let clear = context.update_state(site, |state| {
        state
            .missed_alerts
            .retain(|topic, events| missed.get(topic) != Some(events))
    });
    clear.await?;
    Ok(())
}
