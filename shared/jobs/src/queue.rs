//! The inspection queue: urgent URLs from their index, merged by rank with the day's plan.
//!
//! The worker and the queue page both read it through here, so the page shows the order that is worked.

use std::collections::{HashSet, VecDeque};

use anyhow::Result;
use indexwatch_core::plan::{Pick, Reason};
use indexwatch_core::time::next_reset;
use indexwatch_core::url::{Rank, UrlId, UrlRecord};
use indexwatch_store::items::{PlanHeader, Site};
use serde::{Deserialize, Serialize};

use crate::Context;
use crate::planning::{PICKS_PER_BLOB, blob_name};

/// Each record read and not used costs a read unit.
const READ_AHEAD: usize = 25;
const HEAD_READ_AHEAD: usize = 5;

/// How far a reader has come.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Position {
    pub plan: String,
    pub pick: usize,
    pub front: Option<String>,
}

pub struct Entry {
    pub record: UrlRecord,
    pub reason: Reason,
    pub in_front: bool,
}

impl Entry {
    pub fn rank(&self) -> Rank {
        if self.reason == Reason::Silent {
            Rank::Alarm
        } else {
            self.record.rank()
        }
    }
}

pub struct Reader<'a> {
    context: &'a Context,
    site: &'a Site,
    plan: &'a PlanHeader,
    pub position: Position,
    front: VecDeque<(String, UrlRecord)>,
    /// Where the index goes on; `None` at its end.
    front_from: Option<Option<String>>,
    skips_retries: bool,
    planned: VecDeque<(usize, Entry)>,
    planned_from: usize,
    blob: Option<(usize, Vec<Pick>)>,
    read_ahead: usize,
}

impl<'a> Reader<'a> {
    pub fn new(
        context: &'a Context,
        site: &'a Site,
        plan: &'a PlanHeader,
        from: Option<Position>,
    ) -> Self {
        let start = || Position {
            plan: plan.id.clone(),
            pick: plan.head,
            front: None,
        };
        let position = from
            .filter(|position| position.plan == plan.id)
            .unwrap_or_else(start);
        let (front_from, planned_from) = (Some(position.front.clone()), position.pick);
        Self {
            context,
            site,
            plan,
            position,
            front: VecDeque::new(),
            front_from,
            skips_retries: false,
            planned: VecDeque::new(),
            planned_from,
            blob: None,
            read_ahead: READ_AHEAD,
        }
    }

    /// Looks at the front again, for URLs that have joined it meanwhile.
    pub fn rewind_front(&mut self) {
        (self.front, self.front_from) = (VecDeque::new(), Some(None));
    }

    /// Passes over all further retries without reading them.
    pub fn skip_retries(&mut self) {
        self.skips_retries = true;
        self.front.retain(|(key, _)| !Rank::is_retry_key(key));
    }

    pub fn close_front(&mut self) {
        (self.front, self.front_from) = (VecDeque::new(), None);
    }

    pub fn close_plan(&mut self) {
        (self.planned, self.planned_from) = (VecDeque::new(), self.plan.picks);
    }

    /// The next URL that is due today. Picks that are not `wanted` are passed over without being read.
    pub async fn next(&mut self, wanted: &(dyn Fn(&Pick) -> bool + Sync)) -> Result<Option<Entry>> {
        self.fill_front().await?;
        self.fill_planned(wanted).await?;
        let planned_rank = self.planned.front().map(|(_, entry)| entry.rank());
        if let Some((key, record)) = self
            .front
            .pop_front_if(|(_, record)| planned_rank.is_none_or(|rank| record.rank() <= rank))
        {
            self.position.front = Some(key);
            return Ok(Some(Entry {
                record,
                reason: Reason::Own,
                in_front: true,
            }));
        }
        Ok(self.planned.pop_front().map(|(index, entry)| {
            self.position.pick = index + 1;
            entry
        }))
    }

    /// The first pick that is still to do. Those just `answered` need not be read to know that they are done.
    pub async fn head(mut self, answered: &HashSet<UrlId>) -> Result<usize> {
        self.read_ahead = HEAD_READ_AHEAD;
        self.fill_planned(&|pick| !answered.contains(&pick.id))
            .await?;
        Ok(self
            .planned
            .front()
            .map_or(self.plan.picks, |(index, _)| *index))
    }

    async fn fill_front(&mut self) -> Result<()> {
        let (store, keys) = (&self.context.store, self.site.keys());
        while let Some(after) = self.front_from.clone().filter(|_| self.front.is_empty()) {
            let mut page = store.front(&keys, after, READ_AHEAD).await?;
            let tomorrow = next_reset(self.context.now()).timestamp();
            let is_skipped = |key: &str| self.skips_retries && Rank::is_retry_key(key);
            page.items
                .retain(|entry| entry.ready_at < tomorrow && !is_skipped(&entry.key));
            if page.next.as_deref().is_some_and(is_skipped) {
                page.next = Some(Rank::PAST_RETRIES.to_owned());
            }
            let mut records = store
                .urls(
                    &keys,
                    &page.items.iter().map(|entry| entry.id).collect::<Vec<_>>(),
                )
                .await?;
            let read = page
                .items
                .into_iter()
                .filter_map(|entry| Some((entry.key, records.remove(&entry.id)?)));
            self.front.extend(read.filter(|(_, record)| {
                record.front_key().is_some() && record.is_due_on(self.context.today())
            }));
            self.front_from = page.next.map(Some);
        }
        Ok(())
    }

    async fn fill_planned(&mut self, wanted: &(dyn Fn(&Pick) -> bool + Sync)) -> Result<()> {
        let (store, keys) = (&self.context.store, self.site.keys());
        while self.planned.is_empty() && self.planned_from < self.plan.picks {
            let (number, offset) = (
                self.planned_from / PICKS_PER_BLOB,
                self.planned_from % PICKS_PER_BLOB,
            );
            let picks = match self.blob.take().filter(|blob| blob.0 == number) {
                Some((_, picks)) => picks,
                None => Pick::unpack(
                    &store
                        .blob(&keys, &blob_name(&self.plan.id, number))
                        .await?
                        .unwrap_or_default(),
                ),
            };
            let places = (self.planned_from..).zip(picks.iter().skip(offset).copied());
            let batch: Vec<(usize, Pick)> = places
                .filter(|(_, pick)| wanted(pick))
                .take(self.read_ahead)
                .collect();
            self.planned_from = batch
                .get(self.read_ahead - 1)
                .map_or((number + 1) * PICKS_PER_BLOB, |(index, _)| index + 1);
            self.blob = Some((number, picks));
            let mut records = store
                .urls(
                    &keys,
                    &batch.iter().map(|(_, pick)| pick.id).collect::<Vec<_>>(),
                )
                .await?;
            for (index, pick) in batch {
                let open = |record: &UrlRecord| {
                    record.front_key().is_none() && record.is_due_on(self.context.today())
                };
                let entry = records.remove(&pick.id).filter(open).map(|record| Entry {
                    record,
                    reason: pick.reason,
                    in_front: false,
                });
                self.planned.extend(entry.map(|entry| (index, entry)));
            }
        }
        Ok(())
    }
}
