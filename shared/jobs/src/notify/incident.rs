//! After a confirmed drop, looks at some neighbours. If many have gone, one incident replaces a trickle of alerts.

use std::collections::BTreeMap;

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::estimate::Estimate;
use indexwatch_core::event::{Event, EventKind};
use indexwatch_core::quota::CLOCK_SLACK;
use indexwatch_core::text::thousands;
use indexwatch_core::time::quota_day;
use indexwatch_core::url::filter::Filter;
use indexwatch_core::url::{Cause, UrlId, UrlRecord, folder};
use indexwatch_core::verdict::Status;
use indexwatch_store::Range;
use indexwatch_store::items::{Incident, Site};

use crate::{Context, traffic};

const NEIGHBOURS: usize = 12;
/// A smaller folder is inspected whole within days, and one grouped alert tells of it.
const MIN_FOLDER: u64 = 40;
const MIN_GONE: u32 = 3;
/// Drops in a folder under inquiry wait this long, so that the neighbours' own are not told one by one.
const HOLD_FOR: TimeDelta = TimeDelta::hours(2);
const GIVE_UP_AFTER: TimeDelta = TimeDelta::hours(36);
/// After a false trail the folder is left alone for a while, or routine drops would spend the ration on inquiries.
const QUIET_FOR: TimeDelta = TimeDelta::days(2);
const COVERS_FOR: TimeDelta = TimeDelta::days(14);

#[derive(Default)]
pub struct Sorted {
    pub tell: Vec<Event>,
    /// Keys of the events that need no further look.
    pub handled: Vec<String>,
}

pub async fn sort(
    context: &Context,
    site: &Site,
    untold: Vec<(String, Event)>,
    hurry: bool,
) -> Result<Sorted> {
    let (mut sorted, mut drops, now) = (
        Sorted::default(),
        BTreeMap::<String, Vec<(String, Event)>>::new(),
        context.now(),
    );
    for (key, event) in untold {
        match event
            .url
            .as_deref()
            .filter(|_| event.kind == EventKind::Dropped)
        {
            Some(url) => drops
                .entry(folder(url).to_owned())
                .or_default()
                .push((key, event)),
            None => {
                sorted.handled.push(key);
                sorted.tell.push(event);
            }
        }
    }
    for (folder, drops) in drops {
        let incident = context
            .store
            .get(&site.keys().incidents().key(&folder))
            .await?;
        // One that was opened under a clock that ran ahead would silence the folder until then.
        let incident = incident.filter(|incident| incident.opened_at <= now + CLOCK_SLACK);
        let covered = incident
            .as_ref()
            .is_some_and(|it| it.raised && now - it.opened_at < COVERS_FOR);
        match incident {
            Some(it)
                if !hurry
                    && it.closed_at.is_none()
                    && now - it.opened_at < HOLD_FOR
                    && drops.iter().all(|drop| drop.1.at > it.opened_at) =>
            {
                continue;
            }
            Some(it) if covered || now - it.opened_at < QUIET_FOR => {}
            _ => open(context, site, &folder).await?,
        }
        for (key, event) in drops {
            sorted.handled.push(key);
            // The incident has told of these; a page that someone gave a priority is still named.
            sorted
                .tell
                .extend((!covered || event.priority.is_some()).then_some(event));
        }
    }
    Ok(sorted)
}

