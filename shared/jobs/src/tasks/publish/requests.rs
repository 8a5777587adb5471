//! The latest "Request indexing" list, as a person reads it and marks it done.

use anyhow::Result;
use indexwatch_core::publish::requests::{Candidate, Need, RequestItem, Requested};
use indexwatch_core::record::history::{HistoryEntry, HistoryKind};
use indexwatch_core::text::clip;
use indexwatch_core::time::{Day, Time};
use indexwatch_core::url::UrlId;
use indexwatch_store::Range;
use indexwatch_store::items::{Pipeline, RequestsMade, Site};

use crate::Context;

#[derive(Default)]
pub struct RequestList {
    /// The day on which it was drawn up.
    pub day: Option<Day>,
    pub items: Vec<RequestItem>,
    pub carried_over: usize,
}

/// The latest list, less the pages that Google has since indexed or crawled.
pub async fn current(context: &Context, site: &Site) -> Result<RequestList> {
    let store = &context.store;
    let keys = site.keys();
    let now = context.now();
    let Some(report) = store
        .values(&keys.publish_reports(), Range::last(1))
        .await?
        .pop()
    else {
        return Ok(RequestList::default());
    };
    let records = store
        .urls(
            &keys,
            &report
                .queue
                .iter()
                .map(|item| UrlId::of(&item.url))
                .collect::<Vec<_>>(),
        )
        .await?;
    let mut items = Vec::new();
    for item in report.queue {
        let id = UrlId::of(&item.url);
        let candidate = store
            .get(&keys.requests().key(id))
            .await?
            .filter(|it| !matches!(it.need(records.get(&id), report.day, now), Need::None(_)));
        items.extend(candidate.map(|candidate| RequestItem {
            requested: candidate.requested,
            ..item
        }));
    }
    Ok(RequestList {
        day: Some(report.day),
        items,
        carried_over: report.carried_over,
    })
}

pub async fn mark(
    context: &Context,
    site: &Site,
    urls: &[&String],
    by: Option<&str>,
    at: Time,
) -> Result<()> {
    let store = &context.store;
    let keys = site.keys();
    let publish = &site.settings.publish;
    let by = clip(
        by.or(publish
            .slack
            .as_ref()
            .and_then(|slack| slack.owner_name.as_deref()))
            .unwrap_or("the owner"),
        60,
    );
    for url in urls {
        let id = UrlId::of(url);
        let Some(candidate) = store
            .get(&keys.requests().key(id))
            .await?
            .filter(|it| it.requested.is_none() && it.changed_at <= Some(at))
        else {
            continue;
        };
        if let Some(entry) = &candidate.entry {
            let note = format!("requested by {by} {}", publish.schedule.day_of(at));
            store
                .update(&keys.published().key(entry), |page| {
                    page.iter_mut()
                        .for_each(|page| page.request = Some(note.clone()))
                })
                .await?;
        }
        let candidate = Candidate {
            requested: Some(Requested { by: by.clone(), at }),
            ..candidate
        };
        let edit = store.edit_url(&keys, id, context.now(), |record, effects| {
            record.iter_mut().for_each(|record| record.submitted(at));
            effects.history.push(HistoryEntry::new(
                at,
                HistoryKind::Requested,
                format!("Indexing requested by {by}"),
            ));
            effects.writes.push(keys.requests().key(id).put(&candidate));
        });
        edit.await?;
        let day = publish.schedule.day_of(at);
        let count = |pipeline: &mut Pipeline| {
            let made = RequestsMade {
                day,
                count: pipeline.requests_on(day) + 1,
            };
            pipeline.requested = pipeline.requested.max(Some(made));
        };
        store.modify(&keys.pipeline(), count).await?;
    }
    Ok(())
}
