//! `findings`, and the gate that `--fail-on` sets.

use std::cmp::Reverse;

use anyhow::Result;
use axum::http::Method;
use indexwatch_core::finding::Severity;
use serde_json::{Value, json};

use super::watchlist;
use crate::arguments::{FailOn, FindingsArguments};
use crate::client::Client;
use crate::output::{Output, Usage, cell, items, text};

const PAGES_SHOWN: usize = 3;

pub async fn perform(
    client: &Client,
    arguments: FindingsArguments,
    output: Output,
) -> Result<bool> {
    let FindingsArguments {
        site,
        state,
        accept,
        reopen,
        fixed,
        note,
        gate,
    } = arguments;
    if let (Some(site), Some(id)) = (&site, fixed) {
        return watchlist::from_finding(client, site, &id, output).await;
    }
    let changed = accept
        .map(|id| (id, "accepted"))
        .or(reopen.map(|id| (id, "open")));
    if let (Some(site), Some((id, state))) = (&site, changed) {
        indexwatch_core::settings::check_name("a finding's id", &id).map_err(Usage::of)?;
        let path = format!("/v1/sites/{}/findings/{id}", client.site_id(site).await?);
        let finding = client
            .call(Method::PATCH, &path, &json!({"state": state, "note": note}))
            .await?;
        output.show(&finding, || {
            format!("Now {state}: {}", cell(&finding["headline"]))
        })?;
        return Ok(true);
    }
    let ids = client.site_ids(site.as_deref()).await?;
    let mut findings = Vec::new();
    for id in &ids {
        findings.extend(of_site(client, id, &state).await?);
    }
    findings.sort_by_key(|finding| Reverse(finding["clicks"].as_u64()));
    output.show(&json!({"items": findings, "next_cursor": null}), || {
        if findings.is_empty() {
            return format!(
                "No {state} findings. `indexwatch status` says how well each site can be seen."
            );
        }
        findings.iter().map(describe).collect::<Vec<_>>().join("\n")
    })?;
    passes(client, &ids, gate).await
}

async fn of_site(client: &Client, id: &str, state: &str) -> Result<Vec<Value>> {
    let mut findings = client
        .all(&format!("/v1/sites/{id}/findings?state={state}"))
        .await?;
    for finding in &mut findings {
        finding["site"] = id.into();
    }
    Ok(findings)
}

/// False if an open finding of these sites is as grave as the gate, or more so.
pub async fn passes(client: &Client, sites: &[String], gate: FailOn) -> Result<bool> {
    let least = match gate.fail_on.as_deref() {
        None => return Ok(true),
        Some("critical") => Severity::Critical,
        Some(_) => Severity::Warning,
    };
    for id in sites {
        for finding in of_site(client, id, "open").await? {
            if serde_json::from_value::<Severity>(finding["severity"].clone())? >= least {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

fn describe(finding: &Value) -> String {
    let site = text(&finding["site"]);
    let is_open = finding["state"] == "open";
    let label = text(&finding[if is_open { "severity" } else { "state" }]).to_uppercase();
    let mut lines = vec![format!("{label} {site}: {}", cell(&finding["headline"]))];
    lines.extend(items(&finding["details"]).iter().map(cell));
    lines.extend(
        finding["note"]
            .as_str()
            .map(|_| format!("Note: {}", cell(&finding["note"]))),
    );
    if finding["state"] == "resolved" {
        lines.push(format!(
            "From {} to {}.",
            cell(&finding["since"]),
            cell(&finding["resolved_at"])
        ));
        return lines.join("\n  ") + "\n";
    }
    for page in items(&finding["costliest"]).iter().take(PAGES_SHOWN) {
        lines.push(format!(
            "- {} ({} clicks)",
            cell(&page["url"]),
            cell(&page["clicks"])
        ));
    }
    lines.push(format!("Next: {}", cell(&finding["next_step"])));
    let list = match finding["filter"].as_str() {
        Some(_) => format!("urls {site} --finding {}", text(&finding["id"])),
        None => format!("unlisted {site}"),
    };
    lines.push(format!(
        "Since {}. Its pages: indexwatch {list}",
        cell(&finding["since"])
    ));
    lines.join("\n  ") + "\n"
}
