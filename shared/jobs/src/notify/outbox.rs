//! One destination's stored messages: at most one an hour, each retried under its own id until it arrives.

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::alert::Alert;
use indexwatch_core::event::Event;
use indexwatch_core::problem::{Problem, ProblemCode};
use indexwatch_core::time::Time;
use indexwatch_store::Range;
use indexwatch_store::items::{Delivery, Outbox, Site};

use super::Destination;
use crate::Context;

const SPACING: TimeDelta = TimeDelta::hours(1);
const BACK_OFF_MINUTES: [i64; 6] = [1, 5, 30, 60, 120, 300];
const MAX_EVENTS: usize = 10_000;
/// Events that do not fit stay where they are, and go in a sequel. Its id is the first message's, this mark, and the
/// id of the last event told.
const SEQUEL_MARK: char = '-';

pub fn next_at(outbox: &Outbox) -> Option<Time> {
    let spaced = outbox.last_sent_at.map_or(Time::MIN_UTC, |sent| sent + SPACING);
    outbox.sending.as_ref().map(|delivery| delivery.next_at).or(outbox.filling.as_ref().map(|_| spaced))
}

/// Events are keyed by their ids, so adding them again after a crash changes nothing.
pub async fn add(context: &Context, site: &Site, destination: Destination, events: &[Event]) -> Result<()> {
    if events.is_empty() {
        return Ok(());
    }
    let (keys, fresh) = (site.keys(), format!("msg_{:032x}", fastrand::u128(..)));
    let key = keys.outboxes().key(destination);
    let message = context.store.modify(&key, |outbox| outbox.filling.get_or_insert(fresh.clone()).clone()).await?;
    Ok(context
        .store
        .write_all(events.iter().map(|event| keys.message_event(&message, event, context.now()).put(event)).collect())
        .await?)
}

pub async fn deliver(context: &Context, site: &Site, destination: Destination, hurry: bool) -> Result<()> {
    let (store, keys, now) = (&context.store, site.keys(), context.now());
    let key = keys.outboxes().key(destination);
    let close = store.modify(&key, |outbox| {
        if outbox.sending.is_none() && next_at(outbox).is_some_and(|time| time <= now) {
            outbox.sending = outbox.filling.take().map(|id| Delivery { id, closed_at: now, attempts: 0, next_at: now });
        }
        outbox.sending.clone()
    });
    // Hurrying cuts a back-off short, but not the hour before a sequel.
    let due = |delivery: &Delivery| delivery.next_at <= now || (hurry && delivery.attempts > 0);
    let Some(delivery) = close.await?.filter(due) else { return Ok(()) };
    let (message, told) = delivery.id.split_once(SEQUEL_MARK).unwrap_or((delivery.id.as_str(), ""));
    let range = Range::first(MAX_EVENTS).under(format!("{message}#")).after(Some(format!("{message}#{told}")));
    let page = store.list(&keys.messages(), range).await?;
    let sequel =
        page.items.last().filter(|_| page.next.is_some()).map(|(_, last)| format!("{message}{SEQUEL_MARK}{}", last.id));
    let events = page.items.into_iter().map(|(_, event)| event).collect();
    let alert = Alert { has_sequel: sequel.is_some(), ..Alert::new(site.id(), &site.settings.url, events) };
    // A message's events expire after 30 days of failures, and it is dropped with them.
    let sent = match alert.groups.is_empty() {
        true => Ok(()),
        false => destination.send(context, site, &delivery, &alert).await?,
    };
    let note = store.modify(&key, |outbox| match &sent {
        Ok(()) => {
            let at = context.now();
            outbox.sending =
                sequel.clone().map(|id| Delivery { id, closed_at: at, attempts: 0, next_at: at + SPACING });
            outbox.last_sent_at = Some(at);
        }
        Err(failure) => {
            let wait = BACK_OFF_MINUTES[(delivery.attempts as usize).min(BACK_OFF_MINUTES.len() - 1)];
            let next_at = failure.not_before.unwrap_or(now).max(now + TimeDelta::minutes(wait));
            outbox.sending = Some(Delivery { attempts: delivery.attempts + 1, next_at, ..delivery.clone() });
        }
    });
    note.await?;
    let problem = sent.err().map(|failure| {
        let message = format!("An alert could not be delivered by {destination} ({}). It is kept and tried again; `indexwatch doctor` may say more.", failure.cause);
        Problem::new(ProblemCode::AlertFailed, message)
    });
    context.set_problem(site, destination.topic(), problem).await
}

/// For a destination that has been taken out of the settings.
pub async fn discard(context: &Context, site: &Site, destination: Destination) -> Result<()> {
    context.store.update(&site.keys().outboxes().key(destination), |outbox| *outbox = None).await?;

    Ok(())
}
