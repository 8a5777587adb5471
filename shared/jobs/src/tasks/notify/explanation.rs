//! Looks at the live pages that have just dropped, so that the alert can say what is wrong and who last touched them.

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::audit::{GOOGLEBOT, Grade};
use indexwatch_core::event::{Event, EventKind};
use indexwatch_core::record::history::{HistoryEntry, HistoryKind};
use indexwatch_core::url::{UrlId, normalise};
use indexwatch_store::items::{AlertItem, Site};

use crate::Context;
use crate::audit::Auditor;

/// The most valuable go first. More would hammer a site that may be down already.
const MAX_PAGES: usize = 20;
/// A site that hangs must not keep its alert, or other sites' alerts, waiting.
const LOOK_FOR: TimeDelta = TimeDelta::seconds(45);

pub async fn add(context: &Context, site: &Site, items: &mut [AlertItem]) -> Result<()> {
    let context = &context.for_at_most(LOOK_FOR);
    let store = &context.store;
    let keys = site.keys();
    let auditor = Auditor::new(&context.clients.fetcher);
    let mut drops: Vec<&mut Event> = Vec::new();
    for item in items {
        if let AlertItem::Event(event) = item
            && event.kind == EventKind::Dropped
        {
            drops.push(event);
        }
    }
    drops.sort_by_key(|event| std::cmp::Reverse((event.clicks, event.priority)));
    drops.truncate(MAX_PAGES);
    for event in drops {
        if context.out_of_time() {
            break;
        }
        let Some(id) = event.url.as_deref().map(UrlId::of) else {
            continue;
        };
        let Some(url) = store
            .get(&keys.url(id))
            .await?
            .and_then(|record| normalise(record.address()))
        else {
            continue;
        };
        let audit = auditor
            .look(&url)
            .await
            .judge(&site.settings.publish.checks, context.now());
        let fault = audit
            .faults()
            .into_iter()
            .find(|fault| fault.agent == GOOGLEBOT && fault.result < Grade::Warn);
        let found = fault.map_or("Live page: nothing blocks indexing".to_owned(), |fault| {
            format!("Live page: {}", fault.detail)
        });
        let pull = store
            .get_or_default(&keys.last_published().key(id))
            .await?
            .pull;
        let number = pull.as_ref().map_or(String::new(), |pull| {
            format!(". Last touched by PR #{}", pull.number)
        });
        let entry = HistoryEntry::new(event.at, HistoryKind::LiveCheck, format!("{found}{number}"));
        event.finding = Some(pull.map_or(found, |pull| {
            format!(
                "{} ({}, merged {})",
                entry.detail,
                pull.title,
                pull.merged_at.date_naive()
            )
        }));
        store
            .write_all(vec![
                keys.history_entry(id, &entry).put(&entry),
                keys.event(event).put(event),
            ])
            .await?;
    }
    Ok(())
}
