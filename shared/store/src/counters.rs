//! Reads and tidies the counters that `url_edit` keeps.

use std::collections::BTreeMap;

use indexwatch_core::tally::Tally;
use indexwatch_core::time::Day;

use crate::keys::SiteKeys;
use crate::table::{Action, Item, text};
use crate::{Partition, Range, Result, Store, Write};

fn counters(item: &Item) -> impl Iterator<Item = (&String, i64)> {
    item.iter().filter_map(|(name, value)| Some((name, value.as_n().ok()?.parse().ok()?)))
}

fn tally_of(item: &Item) -> Tally {
    Tally(counters(item).map(|(name, amount)| (name.clone(), amount)).collect())
}

impl Store {
    /// The site's totals: one query, whatever its size.
    pub async fn tally(&self, site: &SiteKeys) -> Result<Tally> {
        let mut total = Tally::default();
        self.tallies(&site.totals()).await?.values().for_each(|shard| total.merge(shard));
        Ok(total)
    }

    pub async fn tallies(&self, partition: &Partition<Tally>) -> Result<BTreeMap<String, Tally>> {
        let (items, _) = self.query_items(None, &partition.pk, &Range::all()).await?;
        Ok(items.iter().map(|item| (text(item, "sk").to_owned(), tally_of(item))).collect())
    }

    pub async fn folder_tallies(&self, site: &SiteKeys, folders: &[String]) -> Result<BTreeMap<String, Tally>> {
        let items = self.get_items(folders.iter().map(|folder| site.folders().key(folder).item()).collect()).await?;
        Ok(items.iter().map(|item| (text(item, "sk").to_owned(), tally_of(item))).collect())
    }

    /// Merges old daily counters, so that the items stay under 1 KB. Sums do not change, so a lost race is harmless.
    pub async fn fold_totals(&self, site: &SiteKeys, today: Day) -> Result<()> {
        let mut writes = Vec::new();
        for (shard, tally) in self.tallies(&site.totals()).await? {
            let (mut add, mut clear) = (BTreeMap::<String, i64>::new(), Vec::new());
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