async fn open(context: &Context, site: &Site, folder: &str) -> Result<()> {
    let (store, keys, now, today) = (&context.store, site.keys(), context.now(), context.today());
    let indexed = store
        .folder_tallies(&keys, &[folder.to_owned()])
        .await?
        .get(folder)
        .map_or(0, |tally| tally.get(Status::Indexed.name()));
    if indexed < MIN_FOLDER {
        return Ok(());
    }
    // Ids are hashes, so the pages that follow a random id are a random draw.
    let filter = Filter {
        status: Some(Status::Indexed),
        folder: Some(folder.to_owned()),
        ..Filter::default()
    };
    let mut drawn = store
        .find_urls(
            &keys,
            &filter,
            today,
            Some(format!("{:032x}", fastrand::u128(..))),
            NEIGHBOURS,
        )
        .await?
        .items;
    if drawn.len() < NEIGHBOURS {
        drawn.extend(
            store
                .find_urls(&keys, &filter, today, None, NEIGHBOURS - drawn.len())
                .await?
                .items,
        );
    }
    let mut neighbours: Vec<UrlId> = drawn.iter().map(UrlRecord::id).collect();
    neighbours.sort();
    neighbours.dedup();
    let wake = store.edit_urls(&keys, &neighbours, today, |_, record, _| {
        let unverified = record.iter_mut().filter(|record| {
            record
                .checked_at
                .is_none_or(|checked| quota_day(checked) < today)
        });
        unverified.for_each(|record| record.wake(Cause::Neighbour, now, true));
    });
    wake.await?;
    context
        .update_state(site, |state| state.open_incidents += 1)
        .await?;
    let incident = Incident {
        opened_at: now,
        neighbours,
        indexed,
        closed_at: None,
        raised: false,
    };
    Ok(store
        .put(
            &keys.incidents().key(folder).expiring(now + COVERS_FOR),
            &incident,
        )
        .await?)
}

/// Closes the inquiries whose neighbours have all been answered for.
pub async fn conclude(context: &Context, site: &Site) -> Result<()> {
    let (store, keys, now) = (&context.store, site.keys(), context.now());
    let mut still_open = 0;
    for (folder, incident) in store.list(&keys.incidents(), Range::all()).await?.items {
        if incident.closed_at.is_some() {
            continue;
        }
        let records = store.urls(&keys, &incident.neighbours).await?;
        let answered = |record: &&UrlRecord| {
            !record.awaits_confirmation()
                && record
                    .wake
                    .is_none_or(|wake| wake.cause != Cause::Neighbour)
        };
        let answered: Vec<&UrlRecord> = records.values().filter(answered).collect();
        if answered.len() < records.len() && (now - incident.opened_at).abs() < GIVE_UP_AFTER {
            still_open += 1;
            continue;
        }
        let gone: Vec<&UrlRecord> = answered
            .iter()
            .copied()
            .filter(|record| record.confirmed_fall().is_some())
            .collect();
        let share = Estimate::of(gone.len() as u32, answered.len() as u32)
            .filter(|_| gone.len() as u32 >= MIN_GONE);
        let key = keys
            .incidents()
            .key(&folder)
            .expiring(incident.opened_at + COVERS_FOR);
        let mut writes = vec![key.put(&Incident {
            closed_at: Some(now),
            raised: share.is_some(),
            ..incident.clone()
        })];
        if let Some(share) = share {
            let pages = |share: f64| thousands((share * incident.indexed as f64).round() as u64);
            let detail = format!(
                "{} of {} pages drawn at random have dropped ({}), so likely about {} of {} (95%: {} to {}). Further drops there are listed but not alerted for 14 days.",
                gone.len(),
                answered.len(),
                gone[0].coverage().unwrap_or(gone[0].status().label()),
                pages(share.indexed_share),
                pages(1.0),
                pages(share.low),
                pages(share.high)
            );
            let pages: Vec<UrlId> = gone.iter().map(|record| record.page_id()).collect();
            let lost: u32 = traffic::clicks(context, site, &pages)
                .await?
                .into_values()
                .sum();
            let clicks = (f64::from(lost) * incident.indexed as f64 / answered.len() as f64) as u32;
            writes.extend(keys.raise(&Event {
                clicks,
                status: Some(gone[0].status()),
                ..Event::new(EventKind::Incident, Some(&folder), detail, now)
            }));
        }
        store.commit(&writes).await?;
    }
    if still_open != site.state.open_incidents {
        context
            .update_state(site, |state| state.open_incidents = still_open)
            .await?;
    }
    Ok(())
}
