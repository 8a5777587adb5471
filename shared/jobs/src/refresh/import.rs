//! Writes the URLs that joined a sitemap file or whose dates moved there.

use anyhow::Result;
use indexwatch_core::property::coverage;
use indexwatch_core::sitemap::file::file_id;
use indexwatch_core::sitemap::listing::{Difference, is_stamped};
use indexwatch_core::sitemap::{Entry, Kind};
use indexwatch_core::text::thousands;
use indexwatch_core::url::{Listed, Monitoring, UrlId, UrlRecord};
use indexwatch_store::items::Site;

use crate::{Context, submit};

const CHUNK: usize = 900;
/// More news than this is planned and paced like routine work, instead of jumping the queue.
const MAX_URGENT: usize = 500;
const MIN_STAMPED_TAIL: usize = 5;

pub enum Imported {
    Done,
    Refused(String),
    OutOfTime,
}

pub struct Import<'a> {
    context: &'a Context,
    site: &'a Site,
    file: String,
    /// In the order of their ids.
    pages: &'a [(UrlId, Entry)],
    difference: &'a Difference,
    news: bool,
    pub stamped: bool,
}

impl<'a> Import<'a> {
    pub async fn new(
        context: &'a Context,
        site: &'a Site,
        url: &str,
        pages: &'a [(UrlId, Entry)],
        difference: &'a Difference,
        news: bool,
    ) -> Result<Self> {
        let mut import = Self { context, site, file: file_id(url), pages, difference, news, stamped: false };
        let mut moved = difference.moved.len();
        // A build may rename its files too, and then the stamped dates come with URLs that only seem to join.
        if news && !is_stamped(moved, pages.len()) && is_stamped(moved + difference.joined.len(), pages.len()) {
            for ids in difference.joined.chunks(CHUNK) {
                let records = context.store.urls(&site.keys(), ids).await?;
                moved += records
                    .iter()
                    .filter(|(id, record)| import.entry(**id).is_some_and(|it| it.lastmod > record.lastmod))
                    .count();
            }
        }
        // On a site known to stamp, a short last file whose every date moved is stamped too.
        let known_habit = site.state.last_stamp.is_some() && moved == pages.len() && moved >= MIN_STAMPED_TAIL;
        import.stamped = known_habit || is_stamped(moved, pages.len());
        if import.stamped {
            let stamp = pages.iter().filter_map(|page| page.1.lastmod).max().min(Some(context.now()));
            context.update_state(site, |state| state.last_stamp = state.last_stamp.max(stamp)).await?;
        }
        Ok(import)
    }

    fn entry(&self, id: UrlId) -> Option<&Entry> {
        self.pages.binary_search_by_key(&id, |page| page.0).ok().map(|index| &self.pages[index].1)
    }

    pub async fn over_limit(&self) -> Result<Option<String>> {
        self.refusal(&self.difference.joined).await
    }

    async fn refusal(&self, joining: &[UrlId]) -> Result<Option<String>> {
        let (store, keys, limit) = (&self.context.store, self.site.keys(), self.site.settings.max_urls);
        let staying = store.tally(&keys).await?.total().saturating_sub(self.difference.left.len() as u64);
        let mut total = staying + joining.len() as u64;
        for ids in joining.chunks(CHUNK).take_while(|_| staying > 0) {
            if total <= limit {
                break;
            }
            total -= store
                .urls(&keys, ids)
                .await?
                .values()
                .filter(|record| record.monitoring != Monitoring::Removed)
                .count() as u64;
        }
        if total > limit && self.news {
            // URLs that other files have dropped still count until the refresh ends, which a refusal would prevent.
            let others = store.list(&keys.files(), indexwatch_store::Range::all()).await?.items;
            let others = others.iter().filter(|(id, file)| *id != self.file && file.kind != Some(Kind::Index));
            total = total.min(
                self.pages.len() as u64
                    + others.map(|(_, file)| file.entries.saturating_sub(file.foreign)).sum::<u64>(),
            );
        }
        Ok((total > limit && total > staying).then(|| {
            format!(
                "it would bring the site to {} URLs, past its max_urls of {}; raise `max_urls`",
                thousands(total),
                thousands(limit)
            )
        }))
    }

    pub async fn apply(&self) -> Result<Imported> {
        let moved = if self.stamped { &[] } else { self.difference.moved.as_slice() };
        let front = self.news && self.difference.joined.len() + moved.len() <= MAX_URGENT;
        let joined = self.difference.joined.chunks(CHUNK).map(|ids| (ids, false));
        for (ids, moved) in joined.chain(moved.chunks(CHUNK).map(|ids| (ids, true))).collect::<Vec<_>>() {
            if self.context.out_of_time() {
                return Ok(Imported::OutOfTime);
            }
            let _turn = self.context.import_turn.lock().await;
            if let Some(cause) = self.refusal(if moved { &[] } else { ids }).await? {
                return Ok(Imported::Refused(cause));
            }
            let (keys, now, properties) = (self.site.keys(), self.context.now(), self.site.property_names());
            let edit = self.context.store.edit_urls(&keys, ids, self.context.today(), |id, record, effects| {
                let Some(entry) = self.entry(id) else { return };
                let fresh = record.is_none();
                let record = record.get_or_insert_with(|| UrlRecord {
                    url: entry.loc.clone(),
                    first_seen: now,
                    ..UrlRecord::default()
                });
                let (lastmod, priority) = (entry.lastmod, entry.priority);
                // A record keeps its date from before a stamp, so the stamp must not count when the URL changes files.
                let dates_count = !self.stamped && (moved || lastmod > self.site.state.last_stamp);
                let front = front && (properties.is_empty() || coverage(&properties, &entry.loc) != 0);
                let listed = Listed { file: &self.file, lastmod, priority, news: self.news, dates_count, moved, front };
                if record.listed(&listed, fresh, now).is_some() {
                    submit::indexnow::enqueue(self.site, record, effects);
                }
            });
            edit.await?;
        }
        Ok(Imported::Done)
    }
}
