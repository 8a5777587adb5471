//! The design's promises about what is stored and told.

use std::collections::{BTreeMap, BTreeSet};

use chrono::TimeDelta;
use indexwatch_core::event::{Event, EventKind, NOT_CONFIRMED};
use indexwatch_core::record::{Facts, UrlRecord};
use indexwatch_core::status::Status;
use indexwatch_core::tally::{RISING, Tally};
use indexwatch_core::time::quota_day;
use indexwatch_jobs::catalogue;
use indexwatch_sandbox::World;
use indexwatch_store::items::Site;
use indexwatch_store::{Range, keys};

use super::outcome::{BrokenPromise, Outcome, promise};
use super::outside::WEBHOOK_SECRET;
use super::state::{SITES, Simulation};

impl Simulation {
    pub(super) async fn site(&self, site: usize) -> Site {
        self.store
            .get(&keys::sites().key(SITES[site].0))
            .await
            .unwrap()
            .unwrap()
    }

    pub(super) async fn records(&self, site: usize) -> Vec<UrlRecord> {
        self.store
            .scan_urls(&self.site(site).await.keys(), None, 1000)
            .await
            .unwrap()
            .items
    }

    pub(super) async fn has_seen_every_file(&self, site: usize) -> bool {
        let files = self
            .store
            .values(&self.site(site).await.keys().files(), Range::all())
            .await
            .unwrap();
        files.iter().filter(|file| file.has_baseline).count() == 3
    }

    pub(super) async fn check_the_records(&mut self) -> Outcome {
        for (site, id, url) in std::mem::take(&mut self.checks) {
            let check = self
                .store
                .get(&self.site(site).await.keys().checks().key(&id))
                .await
                .unwrap();
            if check
                .ok_or(BrokenPromise("a check was lost".into()))?
                .finished_at
                .is_none()
            {
                self.checks.push((site, id, url));
            }
        }
        let changed = std::mem::take(&mut self.faults.state().changed_sites);
        if changed.is_empty() {
            return Ok(());
        }
        for index in 0..SITES.len() {
            let keys = self.site(index).await.keys();
            if changed.contains(keys.uid()) {
                let records = self.records(index).await;
                records
                    .iter()
                    .try_for_each(|record| self.check_verdict(record))?;
                self.check_removals(index, &records).await?;
                if !self.totals_may_differ {
                    self.check_catalogue(index, &records).await?;
                    self.check_totals(self.store.tally(&keys).await.unwrap(), &records)?;
                }
            }
        }
        Ok(())
    }

    pub(super) async fn check_all_totals(&self) -> Outcome {
        for site in 0..SITES.len() {
            let tally = self
                .store
                .tally(&self.site(site).await.keys())
                .await
                .unwrap();
            let records = self.records(site).await;
            self.check_totals(tally, &records)?;
            self.check_catalogue(site, &records).await?;
        }
        Ok(())
    }

    /// The copy in memory, with whatever it has followed of the log and of builds, says what the records say.
    async fn check_catalogue(&self, site: usize, records: &[UrlRecord]) -> Outcome {
        let site = self.site(site).await;
        let mut context = self.rig.host.context();
        context.store = self.store.clone();
        let listed = catalogue::query(&context, &site, |loaded| {
            let active = loaded.catalogue.active();
            active
                .iter()
                .map(|(url, entry)| (url.to_owned(), entry.facts))
                .collect::<BTreeMap<_, _>>()
        });
        let listed = listed
            .await
            .unwrap()
            .ok_or(BrokenPromise("the catalogue was not read in time".into()))?;
        let active = records.iter().filter(|record| record.is_active());
        let stored: BTreeMap<_, _> = active
            .map(|record| (record.url.clone(), Facts::of(record)))
            .collect();
        promise(listed == stored, || {
            format!("the catalogue has {listed:?}, and the records {stored:?}")
        })
    }

    fn check_verdict(&self, record: &UrlRecord) -> Outcome {
        let said = self
            .heard
            .verdicts
            .get(&record.url)
            .map_or(&[][..], Vec::as_slice);
        let is_answer = |(at, status): &(_, Status)| {
            Some(*at) >= record.checked_at && *status == record.status()
        };
        promise(
            record.verdict.is_none()
                || (said.iter().any(is_answer) && record.verdicts as usize <= said.len()),
            || {
                format!(
                    "{} is {} as of {:?}, after {} verdicts, but Google said {said:?}",
                    record.url,
                    record.status(),
                    record.checked_at,
                    record.verdicts
                )
            },
        )
    }

