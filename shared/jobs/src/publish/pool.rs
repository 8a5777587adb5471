//! Keeps the pool of pages that may need "Request indexing", and draws each day's list from it.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use indexwatch_core::publish::requests::{Candidate, Need, RequestItem};
use indexwatch_core::publish::{Class, Published, own_url, slash_twin, tracked};
use indexwatch_core::time::{Time, quota_day};
use indexwatch_core::url::{ChangeKind, UrlId, UrlRecord};
use indexwatch_store::Range;
use indexwatch_store::items::Site;

use super::log::entry_key;
use crate::Context;

const FAILING_KEPT_DAYS: i64 = 14;

pub fn property_link(site: &Site) -> String {
    let property = site
        .state
        .properties
        .last()
        .map_or(site.settings.url.as_str(), |property| &property.name);
    format!(
        "https://search.google.com/search-console?resource_id={}",
        url::form_urlencoded::byte_serialize(property.as_bytes()).collect::<String>()
    )
}

async fn read(context: &Context, site: &Site) -> Result<BTreeMap<UrlId, Candidate>> {
    let stored = context
        .store
        .values(&site.keys().requests(), Range::all())
        .await?;
    Ok(stored
        .into_iter()
        .map(|candidate| (UrlId::of(&candidate.url), candidate))
        .collect())
}

/// A person may mark a page as requested at any moment, also between two readings of it.
fn adopt_request(
    candidate: &mut Candidate,
    earlier: Option<&Candidate>,
    later: Option<&Candidate>,
) {
    let [before, after] =
        [earlier, later].map(|reading| reading.and_then(|it| it.requested.as_ref()));
    if after != before {
        candidate.requested = after.cloned();
    }
}

pub struct Pool {
    /// The candidates as they were last read from the table.
    stored: BTreeMap<UrlId, Candidate>,
    candidates: BTreeMap<UrlId, Candidate>,
    records: HashMap<UrlId, UrlRecord>,
    leaving: Vec<UrlId>,
    /// They fail their checks today, and stay in the pool until they are mended.
    failing: Vec<UrlId>,
}

impl Pool {
    /// What was carried over, with this run's pages and, on a day with changes, the tracked ones.
    pub async fn load(context: &Context, site: &Site, pages: &[Published]) -> Result<Pool> {
        let (store, keys, settings) = (&context.store, site.keys(), &site.settings);
        let day = settings.publish.schedule.day_of(context.now());
        let stored = read(context, site).await?;
        let mut candidates = stored.clone();
        let new = |url: &str, class| Candidate {
            url: url.to_owned(),
            class,
            tracked: tracked(settings, url).map(|it| it.tier.unwrap_or(3)),
            changed_at: None,
            since: day,
            requested: None,
            entry: None,
        };
        let leading = settings.publish.tracked.iter().filter(|it| {
            it.tier.is_some_and(|tier| tier <= 2) && pages.iter().any(|page| page.change.is_some())
        });
        let leading = leading
            .filter_map(|it| own_url(settings, &it.url))
            .flat_map(|url| {
                [
                    UrlId::of_page(url.as_str()),
                    UrlId::of_page(&slash_twin(url.as_str())),
                ]
            });
        for record in store
            .pages(&keys, &leading.collect::<Vec<_>>())
            .await?
            .into_values()
        {
            candidates
                .entry(record.id())
                .or_insert_with(|| new(&record.url, Class::LongTail));
        }
        let mut leaving = Vec::new();
        for page in pages.iter().filter(|page| page.live.is_some()) {
            let id = UrlId::of(&page.url);
            if page.change.is_some() && !page.went_live() {
                leaving.extend(candidates.remove(&id).map(|_| id));
            } else if page.deserves_attention() {
                let since = candidates
                    .get(&id)
                    .filter(|it| it.requested.is_none())
                    .map_or(day, |it| it.since);
                candidates.insert(
                    id,
                    Candidate {
                        changed_at: Some(page.at.min(context.now())),
                        since,
                        entry: Some(entry_key(day, page)),
                        ..new(&page.url, page.class)
                    },
                );
            }
        }
        let ids: Vec<UrlId> = candidates
            .keys()
            .copied()
            .chain(pages.iter().map(|page| UrlId::of(&page.url)))
            .collect();
        let mut failing = Vec::new();
        for (id, candidate) in &candidates {
            let fails = match pages.iter().find(|page| page.url == candidate.url) {
                Some(page) => page.indexable == Some(false),
                None => {
                    candidate.requested.is_none()
                        && super::verify::is_blocked(context, site, &candidate.url).await
                            == Some(true)
                }
            };
            failing.extend(fails.then_some(*id));
            leaving.extend(
                (fails && (day - candidate.since).num_days() > FAILING_KEPT_DAYS).then_some(*id),
            );
        }
        Ok(Pool {
            records: store.urls(&keys, &ids).await?,
            stored,
            candidates,
            leaving,
            failing,
        })
    }

