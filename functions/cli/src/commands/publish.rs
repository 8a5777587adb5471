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
    let mut said = if said.is_empty() {
        "Nothing new to report.\n".to_owned()
    } else {
        said
    };
    said += &lines("warnings", "Warning: ");
    if !items(&run["stuck"]).is_empty() {
        said += "\nStuck until they are mended or dismissed:\n";
        said += &columns(items(&run["stuck"]), &["url", "pull", "cause"], "");
    }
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

pub async fn preview(client: &Client, site: &str, output: Output) -> Result<bool> {
    let site = client.site_id(site).await?;
    let preview = client
        .get(&format!("/v1/sites/{site}/publish-preview"))
        .await?;
    output.show(&preview, || describe_preview(&preview))?;
    Ok(items(&preview["errors"]).is_empty())
}

fn describe_preview(preview: &Value) -> String {
    let mut text = "Preview: nothing was written or sent.\n".to_owned();
    for (field, label) in [("errors", "Failed"), ("warnings", "Warning")] {
        for line in items(&preview[field]) {
            text += &format!("{label}: {}\n", cell(line));
        }
    }
    for merged in items(&preview["pulls"]) {
        let pull = &merged["pull"];
        text += &format!("\nPR #{}: {}\n", pull["number"], cell(&pull["title"]));
        for file in items(&merged["files"]) {
            let outcome = if file["url"].is_null() {
                cell(&file["note"])
            } else {
                let [url, change, class] = ["url", "change", "class"].map(|name| cell(&file[name]));
                format!("-> {url} ({change}) [{class}]")
            };
            text += &format!("  {} {outcome}\n", cell(&file["file"]));
        }
        if merged["files_left_out"] != 0 {
            text += &format!("  and {} more\n", merged["files_left_out"]);
        }
    }
    text
}
