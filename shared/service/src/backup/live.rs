//! What live checks have seen, as backup records. Without it, a restored site's standing noindex would pass for normal.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use indexwatch_jobs::Context;
use indexwatch_jobs::tasks::live::memory;
use indexwatch_store::Page;
use indexwatch_store::items::Site;

use super::record::{LivePart, Record};
use crate::{Error, Result};

/// In base64 it still fits a line of a backup.
const PART_BYTES: usize = 250_000;

/// One part of one blob, or at the end the changes. The place is the blob's number and how much of it is done.
pub async fn read(context: &Context, site: &Site, after: Option<String>) -> Result<Page<Record>> {
    let (number, start): (usize, usize) = after
        .and_then(|text| serde_json::from_str(&text).ok())
        .unwrap_or_default();
    let keys = site.keys();
    let state = context.store.get_or_default(&keys.live_state()).await?;
    let changes = context.store.get_or_default(&keys.live_changes()).await?;
    let mut items = Vec::new();
    if state.hosts.is_empty() {
        return Ok(Page { items, next: None });
    }
    let Some(name) = memory::blob_names(&state, &changes).into_iter().nth(number) else {
        items.push(Record::LiveChanges {
            site: site.id().to_owned(),
            origins: state.hosts.into_keys().collect(),
            changes: Box::new(changes),
        });
        return Ok(Page { items, next: None });
    };
    let blob = context.store.blob(&keys, &name).await?.unwrap_or_default();
    let end = blob.len().min(start.saturating_add(PART_BYTES));
    if start < end {
        items.push(Record::LivePart {
            site: site.id().to_owned(),
            part: LivePart {
                name,
                start,
                base64: STANDARD.encode(&blob[start..end]),
            },
        });
    }
    let next = if end < blob.len() {
        (number, end)
    } else {
        (number + 1, 0)
    };
    Ok(Page {
        items,
        next: Some(serde_json::to_string(&next)?),
    })
}

/// A part that is sent again takes its own place.
pub async fn restore_part(context: &Context, site: &Site, part: LivePart) -> Result<()> {
    let keys = site.keys();
    let mut blob = context
        .store
        .blob(&keys, &part.name)
        .await?
        .unwrap_or_default();
    blob.truncate(part.start);
    STANDARD
        .decode_vec(&part.base64, &mut blob)
        .map_err(Error::invalid)?;
    Ok(context
        .store
        .put_blob(&keys, &part.name, &blob, None)
        .await?)
}