    fn check_totals(&self, mut stored: Tally, records: &[UrlRecord]) -> Outcome {
        let mut recount = Tally::default();
        let today = quota_day(self.rig.world().now());
        records
            .iter()
            .for_each(|record| recount.count(record, 1, today));
        for (from, to, amount) in stored.foldable(today) {
            stored.add(&from, -amount);
            stored.add(&to, amount);
        }
        stored.0.retain(|name, _| !RISING.contains(&name.as_str()));
        promise(stored == recount, || {
            format!("the totals are {stored:?}, and the records {recount:?}")
        })
    }

    pub(super) async fn check_the_end(&self) -> Outcome {
        promise(self.checks.is_empty(), || {
            format!("checks were left undone: {:?}", self.checks)
        })?;
        for (index, pages) in self.sites.iter().enumerate() {
            let site = self.site(index).await;
            let records = self.records(index).await;
            let expected: BTreeSet<_> = pages
                .listed
                .iter()
                .map(|page| (&page.url, self.truth(&page.url)))
                .collect();
            let active = records.iter().filter(|record| record.is_active());
            let found: BTreeSet<_> = active
                .map(|record| (&record.url, record.status()))
                .collect();
            promise(found == expected, || {
                format!(
                    "work was left undone: {:?}",
                    found.symmetric_difference(&expected).collect::<Vec<_>>()
                )
            })?;
            promise(site.state.problems.is_empty(), || {
                format!("{} still has {:?}", site.id(), site.state.problems)
            })?;
            let pending_alerts: Vec<_> = pages.news.difference(&self.heard.by_indexnow).collect();
            promise(pending_alerts.is_empty(), || {
                format!("IndexNow never heard of {pending_alerts:?}")
            })?;
            let events = self
                .store
                .values(&site.keys().events(), Range::all())
                .await
                .unwrap();
            events
                .iter()
                .try_for_each(|event| self.check_alert(event))?;
        }
        let is_live_alarm = |body: &String| {
            body.contains("\"live_change\"") && !body.contains("live-robots-failing")
        };
        promise(!self.heard.alerts.iter().any(is_live_alarm), || {
            "a false alarm: no page has changed".into()
        })?;
        self.check_secrets().await
    }

    fn check_alert(&self, event: &Event) -> Outcome {
        let is_true = match (event.kind, &event.url) {
            // After six hours of failed calls, one answer is enough.
            (EventKind::Dropped, Some(url)) if event.detail.ends_with(NOT_CONFIRMED) => {
                self.heard.verdicts[url].iter().any(|(at, status)| {
                    *status == Status::NotIndexed && event.at - *at >= TimeDelta::minutes(359)
                })
            }
            (EventKind::Dropped, Some(url)) => {
                let said = &self.heard.verdicts[url];
                let mut out = said
                    .iter()
                    .filter(|(_, status)| *status == Status::NotIndexed)
                    .map(|(at, _)| *at);
                // The product dates a call when it leaves, and the sandbox when it arrives.
                out.next()
                    .zip(out.next_back())
                    .is_some_and(|(first, last)| last - first >= TimeDelta::minutes(29))
            }
            (EventKind::AccessLost | EventKind::CanonicalOverruled, _) => false,
            _ => return Ok(()),
        };
        promise(is_true, || format!("a false alarm: {event:?}"))?;
        promise(
            self.heard
                .alerts
                .iter()
                .any(|body| body.contains(&event.id)),
            || format!("never told: {event:?}"),
        )
    }

    async fn check_secrets(&self) -> Outcome {
        let backup = serde_json::to_string(&self.rig.all("/v1/backup").await).unwrap();
        let slack: String = self
            .rig
            .world()
            .messages
            .iter()
            .map(|message| message.text.as_str())
            .collect();
        let shown = [backup, slack, self.heard.alerts.concat()].concat();
        let secrets = [World::SLACK_TOKEN, WEBHOOK_SECRET, "PRIVATE KEY", "ya29."];
        secrets.iter().try_for_each(|secret| {
            promise(!shown.contains(secret), || format!("{secret} was shown"))
        })
    }
}
