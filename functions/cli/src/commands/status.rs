//! `status`, and the summary that `run` and `demo` end with.

use anyhow::Result;
use indexwatch_core::estimate::is_needed;
use indexwatch_core::health::Health;
use indexwatch_core::text::{count, percent};
use serde_json::{Value, json};

use super::findings;
use crate::arguments::FailOn;
use crate::client::Client;
use crate::output::{Output, cell, items, table, text};

const SITEMAP_NOTES: usize = 10;

pub async fn perform(
    client: &Client,
    site: Option<&str>,
    gate: FailOn,
    output: Output,
) -> Result<bool> {
    let ids = client.site_ids(site).await?;
    let mut sites = Vec::new();
    for id in &ids {
        sites.push(load(client, id).await?);
    }
    sites.sort_by_key(|stats| {
        let health = serde_json::from_value::<Health>(stats["health"].clone()).ok();
        std::cmp::Reverse((health, stats["findings"]["clicks"].as_u64()))
    });
    match (site, sites.as_slice()) {
        (Some(_), [one]) => output.show(one, || describe(one))?,
        (_, []) => output.show(&json!({"sites": []}), || {
            "There is no site yet. Add one: indexwatch run https://example.com --key key.json"
                .into()
        })?,
        _ => output.show(&json!({"sites": sites}), || {
            sites.iter().map(describe).collect::<Vec<_>>().join("\n")
        })?,
    }
    Ok(sites.iter().all(is_sound) && findings::passes(client, &ids, gate).await?)
}

/// A site's stats, with the errors and warnings of its sitemaps.
pub async fn load(client: &Client, id: &str) -> Result<Value> {
    let mut stats = client.get(&format!("/v1/sites/{id}/stats")).await?;
    let files = client
        .all(&format!("/v1/sites/{id}/sitemaps?counts=false"))
        .await?;
    let notes = |field: &str, file: &Value| {
        let all = file[field]
            .as_array()
            .cloned()
            .unwrap_or(vec![file[field].clone()]);
        all.iter()
            .filter_map(Value::as_str)
            .map(|note| format!("{}: {note}", text(&file["url"])))
            .collect::<Vec<_>>()
    };
    stats["sitemap_notes"] = ["error", "warnings"]
        .iter()
        .flat_map(|field| files.iter().flat_map(|file| notes(field, file)))
        .collect();
    Ok(stats)
}

pub fn is_sound(stats: &Value) -> bool {
    items(&stats["problems"])
        .iter()
        .all(|problem| problem["needs_person"] == false)
}

pub fn describe(stats: &Value) -> String {
    let number = |value: &Value| value.as_u64().unwrap_or(0);
    let total = number(&stats["total"]);
    let share = |pages: &Value| percent(number(pages) as f64 / total.max(1) as f64);
    let statuses = stats["by_status"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(status, pages)| vec![status.clone(), cell(pages), share(pages)]);
    let mut out = format!(
        "{}{}: {}\n{}\n",
        text(&stats["site"]),
        if stats["paused"] == true {
            " (paused)"
        } else {
            ""
        },
        count(total, "URL"),
        health(stats)
    );
    out += &table(
        &["status", "pages", "share"],
        statuses.chain([vec!["total".into(), cell(&stats["total"]), String::new()]]),
    );
    let quota = items(&stats["quota"]).iter().map(|quota| {
        let left = number(&quota["limit"]).saturating_sub(number(&quota["used"]));
        [
            &quota["kind"],
            &quota["scope"],
            &quota["used"],
            &left.into(),
            &quota["limit"],
            &quota["resets_at"],
        ]
        .map(cell)
        .to_vec()
    });
    if quota.len() > 0 {
        out += &format!(
            "\n{}",
            table(&["quota", "for", "used", "left", "limit", "resets"], quota)
        );
    }
    let facts = [progress(stats), coverage(stats), advice(stats)].concat();
    out + "\n" + &facts.join("\n") + "\n"
}

fn health(stats: &Value) -> String {
    let findings = &stats["findings"];
    let mut lines = format!("Health: {}.", cell(&stats["health"]));
    if let Some(doubt) = stats["health_doubt"].as_str() {
        lines += &format!(" {doubt}");
    }
    if findings["headline"].is_string() {
        let [critical, warning, notice] =
            ["critical", "warning", "notice"].map(|severity| cell(&findings[severity]));
        lines += &format!(
            "\nOpen findings: {critical} critical, {warning} warning, {notice} notice (`indexwatch findings {}`). The gravest:\n{}",
            text(&stats["site"]),
            cell(&findings["headline"])
        );
    }
    lines + "\n"
}

