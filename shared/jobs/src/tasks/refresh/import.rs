//! Writes the URLs that joined a sitemap file, or whose dates or spellings changed there.

use std::collections::BTreeMap;

use anyhow::Result;
use indexwatch_core::property::coverage;
use indexwatch_core::quota::CLOCK_SLACK;
use indexwatch_core::record::{Listed, Origin, Urgency, UrlRecord};
use indexwatch_core::sitemap::file::{File, file_id};
use indexwatch_core::sitemap::listing::Difference;
use indexwatch_core::sitemap::{Entry, Kind};
use indexwatch_core::text::thousands;
use indexwatch_core::url::UrlId;
use indexwatch_store::items::Site;

use crate::sitemap_lists::Files;
use crate::submissions::queue_for_indexnow;
use crate::{Context, admission};

const CHUNK: usize = 900;
/// More news than this is planned and paced like routine work, instead of jumping the queue.
const MAX_URGENT: usize = 500;
/// Fewer restless URLs than this, such as a home page and a few sections, may well change that often.
const MIN_RESTLESS_TO_NAME: usize = 5;

pub enum Imported {
    Done,
    Refused(String),
    OutOfTime,
}

/// A file's entries by page id, in that order.
pub struct Pages(pub Vec<(UrlId, Entry)>);

impl Pages {
    pub fn entry(&self, page: UrlId) -> Option<&Entry> {
        self.0
            .binary_search_by_key(&page, |known| known.0)
            .ok()
            .map(|index| &self.0[index].1)
    }
}

#[derive(Default)]
pub struct Applied {
    /// Pages that did not fit `max_urls`, in order.
    pub without_room: Vec<UrlId>,
    /// A URL whose date says nothing, if there are such.
    pub restless_example: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Happening {
    Joined,
    Redated,
}

pub struct Import<'a> {
    context: &'a Context,
    site: &'a Site,
    file: String,
    pages: &'a Pages,
    difference: &'a Difference,
    news: bool,
    pub stamped: bool,
}

/// Those of the pages that would add to the site's total.
pub async fn needing_room(context: &Context, site: &Site, pages: &[UrlId]) -> Result<Vec<UrlId>> {
    let mut needing = Vec::new();
    for pages in pages.chunks(CHUNK) {
        let records = context.store.pages(&site.keys(), pages).await?;
        needing.extend(
            pages
                .iter()
                .filter(|page| records.get(page).is_none_or(UrlRecord::would_rejoin)),
        );
    }
    Ok(needing)
}

impl<'a> Import<'a> {
    pub fn new(
        context: &'a Context,
        site: &'a Site,
        url: &str,
        pages: &'a Pages,
        difference: &'a Difference,
        news: bool,
    ) -> Self {
        Self {
            context,
            site,
            file: file_id(url),
            pages,
            difference,
            news,
            stamped: false,
        }
    }

    /// Decides whether the dates that moved were stamped.
    pub async fn judge_dates(&mut self, file: &mut File) -> Result<()> {
        let Difference {
            joined,
            redated,
            dated,
            ..
        } = self.difference;
        let mut example = redated.first().copied();
        let mut moved = redated.len();
        let mut dated = *dated;
        // A build may rename its files too, and then the stamped dates come with URLs that only seem to join.
        if self.news && !file.rolling && joined.len() > dated.max(1) {
            for pages in joined.chunks(CHUNK) {
                for (page, record) in self.context.store.pages(&self.site.keys(), pages).await? {
                    let lastmod = self.pages.entry(page).and_then(|entry| entry.lastmod);
                    let Some((new, old)) = lastmod.zip(record.lastmod) else {
                        continue;
                    };
                    dated += 1;
                    if new > old {
                        moved += 1;
                        example.get_or_insert(page);
                    }
                }
            }
        }
        let Some(example) = example.and_then(|page| self.pages.entry(page)) else {
            return Ok(());
        };
        self.stamped = file
            .habits
            .dates_moved(moved, dated, &example.loc, self.context.now());
        if self.stamped {
            let stamp = self
                .pages
                .0
                .iter()
                .filter_map(|page| page.1.lastmod)
                .max()
                .min(Some(self.context.now()));
            self.context
                .update_state(self.site, |state| {
                    state.last_stamp = state.last_stamp.max(stamp)
                })
                .await?;
        }
        Ok(())
    }

