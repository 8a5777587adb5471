//! The one way in which a URL's record changes: together with its counters, its indexes, its history
//! and its row in the catalogue.

use std::collections::BTreeMap;

use indexwatch_core::catalogue::Row;
use indexwatch_core::event::Event;
use indexwatch_core::record::history::HistoryEntry;
use indexwatch_core::record::{DueReason, Origin, UrlRecord};
use indexwatch_core::tally::{LOGGED, LOGGED_ROWS, REGROUPED, Tally, UNPLANNED};
use indexwatch_core::time::{Day, Time, quota_day};
use indexwatch_core::url::{UrlId, folder};

use crate::catalogue::log_entry;
use crate::item::{
    Action, Item, VERSION, key_item, number, string, text, to_text, unknown_fields, version_of,
};
use crate::keys::SiteKeys;
use crate::retries::Retries;
use crate::schema::{OFFERS, URGENT};
use crate::table::MAX_ACTIONS;
use crate::{Error, Result, Store, UnknownFields, Write, revision};

/// The record itself, the totals, its folder's counters and the catalogue's log entry.
const ITEMS_PER_RECORD: usize = 4;
/// Keeps a log entry well under an item's 400 KB, however long the addresses.
const MAX_LOGGED_BYTES: usize = 200_000;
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

