//! Goes once through a site's rows as they are now, without holding them all.

use std::collections::BTreeMap;

use anyhow::Result;
use indexwatch_core::catalogue::Row;
use indexwatch_store::catalogue::RowPages;
use indexwatch_store::items::Site;

use crate::Context;

/// A longer log would not fit the smallest function's memory.
const MAX_LOGGED_BYTES: usize = 30_000_000;
const ROW_OVERHEAD_BYTES: usize = 200;

pub struct Streamed {
    /// False if time ran out. Rows come in the order of their ids, so those seen are a fair sample.
    pub is_whole: bool,
    /// Some chunk or log entry could not be read, and the records were read instead.
    pub met_damage: bool,
    /// The records were read instead of a log that is too long.
    pub met_long_log: bool,
}

enum Log {
    /// The latest row of each URL, by its address.
    Read(BTreeMap<String, Row>),
    TooLong,
    Damaged,
}

pub async fn for_each_row(
    context: &Context,
    site: &Site,
    mut visit: impl FnMut(&Row),
) -> Result<Streamed> {
    let keys = site.keys();
    // The log comes first: an entry is deleted only after a header that covers it has been stored.
    let log = read_log(context, site).await?;
    let is_log_too_long = matches!(log, Log::TooLong);
    let (mut changed, header) = match log {
        Log::Read(changed) => (changed, context.store.catalogue_header(&keys).await?),
        Log::TooLong | Log::Damaged => (BTreeMap::new(), None),
    };
    let mut pages = RowPages::new(header);
    while !pages.is_done() {
        for row in pages.next(&context.store, &keys).await? {
            match changed.remove(&row.url) {
                Some(newer) if newer.version > row.version => visit(&newer),
                _ => visit(&row),
            }
        }
        if !pages.is_done() && context.out_of_time() {
            break;
        }
    }
    if pages.is_done() {
        changed.values().for_each(visit);
    }
    Ok(Streamed {
        is_whole: pages.is_done(),
        met_damage: pages.has_needed_the_records() && !is_log_too_long,
        met_long_log: is_log_too_long,
    })
}

pub(super) async fn can_read_log(context: &Context, site: &Site) -> Result<bool> {
    Ok(matches!(read_log(context, site).await?, Log::Read(_)))
}

async fn read_log(context: &Context, site: &Site) -> Result<Log> {
    let mut changed: BTreeMap<String, Row> = BTreeMap::new();
    let mut bytes = 0;
    let mut after = None;
    loop {
        let page = context
            .store
            .catalogue_log(&site.keys(), after, 500)
            .await?;
        for entry in &page.items {
            let Some(rows) = entry.rows() else {
                return Ok(Log::Damaged);
            };
            for row in rows {
                bytes += 2 * row.url.len() + ROW_OVERHEAD_BYTES;
                if changed
                    .get(&row.url)
                    .is_none_or(|known| known.version < row.version)
                {
                    changed.insert(row.url.clone(), row);
                }
            }
            if bytes > MAX_LOGGED_BYTES {
                return Ok(Log::TooLong);
            }
        }
        after = page.next;
        if after.is_none() {
            return Ok(Log::Read(changed));
        }
    }
}
