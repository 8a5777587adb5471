//! The one way in which a URL's record changes: together with its counters, indexes and history.

use std::collections::BTreeMap;

use indexwatch_core::event::Event;
use indexwatch_core::tally::{Tally, UNPLANNED};
use indexwatch_core::time::Day;
use indexwatch_core::url::history::HistoryEntry;
use indexwatch_core::url::{Cause, UrlId, UrlRecord, folder};

use crate::document::{decode, guard_for};
use crate::keys::SiteKeys;
use crate::schema::{FRONT, NOTABLE, OFFERS};
use crate::table::{ATTEMPTS, Action, Item, MAX_ACTIONS, key_item, pause, string, text};
use crate::{Error, Result, Store, Write};

/// A record, up to five counter items, and its effects must fit one transaction.
const COUNTERS_PER_RECORD: usize = 5;
/// Keeps an update expression under DynamoDB's 4 KB.
const MAX_COUNTER_NAMES: usize = 200;

/// What is written with a record, or not at all.
#[derive(Default)]
pub struct Effects {
    pub history: Vec<HistoryEntry>,
    pub events: Vec<Event>,
    pub writes: Vec<Write>,
}

#[derive(Default)]
struct Transaction {
    writes: Vec<Write>,
    counters: BTreeMap<(String, String), Tally>,
}

/// A record with the revision at which it was read, so that an edit need not read it again.
pub struct Held {
    pub record: UrlRecord,
    item: Item,
}

impl Store {
    pub async fn hold_url(&self, site: &SiteKeys, id: UrlId) -> Result<Option<Held>> {
        let item = self.get_item(site.url(id).item()).await?;
        item.map(|item| Ok(Held { record: decode(&item)?, item })).transpose()
    }

    /// If the record has changed since it was held, `edit` is called again on the new one.
    pub async fn edit_held_url(
        &self,
        site: &SiteKeys,
        held: &Held,
        today: Day,
        mut edit: impl FnMut(&mut UrlRecord, &mut Effects),
    ) -> Result<()> {
        let (ids, items) = ([held.record.id()], std::slice::from_ref(&held.item));
        let mut edit = |_, record: &mut Option<UrlRecord>, effects: &mut Effects| {
            record.iter_mut().for_each(|record| edit(record, effects))
        };
        match self.try_edit(site, &ids, items, today, &mut edit).await? {
            Some(_) => Ok(()),
            None => self.edit_urls(site, &ids, today, edit).await.map(drop),
        }
    }

    pub async fn edit_url<R>(
        &self,
        site: &SiteKeys,
        id: UrlId,
        today: Day,
        mut edit: impl FnMut(&mut Option<UrlRecord>, &mut Effects) -> R,
    ) -> Result<R> {
        let mut results = self.edit_urls(site, &[id], today, |_, record, effects| edit(record, effects)).await?;
        results.pop().ok_or(Error::Contended)
    }

    /// Applies `edit` to each of the distinct `ids`, again if it loses a race. Returns what the winning calls did.
    pub async fn edit_urls<R>(
        &self,
        site: &SiteKeys,
        ids: &[UrlId],
        today: Day,
        mut edit: impl FnMut(UrlId, &mut Option<UrlRecord>, &mut Effects) -> R,
    ) -> Result<Vec<R>> {
        let (mut results, mut attempt) = (Vec::with_capacity(ids.len()), 0);
        while results.len() < ids.len() {
            let ids = &ids[results.len()..ids.len().min(results.len() + MAX_ACTIONS)];
            let items = self.get_items(ids.iter().map(|id| site.url(*id).item()).collect()).await?;
            match self.try_edit(site, ids, &items, today, &mut edit).await? {
                Some(mut edited) => {
                    results.append(&mut edited);
                    attempt = 0;
                }
                None if attempt == ATTEMPTS => return Err(Error::Contended),
                None => {
                    attempt += 1;
                    pause(attempt).await;
                }
            }
        }
        Ok(results)
    }

