//! Keeps the pool of pages that may need "Request indexing", and draws each day's list from it.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use indexwatch_core::publish::requests::{Candidate, Need, RequestItem};
use indexwatch_core::publish::{Class, Published, own_url, slash_twin, tracked};
use indexwatch_core::record::{ChangeKind, UrlRecord};
use indexwatch_core::time::{Day, Time, quota_day};
use indexwatch_core::url::UrlId;
use indexwatch_store::Range;
use indexwatch_store::items::Site;

use super::log::entry_key;
use super::requests::RequestList;
use super::verify;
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

/// A page that needs a request today. The fields sort the list.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Needed {
    rank: u8,
    since: Day,
    /// A page that is not tracked comes last.
    tracked_tier: u8,
    url: String,
    id: UrlId,
    reason: String,
}

/// What the day's inspections say of the pool.
#[derive(Default)]
struct Review {
    needed: Vec<Needed>,
    /// What became of each candidate, in the changelog's words.
    notes: HashMap<UrlId, String>,
}

impl Pool {
    /// What was carried over, with this run's pages and, on a day with changes, the tracked ones.
    pub async fn load(context: &Context, site: &Site, pages: &[Published]) -> Result<Pool> {
        let day = site.settings.publish.schedule.day_of(context.now());
        let stored = read(context, site).await?;
        let mut pool = Pool {
            candidates: stored.clone(),
            stored,
            records: HashMap::new(),
            leaving: Vec::new(),
            failing: Vec::new(),
        };
        if pages.iter().any(|page| page.change.is_some()) {
            pool.add_leading_pages(context, site, day).await?;
        }
        for page in pages.iter().filter(|page| page.live.is_some()) {
            pool.take_in(site, page, day, context.now());
        }
        pool.find_failing(context, site, pages, day).await;
        let ids: Vec<UrlId> = pool
            .candidates
            .keys()
            .copied()
            .chain(pages.iter().map(|page| UrlId::of(&page.url)))
            .collect();
        pool.records = context.store.urls(&site.keys(), &ids).await?;
        Ok(pool)
    }

    /// The tracked pages of the first two tiers, with or without a final slash.
    async fn add_leading_pages(&mut self, context: &Context, site: &Site, day: Day) -> Result<()> {
        let mut page_ids = Vec::new();
        for tracked in &site.settings.publish.tracked {
            if tracked.tier.is_some_and(|tier| tier <= 2)
                && let Some(url) = own_url(&site.settings, &tracked.url)
            {
                page_ids.push(UrlId::of_page(url.as_str()));
                page_ids.push(UrlId::of_page(&slash_twin(url.as_str())));
            }
        }
        for record in context
            .store
            .pages(&site.keys(), &page_ids)
            .await?
            .into_values()
        {
            self.candidates
                .entry(record.id())
                .or_insert_with(|| new_candidate(site, &record.url, Class::LongTail, day));
        }
        Ok(())
    }

    fn take_in(&mut self, site: &Site, page: &Published, day: Day, now: Time) {
        let id = UrlId::of(&page.url);
        if page.change.is_some() && !page.went_live() {
            if self.candidates.remove(&id).is_some() {
                self.leaving.push(id);
            }
            return;
        }
        if !page.deserves_attention() {
            return;
        }
        // A page that still waits for its request keeps its place in the line.
        let since = match self.candidates.get(&id) {
            Some(earlier) if earlier.requested.is_none() => earlier.since,
            _ => day,
        };
        let candidate = Candidate {
            changed_at: Some(page.at.min(now)),
            entry: Some(entry_key(day, page)),
            ..new_candidate(site, &page.url, page.class, since)
        };
        self.candidates.insert(id, candidate);
    }

    async fn find_failing(
        &mut self,
        context: &Context,
        site: &Site,
        pages: &[Published],
        day: Day,
    ) {
        for (id, candidate) in &self.candidates {
            let fails = match pages.iter().find(|page| page.url == candidate.url) {
                Some(page) => page.indexable == Some(false),
                None if candidate.requested.is_some() => false,
                None => verify::is_blocked(context, site, &candidate.url).await == Some(true),
            };
            if !fails {
                continue;
            }
            self.failing.push(*id);
            if (day - candidate.since).num_days() > FAILING_KEPT_DAYS {
                self.leaving.push(*id);
            }
        }
    }

