//! `breakdown` and `segments`.

use anyhow::Result;
use indexwatch_api::breakdown::BreakdownOptions;
use indexwatch_api::url_query::UrlQuery;
use indexwatch_core::cause::Cause;
use indexwatch_core::text::percent;
use serde_json::Value;

use crate::client::Client;
use crate::output::{Output, cell, columns, items, table, text};

const KEYS: [&str; 4] = ["segment", "cause", "status", "sitemap"];
const SUMS: [&str; 4] = ["urls", "clicks", "impressions", "clicks_at_stake"];

pub async fn perform(
    client: &Client,
    site: &str,
    options: &BreakdownOptions,
    filter: &UrlQuery,
    output: Output,
) -> Result<bool> {
    let id = client.site_id(site).await?;
    let by = serde_urlencoded::to_string(options)?;
    let filter = serde_urlencoded::to_string(filter)?;
    let list = client
        .list(
            &format!("/v1/sites/{id}/breakdown?{by}&{filter}"),
            usize::MAX,
        )
        .await?;
    let mut rows = items(&list["items"]).to_vec();
    // A person is looking for trouble, and most of a site's URLs and clicks are elsewhere.
    rows.sort_by_key(|row| row["cause"] == "indexed" || row["cause"] == "unchecked");
    let has = |key: &&str| rows.first().is_some_and(|row| row.get(key).is_some());
    let mut fields: Vec<&str> = KEYS.into_iter().filter(has).collect();
    // A file's id says nothing to a person, but is what `--sitemap` takes.
    if fields.contains(&"sitemap") && !output.json {
        fields.push("file");
        let files = client
            .all(&format!("/v1/sites/{id}/sitemaps?counts=false"))
            .await?;
        for row in &mut rows {
            let file = files.iter().find(|file| file["id"] == row["sitemap"]);
            row["file"] = file.map(|file| file["url"].clone()).unwrap_or_default();
        }
    }
    fields.extend(SUMS);
    output.show(&list, || {
        columns(&rows, &fields, "No URL matches.") + &advice(&rows)
    })?;
    Ok(true)
}

/// What each cause in the table means, and what to do about it.
fn advice(rows: &[Value]) -> String {
    let mut told = vec![Cause::Indexed, Cause::Unchecked];
    let mut lines = String::new();
    for row in rows {
        if let Ok(cause) = serde_json::from_value::<Cause>(row["cause"].clone())
            && !told.contains(&cause)
        {
            lines += &format!("\n{cause}: {} {}", cause.explanation(), cause.next_step());
            told.push(cause);
        }
    }
    lines
}

pub async fn segments(client: &Client, site: &str, output: Output) -> Result<bool> {
    let path = format!("/v1/sites/{}/segments", client.site_id(site).await?);
    let list = client.list(&path, usize::MAX).await?;
    let header = [
        "segment",
        "urls",
        "indexed",
        "out",
        "unchecked",
        "estimated share (95%)",
        "paths",
    ];
    output.show(&list, || {
        table(&header, items(&list["items"]).iter().map(segment_row))
    })?;
    Ok(true)
}

fn segment_row(segment: &Value) -> Vec<String> {
    let number = |value: &Value| value.as_u64().unwrap_or(0);
    let total = number(&segment["total"]);
    let indexed = number(&segment["by_status"]["indexed"]);
    let unchecked = number(&segment["by_status"]["unchecked"]);
    let mut row = vec![cell(&segment["name"])];
    row.extend(
        [
            total,
            indexed,
            total.saturating_sub(indexed + unchecked),
            unchecked,
        ]
        .map(|urls| cell(&urls.into())),
    );
    let share = |field: &str| segment["estimate"][field].as_f64().unwrap_or(0.0);
    row.push(match segment["estimate"] {
        Value::Null => "-".to_owned(),
        _ => format!(
            "{} ({:.0} to {:.0})",
            percent(share("indexed_share")),
            (100.0 * share("low")).floor(),
            (100.0 * share("high")).ceil()
        ),
    });
    let paths: Vec<&str> = items(&segment["paths"]).iter().map(text).collect();
    row.push(cell(&paths.join(" ").into()));
    row
}
