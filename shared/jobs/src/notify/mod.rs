//! Tells people what happened: new events go into each destination's next message, which leaves at most hourly.

mod destination;
mod incident;
mod live_check;
mod outbox;

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_store::Range;
use indexwatch_store::items::{Site, Task};

use crate::Context;
use crate::schedule::Ending;
pub use destination::Destination;

/// While inspections are under way, events wait this long for others of their kind.
const GATHER_FOR: TimeDelta = TimeDelta::minutes(15);
const EVENTS_AT_ONCE: usize = 1000;

pub async fn is_due(context: &Context, site: &Site, inspecting: bool) -> Result<bool> {
    let (store, keys, now) = (&context.store, site.keys(), context.now());
    if let Some(oldest) = store.values(&keys.untold(), Range::first(1)).await?.first() {
        return Ok(!inspecting || now - oldest.at >= GATHER_FOR);
    }
    let outboxes = store.values(&keys.outboxes(), Range::all()).await?;
    Ok(outboxes.iter().any(|stored| outbox::next_at(stored).is_some_and(|time| time <= now))
        || site.state.open_incidents > 0)
}

pub async fn work(context: &Context, site: &Site, task: &Task) -> Result<Ending> {
    let (store, keys) = (&context.store, site.keys());
    let destinations = Destination::of(site);
    incident::conclude(context, site).await?;
    let mut after = None;
    loop {
        let page = store.list(&keys.untold(), Range::first(EVENTS_AT_ONCE).after(after)).await?;
        let mut sorted = incident::sort(context, site, page.items).await?;
        live_check::explain(context, site, &mut sorted.tell).await?;
        for destination in &destinations {
            outbox::add(context, site, *destination, &sorted.tell).await?;
        }
        store.write_all(sorted.handled.iter().map(|key| keys.untold().key(key).delete()).collect()).await?;
        after = page.next;
        if after.is_none() {
            break;
        }
        if context.out_of_time() {
            return Ok(Ending::More);
        }
    }
    for destination in Destination::ALL {
        match destinations.contains(destination) {
            // Someone who asks for a pass does not wait out a back-off.
            true => outbox::deliver(context, site, *destination, task.step.is_some()).await?,
            false => outbox::discard(context, site, *destination).await?,
        }
    }
    Ok(Ending::Done)
}
