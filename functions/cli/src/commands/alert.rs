//! `alert test`.

use anyhow::{Result, bail};
use axum::http::Method;
use serde_json::Value;

use crate::client::Client;
use crate::output::{Output, cell, items};

pub async fn test(client: &Client, site: &str, output: Output) -> Result<bool> {
    let id = client.site_id(site).await?;
    let reply = client
        .call(
            Method::POST,
            &format!("/v1/sites/{id}/alerts/test"),
            &Value::Null,
        )
        .await?;
    let tests = items(&reply["items"]);
    if tests.is_empty() {
        bail!(
            "{id} has no destination; set `alerts.slack`, `alerts.email` or `alerts.webhook` first"
        );
    }
    let line = |test: &Value| {
        let result = if test["ok"] == true { "SENT" } else { "FAIL" };
        format!("{result}  {}\n", cell(&test["detail"]))
    };
    output.show(&reply, || tests.iter().map(line).collect())?;
    Ok(tests.iter().all(|test| test["ok"] == true))
}
