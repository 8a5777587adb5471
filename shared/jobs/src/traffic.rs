//! Reads Search Analytics once a day, and keeps it in a few blobs instead of a write for each URL.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use indexwatch_clients::credential::ServiceAccount;
use indexwatch_clients::google::{ANALYTICS_PAGE_ROWS, GoogleError};
use indexwatch_core::property::covers;
use indexwatch_core::time::{Day, add_days, day_number};
use indexwatch_core::traffic::{self, Counts, PageTraffic, ROW_CEILING, Traffic, WINDOW_DAYS};
use indexwatch_core::url::{UrlId, normalise};
use indexwatch_store::items::{Site, TrafficHeader};

use crate::Context;

const CATCH_UP_DAYS: i64 = 7;
const MAX_ROWS: usize = 10 * ANALYTICS_PAGE_ROWS;
const PAGES_PER_BUCKET: usize = 500;

fn bucket_of(id: UrlId, buckets: usize) -> usize {
    usize::from(id.0[0]) * buckets / 256
}

fn blob_name(buckets: usize, bucket: usize) -> String {
    format!("traffic-{buckets}-{bucket}")
}

async fn load_buckets(
    context: &Context,
    site: &Site,
    header: &TrafficHeader,
    wanted: BTreeSet<usize>,
) -> Result<HashMap<UrlId, PageTraffic>> {
    let mut pages = HashMap::new();
    for bucket in wanted
        .into_iter()
        .filter(|bucket| *bucket < header.buckets)
        .collect::<Vec<_>>()
    {
        let bytes = context
            .store
            .blob(&site.keys(), &blob_name(header.buckets, bucket))
            .await?;
        pages.extend(traffic::unpack(&bytes.unwrap_or_default()));
    }
    Ok(pages)
}

pub async fn load(context: &Context, site: &Site) -> Result<Traffic> {
    let header = context.store.get_or_default(&site.keys().traffic()).await?;
    Ok(Traffic {
        extent: header.extent,
        pages: load_buckets(context, site, &header, (0..header.buckets).collect()).await?,
    })
}

/// Clicks in the last 28 days, by page id. Empty while the site has no traffic data.
pub async fn clicks(context: &Context, site: &Site, ids: &[UrlId]) -> Result<HashMap<UrlId, u32>> {
    let header = context.store.get_or_default(&site.keys().traffic()).await?;
    let pages = load_buckets(
        context,
        site,
        &header,
        ids.iter()
            .map(|id| bucket_of(*id, header.buckets))
            .collect(),
    )
    .await?;
    Ok(ids
        .iter()
        .filter(|_| header.buckets > 0)
        .map(|id| (*id, pages.get(id).map_or(0, |page| page.clicks)))
        .collect())
}

pub async fn clicks_of(context: &Context, site: &Site, url: &str) -> Result<Option<u32>> {
    Ok(clicks(context, site, &[UrlId::of_page(url)])
        .await?
        .into_values()
        .next())
}

/// Google's failure is only noted: the plan does without fresh traffic.
pub async fn refresh(context: &Context, site: &Site) -> Result<()> {
    let (store, keys) = (&context.store, site.keys());
    let before = store.get_or_default(&keys.traffic()).await?;
    let mut header = TrafficHeader {
        asked_on: Some(context.today()),
        error: None,
        ..before.clone()
    };
    let mut traffic = load(context, site).await?;
    // It was read under a clock that ran ahead, and no day until then would be added to it.
    if traffic.extent.through > day_number(context.today()) {
        traffic = Traffic::default();
    }
    let updated = match context.account(site).await? {
        Ok(account) => update(context, site, &account, &mut traffic)
            .await
            .map_err(|error| error.to_string()),
        Err(cause) => Err(cause),
    };
    match updated {
        Ok(true) => {
            (header.extent, header.buckets) = (
                traffic.extent,
                (traffic.pages.len() / PAGES_PER_BUCKET)
                    .next_power_of_two()
                    .min(256),
            );
            let mut buckets = vec![Vec::new(); header.buckets];
            traffic
                .pages
                .iter()
                .for_each(|page| buckets[bucket_of(*page.0, header.buckets)].push(page));
            for (bucket, pages) in buckets.into_iter().enumerate() {
                store
                    .put_blob(
                        &keys,
                        &blob_name(header.buckets, bucket),
                        &traffic::pack(pages.into_iter()),
                        None,
                    )
                    .await?;
            }
        }
        Ok(false) => {}
        Err(cause) => header.error = Some(cause),
    }
    store.replace(&keys.traffic(), &header).await?;
    if before.buckets != header.buckets {
        store
            .delete_blobs(&keys, &format!("traffic-{}-", before.buckets))
            .await?;
    }
    Ok(())
}

/// False if Google has nothing new.
async fn update(
    context: &Context,
    site: &Site,
    account: &ServiceAccount,
    traffic: &mut Traffic,
) -> Result<bool, GoogleError> {
    let mut days = Vec::new();
    for back in (1..=CATCH_UP_DAYS).rev() {
        let day = add_days(context.today(), -back);
        if day_number(day) > traffic.extent.through {
            let (rows, capped) = query(context, site, account, (day, day)).await?;
            days.extend((!rows.is_empty()).then_some((day, rows, capped)));
        }
    }
    let Some(latest) = days.last().map(|day| day.0).or(traffic
        .pages
        .is_empty()
        .then(|| add_days(context.today(), -1)))
    else {
        return Ok(false);
    };
    let (totals, _) = query(
        context,
        site,
        account,
        (add_days(latest, i64::from(1 - WINDOW_DAYS)), latest),
    )
    .await?;
    traffic.set_totals(&totals);
    days.iter()
        .for_each(|(day, rows, capped)| traffic.add_day(day_number(*day), rows, *capped));
    Ok(!totals.is_empty())
}

/// Rows of all the site's widest properties, and whether any of them reached Google's ceiling.
async fn query(
    context: &Context,
    site: &Site,
    account: &ServiceAccount,
    days: (Day, Day),
) -> Result<(Counts, bool), GoogleError> {
    let (names, scope) = (site.property_names(), site.settings.scope());
    let inside = |name: &String, wider: &String| {
        wider != name && covers(wider, &name.replace("sc-domain:", "x://"))
    };
    let (mut counts, mut capped) = (Counts::new(), false);
    for property in names
        .iter()
        .filter(|name| !names.iter().any(|wider| inside(name, wider)))
        .collect::<Vec<_>>()
    {
        let mut start = 0;
        while start < MAX_ROWS {
            if context.out_of_time() {
                return Err(GoogleError::Transient("time ran out".into()));
            }
            let rows = context
                .clients
                .google
                .analytics(account, property, days, start, context.now())
                .await?;
            if rows.is_empty() {
                break;
            }
            start += rows.len();
            for row in rows {
                // Rows for a page's #fragments, and for its other spellings, add up to the page.
                let Some(url) = row
                    .keys
                    .first()
                    .and_then(|key| normalise(key))
                    .filter(|url| scope.contains(url))
                else {
                    continue;
                };
                let sum = counts.entry(UrlId::of_page(url.as_str())).or_default();
                *sum = (
                    sum.0.saturating_add(row.clicks as u32),
                    sum.1.saturating_add(row.impressions as u32),
                );
            }
        }
        capped |= start >= ROW_CEILING;
    }
    Ok((counts, capped))
}
