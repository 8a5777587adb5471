//! The inspection queue: urgent URLs from their index, merged by rank with the day's plan.
//!
//! The worker and the queue page both read it through here, so the page shows the order that is worked.

use std::collections::{HashSet, VecDeque};

use anyhow::Result;
use indexwatch_core::plan::{Pick, Reason};
use indexwatch_core::record::{Rank, UrlRecord};
use indexwatch_core::time::next_reset;
use indexwatch_core::url::UrlId;
use indexwatch_store::items::{PlanHeader, Site};
use serde::{Deserialize, Serialize};

use crate::Context;
use crate::day_plan::{DayPlan, PICKS_PER_BLOB, blob_name};

/// Each record read and not used costs a read unit.
const READ_AHEAD: usize = 25;
const HEAD_READ_AHEAD: usize = 5;

/// How far a reader has come.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Position {
    pub plan: String,
    pub pick: usize,
    #[serde(rename = "front")]
    pub urgent: Option<String>,
}

pub struct Entry {
    pub record: UrlRecord,
    pub reason: Reason,
    pub is_urgent: bool,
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
    unstored_picks: Option<&'a [Pick]>,
    pub position: Position,
    urgent: VecDeque<(String, UrlRecord)>,
    /// Where the index goes on; `None` at its end.
    urgent_from: Option<Option<String>>,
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
        day_plan: &'a DayPlan,
        from: Option<Position>,
    ) -> Self {
        let plan = &day_plan.header;
        let start = || Position {
            plan: plan.id.clone(),
            pick: plan.head,
            urgent: None,
        };
        let position = from
            .filter(|position| position.plan == plan.id)
            .unwrap_or_else(start);
        let urgent_from = Some(position.urgent.clone());
        let planned_from = position.pick;
        Self {
            context,
            site,
            plan,
            unstored_picks: day_plan.unstored_picks.as_deref(),
            position,
            urgent: VecDeque::new(),
            urgent_from,
            skips_retries: false,
            planned: VecDeque::new(),
            planned_from,
            blob: None,
            read_ahead: READ_AHEAD,
        }
    }

    /// Looks again for URLs that have become urgent meanwhile.
    pub fn rewind_urgent(&mut self) {
        self.urgent = VecDeque::new();
        self.urgent_from = Some(None);
    }

    /// Passes over all further retries without reading them.
    pub fn skip_retries(&mut self) {
        self.skips_retries = true;
        self.urgent.retain(|(key, _)| !Rank::is_retry_key(key));
    }

    pub fn close_urgent(&mut self) {
        self.urgent = VecDeque::new();
        self.urgent_from = None;
    }

    pub fn close_plan(&mut self) {
        self.planned = VecDeque::new();
        self.planned_from = self.plan.picks;
    }

    /// The next URL that is due today. Picks that are not `wanted` are passed over without being read.
    pub async fn next(&mut self, wanted: &(dyn Fn(&Pick) -> bool + Sync)) -> Result<Option<Entry>> {
        self.fill_urgent().await?;
        self.fill_planned(wanted).await?;
        let planned_rank = self.planned.front().map(|(_, entry)| entry.rank());
        if let Some((key, record)) = self
            .urgent
            .pop_front_if(|(_, record)| planned_rank.is_none_or(|rank| record.rank() <= rank))
        {
            self.position.urgent = Some(key);
            return Ok(Some(Entry {
                record,
                reason: Reason::Own,
                is_urgent: true,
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

    async fn fill_urgent(&mut self) -> Result<()> {
        let store = &self.context.store;
        let keys = self.site.keys();
        while self.urgent.is_empty()
            && let Some(after) = self.urgent_from.clone()
        {
            let mut page = store.urgent_urls(&keys, after, READ_AHEAD).await?;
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
            self.urgent.extend(read.filter(|(_, record)| {
                record.urgent_key().is_some() && record.is_due_on(self.context.today())
            }));
            self.urgent_from = page.next.map(Some);
        }
        Ok(())
    }

    async fn picks_of_blob(&self, number: usize) -> Result<Vec<Pick>> {
        if let Some(picks) = self.unstored_picks {
            return Ok(picks
                .chunks(PICKS_PER_BLOB)
                .nth(number)
                .unwrap_or_default()
                .to_vec());
        }
        let blob = self
            .context
            .store
            .blob(&self.site.keys(), &blob_name(&self.plan.id, number))
            .await?;
        Ok(Pick::unpack(&blob.unwrap_or_default()))
    }

    async fn fill_planned(&mut self, wanted: &(dyn Fn(&Pick) -> bool + Sync)) -> Result<()> {
        let store = &self.context.store;
        let keys = self.site.keys();
        while self.planned.is_empty() && self.planned_from < self.plan.picks {
            let number = self.planned_from / PICKS_PER_BLOB;
            let offset = self.planned_from % PICKS_PER_BLOB;
            let picks = match self.blob.take().filter(|blob| blob.0 == number) {
                Some((_, picks)) => picks,
                None => self.picks_of_blob(number).await?,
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
                    record.urgent_key().is_none() && record.is_due_on(self.context.today())
                };
                let entry = records.remove(&pick.id).filter(open).map(|record| Entry {
                    record,
                    reason: pick.reason,
                    is_urgent: false,
                });
                self.planned.extend(entry.map(|entry| (index, entry)));
            }
        }
        Ok(())
    }
}
