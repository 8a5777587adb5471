//! Reads Search Analytics once a day.

use std::cmp::Reverse;
use std::collections::HashMap;

use anyhow::Result;
use indexwatch_clients::google::Account;
use indexwatch_clients::google::{ANALYTICS_PAGE_ROWS, GoogleError};
use indexwatch_core::property::covers;
use indexwatch_core::time::{Day, add_days, day_number};
use indexwatch_core::traffic::{Counts, ROW_CEILING, Traffic, WINDOW_DAYS};
use indexwatch_core::url::identity::without_tracking;
use indexwatch_core::url::{UrlId, normalise};
use indexwatch_store::items::{Site, TrafficHeader};

use crate::{Context, catalogue, traffic};

const CATCH_UP_DAYS: i64 = 7;
const MAX_ROWS: usize = 10 * ANALYTICS_PAGE_ROWS;
const MAX_UNKNOWN_ADDRESSES: usize = 50_000;

/// Each page's address as Google spells it, by page id.
type Addresses = HashMap<UrlId, String>;

/// What Google reports for some days.
#[derive(Default)]
struct Report {
    counts: Counts,
    addresses: Addresses,
    /// It reached Google's ceiling of rows.
    is_capped: bool,
}

/// Google's failure is only noted: the plan does without fresh traffic.
pub async fn refresh(context: &Context, site: &Site) -> Result<()> {
    let keys = site.keys();
    let before = context.store.get_or_default(&keys.traffic()).await?;
    let mut header = TrafficHeader {
        asked_on: Some(context.today()),
        error: None,
        ..before.clone()
    };
    let mut traffic = traffic::load(context, site).await?;
    // It was read under a clock that ran ahead, and no day until then would be added to it.
    if traffic.extent.through > day_number(context.today()) {
        traffic = Traffic::default();
    }
    let updated = match context.account(site).await? {
        Ok(account) => update(context, site, &account, &mut traffic)
            .await
            .map_err(|error| error.to_string()),
        Err(fault) => Err(fault.to_string()),
    };
    match updated {
        Ok(addresses) if addresses.is_empty() => {}
        Ok(addresses) => {
            let unknown = without_record(context, site, addresses, &traffic).await?;
            traffic::save(context, site, &traffic, &unknown, &mut header).await?;
        }
        Err(cause) => header.error = Some(cause),
    }
    context.store.replace(&keys.traffic(), &header).await?;
    traffic::delete_outgrown(context, site, &before, &header).await
}

/// The busiest of the pages that have no record. Only their addresses are worth storing.
async fn without_record(
    context: &Context,
    site: &Site,
    mut addresses: Addresses,
    traffic: &Traffic,
) -> Result<Vec<String>> {
    // If time runs out some known pages stay in the list, and its readers leave those out anyway.
    catalogue::for_each_row(context, site, |row| {
        addresses.remove(&UrlId::of_page(&row.url));
    })
    .await?;
    let mut unknown = Vec::from_iter(addresses);
    unknown.sort_by_cached_key(|(page, _)| {
        let counts = traffic.pages.get(page).copied().unwrap_or_default();
        (Reverse(counts.clicks), Reverse(counts.impressions), *page)
    });
    Ok(unknown
        .into_iter()
        .take(MAX_UNKNOWN_ADDRESSES)
        .map(|(_, url)| url)
        .collect())
}

/// Returns the addresses of the pages that now have totals, or none if Google has nothing new.
async fn update(
    context: &Context,
    site: &Site,
    account: &Account,
    traffic: &mut Traffic,
) -> Result<Addresses, GoogleError> {
    let mut days = Vec::new();
    for back in (1..=CATCH_UP_DAYS).rev() {
        let day = add_days(context.today(), -back);
        if day_number(day) > traffic.extent.through {
            let mut report = query(context, site, account, (day, day)).await?;
            report.addresses = Addresses::new();
            if !report.counts.is_empty() {
                days.push((day, report));
            }
        }
    }
    let latest = match days.last() {
        Some((day, _)) => *day,
        None if traffic.pages.is_empty() => add_days(context.today(), -1),
        None => return Ok(Addresses::new()),
    };
    let window = (add_days(latest, i64::from(1 - WINDOW_DAYS)), latest);
    let totals = query(context, site, account, window).await?;
    traffic.set_totals(&totals.counts);
    for (day, report) in &days {
        traffic.add_day(day_number(*day), &report.counts, report.is_capped);
    }
    Ok(totals.addresses)
}

/// The rows of all the site's widest properties.
async fn query(
    context: &Context,
    site: &Site,
    account: &Account,
    days: (Day, Day),
) -> Result<Report, GoogleError> {
    let names = site.property_names();
    let scope = site.settings.scope();
    let inside = |name: &String, wider: &String| {
        wider != name && covers(wider, &name.replace("sc-domain:", "x://"))
    };
    let widest: Vec<&String> = names
        .iter()
        .filter(|name| !names.iter().any(|wider| inside(name, wider)))
        .collect();
    let mut report = Report::default();
    for property in widest {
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
                let url = row.keys.first().and_then(|key| normalise(key));
                let Some(url) = url.filter(|url| scope.contains(url)) else {
                    continue;
                };
                // Rows for a page's #fragments, and for its other spellings, add up to the page.
                let page = UrlId::of_page(url.as_str());
                let sum = report.counts.entry(page).or_default();
                sum.clicks = sum.clicks.saturating_add(row.clicks as u32);
                sum.impressions = sum.impressions.saturating_add(row.impressions as u32);
                report
                    .addresses
                    .entry(page)
                    .or_insert_with(|| without_tracking(url.as_str()).into_owned());
            }
        }
        report.is_capped |= start >= ROW_CEILING;
    }
    Ok(report)
}
