//! A person's say over URLs: their priority, their tier, and whether they are watched.

use indexwatch_api::urls::{UrlPatch, UrlView};
use indexwatch_core::record::history::{HistoryEntry, HistoryKind};
use indexwatch_core::record::{Monitoring, Overrides, UrlRecord};
use indexwatch_core::url::UrlId;
use indexwatch_jobs::{Context, admission};
use indexwatch_store::items::Site;

use super::read::{no_such_url, record, views};
use super::room::{busy_importing, check_room};
use crate::actor::Scoped;
use crate::{Error, Result, SiteAccess};

pub async fn change(access: &SiteAccess, id: &str, patch: UrlPatch) -> Result<UrlView> {
    let Scoped { context, site } = access.as_admin()?;
    let id = record(context, site, id).await?.id();
    let edits = set_overrides(context, site, &[id], patch).await?;
    let records: Vec<UrlRecord> = edits.into_iter().map(|edit| edit.record).collect();
    views(context, site, &records)
        .await?
        .pop()
        .ok_or_else(no_such_url)
}

pub(super) struct Edit {
    pub record: UrlRecord,
    pub has_changed: bool,
}

fn describe(record: &UrlRecord) -> String {
    let priority = record
        .priority
        .map_or("automatic".into(), |priority| priority.to_string());
    let tier = record
        .tier_override
        .map_or("automatic", |tier| tier.into_str());
    format!(
        "Set by hand: priority {priority}, tier {tier}, monitoring {}",
        record.monitoring
    )
}

/// Ids that the site does not have are passed over.
pub(super) async fn set_overrides(
    context: &Context,
    site: &Site,
    ids: &[UrlId],
    patch: UrlPatch,
) -> Result<Vec<Edit>> {
    let overrides = Overrides {
        priority: patch.priority,
        tier: patch.tier,
        monitoring: patch.monitoring,
    };
    if overrides
        .priority
        .flatten()
        .is_some_and(|priority| !(1..=100).contains(&priority))
    {
        return Err(Error::Invalid(
            "`priority` must be from 1 to 100, or null".into(),
        ));
    }
    if patch.monitoring == Some(Some(Monitoring::Watchlist)) {
        return Err(Error::invalid(
            "`monitoring` becomes `watchlist` only by putting the URL on a list",
        ));
    }
    let mut ids = ids.to_vec();
    ids.sort();
    ids.dedup();
    let would_join = |record: &UrlRecord| {
        let mut edited = record.clone();
        edited.upgrade();
        edited.overridden(overrides, context.now());
        edited.takes_room() && !record.takes_room()
    };
    let joining = context
        .store
        .urls(&site.keys(), &ids)
        .await?
        .values()
        .filter(|record| would_join(record))
        .count();
    if joining == 0 {
        return write_overrides(context, site, &ids, overrides).await;
    }
    let write = async {
        check_room(context, site, joining).await?;
        write_overrides(context, site, &ids, overrides).await
    };
    admission::in_turn(context, site, write)
        .await?
        .ok_or_else(busy_importing)?
}

async fn write_overrides(
    context: &Context,
    site: &Site,
    ids: &[UrlId],
    overrides: Overrides,
) -> Result<Vec<Edit>> {
    let keys = site.keys();
    let now = context.now();
    let edit = context
        .store
        .edit_urls(&keys, ids, context.now(), |_, record, effects| {
            let record = record.as_mut()?;
            let before = describe(record);
            record.overridden(overrides, now);
            let after = describe(record);
            let has_changed = after != before;
            if has_changed {
                effects
                    .history
                    .push(HistoryEntry::new(now, HistoryKind::Edited, after));
            }
            Some(Edit {
                record: record.clone(),
                has_changed,
            })
        });
    Ok(edit.await?.into_iter().flatten().collect())
}
