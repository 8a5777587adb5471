//! Manual checks: inspections that a person asks for, from the reserve.

use std::collections::{BTreeMap, HashMap};

use indexwatch_api::activity::{CheckItem, CheckView, MAX_CHECKED};
use indexwatch_core::people::Subject;
use indexwatch_core::record::{DueReason, Monitoring, Origin, Urgency, UrlRecord};
use indexwatch_core::url::UrlId;
use indexwatch_core::url::identity::without_tracking;
use indexwatch_core::work::Progress;
use indexwatch_jobs::{Context, admission, runs};
use indexwatch_store::items::{Check, Site};

use crate::actor::Scoped;
use crate::ids::recent;
use crate::urls::{busy_importing, check_room, own_url, views};
use crate::{Error, Result, SiteAccess, redact};

const MAX_OPEN_CHECKS: usize = 200;

/// Each page's record, in order. One that has none gets one, under the address given.
async fn find_or_add(
    context: &Context,
    site: &Site,
    pages: &[(UrlId, String)],
) -> Result<Vec<UrlRecord>> {
    let keys = site.keys();
    let now = context.now();
    let page_ids: Vec<UrlId> = pages.iter().map(|(page, _)| *page).collect();
    let in_order = |mut records: HashMap<UrlId, UrlRecord>| {
        page_ids
            .iter()
            .filter_map(|page| records.remove(page))
            .collect()
    };
    // A retired one is watched again if Google now finds it.
    let may_join = |record: Option<&UrlRecord>| {
        record.is_none_or(|it| it.monitoring == Monitoring::Retired && it.would_rejoin())
    };
    let known = context.store.pages(&keys, &page_ids).await?;
    if !page_ids.iter().any(|page| may_join(known.get(page))) {
        return Ok(in_order(known));
    }
    let add = async {
        let mut known = context.store.pages(&keys, &page_ids).await?;
        check_room(
            context,
            site,
            page_ids
                .iter()
                .filter(|page| may_join(known.get(page)))
                .count(),
        )
        .await?;
        let unknown = pages.iter().filter(|(page, _)| !known.contains_key(page));
        let addresses: BTreeMap<UrlId, &String> = unknown
            .map(|(_, address)| (UrlId::of(address), address))
            .collect();
        let ids: Vec<UrlId> = addresses.keys().copied().collect();
        let add = context
            .store
            .edit_urls(&keys, &ids, context.now(), |id, record, _| {
                let record = record
                    .get_or_insert_with(|| UrlRecord::new(addresses[&id], Origin::Check, now));
                record.make_due(DueReason::Revived, now, Urgency::Urgent);
                (record.page_id(), record.clone())
            });
        known.extend(add.await?);
        Ok(in_order(known))
    };
    admission::in_turn(context, site, add)
        .await?
        .ok_or_else(busy_importing)?
}

/// Accepts a manual check. A URL that no sitemap has listed is added, and watched from then on.
pub async fn start(access: &SiteAccess, urls: &[String]) -> Result<CheckView> {
    let Scoped { context, site } = access.as_editor()?;
    if !(1..=MAX_CHECKED).contains(&urls.len()) {
        return Err(Error::Invalid(format!(
            "`urls` must list from 1 to {MAX_CHECKED} addresses"
        )));
    }
    if site.state.restoring || site.state.open_checks.len() >= MAX_OPEN_CHECKS {
        return Err(Error::Conflict(
            "the site is busy with a restore or with earlier checks; try again later".into(),
        ));
    }

    let mut pages: Vec<(UrlId, String)> = Vec::new();
    for text in urls {
        let url = own_url(site, text)?;
        let page = UrlId::of_page(url.as_str());
        if pages.iter().all(|(other, _)| *other != page) {
            pages.push((page, without_tracking(url.as_str()).into_owned()));
        }
    }
    let records = find_or_add(context, site, &pages).await?;
    let check = runs::check::start(context, site, &records).await?;
    let detail = match &pages[..] {
        [(_, url)] => format!("Asked for a check of {url}"),
        _ => format!("Asked for a check of {} URLs", pages.len()),
    };
    access.record(Subject::Checks, detail).await?;
    check_view(access, check).await
}

/// Like [`start`], for URLs that the site already has.
pub async fn start_for_ids(access: &SiteAccess, ids: &[UrlId]) -> Result<CheckView> {
    let Scoped { context, site } = access.as_editor()?;
    let records = context.store.urls(&site.keys(), ids).await?;
    let addresses: Vec<String> = records.into_values().map(|record| record.url).collect();
    start(access, &addresses).await
}

pub async fn get(access: &SiteAccess, id: &str) -> Result<CheckView> {
    let Scoped { context, site } = access.as_editor()?;
    let check = recent(context, site.keys().checks(), id, "check").await?;
    check_view(access, check).await
}

async fn check_view(access: &SiteAccess, check: Check) -> Result<CheckView> {
    let Scoped { context, site } = access.as_editor()?;
    let ids: Vec<UrlId> = check.urls.iter().map(|url| url.id).collect();
    let mut stored = context.store.urls(&site.keys(), &ids).await?;
    let (asked, records): (Vec<_>, Vec<_>) = check
        .urls
        .into_iter()
        .filter_map(|url| stored.remove(&url.id).map(|record| (url, record)))
        .unzip();
    let mut items = Vec::new();
    for ((url, asked), record) in views(context, site, &records)
        .await?
        .into_iter()
        .zip(asked)
        .zip(&records)
    {
        let answered = record.verdicts > asked.verdicts;
        items.push(CheckItem {
            url,
            answered,
            error: if answered {
                None
            } else {
                asked
                    .error
                    .map(|error| redact::check_error(access.actor(), error))
            },
        });
    }
    let state = if check.finished_at.is_some() {
        Progress::Done
    } else {
        Progress::Running
    };
    Ok(CheckView {
        id: check.id,
        state,
        requested_at: check.requested_at,
        finished_at: check.finished_at,
        items,
    })
}
