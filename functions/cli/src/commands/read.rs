//! `urls`, `queue`, `events` and `export`.

use anyhow::Result;
use axum::http::Method;
use serde_json::json;

use crate::arguments::{Filter, Limit};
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
    let (items, cursor) = client
        .list(
            &format!("/v1/sites/{}/{route}", client.site_id(site).await?),
            limit,
        )
        .await?;
    let page = json!({"items": items, "next_cursor": cursor});
    output.show(&page, || {
        columns(output::items(&page["items"]), fields, "Nothing to list.")
    })?;
    if !cursor.is_null() {
        note(format_args!(
            "Only the first {limit} are shown; --limit shows more."
        ));
    }
    Ok(true)
}

pub async fn urls(
    client: &Client,
    site: &str,
    filter: &Filter,
    limit: Limit,
    output: Output,
) -> Result<bool> {
    let route = format!("urls?{}", serde_urlencoded::to_string(filter)?);
    list(
        client,
        site,
        &route,
        &[
            "url",
            "status",
            "tier",
            "clicks",
            "checked_at",
            "coverage_state",
        ],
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

pub async fn events(client: &Client, site: &str, limit: Limit, output: Output) -> Result<bool> {
    list(
        client,
        site,
        "events",
        &["at", "kind", "url", "detail"],
        limit,
        output,
    )
    .await
}

pub async fn export(client: &Client, site: &str, filter: &Filter, output: Output) -> Result<bool> {
    if output.json {
        return urls(client, site, filter, Limit { limit: None }, output).await;
    }
    let mut next = Some(format!(
        "/v1/sites/{}/export.csv?{}",
        client.site_id(site).await?,
        serde_urlencoded::to_string(filter)?
    ));
    while let Some(path) = next {
        let page = client.send(Method::GET, &path, Vec::new()).await?.ok()?;
        output::write(|output| output.write_all(&page.body))?;
        next = page
            .header("link")
            .and_then(|link| Some(link.strip_prefix('<')?.split_once('>')?.0.to_owned()));
    }
    Ok(true)
}
