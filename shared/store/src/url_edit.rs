//! The one way in which a URL's record changes: together with its counters, indexes and history.

use std::collections::BTreeMap;

use indexwatch_core::event::Event;
use indexwatch_core::tally::{Tally, UNPLANNED};
use indexwatch_core::time::Day;
use indexwatch_core::url::history::HistoryEntry;
use indexwatch_core::url::{Cause, Origin, UrlId, UrlRecord, folder};

use crate::document::{guard_for, to_text, unknown_fields};
use crate::keys::SiteKeys;
use crate::schema::{FRONT, NOTABLE, OFFERS};
use crate::table::{ATTEMPTS, Action, Item, MAX_ACTIONS, key_item, pause, string, text};
use crate::{Error, Result, Store, UnknownFields, Write};

/// A record, up to five counter items, and its effects must fit one transaction.
const COUNTERS_PER_RECORD: usize = 5;
/// Keeps an update expression under DynamoDB's 4 KB.
pub(crate) const MAX_COUNTER_NAMES: usize = 200;

/// What is written with a record, or not at all.
#[derive(Default)]
pub struct Effects {
    pub history: Vec<HistoryEntry>,
    pub events: Vec<Event>,
    pub writes: Vec<Write>,
    /// For a record that comes from a backup.
    pub unknown_fields: Option<UnknownFields>,
}

/// Amounts to add, by the key of their counter item.
#[derive(Default, PartialEq)]
pub(crate) struct Counters(pub BTreeMap<(String, String), Tally>);

#[derive(Default)]
struct Transaction {
    writes: Vec<Write>,
    counters: Counters,
}

/// A record with the revision at which it was read, so that an edit need not read it again.
pub struct Held {
    pub record: UrlRecord,
    item: Item,
}