/// The edits of some of one site's records, to be made at once.
struct Transaction<'a> {
    site: &'a SiteKeys,
    now: Time,
    /// Totals are summed over their shards, so one item can take all of a transaction's amounts.
    shard: u8,
    writes: Vec<Write>,
    counters: Counters,
    rows: Vec<Row>,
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

    /// A record that has changed since it was held is read again, and `edit` is called on the new one.
    pub async fn edit_held_urls(
        &self,
        site: &SiteKeys,
        held: &[&Held],
        now: Time,
        mut edit: impl FnMut(UrlId, &mut UrlRecord, &mut Effects),
    ) -> Result<()> {
        let ids: Vec<UrlId> = held.iter().map(|held| held.record.id()).collect();
        let items: Vec<Item> = held.iter().map(|held| held.item.clone()).collect();
        let mut edit = |id, record: &mut Option<UrlRecord>, effects: &mut Effects| {
            if let Some(record) = record {
                edit(id, record, effects);
            }
        };
        let edited = self.try_edit(site, &ids, &items, now, &mut edit).await?;
        let rest = &ids[edited.map_or(0, |results| results.len())..];
        self.edit_urls(site, rest, now, edit).await.map(drop)
    }

    pub async fn edit_url<R>(
        &self,
        site: &SiteKeys,
        id: UrlId,
        now: Time,
        mut edit: impl FnMut(&mut Option<UrlRecord>, &mut Effects) -> R,
    ) -> Result<R> {
        let mut results = self
            .edit_urls(site, &[id], now, |_, record, effects| edit(record, effects))
            .await?;
        results.pop().ok_or(Error::Contended)
    }

    /// Applies `edit` to each of the distinct `ids`, again if it loses a race. Returns what the winning calls did.
    pub async fn edit_urls<R>(
        &self,
        site: &SiteKeys,
        ids: &[UrlId],
        now: Time,
        mut edit: impl FnMut(UrlId, &mut Option<UrlRecord>, &mut Effects) -> R,
    ) -> Result<Vec<R>> {
        let mut results = Vec::with_capacity(ids.len());
        let mut retries = Retries::new();
        while results.len() < ids.len() {
            let ids = &ids[results.len()..ids.len().min(results.len() + MAX_ACTIONS)];
            let items = self
                .get_items(ids.iter().map(|id| site.url(*id).item()).collect())
                .await?;
            match self.try_edit(site, ids, &items, now, &mut edit).await? {
                Some(mut edited) => {
                    results.append(&mut edited);
                    retries = Retries::new();
                }
                None => retries.wait().await?,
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
        now: Time,
        edit: &mut impl FnMut(UrlId, &mut Option<UrlRecord>, &mut Effects) -> R,
    ) -> Result<Option<Vec<R>>> {
        let stored: BTreeMap<&str, &Item> =
            items.iter().map(|item| (text(item, "sk"), item)).collect();
        let mut transaction = Transaction {
            site,
            now,
            shard: ids.first().map_or(0, |id| id.shard()),
            writes: Vec::new(),
            counters: Counters::default(),
            rows: Vec::new(),
        };
        let mut results = Vec::new();
        for &id in ids {
            let item = stored.get(id.to_string().as_str()).copied();
            let before: Option<UrlRecord> = item.map(|item| self.read(item)).transpose()?.flatten();
            let mut after = before.clone();
            let mut effects = Effects::default();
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
                let version = item.map_or(0, version_of).saturating_add(1);
                transaction.count(before.as_ref(), &after);
                transaction.log(before.as_ref(), &after, version);
                let unknown = restored_fields.unwrap_or_else(|| {
                    unknown_fields(item, before.as_ref().map(to_text).as_deref())
                });
                let mut new_item = indexed_item(site, id, &after, &unknown);
                new_item.insert(VERSION.into(), number(version));
                writes.push(revision::replace(item, new_item));
            }
            transaction.writes.append(&mut writes);
            results.push(result);
        }
        if self.commit(&transaction.into_writes()?).await? {
            return Ok(Some(results));
        }
        Ok(None)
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
    // The due time rides along, so that a tick can see what is ready without reading the records.
    let urgent = record
        .urgent_key()
        .zip(record.due_at())
        .map(|(key, due)| format!("{key}#{}", due.timestamp()));
    let offer = record
        .offer_key()
        .zip(record.offer())
        .map(|(key, offer)| format!("{key}#{}", offer.ready_at.timestamp()));
    for (index, key) in [(URGENT, urgent), (OFFERS, offer)] {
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
    fn of_totals(&mut self, site: &SiteKeys, shard: u8) -> &mut Tally {
        self.0
            .entry((site.totals().pk, format!("{shard:x}")))
            .or_default()
    }

    /// Counts a record in (`sign` 1) or out (-1).
    pub fn count(&mut self, site: &SiteKeys, shard: u8, record: &UrlRecord, sign: i64, today: Day) {
        self.of_totals(site, shard).count(record, sign, today);
        if record.is_active() {
            let folder = (site.folders().pk, folder(&record.url).to_owned());
            self.0
                .entry(folder)
                .or_default()
                .add(record.status().into_str(), sign);
        }
    }
}

impl Transaction<'_> {
    fn has_room_for(&self, effects: usize) -> bool {
        let logged_bytes: usize = self.rows.iter().map(|row| row.url.len()).sum();
        self.writes.len() + self.counters.0.len() + effects + ITEMS_PER_RECORD <= MAX_ACTIONS
            && self
                .counters
                .0
                .values()
                .all(|tally| tally.0.len() < MAX_COUNTER_NAMES)
            && logged_bytes < MAX_LOGGED_BYTES
    }

    fn raise(&mut self, counter: &str) {
        self.counters
            .of_totals(self.site, self.shard)
            .add(counter, 1);
    }

    fn count(&mut self, before: Option<&UrlRecord>, after: &UrlRecord) {
        let today = quota_day(self.now);
        let planned_as = |record: &UrlRecord| {
            if record.is_due_on(today) && record.urgent_key().is_none() {
                Some(record.rank())
            } else {
                None
            }
        };
        let picked = after
            .due_trigger
            .is_some_and(|trigger| trigger.reason == DueReason::Picked)
            && before.is_some_and(|it| it.due_trigger != after.due_trigger);
        if planned_as(after).is_some()
            && planned_as(after) != before.and_then(planned_as)
            && !picked
        {
            self.raise(UNPLANNED);
        }
        if let Some(before) = before {
            self.counters
                .count(self.site, self.shard, before, -1, today);
        }
        self.counters.count(self.site, self.shard, after, 1, today);
    }

    fn log(&mut self, before: Option<&UrlRecord>, after: &UrlRecord, version: u32) {
        let before = before.map(|record| Row::of(record, version));
        let row = Row::of(after, version);
        if before.as_ref() == Some(&row) {
            return;
        }
        if before.is_none_or(|before| before.is_grouped_apart_from(&row)) {
            self.raise(REGROUPED);
        }
        self.rows.push(row);
        self.raise(LOGGED_ROWS);
    }

    fn into_writes(mut self) -> Result<Vec<Write>> {
        if !self.rows.is_empty() {
            self.writes
                .push(log_entry(self.site, &self.rows, self.now)?);
            self.raise(LOGGED);
        }
        for ((pk, sk), tally) in self.counters.0 {
            if !tally.0.is_empty() {
                let add = tally.0.into_iter().collect();
                self.writes.push(Write(Action::Count {
                    key: key_item(&pk, &sk),
                    add,
                    clear: Vec::new(),
                }));
            }
        }
        Ok(self.writes)
    }
}
