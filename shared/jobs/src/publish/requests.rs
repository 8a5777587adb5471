//! The latest "Request indexing" list, as a person reads it and marks it done.

use anyhow::Result;
use chrono::NaiveDate;
use indexwatch_core::publish::requests::{Candidate, Need, RequestItem, Requested};
use indexwatch_core::text::clip;
use indexwatch_core::time::Time;
use indexwatch_core::url::history::{HistoryEntry, HistoryKind};
use indexwatch_core::url::{UrlId, same_page};
use indexwatch_store::Range;
use indexwatch_store::items::{Pipeline, Site};
use serde::Serialize;
use utoipa::ToSchema;

use crate::Context;
use crate::manage::{Outcome, Refusal};

#[derive(Debug, Default, Serialize, ToSchema)]
pub struct RequestQueue {
    /// The day on which the list was drawn up.
    pub day: Option<NaiveDate>,
    pub items: Vec<RequestItem>,
    pub carried_over: usize,
    /// Always null: the list is short.
    pub next_cursor: Option<String>,
}

/// The latest list, less the pages that Google has since indexed or crawled.
pub async fn current(context: &Context, site: &Site) -> Result<RequestQueue> {
    let (store, keys, now) = (&context.store, site.keys(), context.now());
    let Some(evening) = store.values(&keys.evenings(), Range::last(1)).await?.pop() else {
        return Ok(RequestQueue::default());
    };
    let records = store
        .urls(
            &keys,
            &evening
                .queue
                .iter()
                .map(|item| UrlId::of(&item.url))
                .collect::<Vec<_>>(),
        )
        .await?;
    let mut items = Vec::new();
    for item in evening.queue {
        let id = UrlId::of(&item.url);
        let candidate = store
            .get(&keys.requests().key(id))
            .await?
            .filter(|it| !matches!(it.need(records.get(&id), evening.day, now), Need::None(_)));
        items.extend(candidate.map(|candidate| RequestItem {
            requested: candidate.requested,
            ..item
        }));
    }
    Ok(RequestQueue {
        day: Some(evening.day),
        items,
        carried_over: evening.carried_over,
        next_cursor: None,
    })
}

/// Marks the latest list as requested: `only` those URLs if any are given, and not the `failed` ones.
pub async fn done(
    context: &Context,
    site: &Site,
    only: &[String],
    failed: &[String],
    by: Option<&str>,
) -> Outcome<RequestQueue> {
    let listed: Vec<String> = current(context, site)
        .await?
        .items
        .into_iter()
        .map(|item| item.url)
        .collect();
    let among = |urls: &[String], url: &str| urls.iter().any(|other| same_page(other, url));
    if let Some(stray) = only.iter().chain(failed).find(|url| !among(&listed, url)) {
        return Err(Refusal::Invalid(format!(
            "{} is not on the Request-indexing list",
            clip(stray, 120)
        )));
    }
    let urls: Vec<&String> = listed
        .iter()
        .filter(|url| (only.is_empty() || among(only, url)) && !among(failed, url))
        .collect();
    mark(context, site, &urls, by, context.now()).await?;
    Ok(current(context, site).await?)
}

pub(super) async fn mark(
    context: &Context,
    site: &Site,
    urls: &[&String],
    by: Option<&str>,
    at: Time,
) -> Result<()> {
    let (store, keys, publish) = (&context.store, site.keys(), &site.settings.publish);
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
        let edit = store.edit_url(&keys, id, context.today(), |record, effects| {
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
        let count = |it: &mut Pipeline| {
            it.requested = it.requested.max(Some((
                day,
                1 + it
                    .requested
                    .filter(|last| last.0 == day)
                    .map_or(0, |last| last.1),
            )))
        };
        store.modify(&keys.pipeline(), count).await?;
    }
    Ok(())
}