/// A count worth mentioning.
fn above_zero(value: &Value) -> Option<u64> {
    value.as_u64().filter(|number| *number > 0)
}

fn progress(stats: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    let run = &stats["run"];
    if run.is_object() {
        let [inspected, failed, submitted] =
            ["inspected", "failed", "submitted"].map(|field| cell(&run[field]));
        lines.push(format!(
            "This run: {inspected} inspected, {failed} failed, {submitted} submitted."
        ));
    }
    let mut due = format!("Still due: {}.", cell(&stats["due"]));
    if let Some(days) = above_zero(&stats["cycle_days"]) {
        due += &format!(" A full cycle takes {}.", count(days, "day"));
    }
    lines.push(due);
    lines
}

fn coverage(stats: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    let estimate = &stats["estimate"];
    let unchecked = stats["by_status"]["unchecked"].as_u64().unwrap_or(0);
    let total = stats["total"].as_u64().unwrap_or(0);
    if estimate.is_object() && is_needed(unchecked, total) {
        let shown = |field| percent(estimate[field].as_f64().unwrap_or(0.0));
        let [share, low, high] = ["indexed_share", "low", "high"].map(shown);
        let sample = cell(&estimate["sample"]);
        lines.push(format!(
            "Estimated share indexed: {share} (95%: {low} to {high}, from a random sample of {sample})."
        ));
    }
    if let Some(drops) = above_zero(&stats["pending_confirmations"]) {
        lines.push(format!(
            "Pending confirmation: {}. Run again in 30 minutes or more.",
            count(drops, "drop")
        ));
    }
    if let Some(pages) = above_zero(&stats["views"]["recently_dropped"]) {
        let clicks = cell(&stats["clicks_at_risk"]);
        lines.push(format!(
            "Dropped in the last week: {}, with {clicks} clicks at risk.",
            count(pages, "page")
        ));
    }
    if stats["still_dropped"] != stats["views"]["recently_dropped"]
        && let Some(pages) = above_zero(&stats["still_dropped"])
    {
        let pages = count(pages, "page");
        let clicks = cell(&stats["still_dropped_clicks"]);
        lines.push(format!(
            "Dropped and not back: {pages}, with {clicks} clicks at risk (`urls --view still_dropped`)."
        ));
    }
    if let Some(pages) = above_zero(&stats["views"]["crawl_risk"]) {
        let pages = count(pages, "indexed page");
        lines.push(format!(
            "At risk: {pages} not crawled for 100 days or more (`urls --view crawl_risk`)."
        ));
    }
    if above_zero(&stats["expected_out"]).is_some() {
        lines.push(format!(
            "Not counted, since a watchlist expects them to go or redirect: {} (`watchlist list`).",
            cell(&stats["expected_out"])
        ));
    }
    if above_zero(&stats["removed"]).is_some() || above_zero(&stats["retired"]).is_some() {
        let [removed, retired] = ["removed", "retired"].map(|field| cell(&stats[field]));
        lines.push(format!(
            "No longer watched: {removed} removed, {retired} retired."
        ));
    }
    lines
}

/// The gravest comes last, where a terminal leaves it in view.
fn advice(stats: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    let mut statuses = stats["by_status"].as_object().into_iter().flatten();
    if statuses.any(|(status, _)| status != "indexed" && status != "unchecked") {
        let site = text(&stats["site"]);
        lines.push(format!(
            "Which templates are out of the index, and why: `indexwatch breakdown {site}`."
        ));
    }
    for suggestion in items(&stats["suggestions"]) {
        let property = cell(&suggestion["property"]);
        let cycle = count(suggestion["cycle_days"].as_u64().unwrap_or_default(), "day");
        lines.push(format!("Suggestion: add {property} as a Search Console property, and a full cycle takes {cycle}."));
    }
    lines.extend(items(&stats["notes"]).iter().map(cell));
    let sitemap_notes = items(&stats["sitemap_notes"]);
    lines.extend(
        sitemap_notes
            .iter()
            .take(SITEMAP_NOTES)
            .map(|note| format!("Sitemap {}", cell(note))),
    );
    if sitemap_notes.len() > SITEMAP_NOTES {
        lines.push(format!(
            "…and {} more; --json has them all.",
            sitemap_notes.len() - SITEMAP_NOTES
        ));
    }
    for problem in items(&stats["problems"]).iter().rev() {
        let weight = if problem["needs_person"] == true {
            "PROBLEM"
        } else {
            "Notice"
        };
        lines.push(format!(
            "{weight} {}: {}",
            cell(&problem["code"]),
            cell(&problem["message"])
        ));
    }
    lines
}
