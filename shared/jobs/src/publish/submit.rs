//! Has the usual jobs submit and inspect a run's pages at once, under their usual leases and quota.

use anyhow::Result;
use indexwatch_core::publish::Published;
use indexwatch_core::url::{Cause, UrlId, UrlRecord};
use indexwatch_store::items::{Site, TaskKind, Topic};

use crate::inspect::{Purpose, check};
use crate::submit::sitemaps;
use crate::{Context, schedule};

/// Returns what failed.
pub async fn notify_engines(
    context: &Context,
    site: &Site,
    pages: &mut [Published],
) -> Result<Vec<String>> {
    let changed = |page: &Published| page.live == Some(true) && page.change.is_some();
    if !pages.iter().any(changed) {
        return Ok(Vec::new());
    }
    let mut errors = Vec::new();
    if site.indexnow_key().is_some() {
        schedule::perform_here(context, site, TaskKind::Indexnow).await?;
        errors.extend(
            context
                .reload(site)
                .await?
                .and_then(|mut site| site.state.problems.remove(&Topic::Indexnow))
                .map(|problem| problem.message),
        );
    }
    for source in &site.state.sources {
        errors.extend(
            sitemaps::resubmit(context, site, source, "pages were published")
                .await?
                .err()
                .map(|problem| problem.message),
        );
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
    for page in pages.iter_mut().filter(|page| changed(page)) {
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

/// Those that get no answer now go to the front of the queue. Returns what failed.
pub async fn inspect(
    context: &Context,
    site: &Site,
    records: &[UrlRecord],
) -> Result<Option<String>> {
    if records.is_empty() {
        return Ok(None);
    }
    // Like a confirmation, it may draw on half of the reserve once the ration is spent.
    let (errors, _) =
        check::inspect(context, site, records, Purpose::Confirmation, "publish").await?;
    let mut ids: Vec<UrlId> = errors.keys().copied().collect();
    ids.sort();
    let (keys, now) = (site.keys(), context.now());
    context
        .store
        .edit_urls(&keys, &ids, context.today(), |_, record, _| {
            record
                .iter_mut()
                .for_each(|it| it.wake(Cause::Published, now, true))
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
