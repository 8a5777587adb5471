//! Tells people what happened: new events go into each destination's next message, which the timer sends at most
//! hourly, and a pass at once.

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
        return Ok(!inspecting || (now - oldest.at).abs() >= GATHER_FOR);
    }
    let outboxes = store.values(&keys.outboxes(), Range::all()).await?;
    Ok(outboxes.iter().any(|stored| outbox::is_due(stored, now)) || site.state.open_incidents > 0)
}

pub async fn work(context: &Context, site: &Site, task: &Task) -> Result<Ending> {
    let (store, keys) = (&context.store, site.keys());
    let destinations = Destination::of(site);
    // Someone who asks for a pass may not ask again for a day, so nothing is held back.
    let hurry = task.step.is_some();
    incident::conclude(context, site).await?;
    let mut after = None;
    loop {
        let page = store
            .list(&keys.untold(), Range::first(EVENTS_AT_ONCE).after(after))
            .await?;
        let mut sorted = incident::sort(context, site, page.items, hurry).await?;
        live_check::explain(context, site, &mut sorted.tell).await?;
        for destination in &destinations {
            outbox::add(context, site, *destination, &sorted.tell).await?;
        }
        store
            .write_all(
                sorted
                    .handled
                    .iter()
                    .map(|key| keys.untold().key(key).delete())
                    .collect(),
            )
            .await?;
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
            true => outbox::deliver(context, site, *destination, hurry).await?,
            false => outbox::discard(context, site, *destination).await?,
        }
    }
    Ok(if context.out_of_time() {
        Ending::More
    } else {
        Ending::Done
    })
}