    /// Edits as many of the first `ids` as fit one transaction. `None` if one has changed since `items` were read.
    async fn try_edit<R>(
        &self,
        site: &SiteKeys,
        ids: &[UrlId],
        items: &[Item],
        today: Day,
        edit: &mut impl FnMut(UrlId, &mut Option<UrlRecord>, &mut Effects) -> R,
    ) -> Result<Option<Vec<R>>> {
        let stored: BTreeMap<&str, &Item> = items.iter().map(|item| (text(item, "sk"), item)).collect();
        let (mut transaction, mut results, mut last_put) = (Transaction::default(), Vec::new(), None);
        for &id in ids {
            let item = stored.get(id.to_string().as_str()).copied();
            let before: Option<UrlRecord> = item.map(decode).transpose()?;
            let (mut after, mut effects) = (before.clone(), Effects::default());
            let result = edit(id, &mut after, &mut effects);
            let mut writes = effect_writes(site, id, effects);
            if !results.is_empty() && !transaction.has_room_for(writes.len()) {
                break;
            }
            if let Some(after) = after.filter(|after| Some(after) != before.as_ref() || !writes.is_empty()) {
                transaction.count(site, id, before.as_ref(), &after, today);
                let new_item = indexed_item(site, id, &after);
                last_put = Some((id, text(&new_item, "rev").to_owned()));
                writes.push(Write(Action::Put(new_item, guard_for(item))));
            }
            transaction.writes.append(&mut writes);
            results.push(result);
        }
        if self.commit(&transaction.into_writes()).await? {
            return Ok(Some(results));
        }
        // A transaction whose reply was lost is sent again, and then fails its own guard.
        let Some((id, revision)) = last_put else { return Ok(None) };
        let landed = self.get_item(site.url(id).item()).await?.is_some_and(|item| text(&item, "rev") == revision);
        Ok(landed.then_some(results))
    }
}

fn effect_writes(site: &SiteKeys, id: UrlId, effects: Effects) -> Vec<Write> {
    let history = effects.history.iter().map(|entry| site.history_entry(id, entry).put(entry));
    history.chain(effects.events.iter().flat_map(|event| site.raise(event))).chain(effects.writes).collect()
}

fn indexed_item(site: &SiteKeys, id: UrlId, record: &UrlRecord) -> Item {
    let mut item = site.url(id).encode(record);
    let status = record.status();
    let notable = (status.is_out() || !record.is_active()).then(|| format!("{}#{status}#{id}", record.monitoring));
    // The due time rides along, so that a tick can see what is ready without reading the records.
    let front = record.front_key().zip(record.due_at()).map(|(key, due)| format!("{key}#{}", due.timestamp()));
    let offer = record.offer_key().zip(record.offer()).map(|(key, offer)| format!("{key}#{}", offer.from.timestamp()));
    for (index, key) in [(NOTABLE, notable), (FRONT, front), (OFFERS, offer)] {
        if let Some(key) = key {
            item.extend([(index.pk.into(), string(site.uid())), (index.sk.into(), string(key))]);
        }
    }
    item
}

impl Transaction {
    fn has_room_for(&self, effects: usize) -> bool {
        self.writes.len() + self.counters.len() + 1 + effects + COUNTERS_PER_RECORD <= MAX_ACTIONS
            && self.counters.values().all(|tally| tally.0.len() < MAX_COUNTER_NAMES)
    }

    fn count(&mut self, site: &SiteKeys, id: UrlId, before: Option<&UrlRecord>, after: &UrlRecord, today: Day) {
        let totals = (site.totals().pk, format!("{:x}", id.shard()));
        let planned_as =
            |record: &UrlRecord| (record.is_due_on(today) && record.front_key().is_none()).then(|| record.rank());
        let picked = after.wake.is_some_and(|wake| wake.cause == Cause::Picked)
            && before.is_some_and(|it| it.wake != after.wake);
        if planned_as(after).is_some() && planned_as(after) != before.and_then(planned_as) && !picked {
            self.counters.entry(totals.clone()).or_default().add(UNPLANNED, 1);
        }
        for (record, sign) in before.map(|record| (record, -1)).into_iter().chain([(after, 1)]) {
            self.counters.entry(totals.clone()).or_default().count(record, sign, today);
            let groups = [
                Some((site.folders().pk, folder(&record.url).to_owned())),
                record.sitemap.clone().map(|file| (site.file_totals().pk, file)),
            ];
            for group in groups.into_iter().flatten().filter(|_| record.is_active()) {
                self.counters.entry(group).or_default().add(record.status().name(), sign);
            }
        }
    }

    fn into_writes(mut self) -> Vec<Write> {
        for ((pk, sk), tally) in self.counters.into_iter().filter(|(_, tally)| !tally.0.is_empty()) {
            self.writes.push(Write(Action::Count {
                key: key_item(&pk, &sk),
                add: tally.0.into_iter().collect(),
                clear: Vec::new(),
            }));
        }
        self.writes
    }
}
