//! The pages that the pipeline follows, as the table holds them.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use indexwatch_core::publish::followed::{End, FollowedPage, KEPT_AFTER_END};
use indexwatch_core::publish::{Class, Published, slash_twin, spellings};
use indexwatch_core::record::{ChangeKind, UrlRecord};
use indexwatch_core::time::{Day, Time};
use indexwatch_core::url::UrlId;
use indexwatch_store::Range;
use indexwatch_store::items::Site;

use super::log;
use crate::Context;

pub struct Followed {
    /// As they were last read from the table.
    stored: BTreeMap<UrlId, FollowedPage>,
    pages: BTreeMap<UrlId, FollowedPage>,
    records: HashMap<UrlId, UrlRecord>,
}

/// As the last run left them.
pub async fn stored(context: &Context, site: &Site) -> Result<Vec<FollowedPage>> {
    let partition = site.keys().followed();
    let pages = context.store.values(&partition, Range::all()).await?;
    Ok(pages.into_iter().map(FollowedPage::upgraded).collect())
}

async fn stored_by_id(context: &Context, site: &Site) -> Result<BTreeMap<UrlId, FollowedPage>> {
    let pages = stored(context, site).await?;
    Ok(pages.into_iter().map(|page| (page.id(), page)).collect())
}

/// A person may mark or dismiss a page at any moment, also between two readings of it.
fn keep_persons_work(
    page: &mut FollowedPage,
    earlier: Option<&FollowedPage>,
    later: Option<&FollowedPage>,
) {
    let Some((earlier, later)) = earlier.zip(later) else {
        return;
    };
    if later.requested != earlier.requested {
        page.requested.clone_from(&later.requested);
    }
    if later.dismissed_at != earlier.dismissed_at {
        page.dismissed_at = later.dismissed_at;
        page.told.clone_from(&later.told);
    }
}

/// Of the many pages that only a sitemap reports, those that are sound and not worth a request are left to the timer.
fn is_worth_following(page: &Published) -> bool {
    let is_faulty = page.live == Some(false) || page.indexable == Some(false);
    let is_merged = page.pull.is_some() && page.change.is_some();
    is_faulty || is_merged || page.deserves_attention()
}

impl Followed {
    /// Each is as far along as its record says now, which may be further than the last run saw.
    pub async fn load(context: &Context, site: &Site) -> Result<Followed> {
        let stored = stored_by_id(context, site).await?;
        let now = context.now();
        let mut pages = stored.clone();
        pages.retain(|_, page| page.ended_at().is_none_or(|at| now - at < KEPT_AFTER_END));
        for page in pages.values_mut() {
            page.follow_settings(&site.settings);
        }
        let mut followed = Followed {
            stored,
            pages,
            records: HashMap::new(),
        };
        followed.observe_all(context, site).await?;
        Ok(followed)
    }

    pub fn pages(&self) -> impl Iterator<Item = &FollowedPage> {
        self.pages.values()
    }

    pub(super) fn pages_mut(&mut self) -> impl Iterator<Item = &mut FollowedPage> {
        self.pages.values_mut()
    }

    pub(super) fn get_mut(&mut self, id: UrlId) -> Option<&mut FollowedPage> {
        self.pages.get_mut(&id)
    }

    /// A page that was not live may have turned up with a final slash added or taken off.
    pub fn find(&self, url: &str) -> Option<&FollowedPage> {
        let twin = self.pages.get(&UrlId::of(&slash_twin(url)));
        self.pages
            .get(&UrlId::of(url))
            .or(twin.filter(|twin| twin.live_at.is_none()))
    }

    pub(super) fn record(&self, id: UrlId) -> Option<&UrlRecord> {
        self.records.get(&id)
    }

    pub(super) async fn read_records(
        &mut self,
        context: &Context,
        site: &Site,
        ids: &[UrlId],
    ) -> Result<()> {
        let records = context.store.urls(&site.keys(), ids).await?;
        self.records.extend(records);
        Ok(())
    }

    pub(super) async fn observe(
        &mut self,
        context: &Context,
        site: &Site,
        ids: &[UrlId],
    ) -> Result<()> {
        self.read_records(context, site, ids).await?;
        for id in ids {
            if let Some(page) = self.pages.get_mut(id) {
                page.observe(self.records.get(id), context.now());
            }
        }
        Ok(())
    }

    pub(super) async fn observe_all(&mut self, context: &Context, site: &Site) -> Result<()> {
        let unended = self.pages().filter(|page| page.end.is_none());
        let ids: Vec<UrlId> = unended.map(FollowedPage::id).collect();
        self.observe(context, site, &ids).await
    }

    /// Takes in what people have done since the pages were read.
    pub(super) async fn catch_up(&mut self, context: &Context, site: &Site) -> Result<()> {
        let mut latest = stored_by_id(context, site).await?;
        for (id, earlier) in &mut self.stored {
            let Some(later) = latest.remove(id) else {
                continue;
            };
            if let Some(page) = self.pages.get_mut(id) {
                keep_persons_work(page, Some(earlier), Some(&later));
            }
            *earlier = later;
        }
        Ok(())
    }

