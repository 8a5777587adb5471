//! A person's say over URLs: their priority, their tier, and whether they are watched.

use indexwatch_api::urls::{UrlPatch, UrlView};
use indexwatch_core::people::Subject;
use indexwatch_core::record::history::HistoryEntry;
use indexwatch_core::record::{Monitoring, Overrides, PRIORITIES, UrlRecord};
use indexwatch_core::url::UrlId;
use indexwatch_jobs::admission;

use super::read::{no_such_url, record, views};
use super::room::{busy_importing, check_room};
use crate::actor::Scoped;
use crate::{Error, Result, SiteAccess};

pub async fn change(access: &SiteAccess, id: &str, patch: UrlPatch) -> Result<UrlView> {
    let Scoped { context, site } = access.as_editor()?;
    let id = record(context, site, id).await?.id();
    let edits = set_overrides(access, &[id], patch).await?;
    for edit in edits.iter().filter(|edit| edit.has_changed) {
        let detail = format!("{} ({})", describe(&edit.record), edit.record.url);
        access.record(Subject::Urls, detail).await?;
    }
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
    access: &SiteAccess,
    ids: &[UrlId],
    patch: UrlPatch,
) -> Result<Vec<Edit>> {
    let Scoped { context, site } = access.as_editor()?;
    let overrides = Overrides {
        priority: patch.priority,
        tier: patch.tier,
        monitoring: patch.monitoring,
    };
    if overrides
        .priority
        .flatten()
        .is_some_and(|priority| !PRIORITIES.contains(&priority))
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
        return write_overrides(access, &ids, overrides).await;
    }
    let write = async {
        check_room(context, site, joining).await?;
        write_overrides(access, &ids, overrides).await
    };
    admission::in_turn(context, site, write)
        .await?
        .ok_or_else(busy_importing)?
}

async fn write_overrides(
    access: &SiteAccess,
    ids: &[UrlId],
    overrides: Overrides,
) -> Result<Vec<Edit>> {
    let Scoped { context, site } = access.as_editor()?;
    let keys = site.keys();
    let now = context.now();
    let edit = context
        .store
        .edit_urls(&keys, ids, context.now(), |_, record, effects| {
            let record = record.as_mut()?;
            let before = describe(record);
            let chosen_before = record.chosen;
            record.overridden(overrides, now);
            let after = describe(record);
            let has_changed = after != before || record.chosen != chosen_before;
            if has_changed {
                effects
                    .history
                    .push(HistoryEntry::edited(now, after, access.actor().name()));
            }
            Some(Edit {
                record: record.clone(),
                has_changed,
            })
        });
    Ok(edit.await?.into_iter().flatten().collect())
}