impl Store {
    pub async fn hold_url(&self, site: &SiteKeys, id: UrlId) -> Result<Option<Held>> {
        let Some(item) = self.get_item(site.url(id).item()).await? else {
            return Ok(None);
        };
        Ok(self.read(&item)?.map(|record| Held { record, item }))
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
        let mut results = self
            .edit_urls(site, &[id], today, |_, record, effects| {
                edit(record, effects)
            })
            .await?;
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
            let items = self
                .get_items(ids.iter().map(|id| site.url(*id).item()).collect())
                .await?;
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
        let stored: BTreeMap<&str, &Item> =
            items.iter().map(|item| (text(item, "sk"), item)).collect();
        let (mut transaction, mut results, mut last_put) =
            (Transaction::default(), Vec::new(), None);
        for &id in ids {
            let item = stored.get(id.to_string().as_str()).copied();
            let before: Option<UrlRecord> = item.map(|item| self.read(item)).transpose()?.flatten();
            let (mut after, mut effects) = (before.clone(), Effects::default());
            after.iter_mut().for_each(UrlRecord::upgrade);
            let result = edit(id, &mut after, &mut effects);
            let restored_fields = effects.unknown_fields.take();
            let mut writes = effect_writes(site, id, effects);
            if let (None, Some(new)) = (&before, &after) {
                writes.extend(alias(site, id, new));
            }
            if !results.is_empty() && !transaction.has_room_for(writes.len()) {
                break;
            }
            if let Some(after) =
                after.filter(|after| Some(after) != before.as_ref() || !writes.is_empty())
            {
                transaction.count(site, id, before.as_ref(), &after, today);
                let unknown = restored_fields.unwrap_or_else(|| {
                    unknown_fields(item, before.as_ref().map(to_text).as_deref())
                });
                let new_item = indexed_item(site, id, &after, &unknown);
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
        let Some((id, revision)) = last_put else {
            return Ok(None);
        };
        let landed = self
            .get_item(site.url(id).item())
            .await?
            .is_some_and(|item| text(&item, "rev") == revision);
        Ok(landed.then_some(results))
    }
}

fn effect_writes(site: &SiteKeys, id: UrlId, effects: Effects) -> Vec<Write> {
    let history = effects
        .history
        .iter()
        .map(|entry| site.history_entry(id, entry).put(entry));
    history
        .chain(effects.events.iter().flat_map(|event| site.raise(event)))
        .chain(effects.writes)
        .collect()
}

fn alias(site: &SiteKeys, id: UrlId, record: &UrlRecord) -> Option<Write> {
    let page = record.page_id();
    if page == id || record.origin == Origin::Twin {
        return None;
    }
    Some(site.aliases().key(page).put(&id))
}

fn indexed_item(site: &SiteKeys, id: UrlId, record: &UrlRecord, unknown: &UnknownFields) -> Item {
    let mut item = site
        .url(id)
        .item_holding(unknown.add_to_text(to_text(record)));
    let status = record.status();
    let notable = (status.is_out() || !record.is_active())
        .then(|| format!("{}#{status}#{id}", record.monitoring));
    // The due time rides along, so that a tick can see what is ready without reading the records.
    let front = record
        .front_key()
        .zip(record.due_at())
        .map(|(key, due)| format!("{key}#{}", due.timestamp()));
    let offer = record
        .offer_key()
        .zip(record.offer())
        .map(|(key, offer)| format!("{key}#{}", offer.ready_at.timestamp()));
    for (index, key) in [(NOTABLE, notable), (FRONT, front), (OFFERS, offer)] {
        if let Some(key) = key {
            item.extend([
                (index.pk.into(), string(site.uid())),
                (index.sk.into(), string(key)),
            ]);
        }
    }
    item
}

impl Counters {
    pub fn of_totals(&mut self, site: &SiteKeys, id: UrlId) -> &mut Tally {
        self.0
            .entry((site.totals().pk, format!("{:x}", id.shard())))
            .or_default()
    }

    /// Counts a record in (`sign` 1) or out (-1).
    pub fn count(&mut self, site: &SiteKeys, id: UrlId, record: &UrlRecord, sign: i64, today: Day) {
        self.of_totals(site, id).count(record, sign, today);
        if !record.is_active() {
            return;
        }
        let folder = (site.folders().pk, folder(&record.url).to_owned());
        let file = record
            .sitemap
            .clone()
            .map(|file| (site.file_totals().pk, file));
        for group in file.into_iter().chain([folder]) {
            self.0
                .entry(group)
                .or_default()
                .add(record.status().name(), sign);
        }
    }
}

impl Transaction {
    fn has_room_for(&self, effects: usize) -> bool {
        self.writes.len() + self.counters.0.len() + 1 + effects + COUNTERS_PER_RECORD <= MAX_ACTIONS
            && self
                .counters
                .0
                .values()
                .all(|tally| tally.0.len() < MAX_COUNTER_NAMES)
    }

    fn count(
        &mut self,
        site: &SiteKeys,
        id: UrlId,
        before: Option<&UrlRecord>,
        after: &UrlRecord,
        today: Day,
    ) {
        let planned_as = |record: &UrlRecord| {
            (record.is_due_on(today) && record.front_key().is_none()).then(|| record.rank())
        };
        let picked = after.wake.is_some_and(|wake| wake.cause == Cause::Picked)
            && before.is_some_and(|it| it.wake != after.wake);
        if planned_as(after).is_some()
            && planned_as(after) != before.and_then(planned_as)
            && !picked
        {
            self.counters.of_totals(site, id).add(UNPLANNED, 1);
        }
        if let Some(before) = before {
            self.counters.count(site, id, before, -1, today);
        }
        self.counters.count(site, id, after, 1, today);
    }

    fn into_writes(mut self) -> Vec<Write> {
        for ((pk, sk), tally) in self
            .counters
            .0
            .into_iter()
            .filter(|(_, tally)| !tally.0.is_empty())
        {
            self.writes.push(Write(Action::Count {
                key: key_item(&pk, &sk),
                add: tally.0.into_iter().collect(),
                clear: Vec::new(),
            }));
        }
        self.writes
    }
}
