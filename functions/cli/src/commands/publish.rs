//! `publish`.

use anyhow::Result;
use axum::http::Method;
use serde_json::{Value, json};

use crate::client::Client;
use crate::output::{Output, cell, columns, items};

pub async fn perform(client: &Client, site: &str, dry_run: bool, output: Output) -> Result<bool> {
    let site = client.site_id(site).await?;
    let run = if dry_run {
        client
            .call(
                Method::POST,
                &format!("/v1/sites/{site}/publish"),
                &json!({"dry_run": true}),
            )
            .await?
    } else {
        client.complete(&site, "publish", &json!({})).await?
    };
    output.show(&run, || describe(&run))?;
    let fails = |page: &Value| {
        !page["live"].is_null()
            && items(&page["faults"])
                .iter()
                .any(|fault| fault["result"] == "fail")
    };
    Ok(items(&run["errors"]).is_empty() && !items(&run["pages"]).iter().any(fails))
}

fn describe(run: &Value) -> String {
    let lines = |field: &str, label: &str| {
        items(&run[field])
            .iter()
            .map(|line| format!("{label}{}\n", cell(line)))
            .collect::<String>()
    };
    let said = lines("report", "")
        + &lines(
            "waiting",
            "Not live yet, so the report waits for a later run: ",
        )
        + &lines("errors", "Failed: ");
    let said = if said.is_empty() {
        "Nothing new to report.\n".to_owned()
    } else {
        said
    };
    let dry = if run["dry_run"] == true {
        "Dry run: nothing was written or sent.\n"
    } else {
        ""
    };
    format!(
        "{dry}{said}\n{}",
        columns(items(&run["queue"]), &["url", "reason", "link"], "")
    )
}
