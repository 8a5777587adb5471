//! Saves verdicts: one that says anything new at once, and the rest several at a time.
//!
//! A record is written in a transaction with its counters and the catalogue's log. Sharing those
//! among a batch halves the cost, and a crash loses nothing but the date of a few old answers.

use std::collections::HashMap;

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::quota::CLOCK_SLACK;
use indexwatch_core::record::UrlRecord;
use indexwatch_core::record::history::HistoryEntry;
use indexwatch_core::time::Time;
use indexwatch_core::traffic::PageTraffic;
use indexwatch_core::url::UrlId;
use indexwatch_core::verdict::Verdict;
use indexwatch_store::items::Site;
use indexwatch_store::{Effects, Held};
use serde_json::Value;

use crate::{Context, traffic};

const BATCH: usize = 30;
const LONGEST_WAIT: TimeDelta = TimeDelta::seconds(30);

/// Google's answer to one call.
pub struct Answered {
    pub verdict: Verdict,
    pub reply: Value,
    pub asked_at: Time,
}

impl Answered {
    /// Whether it would change only when the URL was checked and when it is next due.
    pub fn says_nothing_new(&self, before: &UrlRecord) -> bool {
        let mut after = before.clone();
        let outcome = after.inspected(self.verdict.clone(), self.asked_at, before.due_trigger, 0);
        !outcome.changed
            && before.urgent_key().is_none()
            && after.cause() == before.cause()
            && after.index_drop == before.index_drop
            && after.monitoring == before.monitoring
    }

    pub async fn save(&self, context: &Context, site: &Site, held: &Held) -> Result<()> {
        let before = &held.record;
        let differs = |old: &Verdict| {
            old.status != self.verdict.status
                || old.google_canonical != self.verdict.google_canonical
        };
        let mut shown = PageTraffic::default();
        if before
            .verdict
            .as_ref()
            .map_or(self.verdict.status.is_out(), differs)
        {
            let page = UrlId::of_page(&before.url);
            shown = traffic::load_some(context, site, &[page])
                .await?
                .with_dates(page);
        }
        let may_follow = self.may_follow(context, site, before).await?;
        let apply = |_, record: &mut UrlRecord, effects: &mut Effects| {
            self.apply(context, before, shown, record, effects);
            if may_follow {
                record.follow(self.asked_at);
            }
        };
        Ok(context
            .store
            .edit_held_urls(&site.keys(), &[held], context.now(), apply)
            .await?)
    }

    /// Whether the budget has room to inspect a new page again within hours.
    async fn may_follow(&self, context: &Context, site: &Site, before: &UrlRecord) -> Result<bool> {
        if !self.verdict.status.is_out() || !before.is_worth_following(self.asked_at) {
            return Ok(false);
        }
        if before.is_followed() {
            return Ok(true);
        }
        let tally = context.store.tally(&site.keys()).await?;
        let daily_budget = site.settings.inspection.limits().daily_budget().into();
        Ok(tally.followed() < UrlRecord::most_followed(daily_budget, tally.taking_room()))
    }

    fn apply(
        &self,
        context: &Context,
        before: &UrlRecord,
        shown: PageTraffic,
        record: &mut UrlRecord,
        effects: &mut Effects,
    ) {
        let asked_at = self.asked_at;
        if record.checked_at > Some(context.now() + CLOCK_SLACK) {
            record.rewind_to(asked_at);
        }
        // A slow reply must not overwrite the answer to a later call.
        if record.checked_at > Some(asked_at) {
            return;
        }
        let clicks = shown.clicks;
        let is_first = record.verdict.is_none();
        let outcome = record.inspected(self.verdict.clone(), asked_at, before.due_trigger, clicks);
        if is_first {
            record.follow_unseen_drop(shown, asked_at);
        }
        if outcome.changed {
            effects
                .history
                .push(HistoryEntry::verdict(asked_at, record, self.reply.clone()));
        }
        effects.events.extend(
            outcome
                .event
                .map(|kind| record.event(kind, clicks, asked_at)),
        );
    }
}

/// Verdicts that say nothing new, and have yet to be saved.
#[derive(Default)]
pub struct Unsaved(Vec<(Held, Answered)>);

impl Unsaved {
    pub async fn add(
        &mut self,
        context: &Context,
        site: &Site,
        held: Held,
        answered: Answered,
    ) -> Result<()> {
        // A transaction may name a record only once.
        if self
            .0
            .iter()
            .any(|(other, _)| other.record.url == held.record.url)
        {
            self.save(context, site).await?;
        }
        self.0.push((held, answered));
        let (_, oldest) = &self.0[0];
        if self.0.len() >= BATCH || (context.now() - oldest.asked_at).abs() >= LONGEST_WAIT {
            self.save(context, site).await?;
        }
        Ok(())
    }

    pub async fn save(&mut self, context: &Context, site: &Site) -> Result<()> {
        let batch = std::mem::take(&mut self.0);
        let held: Vec<&Held> = batch.iter().map(|(held, _)| held).collect();
        let by_id: HashMap<UrlId, &(Held, Answered)> = batch
            .iter()
            .map(|pair| (pair.0.record.id(), pair))
            .collect();
        let apply = |id, record: &mut UrlRecord, effects: &mut Effects| {
            let (held, answered) = by_id[&id];
            // Another call's answer has been saved meanwhile, and this one adds nothing to it.
            if record.verdicts == held.record.verdicts {
                answered.apply(
                    context,
                    &held.record,
                    PageTraffic::default(),
                    record,
                    effects,
                );
            }
        };
        Ok(context
            .store
            .edit_held_urls(&site.keys(), &held, context.now(), apply)
            .await?)
    }
}
