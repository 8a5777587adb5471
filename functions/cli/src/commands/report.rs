//! `report`.

use std::path::Path;

use anyhow::{Context, Result};
use axum::http::Method;
use indexwatch_api::reports::ReportPeriod;
use serde_json::json;

use crate::client::Client;
use crate::output::Output;

pub async fn perform(
    client: &Client,
    site: &str,
    period: &ReportPeriod,
    file: Option<&Path>,
    output: Output,
) -> Result<bool> {
    let id = client.site_id(site).await?;
    let path = format!(
        "/v1/sites/{id}/report.html?{}",
        serde_urlencoded::to_string(period)?
    );
    let reply = client.send(Method::GET, &path, Vec::new()).await?.ok()?;
    let html =
        str::from_utf8(&reply.body).context("the reply is not a report; check INDEXWATCH_URL")?;
    let Some(file) = file else {
        output.show(&json!({"site": id, "html": html}), || html.to_owned())?;
        return Ok(true);
    };
    let name = file.display().to_string();
    std::fs::write(file, html)
        .with_context(|| format!("cannot write {name}; choose another --output"))?;
    output.show(&json!({"site": id, "output": name}), || {
        format!("Wrote {name}.\n")
    })?;
    Ok(true)
}