    /// The records whose verdict is too old to go by: from before today, or from before the change or the request.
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
            let awaited = record.due_trigger.is_some_and(|trigger| trigger.at <= now);
            let is_from_today = record
                .checked_at
                .is_some_and(|at| quota_day(at) >= quota_day(now));
            if !awaited && is_from_today && record.checked_at >= since {
                return None;
            }
            Some(record.clone())
        };
        wanted.into_iter().filter_map(stale).collect()
    }

    /// Today's list. Notes on each page what became of it.
    pub async fn draw_up(
        &mut self,
        context: &Context,
        site: &Site,
        pages: &mut [Published],
    ) -> Result<RequestList> {
        let publish = &site.settings.publish;
        let now = context.now();
        let day = publish.schedule.day_of(now);
        self.read_again(context, site).await?;
        let Review { needed, mut notes } = self.review(site, day, now);
        for page in pages {
            let id = UrlId::of(&page.url);
            page.google = self
                .records
                .get(&id)
                .and_then(|record| verdict_since(record, page.at.min(now)));
            page.request = Some(
                notes
                    .remove(&id)
                    .unwrap_or_else(|| format!("not needed ({})", why_not_pooled(page))),
            );
        }
        let made_today = context
            .store
            .get_or_default(&site.keys().pipeline())
            .await?
            .requests_on(day);
        let room = (publish.limits.requests_per_day as usize).saturating_sub(made_today);
        let carried_over = needed.len().saturating_sub(room);
        let items = needed
            .into_iter()
            .take(room)
            .map(|needed| self.item(site, needed))
            .collect();
        Ok(RequestList {
            day: Some(day),
            items,
            carried_over,
        })
    }

    /// Inspections have changed the records since the pool was loaded, and a person may have made requests.
    async fn read_again(&mut self, context: &Context, site: &Site) -> Result<()> {
        let ids: Vec<UrlId> = self.records.keys().copied().collect();
        self.records = context.store.urls(&site.keys(), &ids).await?;
        let stored = read(context, site).await?;
        for (id, candidate) in &mut self.candidates {
            adopt_request(candidate, self.stored.get(id), stored.get(id));
        }
        self.stored = stored;
        Ok(())
    }

    /// Candidates that need nothing any more leave the pool.
    fn review(&mut self, site: &Site, day: Day, now: Time) -> Review {
        let mut review = Review::default();
        for (&id, candidate) in &self.candidates {
            if self.failing.contains(&id) {
                continue;
            }
            let note = match (
                candidate.need(self.records.get(&id), day, now),
                &candidate.requested,
            ) {
                (Need::None(why), _) => {
                    self.leaving.push(id);
                    format!("not needed ({why})")
                }
                (_, Some(requested)) => {
                    format!(
                        "requested by {} {}",
                        requested.by,
                        site.settings.publish.schedule.day_of(requested.at)
                    )
                }
                (Need::Unknown, None) => "SC request waits for an inspection".to_owned(),
                (Need::Request(rank, reason), None) => {
                    review.needed.push(Needed {
                        rank,
                        since: candidate.since,
                        tracked_tier: candidate.tracked.unwrap_or(u8::MAX),
                        url: candidate.url.clone(),
                        id,
                        reason,
                    });
                    continue;
                }
            };
            review.notes.insert(id, note);
        }
        review.needed.sort();
        for (place, needed) in (1..).zip(&review.needed) {
            review
                .notes
                .insert(needed.id, format!("SC request queued #{place}"));
        }
        review
    }

    fn item(&self, site: &Site, needed: Needed) -> RequestItem {
        let link = self
            .records
            .get(&needed.id)
            .and_then(|record| record.verdict.as_ref()?.link.clone());
        RequestItem {
            url: needed.url,
            reason: needed.reason,
            link: link.unwrap_or_else(|| property_link(site)),
            requested: None,
        }
    }

    /// Writes only what the run has changed.
    pub async fn save(&self, context: &Context, site: &Site) -> Result<()> {
        let store = &context.store;
        let requests = site.keys().requests();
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

fn new_candidate(site: &Site, url: &str, class: Class, since: Day) -> Candidate {
    Candidate {
        url: url.to_owned(),
        class,
        tracked: tracked(&site.settings, url).map(|tracked| tracked.tier.unwrap_or(3)),
        changed_at: None,
        since,
        requested: None,
        entry: None,
    }
}

/// What Google has said of the page, unless that is older than its change.
fn verdict_since(record: &UrlRecord, changed_at: Time) -> Option<String> {
    if record.checked_at < Some(changed_at) {
        return None;
    }
    let verdict = record.verdict.as_ref()?;
    Some(format!(
        "{}: {}",
        verdict.verdict,
        verdict
            .coverage
            .as_deref()
            .unwrap_or(verdict.status.label())
    ))
}

fn why_not_pooled(page: &Published) -> &'static str {
    match page.live {
        Some(false) if page.change == Some(ChangeKind::Removed) => "to be removed",
        Some(false) => "not live",
        _ if !page.went_live() => "removed",
        _ if page.indexable == Some(false) => "fails its checks",
        _ => "long-tail",
    }
}