    /// Why the file cannot be taken, if it would pass `max_urls` even once the URLs that have left are removed.
    pub async fn over_limit(&self) -> Result<Option<String>> {
        let Difference { joined, left, .. } = self.difference;
        if joined.is_empty() {
            return Ok(None);
        }
        let limit = self.site.settings.max_urls;
        let staying = self
            .context
            .store
            .tally(&self.site.keys())
            .await?
            .taking_room()
            .saturating_sub(left.len() as u64);
        let mut total = staying + joined.len() as u64;
        if total > limit && staying > 0 {
            total = staying + needing_room(self.context, self.site, joined).await?.len() as u64;
        }
        if total > limit && self.news {
            total = total.min(self.listed_by_all_files().await?);
        }
        if total <= limit || total <= staying {
            return Ok(None);
        }
        Ok(Some(self.refusal(total)))
    }

    /// The site's total also counts URLs that other files have dropped, until the refresh ends.
    async fn listed_by_all_files(&self) -> Result<u64> {
        let files = Files::load(self.context, self.site).await?;
        let tree = files.walk(&self.site.state.sources);
        let others = files
            .reached(&tree)
            .filter(|file| file_id(&file.url) != self.file && file.kind != Some(Kind::Index));
        Ok(self.pages.0.len() as u64
            + others
                .map(|file| file.entries.saturating_sub(file.foreign))
                .sum::<u64>())
    }

    pub fn refusal(&self, total: u64) -> String {
        format!(
            "it would bring the site to {} URLs, past its max_urls of {}; raise `max_urls`",
            thousands(total),
            thousands(self.site.settings.max_urls)
        )
    }

    /// `None` if time ran out.
    pub async fn apply(&self) -> Result<Option<Applied>> {
        let mut applied = Applied::default();
        for pages in self.difference.joined.chunks(CHUNK) {
            if self.context.out_of_time() {
                return Ok(None);
            }
            let Some(without_room) =
                admission::in_turn(self.context, self.site, self.admit(pages)).await?
            else {
                return Ok(None);
            };
            applied.without_room.extend(without_room?);
        }
        for pages in self.difference.respelt.chunks(CHUNK) {
            if self.context.out_of_time() {
                return Ok(None);
            }
            self.respell(pages).await?;
        }
        let mut restless = Vec::new();
        for pages in self.really_redated().chunks(CHUNK) {
            if self.context.out_of_time() {
                return Ok(None);
            }
            restless.extend(self.write(pages, Happening::Redated).await?);
        }
        let is_time_of_fetch = |entry: &Entry| {
            entry
                .lastmod
                .is_some_and(|date| (self.context.now() - date).abs() <= CLOCK_SLACK)
        };
        let example = restless
            .iter()
            .find(|entry| restless.len() >= MIN_RESTLESS_TO_NAME || is_time_of_fetch(entry));
        applied.restless_example = example.map(|entry| entry.loc.clone());
        Ok(Some(applied))
    }

    fn really_redated(&self) -> &[UrlId] {
        if self.stamped {
            &[]
        } else {
            &self.difference.redated
        }
    }

    /// Writes the pages that fit, and returns the others.
    async fn admit(&self, pages: &[UrlId]) -> Result<Vec<UrlId>> {
        let room = admission::room(self.context, self.site).await?;
        let mut without_room = Vec::new();
        if pages.len() as u64 > room {
            without_room = needing_room(self.context, self.site, pages).await?;
            if without_room.len() as u64 <= room {
                without_room.clear();
            }
        }
        let fitting: Vec<UrlId> = pages
            .iter()
            .copied()
            .filter(|page| without_room.binary_search(page).is_err())
            .collect();
        self.write(&fitting, Happening::Joined).await?;
        Ok(without_room)
    }

