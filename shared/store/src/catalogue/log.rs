//! The log of changed rows: one entry for each transaction that changes any.

use aws_sdk_dynamodb::primitives::Blob;
use aws_sdk_dynamodb::types::AttributeValue;
use indexwatch_core::catalogue::Row;
use indexwatch_core::time::Time;

use super::packing::{ANY_GENERATION, pack, unpack};
use crate::blob::{binary, compress, decompress};
use crate::item::{Action, Guard, check_format, text};
use crate::keys::{SiteKeys, stamp};
use crate::{Page, Range, Result, Store, Write};

pub struct LogEntry {
    pub key: String,
    packed: Vec<u8>,
}

impl LogEntry {
    /// `None` if it is damaged or of another layout. Only the records can then say what changed.
    pub fn rows(&self) -> Option<Vec<Row>> {
        unpack(ANY_GENERATION, &decompress(&self.packed)?)
    }
}

/// The time in its key only helps readers to find it soon. Nothing breaks if the clock is wrong.
pub(crate) fn log_entry(site: &SiteKeys, rows: &[Row], now: Time) -> Result<Write> {
    let key = format!("{}#{:012x}", stamp(now), fastrand::u64(..1 << 48));
    let mut item = site.catalogue_log().key(key).versioned_item();
    let packed = compress(&pack(ANY_GENERATION, rows)?)?;
    item.insert("b".into(), AttributeValue::B(Blob::new(packed)));
    Ok(Write(Action::Put(item, Guard::None)))
}

impl Store {
    /// Newest first.
    pub async fn catalogue_log(
        &self,
        site: &SiteKeys,
        after: Option<String>,
        limit: usize,
    ) -> Result<Page<LogEntry>> {
        let range = Range::last(limit).after(after);
        let (items, more) = self
            .query_items(None, &site.catalogue_log().pk, &range)
            .await?;
        let mut page = Page {
            items: Vec::new(),
            next: None,
        };
        for item in &items {
            check_format(item)?;
            page.items.push(LogEntry {
                key: text(item, "sk").to_owned(),
                packed: binary(item).to_vec(),
            });
        }
        if more {
            page.next = page.items.last().map(|entry| entry.key.clone());
        }
        Ok(page)
    }
}
