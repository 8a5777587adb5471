//! The design's promises, as checks on the simulated world and the store.

use std::collections::BTreeSet;

use indexwatch_core::event::EventKind;
use indexwatch_core::tally::{Tally, UNPLANNED};
use indexwatch_core::time::quota_day;
use indexwatch_core::url::UrlRecord;
use indexwatch_core::verdict::Status;
use indexwatch_sandbox::{Coverage, Service, World};
use indexwatch_store::items::{QuotaKind, Site};
use indexwatch_store::{Range, keys};

use super::{DAILY_LIMIT, PROPERTY, SITES, Simulation};

fn promise(kept: bool, broken: impl FnOnce() -> String) -> Result<(), String> {
    kept.then_some(()).ok_or_else(broken)
}

impl Simulation {
    async fn site(&self, id: &str) -> (Site, Vec<UrlRecord>) {
        let context = self.rig.host.context();
        let site = context.site(id).await.unwrap().unwrap();
        let records = context.store.scan_urls(&site.keys(), None, 1000).await.unwrap().items;
        (site, records)
    }

    pub(super) async fn check_the_quota(&self, first_call: usize) -> Result<(), String> {
        let context = self.rig.host.context();
        let counted = context
            .store
            .get_or_default(&keys::ledger(QuotaKind::Inspection, PROPERTY))
            .await
            .unwrap()
            .at(context.now())
            .used();
        let world = self.rig.world();
        let today = world.calls.iter().rev().take_while(|call| quota_day(call.at) == context.today());
        let sent = today.filter(|call| call.service == Service::Inspect).count() as u32;
        promise(sent <= counted.min(DAILY_LIMIT), || {
            format!("quota: {sent} calls were sent, {counted} counted and {DAILY_LIMIT} allowed")
        })?;
        let mut seen = BTreeSet::new();
        let twice = world.calls[first_call..]
            .iter()
            .find(|call| call.service == Service::Inspect && call.status == 200 && !seen.insert(&call.url));
        twice.map_or(Ok(()), |call| Err(format!("lease: {} was inspected twice at once", call.url)))
    }

    pub(super) async fn check_the_records(&self) -> Result<(), String> {
        let context = self.rig.host.context();
        for (id, listed) in SITES.iter().zip(&self.listed) {
            let (site, records) = self.site(id).await;
            let (mut recount, mut stored) = (Tally::default(), context.store.tally(&site.keys()).await.unwrap());
            for record in &records {
                recount.count(record, 1, context.today());
                let was_said = match record.status() {
                    Status::NotIndexed => self.ever_dropped.contains(&record.url),
                    status => !status.is_out(),
                };
                promise(was_said, || format!("{} is {}, which Google never said", record.url, record.status()))?;
                promise(record.is_active() || listed.iter().all(|page| page.0 != record.url), || {
                    format!("{} was removed while listed", record.url)
                })?;
            }
            for (from, to, amount) in stored.foldable(context.today()) {
                stored.add(&from, -amount);
                stored.add(&to, amount);
            }
            stored.0.remove(UNPLANNED);
            promise(stored == recount, || format!("the totals of {id} are {stored:?}, and its records {recount:?}"))?;
        }
        Ok(())
    }

    pub(super) async fn check_the_end(&self) -> Result<(), String> {
        let context = self.rig.host.context();
        let told: String = self.rig.world().messages.iter().map(|message| message.text.clone()).collect();
        promise(!told.contains(World::SLACK_TOKEN) && !told.contains("Access to Search Console is lost"), || {
            format!("a false alarm or a secret: {told}")
        })?;
        for (id, listed) in SITES.iter().zip(&self.listed) {
            let (site, records) = self.site(id).await;
            let truth = |url: &str| {
                if self.rig.world().index[url].coverage == Coverage::Indexed {
                    Status::Indexed
                } else {
                    Status::NotIndexed
                }
            };
            let expected: BTreeSet<_> = listed.iter().map(|page| (page.0.clone(), truth(&page.0))).collect();
            let found: BTreeSet<_> = records
                .iter()
                .filter(|record| record.is_active())
                .map(|record| (record.url.clone(), record.status()))
                .collect();
            promise(found == expected, || {
                format!("work was left undone: {:?}", found.symmetric_difference(&expected).collect::<Vec<_>>())
            })?;
            promise(site.state.problems.is_empty(), || format!("{id} still has {:?}", site.state.problems))?;
            promise(context.store.values(&site.keys().unsent(), Range::all()).await.unwrap().is_empty(), || {
                "IndexNow was not told all".into()
            })?;
            for event in context.store.values(&site.keys().events(), Range::all()).await.unwrap() {
                let Some(url) = event.url.filter(|_| event.kind == EventKind::Dropped) else { continue };
                promise(self.ever_dropped.contains(&url), || format!("a false alarm about {url}"))?;
                promise(told.contains(&url), || format!("the drop of {url} was never told"))?;
            }
        }
        Ok(())
    }
}
