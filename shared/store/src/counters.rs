//! Reads and tidies the counters that `url_edit` keeps.

use std::collections::BTreeMap;

use indexwatch_core::tally::{RISING, Tally};
use indexwatch_core::time::Day;

use crate::item::{Action, Item, key_item, text};
use crate::keys::SiteKeys;
use crate::url_edit::{Counters, MAX_COUNTER_NAMES};
use crate::{Partition, Range, Result, Store, Write};

fn counters(item: &Item) -> impl Iterator<Item = (&String, i64)> {
    item.iter()
        .filter_map(|(name, value)| Some((name, value.as_n().ok()?.parse().ok()?)))
}

fn tally_of(item: &Item) -> Tally {
    Tally(
        counters(item)
            .map(|(name, amount)| (name.clone(), amount))
            .collect(),
    )
}

impl Store {
    /// The site's totals: one query, whatever its size.
    pub async fn tally(&self, site: &SiteKeys) -> Result<Tally> {
        let mut total = Tally::default();
        self.tallies(&site.totals())
            .await?
            .values()
            .for_each(|shard| total.merge(shard));
        Ok(total)
    }

    pub async fn tallies(&self, partition: &Partition<Tally>) -> Result<BTreeMap<String, Tally>> {
        let (items, _) = self.query_items(None, &partition.pk, &Range::all()).await?;
        Ok(items
            .iter()
            .map(|item| (text(item, "sk").to_owned(), tally_of(item)))
            .collect())
    }

    pub async fn folder_tallies(
        &self,
        site: &SiteKeys,
        folders: &[String],
    ) -> Result<BTreeMap<String, Tally>> {
        let items = self
            .get_items(
                folders
                    .iter()
                    .map(|folder| site.folders().key(folder).item())
                    .collect(),
            )
            .await?;
        Ok(items
            .iter()
            .map(|item| (text(item, "sk").to_owned(), tally_of(item)))
            .collect())
    }

    /// Sets the counters by the records. False if it was told to stop, records changed meanwhile, or another recount began.
    pub async fn recount(
        &self,
        site: &SiteKeys,
        today: Day,
        must_stop: impl Fn() -> bool,
    ) -> Result<bool> {
        // Two recounts at once would each correct the same error, and a lease does not outlast a jump of the clock.
        let token = fastrand::u64(..);
        let latest = site.recount();
        self.put(&latest, &token).await?;
        let stored = self.all_counters(site).await?;
        let mut errors = Counters::default();
        let mut scan = self.every_url(site.clone());
        while let Some(records) = scan.next_page().await? {
            if must_stop() {
                return Ok(false);
            }
            for record in &records {
                errors.count(site, record.id().shard(), record, 1, today);
            }
        }
        if self.all_counters(site).await? != stored {
            return Ok(false);
        }
        for (key, tally) in stored.0 {
            let error = errors.0.entry(key).or_default();
            tally
                .0
                .iter()
                .filter(|(name, _)| !RISING.contains(&name.as_str()))
                .for_each(|(name, amount)| error.add(name, -amount));
        }
        for ((pk, sk), error) in errors.0 {
            for add in Vec::from_iter(error.0).chunks(MAX_COUNTER_NAMES) {
                let count = Action::Count {
                    key: key_item(&pk, &sk),
                    add: add.to_vec(),
                    clear: Vec::new(),
                };
                let correct = self.update_with(&latest, |stored, writes| {
                    let is_ours = *stored == Some(token);
                    if is_ours {
                        writes.push(Write(count.clone()));
                    }
                    is_ours
                });
                if !correct.await? {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    async fn all_counters(&self, site: &SiteKeys) -> Result<Counters> {
        let mut counters = Counters::default();
        for partition in [site.totals(), site.folders()] {
            let tallies = self.tallies(&partition).await?;
            counters.0.extend(
                tallies
                    .into_iter()
                    .map(|(sk, tally)| ((partition.pk.clone(), sk), tally)),
            );
        }
        Ok(counters)
    }

    /// Merges old daily counters, so that the items stay under 1 KB. Sums do not change, so a lost race is harmless.
    pub async fn fold_totals(&self, site: &SiteKeys, today: Day) -> Result<()> {
        let mut writes = Vec::new();
        for (shard, tally) in self.tallies(&site.totals()).await? {
            let mut add = BTreeMap::<String, i64>::new();
            let mut clear = Vec::new();
            for (from, to, amount) in tally.foldable(today) {
                *add.entry(to).or_default() += amount;
                clear.push((from, amount));
            }
            if clear.len() >= 4 {
                writes.push(Write(Action::Count {
                    key: site.totals().key(shard).item(),
                    add: add.into_iter().collect(),
                    clear,
                }));
            }
        }
        self.commit(&writes).await.map(drop)
    }
}
