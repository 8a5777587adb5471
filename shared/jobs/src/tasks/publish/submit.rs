//! Has the usual jobs submit and inspect a run's pages at once, inside the usual quota.

use anyhow::Result;
use indexwatch_core::publish::Published;
use indexwatch_core::record::{DueReason, Urgency, UrlRecord};
use indexwatch_core::url::UrlId;
use indexwatch_store::items::{Site, Topic};

use crate::Context;
use crate::inspector::{Inspected, Purpose, inspect_at_once};
use crate::task::perform_here;
use crate::tasks::indexnow::IndexNow;
use crate::tasks::resubmit::{Resubmission, resubmit};

/// Returns what failed.
pub async fn notify_engines(
    context: &Context,
    site: &Site,
    pages: &mut [Published],
) -> Result<Vec<String>> {
    if !pages.iter().any(Published::is_to_announce) {
        return Ok(Vec::new());
    }
    let mut errors = Vec::new();
    if site.indexnow_key().is_some() {
        perform_here(context, site, &IndexNow).await?;
        errors.extend(
            context
                .reload(site)
                .await?
                .and_then(|mut site| site.state.problems.remove(&Topic::Indexnow))
                .map(|problem| problem.message),
        );
    }
    for source in &site.state.sources {
        if let Resubmission::Failed(problem) =
            resubmit(context, site, source, "pages were published").await?
        {
            errors.push(problem.message);
        }
    }
    let records = context
        .store
        .urls(
            &site.keys(),
            &pages
                .iter()
                .map(|page| UrlId::of(&page.url))
                .collect::<Vec<_>>(),
        )
        .await?;
    for page in pages.iter_mut().filter(|page| page.is_to_announce()) {
        let status = records
            .get(&UrlId::of(&page.url))
            .and_then(|record| record.indexnow_status);
        let unsent = if site.indexnow_key().is_some() {
            "waiting"
        } else {
            "skipped (no key)"
        };
        page.indexnow = Some(status.map_or(unsent.to_owned(), |status| status.to_string()));
    }
    Ok(errors)
}

/// Those that get no answer now become urgent. Returns what failed.
pub async fn inspect(
    context: &Context,
    site: &Site,
    records: &[UrlRecord],
) -> Result<Option<String>> {
    if records.is_empty() {
        return Ok(None);
    }
    // Like a confirmation, it may draw on half of the reserve once the daily budget is spent.
    let Inspected {
        mut errors,
        unreached,
    } = inspect_at_once(context, site, records, Purpose::Confirmation, "publish").await?;
    for id in unreached {
        errors.insert(id, "time ran out".into());
    }
    let mut ids: Vec<UrlId> = errors.keys().copied().collect();
    ids.sort();
    let keys = site.keys();
    let now = context.now();
    context
        .store
        .edit_urls(&keys, &ids, context.now(), |_, record, _| {
            record
                .iter_mut()
                .for_each(|it| it.make_due(DueReason::Published, now, Urgency::Urgent))
        })
        .await?;
    Ok(ids.first().map(|id| {
        format!(
            "Google did not inspect {} of {} pages: {}",
            ids.len(),
            records.len(),
            errors[id]
        )
    }))
}
