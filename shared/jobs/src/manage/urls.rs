//! A person's say over URLs: overrides and manual checks.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use indexwatch_clients::credential::ServiceAccount;
use indexwatch_clients::google::{GoogleError, Scope};
use indexwatch_core::quota::{Lane, Limits};
use indexwatch_core::text::clip;
use indexwatch_core::url::history::{HistoryEntry, HistoryKind};
use indexwatch_core::url::identity::without_tracking;
use indexwatch_core::url::{Cause, Monitoring, Origin, Overrides, UrlId, UrlRecord, normalise};
use indexwatch_store::items::{Check, CheckedUrl, QuotaKind, Site};
use indexwatch_store::keys::timed_id;
use serde_json::Value;
use url::Url;

use super::{Outcome, Refusal};
use crate::quota::{GRANT_LIFE, Permits};
use crate::{Context, admission, inspect};

pub const MAX_CHECKED: usize = 100;
const MAX_OPEN_CHECKS: usize = 200;

pub fn not_found() -> Refusal {
    Refusal::NotFound("the site has no URL with that id; find it with `urls?url=`".into())
}

pub async fn get(context: &Context, site: &Site, id: &str) -> Outcome<UrlRecord> {
    context
        .store
        .get(&site.keys().url(id.parse().map_err(|_| not_found())?))
        .await?
        .ok_or_else(not_found)
}

pub async fn set_overrides(
    context: &Context,
    site: &Site,
    ids: &[UrlId],
    overrides: Overrides,
) -> Outcome<Vec<UrlRecord>> {
    if overrides
        .priority
        .flatten()
        .is_some_and(|priority| !(1..=100).contains(&priority))
    {
        return Err(Refusal::Invalid(
            "`priority` must be from 1 to 100, or null".into(),
        ));
    }
    let mut ids = ids.to_vec();
    ids.sort();
    ids.dedup();
    let would_join = |record: &UrlRecord| {
        let mut edited = record.clone();
        edited.upgrade();
        edited.overridden(overrides, context.now());
        edited.is_active() && !record.is_active()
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

fn busy_importing() -> Refusal {
    Refusal::Conflict("the site is busy importing URLs; try again in a moment".into())
}

async fn check_room(context: &Context, site: &Site, joining: usize) -> Outcome<()> {
    if joining as u64 > admission::room(context, site).await? {
        return Err(Refusal::Conflict(
            "the site has reached its `max_urls`; raise it to add URLs".into(),
        ));
    }
    Ok(())
}

async fn write_overrides(
    context: &Context,
    site: &Site,
    ids: &[UrlId],
    overrides: Overrides,
) -> Outcome<Vec<UrlRecord>> {
    let keys = site.keys();
    let now = context.now();
    let edit = context
        .store
        .edit_urls(&keys, ids, context.today(), |_, record, effects| {
            let record = record.as_mut()?;
            let settings = |it: &UrlRecord| {
                let or_none = |value: Option<String>| value.unwrap_or("automatic".into());
                let (priority, tier) = (
                    or_none(it.priority.map(|it| it.to_string())),
                    or_none(it.tier_override.map(|it| it.to_string())),
                );
                format!(
                    "Set by hand: priority {priority}, tier {tier}, monitoring {}",
                    it.monitoring
                )
            };
            let before = settings(record);
            record.overridden(overrides, now);
            effects.history.extend(
                (settings(record) != before)
                    .then(|| HistoryEntry::new(now, HistoryKind::Edited, settings(record))),
            );
            Some(record.clone())
        });
    Ok(edit.await?.into_iter().flatten().collect())
}

pub fn own_url(site: &Site, text: &str) -> Outcome<Url> {
    let url = normalise(text).ok_or_else(|| {
        Refusal::Invalid(format!(
            "\"{}\" is not a whole http or https address",
            clip(text, 80)
        ))
    })?;
    if !site.settings.scope().contains(&url) {
        return Err(Refusal::Invalid(format!(
            "{} is not on a host of {}; add its host to `hosts`",
            clip(url.as_str(), 120),
            site.id()
        )));
    }
    Ok(url)
}

/// Each page's record, in order. One that has none gets one, under the address given.
async fn find_or_add(
    context: &Context,
    site: &Site,
    pages: &[(UrlId, String)],
) -> Outcome<Vec<UrlRecord>> {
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
            .edit_urls(&keys, &ids, context.today(), |id, record, _| {
                let record = record
                    .get_or_insert_with(|| UrlRecord::new(addresses[&id], Origin::Check, now));
                record.wake(Cause::Revived, now, true);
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
pub async fn request_check(context: &Context, site: &Site, urls: &[String]) -> Outcome<Check> {
    if !(1..=MAX_CHECKED).contains(&urls.len()) {
        return Err(Refusal::Invalid(format!(
            "`urls` must list from 1 to {MAX_CHECKED} addresses"
        )));
    }
    if site.state.restoring || site.state.open_checks.len() >= MAX_OPEN_CHECKS {
        return Err(Refusal::Conflict(
            "the site is busy with a restore or with earlier checks; try again later".into(),
        ));
    }
    let (store, keys, now) = (&context.store, site.keys(), context.now());
    let mut pages: Vec<(UrlId, String)> = Vec::new();
    for text in urls {
        let url = own_url(site, text)?;
        let page = UrlId::of_page(url.as_str());
        if pages.iter().all(|(other, _)| *other != page) {
            pages.push((page, without_tracking(url.as_str()).into_owned()));
        }
    }
    let records = find_or_add(context, site, &pages).await?;
    let urls = records.iter().map(|record| CheckedUrl {
        id: record.id(),
        verdicts: record.verdicts,
        error: None,
    });
    let check = Check {
        id: timed_id(now),
        requested_at: now,
        finished_at: None,
        lease: None,
        urls: urls.collect(),
    };
    store.put(&keys.check(&check.id, now), &check).await?;
    context
        .update_state(site, |state| state.open_checks.push(check.id.clone()))
        .await?;
    inspect::check::offer(context, site, &check.id).await?;
    Ok(check)
}

pub(crate) async fn ask_metadata(
    context: &Context,
    account: &ServiceAccount,
    url: &str,
) -> Result<Result<Option<Value>, GoogleError>> {
    let token = match context
        .clients
        .google
        .token(account, Scope::Indexing, context.now())
        .await
    {
        Ok(token) => token,
        Err(error) => return Ok(Err(error)),
    };
    let mut permits = Permits::new(
        QuotaKind::Metadata,
        &account.project,
        Lane::Manual,
        GRANT_LIFE,
    );
    if permits.ensure(context, Limits::METADATA, 1).await?.is_err() {
        return Ok(Err(GoogleError::Quota {
            per_minute: true,
            message: "180 metadata calls have been made this minute".into(),
        }));
    }
    Ok(context.clients.google.metadata(&token, url).await)
}

/// What the Indexing API remembers of a URL. Nothing is stored, so no answer can cause a resubmission.
pub async fn metadata(
    context: &Context,
    site: &Site,
    record: &UrlRecord,
) -> Outcome<Option<Value>> {
    let account = context.account(site).await?.map_err(Refusal::Conflict)?;
    ask_metadata(context, &account, record.address())
        .await?
        .map_err(|error| Refusal::Upstream(format!("the Indexing API answered {error}")))
}
