//! One action on many URLs.

use indexwatch_api::bulk::{BulkAction, BulkCost, BulkOutcome, BulkTarget};
use indexwatch_core::people::Subject;
use indexwatch_core::quota::QuotaPart;
use indexwatch_core::record::{DueReason, Urgency};
use indexwatch_core::text::count;
use indexwatch_core::url::UrlId;
use indexwatch_jobs::quota::Allowance;

use super::overrides::set_overrides;
use super::room::check_room;
use crate::actor::Scoped;
use crate::{Result, SiteAccess, catalogue};

const EDITED_AT_ONCE: usize = 500;

/// The target's ids, in order.
pub async fn ids(access: &SiteAccess, target: &BulkTarget) -> Result<Vec<UrlId>> {
    let Scoped { context, site } = access.as_editor()?;
    let mut ids = match target {
        BulkTarget::Ids(ids) => ids.clone(),
        BulkTarget::Filter { query, after } => {
            catalogue::select(context, site, query, |_, selection| {
                selection
                    .iter()
                    .map(|(_, entry)| entry.id)
                    .filter(|id| Some(*id) > *after)
                    .collect()
            })
            .await?
        }
    };
    ids.sort();
    ids.dedup();
    Ok(ids)
}

pub async fn cost(access: &SiteAccess, target: &BulkTarget) -> Result<BulkCost> {
    let Scoped { context, site } = access.as_editor()?;
    let allowances = Allowance::of_site(context, site).await?;
    Ok(BulkCost {
        urls: ids(access, target).await?.len() as u64,
        quota_left: allowances
            .iter()
            .map(|allowance| u64::from(allowance.room(QuotaPart::Manual)))
            .sum(),
        daily_budget: allowances
            .iter()
            .map(|allowance| u64::from(allowance.full_share()))
            .sum(),
    })
}

pub async fn apply(
    access: &SiteAccess,
    target: &BulkTarget,
    action: BulkAction,
) -> Result<BulkOutcome> {
    let Scoped { context, site } = access.as_editor()?;
    let ids = ids(access, target).await?;
    // So that it is refused whole, and not after the first few hundred.
    if action == BulkAction::Revive && ids.len() > EDITED_AT_ONCE {
        check_room(context, site, ids.len()).await?;
    }
    let mut outcome = BulkOutcome::default();
    for some in ids.chunks(EDITED_AT_ONCE) {
        apply_to_some(access, some, action, &mut outcome).await?;
        let can_go_on_later =
            matches!(target, BulkTarget::Filter { .. }) && some.last() != ids.last();
        if can_go_on_later && context.out_of_time() {
            outcome.stopped_after = some.last().copied();
            break;
        }
    }
    if outcome.changed > 0 {
        let urls = match ids[..] {
            [id] => context
                .store
                .get(&site.keys().url(id))
                .await?
                .map(|record| record.url),
            _ => None,
        };
        let urls = urls.unwrap_or(count(outcome.changed, "URL"));
        access
            .record(Subject::Urls, format!("{} {urls}", action.in_the_past()))
            .await?;
    }
    Ok(outcome)
}

async fn apply_to_some(
    access: &SiteAccess,
    ids: &[UrlId],
    action: BulkAction,
    outcome: &mut BulkOutcome,
) -> Result<()> {
    let Scoped { context, site } = access.as_editor()?;
    let keys = site.keys();
    let mut ids = ids.to_vec();
    if matches!(
        action,
        BulkAction::Recheck | BulkAction::Prioritise(_) | BulkAction::Archive
    ) {
        let records = context.store.urls(&keys, &ids).await?;
        ids.retain(|id| records.get(id).is_some_and(|record| record.is_active()));
        outcome.unwatched += (records.len() - ids.len()) as u64;
    }
    let Some(patch) = action.patch() else {
        let now = context.now();
        context
            .store
            .edit_urls(&keys, &ids, now, |_, record, _| {
                if let Some(record) = record {
                    record.make_due(DueReason::Override, now, Urgency::Urgent);
                }
            })
            .await?;
        outcome.changed += ids.len() as u64;
        return Ok(());
    };
    for edit in set_overrides(access, &ids, patch).await? {
        if edit.has_changed {
            outcome.changed += 1;
        } else {
            outcome.unchanged += 1;
        }
    }
    Ok(())
}