    /// Each page's entry, by the id that its record has or will have.
    async fn entries(&self, pages: &[UrlId]) -> Result<BTreeMap<UrlId, &'a Entry>> {
        let keys = self.site.keys();
        let ids = self.context.store.record_ids(&keys, pages).await?;
        let mut entries: BTreeMap<UrlId, &Entry> = ids
            .into_iter()
            .zip(pages)
            .filter_map(|(id, page)| Some((id, self.pages.entry(*page)?)))
            .collect();
        // A new record takes its id from the sitemap's spelling.
        let is_spelt_otherwise = |(id, entry): &(&UrlId, &&Entry)| **id != UrlId::of(&entry.loc);
        let spelt_otherwise: Vec<UrlId> = entries
            .iter()
            .filter(is_spelt_otherwise)
            .map(|(id, _)| *id)
            .collect();
        let stored = self.context.store.urls(&keys, &spelt_otherwise).await?;
        for id in spelt_otherwise.iter().filter(|id| !stored.contains_key(id)) {
            if let Some(entry) = entries.remove(id) {
                entries.insert(UrlId::of(&entry.loc), entry);
            }
        }
        Ok(entries)
    }

    /// Returns the entries of the URLs that are restless.
    async fn write(&self, pages: &[UrlId], happening: Happening) -> Result<Vec<&'a Entry>> {
        let keys = self.site.keys();
        let now = self.context.now();
        let properties = self.site.property_names();
        let is_urgent =
            self.news && self.difference.joined.len() + self.really_redated().len() <= MAX_URGENT;
        let moved = happening == Happening::Redated;
        let entries = self.entries(pages).await?;
        let ids: Vec<UrlId> = entries.keys().copied().collect();
        let edit =
            self.context
                .store
                .edit_urls(&keys, &ids, self.context.now(), |id, record, effects| {
                    let entry = entries[&id];
                    let fresh = record.is_none();
                    // Only a page that joins has been found room for.
                    if fresh && moved {
                        return None;
                    }
                    let record = record
                        .get_or_insert_with(|| UrlRecord::new(&entry.loc, Origin::Sitemap, now));
                    let is_covered =
                        properties.is_empty() || coverage(&properties, &entry.loc) != 0;
                    let listed = Listed {
                        file: &self.file,
                        address: &entry.loc,
                        lastmod: entry.lastmod,
                        priority: entry.priority,
                        news: self.news,
                        // A record keeps its date from before a stamp, so the stamp must not count when the URL changes files.
                        dates_count: !self.stamped
                            && (moved || entry.lastmod > self.site.state.last_stamp),
                        moved,
                        urgency: if is_urgent && is_covered {
                            Urgency::Urgent
                        } else {
                            Urgency::Planned
                        },
                    };
                    if record.listed(&listed, fresh, now) {
                        queue_for_indexnow(self.site, record, effects);
                    }
                    if fresh {
                        record.note_arrival(self.site.settings.indexing_api.trial_holdout());
                    }
                    if record.is_restless() {
                        Some(entry)
                    } else {
                        None
                    }
                });
        Ok(edit.await?.into_iter().flatten().collect())
    }

    async fn respell(&self, pages: &[UrlId]) -> Result<()> {
        let entries = self.entries(pages).await?;
        let ids: Vec<UrlId> = entries.keys().copied().collect();
        let keys = self.site.keys();
        let edit =
            self.context
                .store
                .edit_urls(&keys, &ids, self.context.now(), |id, record, _| {
                    record
                        .iter_mut()
                        .for_each(|record| record.spell_as(&entries[&id].loc, &self.file));
                });
        Ok(edit.await.map(drop)?)
    }
}
