//! Builds the catalogue from the records, a chunk at a time, and empties the log of what it covers.

use anyhow::Result;
use indexwatch_core::catalogue::Row;
use indexwatch_store::items::{CATALOGUE_LAYOUT, CatalogueBuild, CatalogueHeader, Site};

use super::stream::can_read_log;
use crate::Context;

/// Packed, that is about one item.
const ROWS_PER_CHUNK: usize = 8000;
const ADDRESS_BYTES_PER_CHUNK: usize = 2_000_000;
/// The blob that holds a paused build's `covered` keys.
const COVERED_KEYS: &str = "catalogue-covered";

/// Once a day, so that anything amiss heals; and once the log has grown slow to read, as after an import.
fn is_due(context: &Context, header: &CatalogueHeader, logged_rows: u64) -> bool {
    let in_log = logged_rows.saturating_sub(header.logged_rows);
    header.built_on != Some(context.today()) || in_log > (header.rows / 4).clamp(2000, 50_000)
}

/// Until it has been built again, its readers go to the records.
pub async fn note_damage(context: &Context, site: &Site) -> Result<()> {
    let deletion = site.keys().catalogue().delete();
    context.store.write_all(vec![deletion]).await?;
    call_the_plan_task(context, site).await
}

/// The lost record's row is in the chunks, and perhaps in those of a build that has paused.
pub async fn note_lost_record(context: &Context, site: &Site) -> Result<()> {
    let deletion = site.keys().catalogue_build().delete();
    context.store.write_all(vec![deletion]).await?;
    note_damage(context, site).await
}

/// It then comes at the next tick, and builds the catalogue if that is due.
pub async fn call_the_plan_task(context: &Context, site: &Site) -> Result<()> {
    let key = site.keys().plan();
    let outdate = context.store.update(&key, |plan| {
        if let Some(plan) = plan {
            plan.catalogue_layout = 0;
        }
    });
    Ok(outdate.await?)
}

/// False if time ran out; the next call goes on from there. The caller holds the plan's lease.
pub async fn build_if_due(context: &Context, site: &Site, logged_rows: u64) -> Result<bool> {
    let current = context.store.catalogue_header(&site.keys()).await?;
    let is_recent = current
        .as_ref()
        .is_some_and(|header| !is_due(context, header, logged_rows));
    if is_recent && can_read_log(context, site).await? {
        return Ok(true);
    }
    let slot_in_use = current.map(|header| header.slot);
    let mut build = match Build::resume(context, site, slot_in_use).await? {
        Some(build) => build,
        None => Build::start(context, site, u8::from(slot_in_use == Some(0)), logged_rows).await?,
    };
    while build.add_chunk().await? {
        if context.out_of_time() {
            build.pause().await?;
            return Ok(false);
        }
    }
    build.finish().await?;
    Ok(true)
}

struct Build<'a> {
    context: &'a Context,
    site: &'a Site,
    progress: CatalogueBuild,
    /// The log's entries from before the first record was read. The chunks will have all that they say.
    covered: Vec<String>,
    was_paused: bool,
}

impl<'a> Build<'a> {
    async fn start(
        context: &'a Context,
        site: &'a Site,
        slot: u8,
        logged_rows: u64,
    ) -> Result<Build<'a>> {
        let mut covered = Vec::new();
        let mut after = None;
        loop {
            let page = context
                .store
                .catalogue_log(&site.keys(), after, 500)
                .await?;
            covered.extend(page.items.into_iter().map(|entry| entry.key));
            after = page.next;
            if after.is_none() {
                break;
            }
        }
        let so_far = CatalogueHeader {
            generation: fastrand::u64(1..1 << 52),
            slot,
            logged_rows,
            ..CatalogueHeader::empty()
        };
        Ok(Build {
            context,
            site,
            progress: CatalogueBuild {
                so_far,
                after: None,
            },
            covered,
            was_paused: false,
        })
    }

    async fn resume(
        context: &'a Context,
        site: &'a Site,
        slot_in_use: Option<u8>,
    ) -> Result<Option<Build<'a>>> {
        let keys = site.keys();
        let Some(progress) = context.store.get(&keys.catalogue_build()).await? else {
            return Ok(None);
        };
        if progress.so_far.layout != CATALOGUE_LAYOUT || Some(progress.so_far.slot) == slot_in_use {
            return Ok(None);
        }
        // Without the list, those entries only stay until the next build.
        let listed = context
            .store
            .blob(&keys, COVERED_KEYS)
            .await?
            .unwrap_or_default();
        let covered = String::from_utf8_lossy(&listed)
            .lines()
            .map(str::to_owned)
            .collect();
        Ok(Some(Build {
            context,
            site,
            progress,
            covered,
            was_paused: true,
        }))
    }

    /// True if more records follow.
    async fn add_chunk(&mut self) -> Result<bool> {
        let store = &self.context.store;
        let keys = self.site.keys();
        let mut rows: Vec<Row> = Vec::new();
        let mut bytes = 0;
        loop {
            let page = store.scan_rows(&keys, self.progress.after.take()).await?;
            bytes += page.items.iter().map(|row| row.url.len()).sum::<usize>();
            rows.extend(page.items);
            self.progress.after = page.next;
            let is_full = rows.len() >= ROWS_PER_CHUNK || bytes >= ADDRESS_BYTES_PER_CHUNK;
            if self.progress.after.is_none() || is_full || self.context.out_of_time() {
                break;
            }
        }
        if !rows.is_empty() {
            store
                .add_chunk(&keys, &mut self.progress.so_far, &rows)
                .await?;
        }
        Ok(self.progress.after.is_some())
    }

    async fn pause(self) -> Result<()> {
        let store = &self.context.store;
        let keys = self.site.keys();
        if !self.was_paused {
            store
                .put_blob(
                    &keys,
                    COVERED_KEYS,
                    self.covered.join("\n").as_bytes(),
                    None,
                )
                .await?;
        }
        Ok(store.put(&keys.catalogue_build(), &self.progress).await?)
    }

    async fn finish(self) -> Result<()> {
        let store = &self.context.store;
        let keys = self.site.keys();
        let header = CatalogueHeader {
            built_on: Some(self.context.today()),
            ..self.progress.so_far
        };
        let mut writes = vec![keys.catalogue().put(&header)];
        if self.was_paused {
            writes.push(keys.catalogue_build().delete());
        }
        store.commit(&writes).await?;
        // Only now, since a reader of the old chunks still needs them. Any that stay do no harm.
        for covered in self.covered.chunks(1000) {
            store
                .write_all(
                    covered
                        .iter()
                        .map(|key| keys.catalogue_log().key(key).delete())
                        .collect(),
                )
                .await?;
            if self.context.out_of_time() {
                break;
            }
        }
        Ok(())
    }
}