    /// Nothing is claimed without an inspection since the change or the request, and from today.
    pub fn to_inspect(&self, pages: &[Published], now: Time) -> Vec<UrlRecord> {
        let changed = pages
            .iter()
            .filter(|page| page.deserves_attention())
            .map(|page| (UrlId::of(&page.url), Some(page.at)));
        let pooled = self.candidates.iter().map(|(id, it)| {
            (
                *id,
                it.requested
                    .as_ref()
                    .map(|requested| requested.at)
                    .max(it.changed_at),
            )
        });
        let wanted: BTreeMap<UrlId, Option<Time>> = changed.chain(pooled).collect();
        let stale = |(id, since): (UrlId, Option<Time>)| {
            let record = self.records.get(&id).filter(|record| record.is_active())?;
            let awaited = record.wake.is_some_and(|wake| wake.at <= now);
            (awaited
                || record.checked_at < since
                || record
                    .checked_at
                    .is_none_or(|at| quota_day(at) < quota_day(now)))
            .then(|| record.clone())
        };
        wanted.into_iter().filter_map(stale).collect()
    }

    /// Today's list and the number that carries over. Notes on each page what became of it.
    pub async fn draw_up(
        &mut self,
        context: &Context,
        site: &Site,
        pages: &mut [Published],
    ) -> Result<(Vec<RequestItem>, usize)> {
        let (publish, now) = (&site.settings.publish, context.now());
        let day = publish.schedule.day_of(now);
        self.records = context
            .store
            .urls(
                &site.keys(),
                &self.records.keys().copied().collect::<Vec<_>>(),
            )
            .await?;
        let stored = read(context, site).await?;
        for (id, candidate) in &mut self.candidates {
            adopt_request(candidate, self.stored.get(id), stored.get(id));
        }
        self.stored = stored;
        let (mut needed, mut notes) = (Vec::new(), HashMap::new());
        for (id, candidate) in self
            .candidates
            .iter()
            .filter(|(id, _)| !self.failing.contains(id))
        {
            match candidate.need(self.records.get(id), day, now) {
                Need::Request(rank, reason) if candidate.requested.is_none() => needed.push((
                    (
                        rank,
                        candidate.since,
                        candidate.tracked.unwrap_or(u8::MAX),
                        &candidate.url,
                    ),
                    *id,
                    reason,
                )),
                Need::None(why) => {
                    self.leaving.push(*id);
                    notes.insert(*id, format!("not needed ({why})"));
                }
                _ => {
                    let note = match &candidate.requested {
                        Some(it) => {
                            format!("requested by {} {}", it.by, publish.schedule.day_of(it.at))
                        }
                        None => "SC request waits for an inspection".to_owned(),
                    };
                    notes.insert(*id, note);
                }
            }
        }
        needed.sort();
        notes.extend(
            (1..)
                .zip(&needed)
                .map(|(place, (_, id, _))| (*id, format!("SC request queued #{place}"))),
        );
        for page in pages.iter_mut() {
            let id = UrlId::of(&page.url);
            let verdict = self
                .records
                .get(&id)
                .filter(|record| record.checked_at >= Some(page.at.min(now)))
                .and_then(|record| record.verdict.as_ref());
            page.google = verdict.map(|it| {
                format!(
                    "{}: {}",
                    it.verdict,
                    it.coverage.as_deref().unwrap_or(it.status.label())
                )
            });
            let why_not = match page.live {
                Some(false) if page.change == Some(ChangeKind::Removed) => "to be removed",
                Some(false) => "not live",
                _ if !page.went_live() => "removed",
                _ if page.indexable == Some(false) => "fails its checks",
                _ => "long-tail",
            };
            page.request = Some(
                notes
                    .remove(&id)
                    .unwrap_or(format!("not needed ({why_not})")),
            );
        }
        let requested = context
            .store
            .get_or_default(&site.keys().pipeline())
            .await?
            .requested;
        let requested_today = requested
            .filter(|(latest, _)| *latest == day)
            .map_or(0, |(_, count)| count);
        let room = (publish.limits.requests_per_day as usize).saturating_sub(requested_today);
        let item = |((.., url), id, reason): &((u8, _, u8, &String), UrlId, String)| {
            let link = self
                .records
                .get(id)
                .and_then(|record| record.verdict.as_ref()?.link.clone());
            RequestItem {
                url: (*url).clone(),
                reason: reason.clone(),
                link: link.unwrap_or_else(|| property_link(site)),
                requested: None,
            }
        };
        Ok((
            needed.iter().take(room).map(item).collect(),
            needed.len().saturating_sub(room),
        ))
    }

    /// Writes only what the run has changed.
    pub async fn save(&self, context: &Context, site: &Site) -> Result<()> {
        let (store, requests) = (&context.store, site.keys().requests());
        for (id, candidate) in &self.candidates {
            let earlier = self.stored.get(id);
            if self.leaving.contains(id) || earlier == Some(candidate) {
                continue;
            }
            let replace = |stored: &mut Option<Candidate>| {
                let mut candidate = candidate.clone();
                adopt_request(&mut candidate, earlier, stored.as_ref());
                *stored = Some(candidate);
            };
            store.update(&requests.key(id), replace).await?;
        }
        Ok(store
            .write_all(
                self.leaving
                    .iter()
                    .map(|id| requests.key(id).delete())
                    .collect(),
            )
            .await?)
    }
}
