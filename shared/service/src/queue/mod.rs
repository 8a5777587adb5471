//! The inspection and submission queues, in the order in which they will be worked.

mod reasons;

use indexwatch_api::paging::{Page, PageRequest};
use indexwatch_api::queue::{QueueItem, QueueKind};
use indexwatch_core::record::UrlRecord;
use indexwatch_core::settings::IndexingMode;
use indexwatch_core::time::Time;
use indexwatch_jobs::inspection_queue::Reader;
use indexwatch_jobs::tasks::indexing;
use indexwatch_jobs::{Context, planning};
use indexwatch_store::items::Site;

use crate::actor::Scoped;
use crate::paging::MAX_REPLY_BYTES;
use crate::{Result, SiteAccess};
pub use reasons::explain;

const MAX_SUBMISSIONS_A_PAGE: usize = 200;
/// What an item takes in a reply besides its address, at most.
const ITEM_BYTES: usize = 500;

pub async fn list(
    access: &SiteAccess,
    kind: QueueKind,
    request: &PageRequest,
) -> Result<Page<QueueItem>> {
    let Scoped { context, site } = access.as_reader();
    match kind {
        QueueKind::Inspect => inspections(context, site, request).await,
        QueueKind::Submit if uses_indexing_api(access) => submissions(context, site, request).await,
        QueueKind::Submit => Ok(Page {
            items: Vec::new(),
            next: None,
        }),
    }
}

pub fn uses_indexing_api(access: &SiteAccess) -> bool {
    access.as_reader().site.settings.indexing_api.mode != IndexingMode::Off
}

async fn inspections(
    context: &Context,
    site: &Site,
    request: &PageRequest,
) -> Result<Page<QueueItem>> {
    let plan = planning::to_read(context, site).await?;
    let from = request
        .after
        .as_ref()
        .and_then(|text| serde_json::from_str(text).ok());
    let mut reader = Reader::new(context, site, &plan, from);
    let mut items = Vec::new();
    let mut bytes = 0;
    loop {
        let position = serde_json::to_string(&reader.position)?;
        let Some(entry) = reader.next(&|_| true).await? else {
            return Ok(Page { items, next: None });
        };
        if items.len() == request.limit || bytes > MAX_REPLY_BYTES {
            return Ok(Page {
                items,
                next: Some(position),
            });
        }
        bytes += entry.record.url.len() + ITEM_BYTES;
        let reason = explain(entry.reason, &entry.record, context.now());
        items.push(item(&entry.record, reason, entry.record.due_at()));
    }
}

async fn submissions(
    context: &Context,
    site: &Site,
    request: &PageRequest,
) -> Result<Page<QueueItem>> {
    let page = indexing::queue(
        context,
        site,
        request.after.clone(),
        request.limit.min(MAX_SUBMISSIONS_A_PAGE),
    )
    .await?;
    let items = page
        .items
        .iter()
        .map(|(record, offer)| item(record, offer.reason(record), Some(offer.ready_at)));
    Ok(Page {
        items: items.collect(),
        next: page.next,
    })
}

fn item(record: &UrlRecord, reason: String, due_at: Option<Time>) -> QueueItem {
    QueueItem {
        id: record.id(),
        url: record.url.clone(),
        reason,
        status: record.status(),
        tier: record.tier(),
        priority: record.priority,
        due_at,
    }
}