    /// Takes in a page that a run has decided. `day` is that of its line in the changelog.
    pub(super) fn take_in(&mut self, site: &Site, page: &Published, day: Day, now: Time) {
        let entry = log::entry_key(day, page);
        let found = self.find(&page.url).map(FollowedPage::id);
        let earlier = found.and_then(|id| self.pages.remove(&id));
        let mut followed = match earlier {
            Some(mut earlier) if page.change == Some(ChangeKind::Removed) => {
                // A merged page that only drops out of the sitemaps stays in view.
                if earlier.end.is_none() && (page.pull.is_some() || earlier.pull.is_none()) {
                    earlier.end = Some(End::Removed(now));
                }
                self.pages.insert(earlier.id(), earlier);
                return;
            }
            Some(earlier) if earlier.is_open() || earlier.entry.as_ref() == Some(&entry) => earlier,
            _ if page.change != Some(ChangeKind::Removed) && is_worth_following(page) => {
                FollowedPage::new(&site.settings, &page.url, page.class, day)
            }
            _ => {
                self.pages
                    .extend(earlier.map(|earlier| (earlier.id(), earlier)));
                return;
            }
        };
        followed.url.clone_from(&page.url);
        if page.tracked {
            followed.tracked =
                FollowedPage::new(&site.settings, &page.url, page.class, day).tracked;
        }
        followed.take_in(page, &entry, day, now);
        self.pages.insert(followed.id(), followed);
    }

    /// The tracked pages of the first two tiers are listed whenever they are out of the index.
    pub(super) async fn add_leading_pages(
        &mut self,
        context: &Context,
        site: &Site,
        day: Day,
    ) -> Result<()> {
        let mut page_ids = Vec::new();
        for tracked in &site.settings.publish.tracked {
            if tracked.tier.is_some_and(|tier| tier <= 2) {
                let urls = spellings(&site.settings, tracked);
                page_ids.extend(urls.iter().map(|url| UrlId::of_page(url)));
            }
        }
        page_ids.sort();
        page_ids.dedup();
        let records = context.store.pages(&site.keys(), &page_ids).await?;
        for record in records.into_values().filter(UrlRecord::is_active) {
            let fresh = FollowedPage::new(&site.settings, &record.url, Class::LongTail, day);
            match self.pages.get_mut(&record.id()) {
                Some(page) if page.end.is_none() => page.tracked = fresh.tracked,
                Some(_) if !record.status().is_out() => {}
                _ => drop(self.pages.insert(record.id(), fresh)),
            }
        }
        Ok(())
    }

    /// Writes only what has changed.
    pub(super) async fn save(&self, context: &Context, site: &Site) -> Result<()> {
        let partition = site.keys().followed();
        let mut deletions = Vec::new();
        for (id, page) in &self.pages {
            let earlier = self.stored.get(id);
            // A tracked page that turns out to be indexed was never on its way.
            if page.merged_at.is_none() && matches!(page.end, Some(End::StillIndexed(_))) {
                deletions.extend(earlier.map(|_| partition.key(id).delete()));
            } else if earlier != Some(page) {
                let replace = |stored: &mut Option<FollowedPage>| {
                    let mut page = page.clone();
                    keep_persons_work(&mut page, earlier, stored.as_ref());
                    *stored = Some(page);
                };
                context.store.update(&partition.key(id), replace).await?;
            }
        }
        let gone = self.stored.keys().filter(|id| !self.pages.contains_key(id));
        deletions.extend(gone.map(|id| partition.key(id).delete()));
        Ok(context.store.write_all(deletions).await?)
    }
}

/// Changes one stored page, if it is there.
pub(super) async fn edit(
    context: &Context,
    site: &Site,
    id: UrlId,
    mut change: impl FnMut(&mut FollowedPage),
) -> Result<Option<FollowedPage>> {
    let key = site.keys().followed().key(id);
    let update = context.store.update(&key, |stored| {
        change(stored.as_mut()?);
        stored.clone()
    });
    Ok(update.await?)
}

/// Gives a change that the sitemaps reported first its pull request.
pub(super) async fn attribute(context: &Context, site: &Site, page: &Published) -> Result<()> {
    if page.change == Some(ChangeKind::Removed) {
        return Ok(());
    }
    let now = context.now();
    let day = site.settings.publish.schedule.day_of(now);
    let key = site.keys().followed().key(UrlId::of(&page.url));
    let update = context.store.update(&key, |stored| {
        let followed = stored.get_or_insert_with(|| FollowedPage {
            is_new: page.change == Some(ChangeKind::New),
            changed_at: Some(page.at),
            live_at: Some(now),
            checked_at: Some(now),
            ..FollowedPage::new(&site.settings, &page.url, page.class, day)
        });
        followed.pull.clone_from(&page.pull);
        followed.merged_at = Some(followed.merged_at.map_or(page.at, |at| at.min(page.at)));
        followed.entry.clone()
    });
    let entry = update.await?;
    log::edit(context, site, entry.as_slice(), |line| {
        line.pull = line.pull.take().or(page.pull.clone())
    })
    .await
}

/// Writes the page's outcome into its lines of the changelog, after which it is no news.
pub(super) async fn tell(context: &Context, site: &Site, page: &FollowedPage) -> Result<()> {
    let outcome = page.outcome(&site.settings.publish.schedule);
    if outcome == page.told {
        return Ok(());
    }
    let entries = [&page.earlier_entries, page.entry.as_slice()].concat();
    log::edit(context, site, &entries, |line| {
        line.outcome.clone_from(&outcome)
    })
    .await?;
    edit(context, site, page.id(), |page| {
        page.told.clone_from(&outcome)
    })
    .await?;
    Ok(())
}

/// Takes a page or an unmatched file out of view, or with `None` brings it back. False if the id names neither.
pub async fn dismiss(context: &Context, site: &Site, id: &str, at: Option<Time>) -> Result<bool> {
    if let Ok(url_id) = id.parse()
        && let Some(page) = edit(context, site, url_id, |page| page.dismissed_at = at).await?
    {
        tell(context, site, &page).await?;
        return Ok(true);
    }
    let key = site.keys().unmatched_files().key(id);
    let update = context.store.update(&key, |stored| {
        stored.as_mut().map(|file| file.dismissed_at = at).is_some()
    });
    Ok(update.await?)
}
