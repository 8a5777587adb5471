//! The worker of manual checks. They draw on the reserve, and are never due on the timer: see [`runs::check`].

use anyhow::Result;
use indexwatch_core::record::UrlRecord;
use indexwatch_store::items::{Check, Site};

use crate::inspector::{Inspected, Purpose, inspect_at_once};
use crate::lease;
use crate::snapshot::snapshot_by_hand;
use crate::{Context, Lane, findings, runs};

/// A queue of their own, so that nobody waits behind routine inspections.
pub const LANE: Lane = Lane::Check;

pub async fn work(context: &Context, site: &Site, id: &str, token: &str) -> Result<()> {
    let key = site.keys().check(id, context.now());
    let claim = context.store.update(&key, |stored| {
        let check = stored.as_mut()?;
        if !lease::take(context, &mut check.lease, token) {
            return None;
        }
        Some(check.clone())
    });
    let Some(check) = claim.await? else {
        return Ok(());
    };
    tracing::Span::current().record("run", id);
    let outcome = inspect(context, site, &check).await;
    // The lease goes even after an error, so that the next tick can try again.
    let save = context.store.update(&key, |stored| {
        let Some(check) = stored else { return };
        check.lease = None;
        let Ok(inspected) = &outcome else { return };
        for url in check.urls.iter_mut().filter(|url| url.error.is_none()) {
            url.error = inspected.errors.get(&url.id).cloned();
        }
        if inspected.unreached.is_empty() {
            check.finished_at = Some(context.now());
        }
    });
    save.await?;
    if outcome?.unreached.is_empty() {
        runs::check::close(context, site, id).await?;
    }
    snapshot_by_hand(context, site).await
}

async fn inspect(context: &Context, site: &Site, check: &Check) -> Result<Inspected> {
    let records = unanswered(context, site, check).await?;
    let inspected = inspect_at_once(context, site, &records, Purpose::Manual, &check.id).await?;
    findings::refresh_summary(context, site).await?;
    Ok(inspected)
}

async fn unanswered(context: &Context, site: &Site, check: &Check) -> Result<Vec<UrlRecord>> {
    let mut records = context
        .store
        .urls(
            &site.keys(),
            &check.urls.iter().map(|url| url.id).collect::<Vec<_>>(),
        )
        .await?;
    let open = check.urls.iter().filter(|url| url.error.is_none());
    Ok(open
        .filter_map(|url| {
            records
                .remove(&url.id)
                .filter(|record| record.verdicts == url.verdicts)
        })
        .collect())
}
