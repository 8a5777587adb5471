//! Writes a catalogue's chunks, and reads rows from them or, failing that, from the records.

use indexwatch_core::catalogue::Row;
use indexwatch_core::record::UrlRecord;
use indexwatch_core::url::{SHARDS, UrlId};

use super::packing::{pack, unpack};
use crate::item::{text, version_of};
use crate::items::{CATALOGUE_LAYOUT, CatalogueHeader};
use crate::keys::SiteKeys;
use crate::{Page, Range, Result, Store};

const RECORDS_AT_ONCE: usize = 1000;

fn chunk_name(header: &CatalogueHeader, index: u32) -> String {
    format!("catalogue-{}-{index}", header.slot)
}

impl Store {
    /// `None` if it is missing, damaged or of another layout.
    pub async fn catalogue_header(&self, site: &SiteKeys) -> Result<Option<CatalogueHeader>> {
        let header = self.get(&site.catalogue()).await?;
        Ok(header.filter(|header| header.layout == CATALOGUE_LAYOUT))
    }

    /// Stores the rows as the next chunk of a build.
    pub async fn add_chunk(
        &self,
        site: &SiteKeys,
        so_far: &mut CatalogueHeader,
        rows: &[Row],
    ) -> Result<()> {
        let bytes = pack(so_far.generation, rows)?;
        self.put_blob(site, &chunk_name(so_far, so_far.chunks), &bytes, None)
            .await?;
        so_far.chunks += 1;
        so_far.rows += rows.len() as u64;
        Ok(())
    }

    /// The rows of the next records, in the order of their ids.
    pub async fn scan_rows(&self, site: &SiteKeys, after: Option<String>) -> Result<Page<Row>> {
        let last_id = after.as_deref().and_then(|id| id.parse::<UrlId>().ok());
        let mut rows = Vec::new();
        for shard in last_id.map_or(0, UrlId::shard)..SHARDS {
            let range = Range::first(RECORDS_AT_ONCE).after(after.clone());
            let (items, more) = self.query_items(None, &site.urls(shard).pk, &range).await?;
            for item in &items {
                let record: Option<UrlRecord> = self.read(item)?;
                rows.extend(record.map(|record| Row::of(&record, version_of(item))));
            }
            if more || rows.len() >= RECORDS_AT_ONCE {
                let next = items.last().map(|item| text(item, "sk").to_owned());
                return Ok(Page { items: rows, next });
            }
        }
        Ok(Page {
            items: rows,
            next: None,
        })
    }
}

enum Source {
    Chunks { header: CatalogueHeader, next: u32 },
    Records,
}

/// A reading of all of a site's rows, which can be left off and taken up again.
pub struct RowPages {
    source: Source,
    /// The id of the last row that has been read.
    after: Option<String>,
    is_done: bool,
}

impl RowPages {
    /// Without a header it reads the records themselves, which is right but slow.
    pub fn new(header: Option<CatalogueHeader>) -> RowPages {
        let is_done = header.as_ref().is_some_and(|header| header.chunks == 0);
        let source = header.map_or(Source::Records, |header| Source::Chunks { header, next: 0 });
        RowPages {
            source,
            after: None,
            is_done,
        }
    }

    pub fn is_done(&self) -> bool {
        self.is_done
    }

    pub fn has_needed_the_records(&self) -> bool {
        matches!(self.source, Source::Records)
    }

    /// At a chunk that cannot be read, it goes on from the same place in the records.
    pub async fn next(&mut self, store: &Store, site: &SiteKeys) -> Result<Vec<Row>> {
        if let Source::Chunks { header, next } = &mut self.source {
            let bytes = store.blob(site, &chunk_name(header, *next)).await?;
            if let Some(rows) = bytes.and_then(|bytes| unpack(header.generation, &bytes)) {
                *next += 1;
                self.is_done = *next == header.chunks;
                self.after = rows.last().map(|row| row.id().to_string());
                return Ok(rows);
            }
            self.source = Source::Records;
        }
        let page = store.scan_rows(site, self.after.clone()).await?;
        self.is_done = page.next.is_none();
        self.after = page.next;
        Ok(page.items)
    }
}
