//! `urls`, `unlisted`, `queue`, `events` and `export`.

use anyhow::Result;
use axum::http::Method;
use indexwatch_api::log_query::LogQuery;
use indexwatch_api::url_query::{ExportOptions, UrlQuery};
use indexwatch_core::finding::{FindingId, FindingKind};
use indexwatch_core::text::{count, thousands};

use crate::arguments::Limit;
use crate::client::Client;
use crate::output::{self, Output, columns, note};

const TABLE_ROWS: usize = 100;

async fn list(
    client: &Client,
    site: &str,
    route: &str,
    fields: &[&str],
    Limit { limit }: Limit,
    output: Output,
) -> Result<bool> {
    let limit = limit.map_or(if output.json { usize::MAX } else { TABLE_ROWS }, |limit| {
        limit as usize
    });
    let page = client
        .list(
            &format!("/v1/sites/{}/{route}", client.site_id(site).await?),
            limit,
        )
        .await?;

    output.show(&page, || {
        columns(output::items(&page["items"]), fields, "Nothing to list.")
    })?;
    let is_cut = !page["next_cursor"].is_null();
    match page["total"].as_u64() {
        Some(total) if is_cut => note(format_args!(
            "The first {limit} of {} are shown; --limit shows more.",
            thousands(total)
        )),
        Some(total) if total > 0 && !output.json => {
            note(format_args!("{} in all.", count(total, "URL")))
        }
        None if is_cut => note(format_args!(
            "Only the first {limit} are shown; --limit shows more."
        )),
        _ => {}
    }
    Ok(true)
}

pub async fn urls(
    client: &Client,
    site: &str,
    filter: &UrlQuery,
    limit: Limit,
    output: Output,
) -> Result<bool> {
    let route = format!("urls?{}", serde_urlencoded::to_string(filter)?);
    let mut fields = vec!["url", "segment", "cause", "clicks", "checked_at"];
    let is_of_a_list = |id: &str| {
        FindingId::parse(id).is_some_and(|id| id.trouble.kind() == FindingKind::Watchlist)
    };
    if filter.watchlist.is_some() || filter.finding.as_deref().is_some_and(is_of_a_list) {
        fields = vec![
            "url",
            "outcome",
            "miss",
            "cause",
            "clicks_at_stake",
            "live_answer",
        ];
    }
    // The column that the list goes by is always in it.
    let sorted_by = filter
        .sort
        .as_deref()
        .map(|sort| sort.trim().trim_start_matches('-'));
    let about_drops = filter
        .view
        .as_deref()
        .is_some_and(|view| view.contains("dropped"));
    let of_drops: &[&str] = if about_drops {
        &["clicks_at_stake", "dropped_at"]
    } else {
        &[]
    };
    for field in of_drops.iter().copied().chain(sorted_by) {
        if !fields.contains(&field) {
            fields.push(field);
        }
    }
    list(client, site, &route, &fields, limit, output).await
}

pub async fn unlisted(client: &Client, site: &str, limit: Limit, output: Output) -> Result<bool> {
    list(
        client,
        site,
        "unlisted",
        &["url", "clicks", "impressions"],
        limit,
        output,
    )
    .await
}

pub async fn queue(
    client: &Client,
    site: &str,
    kind: &str,
    limit: Limit,
    output: Output,
) -> Result<bool> {
    list(
        client,
        site,
        &format!("queue?kind={kind}"),
        &["url", "status", "reason"],
        limit,
        output,
    )
    .await
}

pub async fn events(
    client: &Client,
    site: &str,
    filter: &LogQuery,
    limit: Limit,
    output: Output,
) -> Result<bool> {
    let route = format!("events?{}", serde_urlencoded::to_string(filter)?);
    list(
        client,
        site,
        &route,
        &["at", "kind", "url", "detail"],
        limit,
        output,
    )
    .await
}

pub async fn export(
    client: &Client,
    site: &str,
    filter: &UrlQuery,
    bom: bool,
    limit: Option<u32>,
    output: Output,
) -> Result<bool> {
    if output.json {
        return urls(client, site, filter, Limit { limit }, output).await;
    }
    let options = ExportOptions {
        bom: Some(bom.to_string()),
        top: limit.map(|limit| limit.to_string()),
    };
    let id = client.site_id(site).await?;
    let filter = serde_urlencoded::to_string(filter)?;
    let options = serde_urlencoded::to_string(options)?;
    let mut next = Some(format!("/v1/sites/{id}/export.csv?{filter}&{options}"));
    while let Some(path) = next {
        let page = client.send(Method::GET, &path, Vec::new()).await?.ok()?;
        output::write(|output| output.write_all(&page.body))?;
        next = page
            .header("link")
            .and_then(|link| Some(link.strip_prefix('<')?.split_once('>')?.0.to_owned()));
    }
    Ok(true)
}
